package rqlsql

import (
	"bytes"
	"context"
	"slices"

	"storagebroker/rql"
)

// A record with its parents is a few reads by key, which cost far less when they share statements with other callers than in a
// snapshot. So they are made one after the other, and all but the last are then made again. Versions only rise, so rows that are
// the same both times were so at the moment of the last read. Otherwise the read starts over in a snapshot.

// fetched is what a read by key found outside a snapshot. The row is nil if there was none.
type fetched struct {
	table *Table
	key   cell
	row   *row
}

// readsOnlyByKey reports whether a query needs one row by its key, and one for each include.
func readsOnlyByKey(own *Source, request Request) bool {
	key, _ := onlyKey(own.Table, request.Query)
	return key != nil && own.repeatable() && !request.Query.Follows() && includesByKey(request.Query, request.Related)
}

// repeatable reports whether the source's rows are those of the table, and nobody is told of an attempt that is dropped.
func (s *Source) repeatable() bool { return s.Past == nil && s.Shown == nil }

func includesByKey(query *rql.Query, sources map[string]*Source) bool {
	return !slices.ContainsFunc(query.Includes, func(include rql.Include) bool {
		source := sources[include.Entity]
		return include.Many || !source.repeatable() || !slices.Equal(include.To, source.Table.Key) || !includesByKey(include.Query, sources)
	})
}

// includedByKey answers an include for the one key, if any, that such a query gives it.
func (s session) includedByKey(ctx context.Context, include rql.Include, keys []string) (map[string]rql.Result, error) {
	source := s.related.sources[include.Entity]
	var cells []cell
	if len(keys) == 1 && keys[0] != "" {
		cells = source.Table.keyCells(keys[0])
	}
	if len(keys) <= 1 && len(cells) == 0 {
		return map[string]rql.Result{}, nil
	}
	// A record is stored as 7 or as "7", so finding one form settles it. Finding neither takes two reads, which are of no one moment.
	for _, key := range slices.Backward(cells) {
		answer, err := s.answerByKey(ctx, source, key, include.Query, nil)
		if err != nil {
			return nil, err
		}
		if last := len(s.related.fetched) - 1; s.related.fetched[last].row == nil && len(cells) > 1 {
			s.related.fetched = s.related.fetched[:last]
			continue
		}
		result, err := answer.Result()
		return map[string]rql.Result{keys[0]: result}, err
	}
	return nil, errNeedsSnapshot
}

// confirm checks that the rows which a read has fetched were all there at one moment.
func (s session) confirm(ctx context.Context) error {
	if s.related == nil || len(s.related.fetched) == 0 {
		return nil
	}
	for _, was := range s.related.fetched[:len(s.related.fetched)-1] {
		if was.row == nil {
			return errNeedsSnapshot // the record may have come and gone since
		}
		now, err := s.fetchOne(ctx, was.table, was.key)
		if err != nil {
			return err
		}
		if now == nil || now.version != was.row.version || !bytes.Equal(now.doc, was.row.doc) || !bytes.Equal(now.sealed, was.row.sealed) {
			return errNeedsSnapshot
		}
	}
	return nil
}
