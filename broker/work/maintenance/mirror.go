package maintenance

import (
	"context"
	"errors"
	"time"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
	"storagebroker/broker/write"
	"storagebroker/internal/wait"
)

// Mirror copies the persisted offsets to Kafka every second, until ctx ends.
func (w *Worker) Mirror(ctx context.Context) error {
	m := mirror{Worker: w, offsets: map[mirrored]int64{}}
	for {
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return err
		}
		if err := m.update(ctx); err != nil {
			return err
		}
	}
}

// mirror copies offsets to the group write.Group.
type mirror struct {
	*Worker
	offsets map[mirrored]int64
	// since is the store's time up to which every partition has been seen to.
	since int64
}

type mirrored struct {
	log       int64
	partition int32
}

// update stops early if Kafka is slow or down, and goes on at the next call.
func (m *mirror) update(ctx context.Context) error {
	const lookBack = 30_000 // a transaction may commit this many milliseconds after its time stamp
	all, err := m.Store.ProgressSince(ctx, max(0, m.since-lookBack))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var topics map[int64]string
	latest := m.since
	for _, at := range all {
		if latest = max(latest, at.Touched); m.offsets[mirrored{at.Log, at.Partition}] == at.Offset {
			continue
		}
		if topics == nil {
			topics = m.topics()
		}
		if name := topics[at.Log]; name != "" && at.LastError == "" {
			// Nothing depends on the mirror, so any other failure waits for the partition's next commit.
			if err := m.copy(ctx, name, at); errors.Is(err, log.ErrUnreachable) || ctx.Err() != nil {
				return nil
			}
		}
		m.offsets[mirrored{at.Log, at.Partition}] = at.Offset
	}
	m.since = latest
	return nil
}

func (m *mirror) copy(ctx context.Context, name string, at store.Progress) error {
	if _, seen := m.offsets[mirrored{at.Log, at.Partition}]; !seen {
		// A mirror that is ahead is how the persister learns that an older database was restored.
		if last, err := m.Cluster.Committed(ctx, write.Group, name, at.Partition); err != nil || last == write.Mirrored(at) || write.IsAhead(last, at) {
			return err
		}
	}
	return m.Cluster.Commit(ctx, write.Group, name, at.Partition, write.Mirrored(at))
}

func (w *Worker) topics() map[int64]string {
	names := map[int64]string{}
	for _, t := range w.Catalog.All() {
		for _, l := range t.Logs {
			names[l.ID] = l.Topic
		}
	}
	return names
}
