package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
	"storagebroker/dispatch"
)

// Outcomes make a repeated delta harmless. So when a topic is not as it was read, the persister goes back
// to its first message and reads all of it again. What the topic lost before it was read is an alarm.

// resume returns a reader of all that the partition has yet to persist.
func (r *run) resume(ctx context.Context) (log.Reader, error) {
	if err := r.checkTopic(ctx); err != nil {
		return nil, err
	}
	reader, err := log.Resume(ctx, r.Topics, r.log.Topic, r.partition, r.progress.Place)
	if errors.Is(err, log.ErrDiverged) {
		return r.reread(ctx, err)
	}
	if err != nil || r.progress.LastError == "" {
		return reader, err
	}
	// With nothing left to persist, no commit will clear an error that has passed.
	if _, end, err := r.Topics.Bounds(ctx, r.log.Topic, r.partition); err == nil && end == r.progress.Offset && r.Store.Halt(ctx, r.progress, "") == nil {
		r.progress.LastError = ""
	}
	return reader, nil
}

// checkTopic makes a topic that was deleted again, and adopts one that is new. That ends the epoch.
func (r *run) checkTopic(ctx context.Context) error {
	info, err := r.Topics.Describe(ctx, r.log.Topic)
	if errors.Is(err, log.ErrNoTopic) {
		// A purge deletes the topic only after it has changed the epoch.
		if err = r.Catalog.Refresh(ctx); err == nil {
			err = r.log.Sends.Do(func() (err error) {
				info, err = r.Topics.Ensure(ctx, log.Spec{Name: r.log.Topic, Partitions: r.log.Partitions})
				return err
			})
		}
	}
	if err != nil || info.ID == r.log.TopicID {
		return err
	}
	settings, err := r.Topics.Settings(ctx, r.log.Topic)
	switch {
	case err != nil:
		return err
	case settings.Cleanup == log.Compact:
		return fmt.Errorf("topic %s was made again with compaction, which would lose writes; set its cleanup.policy to delete", r.log.Topic)
	case info.Partitions < r.log.Partitions:
		return fmt.Errorf("topic %s was made again with too few partitions; give it %d", r.log.Topic, r.log.Partitions)
	}
	if err := r.alarm(ctx, fmt.Sprintf("topic %s was deleted and made again; writes that only it had are lost", r.log.Topic)); err != nil {
		return err
	}
	// Every partition starts again before the new topic counts as the log's, or one could go on from an offset of the old.
	all, err := r.Store.Progress(ctx, r.log.ID)
	for i := 0; i < len(all) && err == nil; i++ {
		from, to := all[i], all[i]
		from.Epoch, to.Place = r.log.Epoch, log.Place{}
		err = r.Store.Commit(ctx, &store.Commit{From: from, To: to})
	}
	if err != nil {
		return err
	}
	return cmp.Or(r.Catalog.AdoptTopic(ctx, r.log, info.ID), store.ErrMoved)
}

// reread answers log.ErrDiverged with a reader that starts at the partition's first message.
func (r *run) reread(ctx context.Context, cause error) (log.Reader, error) {
	if err := r.checkTopic(ctx); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("writes that topic %s had accepted may be lost, and all that it still has is read again: %v", r.log.Topic, cause)
	if err := r.alarm(ctx, text); err != nil {
		return nil, err
	}
	reader, first, err := log.Reread(ctx, r.Topics, r.log.Topic, r.partition)
	if err != nil {
		return nil, err
	}
	to := r.progress
	to.Place, to.LastError = first, ""
	if err := r.Store.Commit(ctx, &store.Commit{From: r.progress, To: to}); err != nil {
		reader.Close()
		return nil, err
	}
	r.progress, r.repeats = to, true
	return reader, nil
}

// alarm is raised on the log, whose entities all show it.
func (r *run) alarm(ctx context.Context, text string) error {
	r.logger.Error(text, zap.Int32("partition", r.partition), zap.Int64("offset", r.progress.Offset))
	return r.Store.RaiseAlarm(ctx, r.log.ID, Name, text)
}

// noticeRestore reports a store that is behind what was once persisted. The topic then brings it up to date.
func (r *run) noticeRestore(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	mirrored, err := r.Topics.Committed(brief, Group, r.log.Topic, r.partition)
	if err != nil || !IsAhead(mirrored, r.progress) {
		return nil //nolint:nilerr // The mirror is only evidence; without it the work goes on.
	}
	// Another process may simply have got further since the progress was read.
	all, err := r.Store.Progress(ctx, r.log.ID)
	if err != nil || all[r.partition].Offset != r.progress.Offset {
		return err
	}
	reason := fmt.Sprintf("an older database was restored: it is at offset %d, and offset %d had been persisted; the deltas between are persisted again",
		r.progress.Offset, mirrored.Offset)
	r.logger.Error(reason, zap.Int32("partition", r.partition))
	return r.Store.SetAside(ctx, r.log.ID, r.deadLetter(r.progress.Offset, reason))
}

func (r *run) deadLetter(offset int64, reason string) dispatch.DeadLetter {
	return dispatch.DeadLetter{Follower: Name, Partition: r.partition, Offset: offset, At: time.Now(), Reason: reason}
}
