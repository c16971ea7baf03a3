package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"storagebroker/broker/log"
)

const (
	// gapWindow is how many of a partition's last offsets are searched for a gap. Further back only the checkpoints are looked for.
	gapWindow = 10_000
	readBytes = 1 << 20
)

// audit compares a topic with a ledger and with what was sent since its last checkpoint.
type audit struct {
	topics log.Topics
	ledger *ledger
	sent   sent
	// settings is nil until a gap calls for them.
	settings *log.Spec
	bounds   map[int32][2]int64

	// damaged has, by partition, the first offset that is not as it should be, and reason describes one such find.
	damaged map[int32]int64
	reason  string
}

func newAudit(topics log.Topics, l *ledger, since sent) *audit {
	return &audit{topics: topics, ledger: l, sent: since, bounds: map[int32][2]int64{}, damaged: map[int32]int64{}}
}

// inspect looks for the last message of each recent write, and of each checkpoint back to one that is intact.
// That finds a lost end. A gap comes only with a new leader epoch, and thorough then also searches for one.
func (a *audit) inspect(ctx context.Context, thorough bool) error {
	for partition, places := range a.sent.places {
		if err := a.scan(ctx, partition, 1, places...); err != nil {
			return err
		}
	}
	type end struct {
		partition int32
		log.Place
	}
	seen := map[end]bool{}
	for _, point := range slices.Backward(a.ledger.Checkpoints) {
		for partition, at := range point.Ends {
			if !seen[end{partition, at}] {
				seen[end{partition, at}] = true
				if err := a.scan(ctx, partition, 1, at); err != nil {
					return err
				}
			}
		}
		if !thorough && a.intact(point) {
			return nil
		}
	}
	ends := a.sent.checkpoint(0).Ends
	for partition, at := range a.ledger.last().Ends {
		if _, later := ends[partition]; !later {
			ends[partition] = at
		}
	}
	for partition, at := range ends {
		if err := a.scan(ctx, partition, gapWindow, at); err != nil {
			return err
		}
	}
	return nil
}

// scan reads a partition from some offsets before the first of the places up to the last, and notes the first damage.
func (a *audit) scan(ctx context.Context, partition int32, before int64, places ...log.Place) error {
	first, next, err := a.boundsOf(ctx, partition)
	if err != nil {
		return err
	}
	from, to, sums := int64(math.MaxInt64), int64(0), map[int64]int64{}
	for _, at := range places {
		if at.Offset <= to {
			a.note(partition, at.Offset-1, "a later message got an earlier offset")
		}
		from, to, sums[at.Offset] = min(from, at.Offset-before), max(to, at.Offset), at.Checksum
	}
	if to > next {
		a.note(partition, next, "it ends early")
	}
	if from, to = max(from, first), min(to, next); from >= to || places[0].Checksum == 0 {
		return nil
	}

	reader := a.topics.Read(a.ledger.Topic, partition, from)
	defer reader.Close()
	reader.StopAt(to)
	for from < to {
		messages, err := reader.Next(ctx, int(min((to-from)<<10, readBytes)))
		switch {
		case errors.Is(err, io.EOF):
			return a.noteGap(ctx, partition, from, to)
		case errors.Is(err, log.ErrRefused): // a topic that may only be written is checked by its bounds alone
			return nil
		case errors.Is(err, log.ErrOutOfRange): // it was trimmed or cut meanwhile
			delete(a.bounds, partition)
			return a.scan(ctx, partition, before, places...)
		case err != nil:
			return err
		}
		for i := 0; i < len(messages) && from < to; i++ {
			m := &messages[i]
			if m.Offset-m.Markers > from {
				if err := a.noteGap(ctx, partition, from, min(m.Offset, to)); err != nil {
					return err
				}
			}
			if sum, marked := sums[m.Offset+1]; marked && log.After(m).Checksum != sum {
				a.note(partition, m.Offset, "it has another message")
			}
			from = m.Offset + 1
		}
	}
	return nil
}

func (a *audit) boundsOf(ctx context.Context, partition int32) (first, next int64, err error) {
	if known, ok := a.bounds[partition]; ok {
		return known[0], known[1], nil
	}
	first, next, err = a.topics.Bounds(ctx, a.ledger.Topic, partition)
	a.bounds[partition] = [2]int64{first, next}
	return first, next, err
}

func (a *audit) note(partition int32, offset int64, what string) {
	if known, ok := a.damaged[partition]; !ok || offset < known {
		a.damaged[partition], a.reason = offset, fmt.Sprintf("%s, at offset %d of partition %d", what, offset, partition)
	}
}

// noteGap notes missing offsets, unless they are known or old enough for compaction.
func (a *audit) noteGap(ctx context.Context, partition int32, from, to int64) error {
	if a.settings == nil {
		settings, err := a.topics.Settings(ctx, a.ledger.Topic)
		if err != nil {
			return err
		}
		a.settings = &settings
	}
	from = max(from, a.ledger.Floors[partition])
	if a.settings.Cleanup == log.Compact {
		from = max(from, a.youngFrom(partition, a.settings.Retention))
	}
	if from < to {
		a.note(partition, from, "it has a gap")
	}
	return nil
}

// youngFrom returns an offset from which on all of the follower's messages in a partition are younger than an age.
func (a *audit) youngFrom(partition int32, age time.Duration) int64 {
	from, since := int64(math.MaxInt64), a.sent.since
	for i, point := range slices.Backward(a.ledger.Checkpoints) {
		if unsent := i == len(a.ledger.Checkpoints)-1 && a.sent.count == 0; !unsent && time.Since(since) >= age {
			break
		}
		from, since = point.Ends[partition].Offset, point.Since
	}
	return from
}

func (a *audit) intact(point checkpoint) bool {
	for partition, offset := range a.damaged {
		if point.Ends[partition].Offset > offset {
			return false
		}
	}
	return true
}

// lastIntact returns the index of the last checkpoint that lies before all damage.
func (a *audit) lastIntact() int {
	at := len(a.ledger.Checkpoints) - 1
	for !a.intact(a.ledger.Checkpoints[at]) {
		at--
	}
	return at
}

// floors returns the ledger's floors for after the repair: where each damaged partition ends now.
func (a *audit) floors() map[int32]int64 {
	floors := map[int32]int64{}
	maps.Copy(floors, a.ledger.Floors)
	for partition := range a.damaged {
		floors[partition] = a.bounds[partition][1]
	}
	return floors
}
