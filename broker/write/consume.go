package write

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"storagebroker/broker/log"
)

const (
	// readBytes bounds the messages that are read at once, and aheadBytes those that are decoded before their turn.
	readBytes, aheadBytes = 512 << 10, 1 << 20
	// leastBytes is what an empty message counts for.
	leastBytes = 100
)

// follow persists a topic that other processes write to as well. One goroutine reads and decodes
// while this one commits, and each commit takes all that is waiting.
func (r *run) follow(ctx context.Context) error {
	var reader log.Reader
	err := r.exclusively(func() (err error) {
		if err = r.noticeRestore(ctx); err == nil {
			reader, err = r.resume(ctx)
		}
		return err
	})
	defer r.register(r)()
	for err == nil {
		failure := r.consume(ctx, reader)
		if reader.Close(); !errors.Is(failure, log.ErrDiverged) {
			return failure
		}
		err = r.exclusively(func() (err error) {
			reader, err = r.reread(ctx, failure)
			return err
		})
	}
	return err
}

// consume commits what a reader gives. If the reader fails, all that it gave before is committed first.
func (r *run) consume(ctx context.Context, reader log.Reader) error {
	type part struct {
		arrivals []arrival
		bytes    int64
	}
	parts, ahead := make(chan part, aheadBytes/leastBytes/64), semaphore.NewWeighted(aheadBytes)
	group, ctx := errgroup.WithContext(ctx)
	var failure error
	group.Go(func() error {
		defer close(parts)
		for failure == nil {
			var next part
			var messages []log.Message
			if messages, failure = reader.Next(ctx, readBytes); failure == nil {
				next.arrivals, failure = r.sift(messages)
			}
			for i := range messages {
				next.bytes = min(next.bytes+int64(len(messages[i].Value)+leastBytes), aheadBytes)
			}
			if failure = cmp.Or(failure, ahead.Acquire(ctx, next.bytes)); failure == nil {
				select {
				case parts <- next:
				case <-ctx.Done():
				}
			}
		}
		return nil
	})
	group.Go(func() error {
		for all := range parts {
			for range len(parts) {
				more := <-parts
				all.arrivals, all.bytes = append(all.arrivals, more.arrivals...), all.bytes+more.bytes
			}
			ahead.Release(all.bytes)
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.exclusively(func() error { return r.persist(all.arrivals) }); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return failure
}
