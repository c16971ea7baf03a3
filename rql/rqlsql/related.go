package rqlsql

import (
	"context"
	"maps"
	"math"
	"slices"

	"storagebroker/dispatch/record"
	"storagebroker/rql"
)

// related is the tables that a read may reach through relations.
type related struct {
	// sources are by entity.
	sources map[string]*Source
	// oddKeys has the tables with a key that a reference's cell cannot tell from another: an
	// integer at the edge of 64 bits, or an integer among strings. The evaluator follows their relations.
	oddKeys map[string]bool
	// changed has the changes of each source with a Past, the read's own included.
	changed map[*Source]*changes
	// fetched has the reads by key that were made outside a snapshot, in order.
	fetched []fetched
}

// reach learns what a read must know of its tables before it is planned. It returns nil for a read of one table as it is.
func (s session) reach(ctx context.Context, own *Source, request Request) (*related, error) {
	query := request.Query
	relates := query.Follows() || len(query.Includes) > 0
	switch {
	case !relates && own.Past == nil:
		return nil, nil //nolint:nilnil // such a read needs nothing
	case s.snapshot == nil && readsOnlyByKey(own, request):
		return &related{sources: request.Related}, nil
	case s.snapshot == nil:
		return nil, errNeedsSnapshot
	}
	s.related = &related{sources: request.Related, changed: map[*Source]*changes{}}
	if key, _ := onlyKey(own.Table, query); relates || key == nil {
		if err := s.loadChanges(ctx, own); err != nil {
			return nil, err
		}
	}
	if !query.Follows() {
		return s.related, nil
	}
	return s.related, s.findOddKeys(ctx, own.Table)
}

// findOddKeys asks the primary keys of all the tables, in one statement.
func (s session) findOddKeys(ctx context.Context, own *Table) error {
	tables := []*Table{own}
	for _, entity := range slices.Sorted(maps.Keys(s.related.sources)) {
		tables = append(tables, s.related.sources[entity].Table)
	}
	query, found, targets := statement{limit: 1, quick: true}, make([]bool, len(tables)), make([]any, len(tables))
	for i, table := range tables {
		key := operand{table.keySource(), table.Dialect}
		odd := key.in([]cell{int64(math.MinInt64), int64(-math.MaxInt64), int64(math.MaxInt64)})
		if !table.IntegerKey {
			firstString, _ := key.span(rql.KindString)
			odd = key.compare("<", firstString)
		}
		query.sql += ", EXISTS (SELECT 1 FROM " + table.Dialect.Quote(table.Name) + odd.where() + ")"
		query.args, targets[i] = append(query.args, odd.args...), &found[i]
	}
	query.sql = "SELECT" + query.sql[len(","):]
	_, err := s.each(ctx, query, targets, func() (bool, error) { return true, nil })
	s.related.oddKeys = map[string]bool{}
	for i, table := range tables {
		s.related.oddKeys[table.Name] = found[i]
	}
	return err
}

// keyHolder returns the ready column of a field that holds keys, or nil.
func (t *Table) keyHolder(path record.Path) *source {
	if slices.Equal(path, t.Key) {
		return t.keySource()
	}
	if column, ready := t.locate(path); ready && column.form != formLookup {
		return column
	}
	return nil
}
