package rqlsql

import (
	"context"
	"errors"
	"maps"
	"slices"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/rql"
)

// MaxIncluded is the most included records that a page may have, counting each appearance.
const MaxIncluded = dispatch.MaxItems

// includer adds the includes to one page, with one search for each.
type includer struct {
	session session
	// rows and bytes are those included so far.
	rows, bytes int
}

// pagePart is the answer to a query, with how many times it appears in the page.
type pagePart struct {
	rql.Result
	times int
}

// include adds a query's includes to the Data of its answers.
func (in *includer) include(ctx context.Context, query *rql.Query, parts []*pagePart) error {
	if len(query.Includes) == 0 {
		return nil
	}
	for i, include := range query.Includes {
		times := map[string]int{}
		for _, part := range parts {
			for _, row := range part.Rows {
				times[row.Keys[i]] += part.times
			}
		}
		found, err := in.answers(ctx, include, times)
		if err != nil {
			return err
		}
		for _, part := range parts {
			for j, row := range part.Rows {
				part.Rows[j].JSON = record.AppendWith(nil, row.JSON, record.Path{include.Name}, found[row.Keys[i]].Data)
			}
		}
	}
	for _, part := range parts {
		part.rejoin(query)
	}
	return nil
}

// rejoin makes Data of the Rows.
func (p *pagePart) rejoin(query *rql.Query) {
	switch {
	case len(p.Rows) == 0:
	case query.Final != nil:
		p.Data = p.Rows[0].JSON
	default:
		p.Data = nil
		for _, row := range p.Rows {
			p.Data = append(append(p.Data, ','), row.JSON...)
		}
		p.Data = append(p.Data, ']')
		p.Data[0] = '['
	}
}

// answers returns an include's whole answer for each key, given how many times each appears.
func (in *includer) answers(ctx context.Context, include rql.Include, times map[string]int) (map[string]*pagePart, error) {
	keys := slices.Sorted(maps.Keys(times))
	results, err := in.results(ctx, include, keys, times)
	if err != nil {
		return nil, err
	}
	found, parts := make(map[string]*pagePart, len(keys)), make([]*pagePart, len(keys))
	for i, key := range keys {
		result, ok := results[key]
		if !ok {
			if result, err = rql.NewEvaluator(include.Query, in.session.related.sources[include.Entity].Table.Key, rql.Page{}).Result(); err != nil {
				return nil, err
			}
		}
		parts[i] = &pagePart{result, times[key]}
		found[key], in.bytes = parts[i], in.bytes+len(result.Data)*times[key]
		if include.Query.Aggregate == nil {
			in.rows += result.Count * times[key]
		}
	}
	if err := checkIncluded(in.rows, in.bytes); err != nil {
		return nil, err
	}
	return found, in.include(ctx, include.Query, parts)
}

// results answers an include's own query for those of some keys that have records.
func (in *includer) results(ctx context.Context, include rql.Include, keys []string, times map[string]int) (map[string]rql.Result, error) {
	if in.session.snapshot == nil {
		return in.session.includedByKey(ctx, include, keys)
	}
	search := in.session.search(include.Relation, keys, include.Query)
	results, err := search.totals(ctx)
	if errors.Is(err, errInexact) {
		return in.evaluate(ctx, search, times)
	}
	return results, err
}

func checkIncluded(rows, bytes int) error {
	const hint = "use a smaller limit, a limit inside the include, or read the related entity itself"
	switch {
	case rows > MaxIncluded:
		return dispatch.Problemf(dispatch.TooLarge, "a page has at most %d included records", MaxIncluded).WithHint(hint)
	case bytes > rql.MaxMemory:
		return dispatch.Problemf(dispatch.TooLarge, "a page's includes take at most %d MiB", rql.MaxMemory>>20).WithHint(hint)
	default:
		return nil
	}
}
