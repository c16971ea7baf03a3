package plan

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"storagebroker/broker/entity"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

// table is one entity's records as the plan goes on: those read from the snapshot, with the changes so far on top.
type table struct {
	*entity.Entity
	writes   entity.Writes
	snapshot Snapshot
	heads    map[entity.ChangeLog]int64
	rows     map[string]*row
	loaded   int
	claims   *Claims
	// written are the rows that a kept change has touched.
	written []*row
	// referring has, for each reference and target, the keys of rows that held that target at some time in this plan.
	referring map[referent][]string
	// unreferenced are the targets that no stored record refers to.
	unreferenced map[referent]bool
}

// row is a key's state. Its slices are never changed in place, so a copy can restore it.
type row struct {
	entity.Row
	// doc is the record, also a deleted one's last state if that was kept.
	doc record.Object
	// stored is the record as it was read, unless that is damaged.
	stored record.Object
	// stale is set while Body has an earlier form of doc.
	stale bool
	// damage is why the stored record does not open. doc then has what is left of it.
	damage error
	// lives are the key's ended lives: all if livesRead is set, else those that ended in this plan.
	lives     []entity.Life
	livesRead bool
	// changes are the places, among the table's, of its kept changes.
	changes []int
	written bool
}

func (r *row) live() record.Object {
	if r.Deleted {
		return nil
	}
	return r.doc
}

// weight is about the bytes that rows take in memory.
func weight(rows ...*row) (bytes int) {
	const fixed = 300
	for _, state := range rows {
		bytes += fixed + state.Body.Size()
	}
	return bytes
}

// loaded returns the weight of the stored rows that the plan has read.
func (p *planner) loaded() (bytes int) {
	for _, t := range p.tables {
		bytes += t.loaded
	}
	return bytes
}

func (p *planner) table(e *entity.Entity) *table {
	for _, t := range p.tables {
		if t.Entity == e {
			return t
		}
	}
	t := &table{Entity: e, snapshot: p.snapshot, heads: p.Heads, rows: map[string]*row{},
		writes: entity.Writes{Table: e.Table, Heads: map[int32]int64{}}}
	t.claims = NewClaims(e, func(hashes []string) (map[string][]entity.Claim, error) { return p.snapshot.Claims(e, hashes) })
	p.tables = append(p.tables, t)
	return t
}

// load reads those of some keys that the table has not read yet.
func (t *table) load(keys []string) error {
	fresh := make(map[string]*row, len(keys))
	wanted := make([]string, 0, len(keys))
	for _, key := range keys {
		if t.rows[key] == nil && fresh[key] == nil {
			fresh[key], wanted = &row{Row: entity.Row{Key: key, Deleted: true}}, append(wanted, key)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	stored, err := t.snapshot.Rows(t.Entity, wanted)
	if err != nil {
		return err
	}
	for _, found := range stored {
		state := fresh[found.Key]
		t.open(state, found)
		t.upgrade(state)
		t.loaded += weight(state)
	}
	if backfill := t.Layout.Backfill; backfill != nil && backfill.Reseal {
		t.writes.Expected = append(t.writes.Expected, stored...)
	}
	if len(t.rows) == 0 {
		t.rows = fresh
	} else {
		maps.Copy(t.rows, fresh)
	}
	return nil
}

func (t *table) open(state *row, stored entity.Row) {
	state.Row = stored
	if state.doc, state.damage = t.Open(stored.Body); state.damage == nil && (state.doc != nil || state.Deleted) {
		state.stored = state.doc
		return
	}
	state.damage = cmp.Or(state.damage, errors.New("it is empty"))
	state.doc, _ = record.DecodeObject(stored.Body.JSON)
	if state.Deleted {
		state.doc, state.Body, state.damage = nil, dispatch.Body{}, nil // a tombstone does without its fields
	}
}

// row returns a key's state.
func (t *table) row(key string) (*row, error) {
	if state := t.rows[key]; state != nil {
		return state, nil
	}
	err := t.load([]string{key})
	return t.rows[key], err
}

// mark returns the head of one partition of the change log.
func (t *table) mark(partition int32) dispatch.Mark {
	seq, moved := t.writes.Heads[partition]
	if !moved {
		seq = t.heads[entity.ChangeLog{Entity: t.ID, Partition: partition}]
	}
	return dispatch.Mark{Entity: t.ID, Partition: partition, Seq: seq}
}

// Follower is how the persister appears among an entity's followers.
const Follower = "persister"

func (t *table) setAside(r *Request, at time.Time, reason string) {
	t.writes.DeadLetters = append(t.writes.DeadLetters,
		dispatch.DeadLetter{Follower: Follower, Partition: t.ChangeLog(r.Key).Partition, Offset: r.Offset, At: at, Reason: reason})
}

// finish returns what the store must write, or nil if that is nothing.
func (t *table) finish() *entity.Writes {
	w := &t.writes
	w.Released, w.Claimed = t.claims.Difference()
	w.Rows, w.Steady = make([]*entity.Row, len(t.written)), t.steadyColumns()
	for i, state := range t.written {
		if w.Rows[i] = &state.Row; !state.Deleted {
			w.Misfits = append(w.Misfits, t.Table.Fill(&state.Row, state.doc, w.Steady)...)
		}
	}
	if len(w.Rows)+len(w.Released)+len(w.DeadLetters) == 0 {
		return nil
	}
	return w
}

// steadyColumns marks the columns whose fields the plan has changed in no stored record.
// It marks none while stored rows are being brought into line, since their cells may then be behind.
func (t *table) steadyColumns() []bool {
	if t.Layout.Backfill != nil || len(t.Layout.Converting) > 0 {
		return nil
	}
	steady := make([]bool, len(t.Table.Columns))
	for i, column := range t.Table.Columns {
		steady[i] = column.Ready && !slices.ContainsFunc(t.written, func(state *row) bool {
			if state.StoredKey == nil || state.Deleted {
				return false
			}
			before, _ := record.Get(state.stored, column.Path)
			after, _ := record.Get(state.doc, column.Path)
			return state.stored == nil || !reflect.DeepEqual(before, after) // a cell also keeps a value's spelling
		})
	}
	return steady
}
