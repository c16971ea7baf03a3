package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"time"

	"storagebroker/broker/entity"
	"storagebroker/dispatch/record"
)

func rowFields(r *entity.Row) []any {
	return []any{&r.StoredKey, &r.Key, &r.Version, &r.Born, &r.Body.JSON, &r.Body.Sealed, &r.Clocks, &r.Sum}
}

func rowSize(r *entity.Row) int { return len(r.Body.JSON) + len(r.Body.Sealed) + len(r.Clocks) }

func selectRecords(t *entity.Table) string {
	return "SELECT _key, '', _version, _born, _doc, _sealed, _clocks, " + t.SumSQL() + " FROM " + quoted(t)
}

const selectTombstones = "SELECT NULL, record_key, version, born, doc, sealed, clocks, NULL FROM sb_tombstones WHERE entity = ? AND record_key "

// unreadable takes the place of a record that fails its checksum, so that nothing is made from it.
var unreadable = []byte("damaged")

// named completes rows that were just scanned.
func named(t *entity.Table, found []entity.Row) []entity.Row {
	for i := range found {
		row := &found[i]
		if row.Tombstoned = row.StoredKey == nil; row.Tombstoned {
			row.Deleted = true
		} else {
			row.Key = fmt.Sprint(t.KeyOf(row.StoredKey))
		}
		if row.Sum.Contradicts(row.Version, row.Body.JSON) {
			row.Body.JSON = unreadable
		}
	}
	return found
}

// Rows reads the records and tombstones that some distinct keys have, in any order.
func (s *Store) Rows(ctx context.Context, t *entity.Table, keys []string) (all []entity.Row, err error) {
	err = s.consult(ctx, func(conn querier) error {
		all, err = readRows(conn, t, keys)
		return err
	})
	return all, err
}

func readRows(from querier, t *entity.Table, keys []string) (all []entity.Row, _ error) {
	room := entity.BatchBytes
	fits := func(row *entity.Row) bool {
		room -= rowSize(row)
		return room >= 0
	}
	for part := range slices.Chunk(keys, listSize) {
		cells := make([]driver.Value, 0, len(part))
		for _, key := range part {
			cells = append(cells, t.KeyCells(key)...)
		}
		if len(cells) == 0 {
			continue
		}
		live, liveArgs := inList(cells)
		dead, deadArgs := inList(part)
		query := selectRecords(t) + " WHERE _key IN " + live + " UNION ALL " + selectTombstones + "IN " + dead
		found, err := scan(from, rowFields, fits, query, slices.Concat(liveArgs, []any{t.Entity}, deadArgs)...)
		found = named(t, found)
		if err != nil {
			return nil, err
		}
		if room < 0 {
			return nil, entity.ErrTooMuch
		}
		all = append(all, found...)
	}
	return all, nil
}

var tombstoneRows = into("sb_tombstones", "entity", "record_key", "version", "born", "doc", "sealed", "clocks", "at")

// writeRows stores records and tombstones. steady marks the columns that they were filled without.
func (s *Store) writeRows(tx session, t *entity.Table, written []*entity.Row, steady []bool) error {
	var insert, update rowStatement
	tombstones := tombstoneRows
	var removed, revived []any
	for _, row := range written {
		inPlace := row.InPlace()
		if row.StoredKey != nil && !inPlace {
			removed = append(removed, row.StoredKey)
		}
		if row.Tombstoned && !row.Deleted {
			revived = append(revived, row.Key)
		}
		switch {
		case row.Deleted:
			tombstones.add(t.Entity, row.Key, row.Version, row.Born, blob(row.Body.JSON), blob(row.Body.Sealed), row.Clocks, time.Now().UnixMilli())
		case inPlace:
			if update.table == nil {
				update = s.updateStatement(t, steady)
				update.reserve(len(written))
			}
			update.addRow(row)
		default:
			if insert.table == nil {
				insert, _ = insertStatement(t, nil)
				insert.reserve(len(written))
			}
			insert.addRow(row)
		}
	}
	if tombstones.cells != nil {
		tombstones.tail = s.dialect.upsert("version", "born", "doc", "sealed", "clocks", "at")
	}
	if err := postIn(tx, "DELETE FROM "+quoted(t)+" WHERE _key IN ", removed); err != nil {
		return err
	}
	if err := postIn(tx, "DELETE FROM sb_tombstones WHERE entity = ? AND record_key IN ", revived, t.Entity); err != nil {
		return err
	}
	for _, statement := range []rows{insert.rows, update.rows, tombstones} {
		if err := tx.insert(statement); err != nil {
			return err
		}
	}
	return nil
}

// postIn runs a statement that ends in IN, for any number of values. first are its other arguments.
func postIn(tx session, statement string, values []any, first ...any) error {
	for part := range slices.Chunk(values, listSize) {
		in, args := inList(part)
		if err := tx.post(statement+in, slices.Concat(first, args)...); err != nil {
			return err
		}
	}
	return nil
}

// HasTombstones reports whether any of an entity's records is deleted.
func (s *Store) HasTombstones(ctx context.Context, entity int64) (bool, error) {
	return only(read(ctx, s, itself[bool], "SELECT 1 FROM sb_tombstones WHERE entity = ? LIMIT 1", entity))
}

// Row reads one key's record or tombstone; its Version is 0 if there is neither.
func (s *Store) Row(ctx context.Context, t *entity.Table, key string) (entity.Row, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return only(readRows(s.reading(ctx), t, []string{key}))
}

// Referrers returns the keys of up to limit records whose field holds one of some keys.
func (s *Store) Referrers(ctx context.Context, t *entity.Table, field record.Path, keys []string, limit int) (found []string, err error) {
	err = s.consult(ctx, func(conn querier) error {
		for part := range slices.Chunk(keys, listSize) {
			referrers, err := t.Referring(ctx, withContext{conn}, field, part, limit-len(found))
			if err != nil {
				return err
			}
			for _, referrer := range referrers {
				found = append(found, fmt.Sprint(referrer.Key))
			}
		}
		return nil
	})
	return found, err
}
