package sqllog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
)

// The scopes that are no login's.
const (
	// ownScope has the groups of Commit and Committed.
	ownScope = "(broker)"
	// Inherited has the offsets that were committed before groups had scopes. Each stands in every scope until that has its own.
	Inherited = "(inherited)"
)

// MaxGroupBytes bounds a group's name.
const MaxGroupBytes = 512

// SavePlaces commits a group's places; a negative offset takes one away, also an inherited one. It shares a transaction as Produce does.
func (l *Log) SavePlaces(ctx context.Context, group store.Group, places map[*Partition]log.GroupOffset) error {
	if len(places) == 0 {
		return nil
	}
	return l.commit(ctx, func(tx *transaction) error {
		for p := range places {
			if err := p.Topic.present(); err != nil {
				return err
			}
		}
		for p, place := range places {
			tx.Offsets = append(tx.Offsets, store.GroupOffset{Group: group, TopicPartition: p.at, Offset: place.Offset, Metadata: []byte(place.Metadata)})
		}
		return nil
	})
}

// Places returns a group's place in each partition where it has one.
func (l *Log) Places(ctx context.Context, group store.Group) (map[*Partition]log.GroupOffset, error) {
	places := map[*Partition]log.GroupOffset{}
	for _, scope := range []string{Inherited, group.Scope} {
		offsets, err := l.store.GroupOffsets(ctx, store.Group{Scope: scope, Name: group.Name})
		if errors.Is(err, store.ErrOffsetDamaged) {
			err = fmt.Errorf("consumer group %q has lost its place, and must commit one or change its name: %w", group.Name, err)
			err = errors.Join(err, l.store.RaiseAlarm(ctx, store.WholeStore, Name, err.Error()))
		}
		if err != nil {
			return nil, err
		}
		l.mu.RLock()
		for _, o := range offsets {
			if p := l.byNumber[o.Topic].Partition(o.Partition); p != nil && p.Topic.present() == nil {
				places[p] = log.GroupOffset{Offset: o.Offset, Metadata: string(o.Metadata)}
			}
		}
		l.mu.RUnlock()
	}
	maps.DeleteFunc(places, func(_ *Partition, place log.GroupOffset) bool { return place.Offset < 0 })
	return places, nil
}

// Groups returns the names of the groups that may have places in a scope.
func (l *Log) Groups(ctx context.Context, scope string) ([]string, error) {
	own, err := l.store.Groups(ctx, scope)
	if err != nil {
		return nil, err
	}
	inherited, err := l.store.Groups(ctx, Inherited)
	return slices.Compact(slices.Sorted(slices.Values(append(own, inherited...)))), err
}

// Commit records where one of the broker's own groups stands in a partition.
func (l *Log) Commit(ctx context.Context, group, name string, partition int32, at log.GroupOffset) error {
	p, err := l.partition(name, partition)
	if err != nil {
		return err
	}
	return l.SavePlaces(ctx, store.Group{Scope: ownScope, Name: group}, map[*Partition]log.GroupOffset{p: at})
}

// Committed returns what Commit recorded, or an offset of -1.
func (l *Log) Committed(ctx context.Context, group, name string, partition int32) (log.GroupOffset, error) {
	p, err := l.partition(name, partition)
	if err != nil {
		return log.GroupOffset{Offset: -1}, err
	}
	places, err := l.Places(ctx, store.Group{Scope: ownScope, Name: group})
	if place, found := places[p]; found {
		return place, nil
	}
	return log.GroupOffset{Offset: -1}, err
}

// Subscribers returns, for each partition, the offset of each login's group that reads it, by the group's name.
// Of several groups with one name, the one that is furthest behind counts. One whose offsets are damaged has an alarm instead.
func (l *Log) Subscribers(ctx context.Context) (map[*Partition]map[string]int64, error) {
	groups, err := l.store.AllGroups(ctx)
	if err != nil {
		return nil, err
	}
	all := map[*Partition]map[string]int64{}
	for _, group := range groups {
		heir := func(other store.Group) bool { return other.Name == group.Name && other.Scope != Inherited }
		if group.Scope == ownScope || group.Scope == Inherited && slices.ContainsFunc(groups, heir) {
			continue
		}
		places, err := l.Places(ctx, group)
		if err != nil && !errors.Is(err, store.ErrOffsetDamaged) {
			return nil, err
		}
		for p, place := range places {
			if all[p] == nil {
				all[p] = map[string]int64{}
			}
			if known, ok := all[p][group.Name]; !ok || place.Offset < known {
				all[p][group.Name] = place.Offset
			}
		}
	}
	return all, nil
}
