package rqlsql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/internal/prepared"
	"storagebroker/rql"
)

// Limits of a read.
const (
	// DefaultRows is the size of a page for a query without a limit.
	DefaultRows = dispatch.PageRows
	// MaxRows is the largest limit of a query that answers with a list.
	MaxRows = dispatch.MaxItems
	// MaxPageBytes is the size past which a page ends early.
	MaxPageBytes = 32 << 20
	// MaxDuration is how long a read may take.
	MaxDuration = dispatch.QueryTimeout
)

// Source is a table as one caller may see it.
type Source struct {
	Table *Table
	// Rule is a row rule. It is judged on the stored record, so it may name hidden fields.
	Rule *rql.Filter
	// Reveal and then Hide make the record that the query sees; both are optional. Reveal is called
	// for each row that has sealed fields, with its key as text. The bytes are valid only during the call.
	Reveal func(key string, sealed []byte) ([]Revealed, error)
	Hide   []record.Path
	// Shown, if set, is told of each record with revealed fields that is in the answer or fed a total, and of
	// those of the fields that the answer has or the query reads. It may be told of a record more than once.
	Shown func(key record.Value, fields []record.Path)
	// Unsealed are encrypted fields that some rows may still hold in the clear. Shown is told of them as of revealed ones.
	Unsealed []record.Path
	// Damaged, if set, is told the key of each row that fails its checksum, which is then left out. Otherwise the read fails.
	Damaged func(key record.Value)
	// Past is nil for the table as it is.
	Past Past
}

// Request is one read.
type Request struct {
	Query *rql.Query
	// Cursor is the Next of the page before, or empty.
	Cursor string
	// Group names who shares a part of the connections for slow reads, such as a tenant.
	Group string
	// Related has the source of each entity that the query's relations lead to.
	Related map[string]*Source
}

// Revealed is a decrypted field.
type Revealed struct {
	Path record.Path
	// JSON is the value, compact.
	JSON []byte
}

// Result is one page of an answer.
type Result struct {
	// Data is JSON. Each whole record in it has its version.
	Data []byte
	// Next is the cursor of the next page, or empty after the last.
	Next string
}

// Reader answers queries from one database. It caches no data, and is safe for concurrent use.
type Reader struct {
	db        *sql.DB
	dialect   Dialect
	scheduler Scheduler
	// concurrency is how many batches of quick statements may run at once.
	concurrency int
	prepared    *prepared.Cache
	fetchers    sync.Map // fetcherName → *fetcher
	unions      *lru.Cache[string, *union]
	// wideSums tells, for a table's select list, when its sums last needed the wide form.
	wideSums *lru.Cache[string, time.Time]
	// chunkRows is the most rows that wait together for their related records.
	chunkRows int
	// maxListBytes is the longest list of changed keys that a statement takes.
	maxListBytes int
	// observe, if set, is told of each statement.
	observe func(statement)
}

// NewReader returns a reader for a pool whose size is already set.
// A server's driver should interpolate parameters, which spares two round trips a statement.
func NewReader(db *sql.DB, dialect Dialect, scheduler Scheduler) *Reader {
	const remembered = 256
	r := &Reader{
		db: db, dialect: dialect, scheduler: scheduler,
		chunkRows: 2000, maxListBytes: 3 << 20, concurrency: QuickConnections(db), prepared: prepared.NewCache(db),
	}
	r.unions, _ = lru.New[string, *union](remembered) // fails only for a size of 0
	r.wideSums, _ = lru.New[string, time.Time](remembered)
	return r
}

// Close frees the reader's prepared statements. It leaves the database open.
func (r *Reader) Close() { r.prepared.Close() }

// Read answers one page of a query. It sees the database at one moment, with every write
// committed before the call. When the context ends or MaxDuration passes, the work stops in
// the database too; the error then wraps the context's and, for a deadline, a timeout problem.
func (r *Reader) Read(ctx context.Context, source *Source, request Request) (Result, error) {
	session := r.session(request.Group)
	result, err := session.read(ctx, source, request)
	if quick := errors.Is(err, errNeedsQuickSnapshot); quick || errors.Is(err, errNeedsSnapshot) {
		err = session.inSnapshot(ctx, quick, func(snapshot *Snapshot) (err error) {
			result, err = snapshot.Read(ctx, source, request)
			return err
		})
	}
	return result, explainTimeout(err)
}

func explainTimeout(err error) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("%w: %w", dispatch.Problemf(dispatch.Timeout, "the query ran out of time").
		WithHint("narrow the filter, or index the fields that it filters and sorts by"), err)
}

func (s session) read(ctx context.Context, source *Source, request Request) (Result, error) {
	query := request.Query
	if query.Final == nil && query.Limit != nil && query.Limit.Count > MaxRows {
		return Result{}, dispatch.Problemf(dispatch.TooLarge, "a page has at most %d rows", MaxRows).
			WithHint("use a smaller limit, and send each page's next as the cursor")
	}
	after, err := decodeCursor(source.Table, query, request.Cursor)
	if err != nil {
		return Result{}, err
	}
	if s.related, err = s.reach(ctx, source, request); err != nil {
		return Result{}, err
	}
	answer, err := s.answer(ctx, source, query, after)
	if err != nil {
		return Result{}, err
	}
	page := pagePart{times: 1}
	if page.Result, err = answer.Result(); err == nil {
		err = (&includer{session: s}).include(ctx, query, []*pagePart{&page})
	}
	if err == nil || dispatch.AsProblem(err) != nil { // a refusal too must hold at one moment
		err = cmp.Or(s.confirm(ctx), err)
	}
	if err != nil || page.Next == nil {
		return Result{Data: page.Data}, err
	}
	return Result{Data: page.Data, Next: encodeCursor(source.Table, query, page.Next)}, nil
}

// answer takes the cheapest way that is exact: by key, by groups made in the database, or by rows.
func (s session) answer(ctx context.Context, source *Source, query *rql.Query, after []rql.Scalar) (*answer, error) {
	if query.Limit != nil && query.Limit.Count == 0 {
		return newAnswer(source, query, nil, after), nil
	}
	if key, rest := onlyKey(source.Table, query); key != nil {
		return s.answerByKey(ctx, source, key, rest, after)
	}
	disturbed, err := s.disturbed(ctx, source, query)
	if err != nil {
		return nil, err
	}
	plan := newPlan(source, query, planning{related: s.related, disturbed: disturbed})
	answer := newAnswer(source, &plan.query, plan.rule, after)
	if query.Filter.Follows() {
		if uncorrelated, err := s.startsFromRelated(ctx, plan, answer.Wanted()); err != nil {
			return nil, err
		} else if !uncorrelated {
			plan = newPlan(source, query, planning{related: s.related, disturbed: disturbed, correlated: true})
			answer = newAnswer(source, &plan.query, plan.rule, after)
		}
	}
	if grouped, err := plan.group(ctx, s, after); !errors.Is(err, errInexact) {
		return grouped, err
	}
	return answer, s.walk(ctx, plan, answer)
}
