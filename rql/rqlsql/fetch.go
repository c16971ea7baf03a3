package rqlsql

import (
	"context"
	"math/bits"
	"runtime"
	"slices"

	"storagebroker/internal/batch"
	"storagebroker/rql"
)

// fetcher reads one table's rows by key, for all who wait with one statement.
type fetcher = batch.Batcher[cell, *row]

// onlyKey returns the one key that a query's filter allows, if so, and the query less that condition.
func onlyKey(table *Table, query *rql.Query) (cell, *rql.Query) {
	filters := conjuncts(query.Filter)
	for i, filter := range filters {
		if filter.Op != rql.OpIn || len(filter.Values) != 1 || !slices.Equal(filter.Path, table.Key) {
			continue
		}
		if key, fit := table.keySource().encode(filter.Values[0]); fit == exact {
			rest := *query
			rest.Filter = rql.And(slices.Concat(filters[:i], filters[i+1:])...)
			return key, &rest
		}
	}
	return nil, nil
}

// OnlyKey returns, as text, the one key that a query's filter allows, if so.
func (t *Table) OnlyKey(query *rql.Query) (string, bool) {
	key, _ := onlyKey(t, query)
	if key == nil {
		return "", false
	}
	return t.keyText(key), true
}

// answerByKey answers from the one row with a key. Rest is the query less that condition.
func (s session) answerByKey(ctx context.Context, source *Source, key cell, rest *rql.Query, after []rql.Scalar) (*answer, error) {
	answer := newAnswer(source, rest, source.Rule, after)
	var found *row
	var err error
	if source.Past != nil {
		found, err = fetchThen(ctx, source, key)
	} else {
		found, err = s.fetchOne(ctx, source.Table, key)
	}
	if s.related != nil && s.snapshot == nil {
		s.related.fetched = append(s.related.fetched, fetched{source.Table, key, found})
	}
	if err != nil || found == nil {
		return answer, err
	}
	if s.related != nil && s.snapshot != nil {
		if err := s.attach(ctx, []*row{found}, source.Rule, linksOf(rest)); err != nil {
			return nil, err
		}
	}
	return answer, answer.add(found, after == nil && rest.Unwind == nil)
}

// fetcherName is all that a fetcher's statements depend on.
type fetcherName struct {
	table                 string
	integerKey, checksums bool
}

// fetchOne returns the row with a key, or nil. Outside a snapshot it shares a statement with other callers.
func (s session) fetchOne(ctx context.Context, table *Table, key cell) (*row, error) {
	if s.snapshot == nil && table.Upgrade == nil {
		return s.reader.fetcherFor(table).Do(ctx, key)
	}
	found, err := s.fetch(ctx, table, []cell{key})
	return found[0], err
}

func (r *Reader) fetcherFor(table *Table) *fetcher {
	const mostKeys = 64
	name := fetcherName{table.Name, table.IntegerKey, table.Checksums}
	found, ok := r.fetchers.Load(name)
	if !ok {
		bare := &Table{Name: table.Name, Dialect: r.dialect, IntegerKey: table.IntegerKey, Checksums: table.Checksums}
		found, _ = r.fetchers.LoadOrStore(name, &fetcher{
			Concurrency: min(r.concurrency, max(2, runtime.GOMAXPROCS(0)/2)), FullConcurrency: r.concurrency, Size: mostKeys, Timeout: MaxDuration,
			Run: func(ctx context.Context, keys []cell) ([]*row, error) { return r.session("").fetch(ctx, bare, keys) },
		})
	}
	return found.(*fetcher)
}

func (s session) fetch(ctx context.Context, table *Table, keys []cell) ([]*row, error) {
	// Lists are padded to a power of two, so that a few prepared statements serve all.
	padded := slices.Repeat(keys[:1], 1<<bits.Len(uint(len(keys)-1)))
	copy(padded, keys)
	where := operand{table.keySource(), table.Dialect}.in(padded)
	text := "SELECT `_key`, `_version`, " + table.SumSQL() + ", `_doc`, `_sealed` FROM " + table.Dialect.Quote(table.Name) + " WHERE " + where.sql
	found := make([]*row, len(keys))
	current := row{cells: make([]cell, 1)}
	targets := []any{&cellScanner{table.keySource(), &current.cells[0]}, &current.version, &current.sum, &current.doc, &current.sealed}
	query := statement{clause: clause{text, where.args}, limit: len(keys), quick: true, hot: len(keys) == 1}
	_, err := s.each(ctx, query, targets, table.upgrading(&current, func() (bool, error) {
		kept := current.clone()
		for i, wanted := range keys {
			if wanted == kept.key() {
				found[i] = &kept
			}
		}
		return true, nil
	}))
	return found, err
}
