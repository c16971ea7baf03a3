package restore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
)

// partitionsAtOnce are copied side by side, each with about batchBytes in memory.
const partitionsAtOnce, batchBytes = 4, 1 << 20

// topicsToMove returns the topics that must be copied to Kafka. A broker writes its own ones anew.
func (r *restore) topicsToMove(ctx context.Context) (specs []log.Spec, err error) {
	embedded, err := r.from.writesTo(ctx, r.from.Log)
	switch {
	case err != nil || embedded && r.Kafka == nil:
		return nil, err
	case !embedded:
		return nil, r.checkSameKafka(ctx)
	}
	for _, topic := range r.from.Log.All() {
		if !strings.HasPrefix(topic.Name, log.OwnPrefix) {
			spec, err := r.from.Log.Settings(ctx, topic.Name)
			if err != nil {
				return nil, err
			}
			specs = append(specs, spec)
		}
	}
	return specs, nil
}

// checkSameKafka is for a backup without topics, whose broker had a Kafka server.
func (r *restore) checkSameKafka(ctx context.Context) error {
	if r.Kafka != nil {
		if same, err := r.from.writesTo(ctx, r.Kafka); same || err != nil {
			return err
		}
	}
	return errors.New("the backup's topics are on the Kafka that its broker had: give that --kafka, " +
		"or no --kafka, --sql or --search to unpack the backup as it is")
}

// copyTopics makes and fills the topics on Kafka, and returns them by name.
func (r *restore) copyTopics(ctx context.Context) (map[string]log.Info, error) {
	if len(r.topics) == 0 {
		return nil, nil
	}
	r.begin("copying messages")
	if err := r.from.erasures.BeforeMove(ctx); err != nil {
		return nil, err
	}
	// Of a log, only the deltas that are still waiting are needed.
	persisted := map[string][]store.Progress{}
	for _, l := range r.from.Catalog.Logs() {
		var err error
		if persisted[l.Topic], err = r.from.Store.Progress(ctx, l.ID); err != nil {
			return nil, err
		}
	}
	subscribers, err := r.from.Log.Subscribers(ctx)
	if err != nil {
		return nil, err
	}
	made, err := r.Kafka.EnsureAll(ctx, r.topics)
	if err != nil {
		return nil, err
	}
	copying, ctx := errgroup.WithContext(ctx)
	copying.SetLimit(partitionsAtOnce)
	for _, topic := range r.topics {
		for i, partition := range r.from.Log.Topic(topic.Name).Partitions {
			c := &partitionCopy{restore: r, topic: topic.Name, partition: int32(i), groups: subscribers[partition]}
			if progress := persisted[topic.Name]; i < len(progress) {
				c.start, c.groups = progress[i].Offset, nil
			}
			copying.Go(func() error {
				if err := c.run(ctx); err != nil {
					return fmt.Errorf("topic %s: %w", c.topic, err)
				}
				return nil
			})
		}
	}
	return made, copying.Wait()
}

// partitionCopy copies one partition from an offset on. Kafka numbers the messages anew, from 0 and without gaps.
type partitionCopy struct {
	*restore
	topic     string
	partition int32
	start     int64
	// groups has the offset of each consumer group in the backup.
	groups map[string]int64
}

func (c *partitionCopy) run(ctx context.Context) error {
	var written, found messageDigest
	// A group's new offset is the number of messages before its old one.
	offsets := map[string]int64{}
	err := c.each(ctx, c.from.Log, c.start, func(messages []log.Message) error {
		// The embedded log gives an empty message for a damaged one, and raises an alarm.
		messages = slices.DeleteFunc(slices.Clone(messages), func(m log.Message) bool { return m.Key == nil && m.Value == nil })
		for i := range messages {
			m := &messages[i]
			m.Topic, m.Partition = c.topic, c.partition
			for group, offset := range c.groups {
				if m.Offset < offset {
					offsets[group]++
				}
			}
		}
		written.add(messages)
		c.advance(len(messages))
		return c.Kafka.Produce(ctx, messages)
	})
	if err != nil {
		return err
	}
	err = c.each(ctx, c.Kafka, 0, func(messages []log.Message) error {
		found.add(messages)
		return nil
	})
	if err != nil {
		return err
	}
	if found != written {
		return fmt.Errorf("the %d messages that partition %d reads back are not the %d that were written", found.count, c.partition, written.count)
	}
	var unplaced []string
	for group := range c.groups {
		if err := c.Kafka.Commit(ctx, group, c.topic, c.partition, log.GroupOffset{Offset: offsets[group]}); errors.Is(err, log.ErrRefused) {
			unplaced = append(unplaced, group)
		} else if err != nil {
			return fmt.Errorf("the offset of consumer group %q: %w", group, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Messages += written.count
	c.report.Unplaced = slices.Compact(slices.Sorted(slices.Values(append(unplaced, c.report.Unplaced...))))
	return nil
}

// each shows visit, in batches, the messages that a cluster has in the partition from an offset on.
func (c *partitionCopy) each(ctx context.Context, cluster log.Topics, from int64, visit func([]log.Message) error) error {
	first, end, err := cluster.Bounds(ctx, c.topic, c.partition)
	if from = max(from, first); err != nil || from >= end {
		return err
	}
	reader := cluster.Read(c.topic, c.partition, from)
	defer reader.Close()
	for reader.StopAt(end); ; {
		// A reader would wait for ever for a Kafka that is down.
		brief, cancel := context.WithTimeout(ctx, time.Minute)
		messages, err := reader.Next(brief, batchBytes)
		if cancel(); err == io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection.
			return nil
		}
		if err == nil {
			err = visit(messages)
		}
		if err != nil {
			return err
		}
	}
}

// messageDigest stands for some messages, in their order.
type messageDigest struct {
	count int64
	sum   uint64
}

func (d *messageDigest) add(messages []log.Message) {
	var parts []byte
	for i := range messages {
		m := &messages[i]
		sums := []uint64{d.sum, xxhash.Sum64(m.Key), xxhash.Sum64(m.Value)}
		for _, header := range m.Headers {
			sums = append(sums, xxhash.Sum64String(header.Key), xxhash.Sum64String(header.Value))
		}
		parts, _ = binary.Append(parts[:0], binary.LittleEndian, sums) // fails only for a type of no fixed size
		d.count, d.sum = d.count+1, xxhash.Sum64(parts)
	}
}
