package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"storagebroker/broker/catalog"
	"storagebroker/broker/entity"
	"storagebroker/broker/log"
	"storagebroker/broker/store"
	"storagebroker/broker/write"
	"storagebroker/dispatch"
)

// followerName is what operators call a cursor's follower: all generations of the search index are one.
func followerName(follower string) string {
	if strings.HasPrefix(follower, entity.IndexFollower+":") {
		return entity.IndexFollower
	}
	return follower
}

// Status reports how each of a tenant's entities is doing.
func (b *Broker) Status(ctx context.Context, t *catalog.Tenant) (status dispatch.TenantStatus, err error) {
	status.Entities, status.Problems = map[string]dispatch.EntityStatus{}, []string{}
	silent := survey{}
	for _, e := range t.Entities {
		own, err := b.entityStatus(ctx, e, silent)
		if err != nil {
			return status, err
		}
		if own.Records, err = b.config.Store.Count(ctx, e.Table); errors.Is(err, store.ErrRefused) {
			status.Problems = append(status.Problems, fmt.Sprintf("entity %s of tenant %s: %v", e.Name, t.Name, err))
		} else if err != nil {
			return status, err
		}
		status.Entities[e.Name] = own
		for _, role := range b.markVacancies(e, own.Followers) {
			if !slices.Contains(status.Problems, vacancy(role)) {
				status.Problems = append(status.Problems, vacancy(role))
			}
		}
	}
	if t.Broken != nil {
		status.Problems = append(status.Problems, fmt.Sprintf("the configuration of tenant %s cannot be used, and must be put again: %v", t.Name, t.Broken))
	}
	if skewed := dispatch.AsProblem(b.clock.CheckSkew()); skewed != nil {
		status.Problems = append(status.Problems, skewed.Detail)
	}
	if damage := b.config.Store.Damage(); damage != nil {
		status.Problems = append(status.Problems, damage.Error())
	}
	if status.Erasures, status.MoreErasures, err = b.erasures.List(ctx, t); err != nil {
		return status, err
	}
	status.Alarms, err = b.config.Store.Alarms(ctx, store.WholeStore)
	return status, err
}

func (b *Broker) entityStatus(ctx context.Context, e *entity.Entity, silent survey) (status dispatch.EntityStatus, err error) {
	s := b.config.Store
	status = dispatch.EntityStatus{Builds: e.Layout.Builds(), Jobs: []dispatch.JobStatus{},
		DeadLetters: []dispatch.DeadLetter{}, Clashes: []dispatch.Clash{}, Undeclared: e.Undeclared}
	if status.Followers, err = b.followers(ctx, e, silent); err != nil {
		return status, err
	}
	if status.Alarms, err = ofEntityAndLog(ctx, e, s.Alarms); err != nil {
		return status, err
	}
	if e.Moving() {
		status.Builds = append(status.Builds, "draining topic "+e.Log.Topic)
	}
	for i := range e.Jobs {
		job, err := b.jobs.Status(ctx, e, &e.Jobs[i])
		if err != nil {
			return status, err
		}
		status.Jobs = append(status.Jobs, job)
	}
	letters, err := ofEntityAndLog(ctx, e, s.DeadLetters)
	if err != nil {
		return status, err
	}
	for _, letter := range letters {
		letter.Follower = followerName(letter.Follower)
		status.DeadLetters = append(status.DeadLetters, letter)
	}
	if status.Conflicts, err = s.Conflicts(ctx, e.ID); err != nil {
		return status, err
	}
	clashes, err := s.Clashes(ctx, e.ID)
	for _, claims := range clashes {
		var clash dispatch.Clash
		for _, claim := range claims {
			if at := slices.IndexFunc(e.Rules, func(rule entity.Rule) bool { return rule.ID == claim.Rule }); at >= 0 && !claim.Reserved {
				clash.Rule, clash.Keys = e.Rules[at].Name, append(clash.Keys, claim.Key)
			}
		}
		slices.Sort(clash.Keys)
		if len(clash.Keys) > 1 {
			status.Clashes = append(status.Clashes, clash)
		}
	}
	return status, err
}

// ofEntityAndLog lists what is kept for an entity, and for the log that it shares with others.
func ofEntityAndLog[Item any](ctx context.Context, e *entity.Entity, list func(context.Context, int64) ([]Item, error)) ([]Item, error) {
	own, err := list(ctx, e.ID)
	if err != nil || e.Log.ID == e.ID {
		return own, err
	}
	shared, err := list(ctx, e.Log.ID)
	return append(own, shared...), err
}

// persisterStatus counts the deltas that wait in an entity's log, whichever entity they are for, and those of its own that are held.
func (b *Broker) persisterStatus(ctx context.Context, e *entity.Entity, silent survey) (dispatch.FollowerStatus, error) {
	status := dispatch.FollowerStatus{Name: write.Name}
	progress, err := b.config.Store.Progress(ctx, e.Log.ID)
	if err != nil {
		return status, err
	}
	ends, failure := silent.ends(ctx, b.config.Cluster, e.Log.Topic)
	for _, at := range progress {
		if status.Error = cmp.Or(status.Error, at.LastError); int(at.Partition) < len(ends) {
			status.Lag += max(0, ends[at.Partition]-at.Offset)
		}
	}
	backlogs, err := b.config.Store.Backlogs(ctx)
	for _, backlog := range backlogs {
		if backlog.Entity == e.ID {
			status.Lag, status.Error = status.Lag+backlog.Count, cmp.Or(status.Error, "its deltas are held: "+backlog.Reason)
		}
	}
	switch {
	case failure != nil:
		status.Error = cmp.Or(status.Error, failure.Error())
	case len(ends) > int(e.Log.Partitions):
		status.Error = cmp.Or(status.Error, fmt.Sprintf("partitions were added to topic %s: it has %d, and the broker goes on using the first %d so that no key moves",
			e.Log.Topic, len(ends), e.Log.Partitions))
	}
	return status, err
}

func (b *Broker) followers(ctx context.Context, e *entity.Entity, silent survey) ([]dispatch.FollowerStatus, error) {
	persister, err := b.persisterStatus(ctx, e, silent)
	if err != nil {
		return nil, err
	}
	all := []dispatch.FollowerStatus{persister}
	cursors, err := b.config.Store.Cursors(ctx, e.ID)
	if err != nil {
		return nil, err
	}
	for _, cursor := range cursors {
		if name := followerName(cursor.Follower); all[len(all)-1].Name != name {
			all = append(all, dispatch.FollowerStatus{Name: name})
		}
		own := &all[len(all)-1]
		own.Lag, own.Error, own.Paused = own.Lag+cursor.Head-cursor.Seq, cmp.Or(own.Error, cursor.LastError), own.Paused || cursor.Paused
	}
	for _, peer := range b.peers {
		status, err := b.replicator.Status(ctx, peer, b.Catalog.Find(e.Tenant.Name).LogID(), e, func(name string) ([]int64, error) { return silent.ends(ctx, peer.Cluster, name) })
		if err != nil {
			return nil, err
		}
		all = append(all, status)
	}
	return all, nil
}

// survey has the clusters that did not answer for one report, so that each costs it one wait, however many entities there are.
type survey map[log.Topics]bool

var errSilent = errors.New("its Kafka does not answer")

// ends returns the offset at which each partition of a topic ends.
func (silent survey) ends(ctx context.Context, cluster log.Topics, name string) ([]int64, error) {
	if silent[cluster] {
		return nil, errSilent
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	info, err := cluster.Describe(ctx, name)
	ends := make([]int64, info.Partitions)
	for partition := int32(0); partition < info.Partitions && err == nil; partition++ {
		_, ends[partition], err = cluster.Bounds(ctx, name, partition)
	}
	if silent[cluster] = err != nil && ctx.Err() != nil; silent[cluster] {
		return nil, errSilent
	}
	return ends, err
}
