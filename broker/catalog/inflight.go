package catalog

import (
	"context"
	"slices"
	"time"

	"storagebroker/broker/entity"
	"storagebroker/internal/wait"
)

// silencing bounds the wait for a purged tenant's last messages. It outlasts a follower's grace and a dead process's lease.
const silencing = 5 * time.Second

// sendsOf returns the sends of a tenant's generation, and ends those of an earlier one.
func (c *Catalog) sendsOf(state *State, previous *Tenant) *entity.Sends {
	if previous == nil {
		return &entity.Sends{}
	}
	if previous.Generation == state.Generation {
		return previous.sends
	}
	previous.sends.End()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ending = append(c.ending, previous.sends)
	return &entity.Sends{}
}

// Silent reports whether this process has finished sending for every tenant that it knows to be purged.
func (c *Catalog) Silent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ending = slices.DeleteFunc(c.ending, (*entity.Sends).Idle)
	return len(c.ending) == 0
}

// awaitSilence waits until every process knows of the purges that this one does, and is Silent, or has had time to.
func (c *Catalog) awaitSilence(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, silencing)
	defer cancel()
	_ = wait.Until(ctx, 5*time.Millisecond, func() (bool, error) { return c.Silent(), nil })
	c.members.Settle(ctx, c.Revision())
}
