package transfer

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/ast"
	"golang.org/x/sync/errgroup"

	"storagebroker/client"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/rql"
)

// The rows of a page trade round trips for memory. With includes, they leave room for a hundred related records each.
const (
	pageRows          = 4000
	includingPageRows = dispatch.MaxItems / 100
)

var limitCount = regexp.MustCompile(`\blimit\s*\(\s*\d+`)

// inPages returns the query with a limit that is the size of a page. Where a
// value also looks like a limit, the query's own is left as it is.
func inPages(query *rql.Query) client.Query {
	rows := pageRows
	if len(query.Includes) > 0 {
		rows = includingPageRows
	}
	switch {
	case query.Limit == nil:
		return client.RQL(query.Text).Limit(rows)
	case query.Limit.Count > rows && len(limitCount.FindAllString(query.Text, 2)) == 1:
		return client.RQL(limitCount.ReplaceAllString(query.Text, "limit("+strconv.Itoa(rows)))
	default:
		return client.RQL(query.Text)
	}
}

// page is an answer whose rows are found only when they are asked for, so that the next page can be on its way by then.
type page struct {
	rows func() ([]ast.Node, error)
	next string
}

// fetch reads the page at a cursor, at the export's moment.
func (ex *Export) fetch(ctx context.Context, query client.Query, cursor string) (p page, err error) {
	read := dispatch.Dispatch{Entity: ex.Entity, Operation: dispatch.Read, Role: ex.Role, Cursor: cursor, AsOf: ex.AsOf}
	payload := record.Encode(query.String())
	// A cursor has the moment of its first page.
	pinned := ex.AsOf == "" && ex.Snapshot && cursor == ""
	if pinned {
		read.AsOf = dispatch.Now
	}
	answer, err := ex.Broker.Do(ctx, read, payload)
	// Only the broker knows whether the role that it chooses has history on all that the query reaches.
	if problem := dispatch.AsProblem(err); pinned && problem != nil && problem.Code == dispatch.Forbidden {
		answer, err = ex.Broker.Do(ctx, read, payload, client.AsOf(""))
	}
	if err != nil {
		return p, err
	}
	next, err := sonic.GetWithOptions(answer, ast.SearchOptions{}, "next")
	if err == nil {
		p.next, err = next.String()
	}
	if err != nil {
		return p, fmt.Errorf("the broker's answer is not a page: %w", err)
	}
	p.rows = sync.OnceValues(func() ([]ast.Node, error) {
		data, err := sonic.GetWithOptions(answer, ast.SearchOptions{}, "data")
		if err != nil {
			return nil, err
		}
		return data.ArrayUseNode()
	})
	return p, nil
}

// fetchAll sends a query's pages, up to its limit.
func (ex *Export) fetchAll(ctx context.Context, query *rql.Query, pages chan<- page) error {
	paged := inPages(query)
	for cursor, fetched := "", 0; ; {
		p, err := ex.fetch(ctx, paged, cursor)
		if err != nil {
			return err
		}
		if query.Limit != nil {
			rows, err := p.rows()
			rows = rows[:min(len(rows), query.Limit.Count-fetched)]
			p.rows = func() ([]ast.Node, error) { return rows, err }
			if fetched += len(rows); fetched == query.Limit.Count {
				p.next = ""
			}
		}
		select {
		case pages <- p:
		case <-ctx.Done():
			return ctx.Err()
		}
		if cursor = p.next; cursor == "" {
			return nil
		}
	}
}

// each visits the rows of one page while the next is being fetched. A row is valid only during the call.
func (ex *Export) each(ctx context.Context, query *rql.Query, visit func(row []byte) error) (int, error) {
	group, ctx := errgroup.WithContext(ctx)
	pages, count := make(chan page), 0
	group.Go(func() error {
		defer close(pages)
		return ex.fetchAll(ctx, query, pages)
	})
	group.Go(func() error {
		var row []byte
		for p := range pages {
			rows, err := p.rows()
			for i := 0; i < len(rows) && err == nil; i++ {
				var text string
				if text, err = rows[i].Raw(); err == nil {
					row = append(row[:0], text...)
					err = visit(row)
				}
			}
			if err != nil {
				return err
			}
			count += len(rows)
			ex.Progress(count)
		}
		return nil
	})
	err := group.Wait()
	return count, err
}
