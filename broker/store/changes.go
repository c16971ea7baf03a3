package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bytedance/sonic"

	"storagebroker/broker/entity"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

var changeRows = into("sb_changes", "entity", "part", "seq", "born", "former", "position", "event_id", "record_key", "version", "kind",
	"bytes", "author", "origin", "at", "silent", "erased", "detail")

// changeDetail is the rare part of a change, as it is stored.
type changeDetail struct {
	Trace       string                `json:"trace,omitempty"`
	Transaction *dispatch.Transaction `json:"transaction,omitempty"`
	Clocks      json.RawMessage       `json:"clocks,omitempty"`
	// Rest is the key alone, as it was typed, of a record that was erased.
	Rest json.RawMessage `json:"rest,omitempty"`
}

func detailOfChange(c *dispatch.Change) []byte {
	if c.Trace == "" && c.Clocks == nil && c.Transaction.Index == 0 && !c.Erased {
		return nil
	}
	d := changeDetail{Trace: c.Trace, Clocks: c.Clocks}
	if c.Transaction.Index > 0 {
		d.Transaction = &c.Transaction
	}
	if c.Erased {
		d.Rest = c.Old.JSON
	}
	return record.Encode(&d)
}

// changeCells returns the rows of some writes' changes, and of the versions that those replace.
func changeCells(writes []*entity.Writes) (changes, past rows) {
	changes, past = changeRows, pastRows
	for _, w := range writes {
		var id any = w.Table.Entity
		changes.reserve(len(w.Changes))
		for i := range w.Changes {
			c := &w.Changes[i]
			changes.add(id, int64(c.Partition), c.Seq, c.Born, c.Former, c.Position, c.EventID, c.Key, c.Version, string(c.Type),
				int64(c.Old.Size()+c.New.Size()), c.User, c.Origin, c.At.UnixMilli(), c.Silent, c.Erased, blob(detailOfChange(&c.Change)))
			if hasPast(c) {
				p := pack(c.Former, c.Old, c.Version, c.New)
				past.add(id, int64(c.Partition), c.Born, c.Former, c.Version, c.Seq, p.form, blob(p.JSON), blob(p.Sealed))
			}
		}
	}
	return changes, past
}

// hasPast reports whether a change has a row in sb_past: for its old record, or else to make it part of its key's history.
func hasPast(c *entity.Logged) bool { return !c.Erased && (c.Old.JSON != nil || c.Seq != c.Born) }

const selectChanges = "SELECT part, seq, born, former, position, event_id, record_key, version, kind, bytes, author, origin, at, silent, erased, detail " +
	"FROM sb_changes WHERE entity = ? AND part = ? AND "

// storedChange is a change without its records, which take so many bytes.
type storedChange struct {
	entity.Logged
	bytes int
}

func (c *storedChange) fields() []any {
	return []any{&c.Partition, &c.Seq, &c.Born, &c.Former, &c.Position, &c.EventID, &c.Key, &c.Version, &c.Type, &c.bytes,
		&c.User, &c.Origin, (*millis)(&c.At), &c.Silent, &c.Erased, c}
}

// Scan reads the change's detail.
func (c *storedChange) Scan(stored any) (err error) {
	d := changeDetail{Transaction: &c.Transaction}
	if text, ok := stored.([]byte); ok {
		err = sonic.ConfigStd.Unmarshal(text, &d)
	}
	c.Trace, c.Clocks, c.Old.JSON = d.Trace, d.Clocks, d.Rest
	return err
}

func (c *storedChange) size() int { return c.Size() + c.bytes }

// millis scans a stored time.
type millis time.Time

func (m *millis) Scan(stored any) error {
	count, ok := stored.(int64)
	if !ok {
		return errors.New("a stored time is not an integer")
	}
	*m = millis(time.UnixMilli(count).UTC())
	return nil
}

// Learn tells the store of an entity's table, which it needs for the records of that entity's changes.
func (s *Store) Learn(t *entity.Table) { s.tables.Store(t.Entity, t) }

// Changes returns some of the changes that follow seq, in order. The page may have a hole.
func (s *Store) Changes(ctx context.Context, log entity.ChangeLog, seq int64) ([]dispatch.Change, error) {
	return s.readChanges(ctx, log, "seq > ? ORDER BY seq LIMIT 1000", seq)
}

// ChangesBetween is Changes for those with a seq from from to to.
func (s *Store) ChangesBetween(ctx context.Context, log entity.ChangeLog, from, to int64) ([]dispatch.Change, error) {
	return s.readChanges(ctx, log, "seq >= ? AND seq <= ? ORDER BY seq LIMIT 1000", from, to)
}

// ChangesAt returns the leading ones of the changes that have some ascending numbers: at least one, if the log still has any.
func (s *Store) ChangesAt(ctx context.Context, log entity.ChangeLog, seqs []int64) (changes []dispatch.Change, err error) {
	for part := range slices.Chunk(seqs, listSize) {
		in, args := inList(part)
		if changes, err = s.readChanges(ctx, log, "seq IN "+in+" ORDER BY seq", args...); len(changes) > 0 || err != nil {
			break
		}
	}
	return changes, err
}

// History returns some of one key's changes that follow a version, made since a time and not erased, in order.
func (s *Store) History(ctx context.Context, log entity.ChangeLog, born, version int64, since time.Time) ([]dispatch.Change, error) {
	return s.thread(ctx, log, born, version, "at >= ?", since.UnixMilli())
}

// HistoryBefore is History backwards: some of the changes that precede a version, the latest first.
func (s *Store) HistoryBefore(ctx context.Context, log entity.ChangeLog, born, version int64, since time.Time) ([]dispatch.Change, error) {
	const most = 100
	for before := version; ; {
		links, err := read(ctx, s, (*link).fields, selectLinks+"AND version < ? AND successor < ? ORDER BY version DESC LIMIT ?",
			log.Entity, log.Partition, born, before, before, most)
		if err != nil {
			return nil, err
		}
		var seqs []int64
		for _, l := range links {
			seqs, before = append(seqs, l.seq), l.successor
		}
		if len(links) < most {
			seqs = append(seqs, born) // the first change replaced no version, so it may have no link
		}
		in, numbers := inList(seqs)
		changes, err := s.readChanges(ctx, log, "seq IN "+in+" AND version < ? AND erased = 0 AND at >= ? ORDER BY seq DESC",
			append(numbers, version, since.UnixMilli())...)
		if len(changes) > 0 || len(links) < most || err != nil {
			return changes, err
		}
	}
}

// thread returns some of one key's changes that follow a version, are not erased and meet a condition.
func (s *Store) thread(ctx context.Context, log entity.ChangeLog, born, version int64, condition string, args ...any) ([]dispatch.Change, error) {
	for seqs, after := []int64{born}, version; ; seqs = nil {
		next, err := read(ctx, s, (*link).fields, selectLinks+"AND version >= ? ORDER BY version LIMIT 1000", log.Entity, log.Partition, born, after)
		for _, l := range next {
			seqs, after = append(seqs, l.seq), l.successor
		}
		if len(seqs) == 0 || err != nil {
			return nil, err
		}
		in, numbers := inList(seqs)
		changes, err := s.readChanges(ctx, log, "seq IN "+in+" AND version > ? AND erased = 0 AND "+condition+" ORDER BY seq",
			slices.Concat(numbers, []any{version}, args)...)
		if len(changes) > 0 || err != nil {
			return changes, err
		}
	}
}

// readChanges returns a page of changes with their records. Those are read afterwards, so an erasure or a trim may
// take some away in between. Then the page is read again, and what stays missing is Damaged.
func (s *Store) readChanges(ctx context.Context, log entity.ChangeLog, where string, args ...any) ([]dispatch.Change, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	const attempts = 3
	for attempt := 1; ; attempt++ {
		stored, err := page(s.reading(ctx), (*storedChange).fields, (*storedChange).size, selectChanges+where, append([]any{log.Entity, log.Partition}, args...)...)
		if len(stored) == 0 || err != nil {
			return nil, err
		}
		t, known := s.tables.Load(log.Entity)
		if !known {
			return nil, fmt.Errorf("the table of entity %d is not in this process's catalog", log.Entity)
		}
		changes, err := withBodies(s.reading(ctx), t.(*entity.Table), stored)
		if err != nil || attempt == attempts || !slices.ContainsFunc(changes, func(c dispatch.Change) bool { return c.Damaged }) {
			return changes, s.Explain(err)
		}
	}
}

// withBodies returns the leading changes whose records fit in memory, with those records.
func withBodies(from querier, t *entity.Table, stored []storedChange) ([]dispatch.Change, error) {
	var wanted []Version
	for i := range stored {
		c := &stored[i]
		if !c.Erased && c.Type != dispatch.Deleted {
			wanted = append(wanted, Version{Key: c.Key, Number: c.Version, born: c.Born})
		}
		if !c.Erased && c.Type != dispatch.Created {
			wanted = append(wanted, Version{Key: c.Key, Number: c.Former, born: c.Born})
		}
	}
	bodies, err := rebuild(from, t, wanted)
	if errors.Is(err, entity.ErrTooMuch) && len(stored) > 1 {
		return withBodies(from, t, stored[:len(stored)/2])
	}
	if err != nil {
		return nil, err
	}
	changes := make([]dispatch.Change, len(stored))
	for i := range stored {
		changes[i] = stored[i].complete(t, bodies)
	}
	return changes, nil
}

func (c *storedChange) complete(t *entity.Table, bodies map[Version]dispatch.Body) dispatch.Change {
	change := c.Change
	if c.Erased {
		if c.Old.JSON == nil {
			t.Blank(&change)
		}
		return change
	}
	old, hasOld := bodies[Version{Key: c.Key, Number: c.Former}]
	if c.Type != dispatch.Created {
		change.Old = old
	}
	if c.Type != dispatch.Deleted {
		change.New = bodies[Version{Key: c.Key, Number: c.Version}]
	}
	// A delete says what it must without its old record.
	if c.Type != dispatch.Deleted && (change.New.JSON == nil || c.Type == dispatch.Updated && !hasOld) {
		change.Old, change.New, change.Damaged, change.Silent = dispatch.Body{}, dispatch.Body{}, true, true
	}
	return change
}
