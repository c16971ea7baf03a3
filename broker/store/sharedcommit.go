package store

import (
	"context"
	"time"
)

// rider is work that shares the transaction of a Commit, and so its sync. committed tells it whether that succeeded.
type rider struct {
	work      func(session) error
	committed chan bool
}

// transactWithin is transact, but on the embedded store it first waits a while for a Commit whose transaction it can share.
func (s *Store) transactWithin(ctx context.Context, longestWait time.Duration, work func(session) error) error {
	if longestWait > 0 && s.dialect.oneWriter {
		r := rider{work, make(chan bool, 1)}
		select {
		case s.riders <- r:
			if <-r.committed {
				return nil
			}
		case <-time.After(longestWait):
		}
	}
	return s.transact(ctx, work)
}

// transactWithRider is transact, with the work of a rider if one is waiting.
func (s *Store) transactWithRider(ctx context.Context, work func(session) error) (shared bool, err error) {
	var r rider
	err = s.transact(ctx, func(tx session) error {
		if err := work(tx); err != nil {
			return err
		}
		select {
		case r, shared = <-s.riders:
			return r.work(tx)
		default:
			return nil
		}
	})
	if shared {
		r.committed <- err == nil
	}
	return shared, err
}
