package store

import (
	"context"
	"encoding/json"
	"slices"

	"storagebroker/broker/entity"
	"storagebroker/dispatch/record"
)

// Walk is a place in a pass over an entity's records, in key order, and then its
// tombstones. The zero Walk is the start. It can be stored as JSON.
type Walk struct {
	// Record is the key of the last record passed, and Tombstone that of the last tombstone.
	Record    json.RawMessage `json:"record,omitempty"`
	Tombstone string          `json:"tombstone,omitempty"`
	// Tombstones is set once the records are passed, and Done once everything is.
	Tombstones bool `json:"tombstones,omitempty"`
	Done       bool `json:"done,omitempty"`
}

func step(from querier, t *entity.Table, at Walk) (found []entity.Row, next Walk, err error) {
	const some = " LIMIT 500"
	if at.Tombstones {
		found, err = page(from, rowFields, rowSize, selectTombstones+"> ? ORDER BY record_key"+some, t.Entity, at.Tombstone)
		found = named(t, found)
		if at.Done = len(found) == 0; !at.Done {
			at.Tombstone = found[len(found)-1].Key
		}
		return found, at, err
	}
	where, args := "", []any{}
	if at.Record != nil {
		key, err := record.Decode(at.Record)
		if err != nil {
			return nil, at, err
		}
		where, args = " WHERE _key > ?", []any{t.KeyCell(key)}
	}
	found, err = page(from, rowFields, rowSize, selectRecords(t)+where+" ORDER BY _key"+some, args...)
	found = named(t, found)
	if at.Tombstones = len(found) == 0; !at.Tombstones {
		at.Record = record.Encode(t.KeyOf(found[len(found)-1].StoredKey))
	}
	return found, at, err
}

// Step returns the next rows of a walk, perhaps none, and the place after them.
func (s *Store) Step(ctx context.Context, t *entity.Table, at Walk) ([]entity.Row, Walk, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return step(s.reading(ctx), t, at)
}

// Rework says what to write in place of some rows.
type Rework struct {
	Rows []*entity.Row
	// Steady marks the columns that the rows were filled without.
	Steady            []bool
	Released, Claimed []entity.Claim
	// Resealed is set where the rows' bodies were sealed anew.
	Resealed bool
}

// Rewrite is Step in a transaction that holds off the entity's persisters, and
// writes back what rework returns. It fails with ErrMoved past the epoch.
func (s *Store) Rewrite(ctx context.Context, t *entity.Table, epoch int64, at Walk, rework func([]entity.Row, entity.ClaimSource) (Rework, error)) (next Walk, err error) {
	err = s.transact(ctx, func(tx session) error {
		if err := s.hold(tx, t.Entity, epoch); err != nil {
			return err
		}
		var found []entity.Row
		if found, next, err = step(tx, t, at); err != nil {
			return err
		}
		asRead := slices.Clone(found)
		work, err := rework(found, func(hashes []string) (map[string][]entity.Claim, error) { return readClaims(tx, t.Entity, hashes) })
		if err == nil && work.Resealed {
			err = detach(tx, t, asRead)
		}
		if err != nil {
			return err
		}
		if err := s.writeClaims(tx, t.Entity, work.Released, work.Claimed); err != nil {
			return err
		}
		return s.writeRows(tx, t, work.Rows, work.Steady)
	})
	return next, err
}
