package entity

import (
	"database/sql/driver"
	"reflect"

	"storagebroker/broker/log"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/rql/rqlsql"
)

// Table is an entity's table under one configuration.
type Table struct {
	*rqlsql.Table
	// Entity is the entity's id in the shared tables.
	Entity int64
	// Partitions is the number of its change log's.
	Partitions int32
	// Retired are SQL columns that hold nothing any more, and are emptied as rows are written.
	Retired []string
}

// ChangeLog returns the partition that a key's changes are in.
func (t *Table) ChangeLog(key string) ChangeLog {
	if t.Partitions <= 1 {
		return ChangeLog{Entity: t.Entity}
	}
	return ChangeLog{Entity: t.Entity, Partition: log.Partition([]byte(key), t.Partitions)}
}

// KeyOnly returns a record that holds a key alone, given as text.
func (t *Table) KeyOnly(key string) record.Object {
	if t.IntegerKey {
		return record.With(nil, t.Key, record.Number(key))
	}
	return record.With(nil, t.Key, key)
}

// Row is the stored state of one key: a record, or the tombstone of a deleted one.
type Row struct {
	// Key is the record's key as text.
	Key     string
	Version int64
	// Born is the Seq of the key's first change.
	Born    int64
	Body    dispatch.Body
	Clocks  []byte
	Deleted bool

	// StoredKey is the key cell of the record that was read, and Tombstoned tells that a tombstone was.
	StoredKey  any
	Tombstoned bool
	// Sum is the checksum that was read.
	Sum rqlsql.Sum
	// KeyCell and Cells are what Fill worked out.
	KeyCell driver.Value
	Cells   []any
}

// InPlace reports whether a filled row takes the place of the one that was read. An undeclared key may come back as 7 where it was "7", which is another row.
func (r *Row) InPlace() bool {
	return !r.Deleted && r.StoredKey != nil && reflect.DeepEqual(r.StoredKey, any(r.KeyCell))
}

// Fill prepares a live row for writing, and returns the columns that its record does not fit.
// steady, if set, marks the columns that need no cells in a row that stays in place.
func (t *Table) Fill(row *Row, doc record.Object, steady []bool) (misfits []string) {
	key, _ := record.Get(doc, t.Key)
	if row.KeyCell = t.KeyCell(key); !row.InPlace() {
		steady = nil
	}
	row.Cells, misfits = t.AppendCells(make([]any, 0, 2*len(t.Columns)), doc, steady)
	return misfits
}

// Claim is a record's hold on a unique value.
type Claim struct {
	// Hash stands for the rule and the value.
	Hash string
	Rule int64
	// Key is the record's key as text.
	Key string
	// Reserved marks a value that a merge has asked for and no record holds yet.
	Reserved bool
	// Clash marks a holder beside the first.
	Clash bool
}

// ClaimSource returns the stored claims on each of some hashes.
type ClaimSource func(hashes []string) (map[string][]Claim, error)
