package admission

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"storagebroker/dispatch"
)

const (
	// maxBacklog is the waiting work past which heavy writers are refused. Those that wait for
	// their outcomes slow down by themselves, so they are refused only at twice as much.
	maxBacklog = time.Second
	// smallCall is the number of deltas up to which a call that waits is never refused.
	smallCall = 16
	// A log is probed once writes of probeWeight have come, where a delta and a KiB each weigh one, and at most every probeGap.
	probeWeight, probeGap = 256, 50 * time.Millisecond
	// A persister's pace is measured over a time between these, in which it was never idle.
	shortestWindow, longestWindow = 400 * time.Millisecond, 3 * time.Second
	// stalledAfter is how long a persister may commit nothing and still count as making progress.
	stalledAfter = 5 * time.Second
	// A writer is heavy if it alone asks for this part of the persister's pace.
	heavyPart = 0.05
)

// Progress is how far a log is persisted, and where it ends. Both count deltas.
type Progress struct{ Persisted, End int64 }

// Write is a call as a backlog sees it.
type Write struct {
	User          string
	Deltas, Bytes int
	// Waits is set if the call is answered only once it is persisted.
	Waits bool
}

// Backlog bounds by time the work that waits in one log. It learns of the persister only through
// the log's progress, so that may be another process, and other gateways may write too.
// The zero value is ready, and safe for concurrent use.
type Backlog struct {
	mu sync.Mutex
	// samples are the latest probe and the earlier ones whose end is not yet persisted, oldest first.
	samples []sample
	probing bool
	// unseen is the weight, and added the deltas, admitted since the latest probe.
	unseen, added int
	// pace is the deltas persisted in a second, or 0 if that is unknown. progressed is a time at which it last held.
	pace       float64
	progressed time.Time
	// volumes has each user's deltas of about the last second, and total their sum, as of decayed.
	volumes map[string]float64
	total   float64
	decayed time.Time
}

type sample struct {
	Progress
	at time.Time
}

// Exempt reports whether a call is too small for any backlog to refuse it.
func (w Write) Exempt() bool { return w.Waits && w.Deltas <= smallCall }

// Admit refuses a whole call of one of the heaviest writers while the backlog is too long and the
// persister makes progress. With no progress, or if probe fails, writes are taken, since waiting would not help.
func (b *Backlog) Admit(ctx context.Context, w Write, probe func(context.Context) (Progress, error)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unseen += w.Deltas + w.Bytes>>10
	if now := time.Now(); b.probeIsDue(now) {
		b.probing, b.unseen = true, 0
		seen := b.added
		b.mu.Unlock()
		progress, err := probe(ctx)
		b.mu.Lock()
		if b.probing = false; err == nil {
			b.observe(sample{progress, now})
			b.added -= seen
		}
	}
	now, limit := time.Now(), maxBacklog
	if w.Waits {
		limit *= 2
	}
	b.decay(now)
	if length := b.length(now); length > limit && b.heavy(w) {
		return dispatch.Problemf(dispatch.RateLimited,
			"writes wait about %.1f s to be persisted, and this user is among the heaviest writers; nothing of this call was written", length.Seconds())
	}
	b.volumes[w.User] += float64(w.Deltas)
	b.total += float64(w.Deltas)
	b.added += w.Deltas
	return nil
}

func (b *Backlog) probeIsDue(now time.Time) bool {
	if b.probing || len(b.samples) > 0 && now.Sub(b.samples[len(b.samples)-1].at) < probeGap {
		return false
	}
	return b.unseen >= probeWeight || b.length(now) > maxBacklog
}

// observe takes in a probe. While the end that an earlier one saw is not reached, the persister has been busy ever since.
func (b *Backlog) observe(latest sample) {
	if len(b.samples) > 0 {
		if last := b.samples[len(b.samples)-1]; latest.Persisted > last.Persisted {
			if last.at.Sub(b.progressed) > stalledAfter {
				b.samples = []sample{last} // a stall says nothing of the pace
			}
			b.progressed = last.at
		}
	}
	// An end may be too high, since it counts repeats and commits that were just made. But if
	// no more is waiting than was admitted since the last probe, all that came earlier is persisted.
	caughtUp := latest.End-latest.Persisted <= int64(b.added)
	b.samples = slices.DeleteFunc(b.samples, func(s sample) bool { return caughtUp || s.End <= latest.Persisted || s.Persisted > latest.Persisted })
	for len(b.samples) > 1 && latest.at.Sub(b.samples[1].at) > longestWindow {
		b.samples = b.samples[1:]
	}
	b.samples = append(b.samples, latest)
	oldest := b.samples[0]
	if window, done := latest.at.Sub(oldest.at), latest.Persisted-oldest.Persisted; window >= shortestWindow && done > 0 {
		b.pace = float64(done) / window.Seconds()
	}
}

// length estimates how long a new delta would wait. It is zero unless the persister makes progress.
func (b *Backlog) length(now time.Time) time.Duration {
	if b.pace == 0 || now.Sub(b.progressed) > stalledAfter {
		b.pace = 0
		return 0
	}
	latest := b.samples[len(b.samples)-1]
	return time.Duration(float64(latest.End-latest.Persisted+int64(b.added)) / b.pace * float64(time.Second))
}

// heavy reports whether a writer asks for much by itself, or for more than most where many small ones add up to much.
func (b *Backlog) heavy(w Write) bool {
	own := b.volumes[w.User] + float64(w.Deltas)
	return own >= heavyPart*b.pace || b.total >= b.pace/2 && own*float64(len(b.volumes)) >= b.total
}

// decay fades the volumes with a time constant of one second, and forgets the users who have stopped.
func (b *Backlog) decay(now time.Time) {
	if b.volumes == nil {
		b.volumes = map[string]float64{}
	}
	if now.Sub(b.decayed) < probeGap {
		return
	}
	factor := math.Exp(-now.Sub(b.decayed).Seconds())
	b.total, b.decayed = 0, now
	for user, volume := range b.volumes {
		if volume *= factor; volume < 0.1 {
			delete(b.volumes, user)
		} else {
			b.volumes[user], b.total = volume, b.total+volume
		}
	}
}
