package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// timeout bounds each of the store's own reads and transactions, so that a
// half-open connection ends in an error.
const timeout = 20 * time.Second

// pageBytes ends a read of records or changes early, so that large ones take bounded memory.
const pageBytes = 4 << 20

// listSize bounds the values in one IN list.
const listSize = 500

// writer hands out the connections that write.
type writer interface {
	open(ctx context.Context) (session, error)
	pool() *sql.DB
	// defined notes a change of the schema. lend may then return a session that reads faster than the pool, to be released.
	defined()
	lend(ctx context.Context) session
	// scrub removes deleted data from the database's files, where we can, and reports whether that is done.
	scrub(ctx context.Context) (bool, error)
	close() error
}

// querier runs a SELECT.
type querier interface {
	query(query string, args ...any) (*sql.Rows, error)
}

// session is one writing connection.
type session interface {
	querier
	begin() error
	// exec runs a statement and returns how many rows it matched.
	exec(query string, args ...any) (int64, error)
	// post and insert may wait for the next exec or query, which then reports their failure.
	post(query string, args ...any) error
	insert(into rows) error
	release(failed bool)
}

// rows is an INSERT of any number of rows: head, then the cells, width to a row, then tail.
type rows struct {
	head, tail string
	// update, if set, does the same for one row that exists, as what follows UPDATE.
	update string
	width  int
	cells  []any
}

func into(table string, columns ...string) rows {
	return rows{head: "INSERT INTO " + table + " (" + strings.Join(columns, ", ") + ") VALUES ", width: len(columns)}
}

// reserve makes room for a number of further rows.
func (r *rows) reserve(count int) { r.cells = slices.Grow(r.cells, count*r.width) }

func (r *rows) add(cells ...any) { r.cells = append(r.cells, cells...) }

// connected runs work on a writing connection, outside a transaction.
func (s *Store) connected(ctx context.Context, work func(session) error) error {
	conn, err := s.writes.open(ctx)
	if err != nil {
		return err
	}
	failed := true
	defer func() { conn.release(failed) }()
	err = work(conn)
	failed = err != nil
	return s.classify(err)
}

// classify marks an error of the database as ErrConflict or ErrRefused, where it is one.
func (s *Store) classify(err error) error {
	switch {
	case err == nil:
		return nil
	case s.dialect.conflict(err):
		return fmt.Errorf("%w: %w", ErrConflict, err)
	case s.dialect.refusal(err):
		return fmt.Errorf("%w: %w", ErrRefused, s.Explain(err))
	}
	return s.Explain(err)
}

// transact commits what work wrote, or nothing. After an error other than
// ErrConflict the outcome is unknown: the connection may have broken at COMMIT.
func (s *Store) transact(ctx context.Context, work func(tx session) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.connected(ctx, func(tx session) error {
		if err := tx.begin(); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		_, err := tx.exec("COMMIT")
		return err
	})
}

// write runs one statement as its own transaction, and returns how many rows it matched.
func (s *Store) write(ctx context.Context, query string, args ...any) (count int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = s.connected(ctx, func(conn session) (err error) {
		count, err = conn.exec(query, args...)
		return err
	})
	return count, err
}

// consult reads on a writing connection, which has the pages that writes touch at hand.
func (s *Store) consult(ctx context.Context, work func(querier) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.connected(ctx, func(conn session) error { return work(conn) })
}

// swapped turns a compare-and-set that matched no row into ErrConflict.
func swapped(count int64, err error) error {
	if err == nil && count == 0 {
		return ErrConflict
	}
	return err
}

// pool reads outside any transaction.
type pool struct {
	ctx context.Context
	db  interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
}

// reading returns the pool for the store's own short reads.
func (s *Store) reading(ctx context.Context) pool {
	if s.statements != nil && ctx.Err() == nil {
		// In process, preparing a statement and watching the context would each cost more than running it.
		// None begins after the context has ended, though, or a loop of reads could not be stopped.
		return pool{context.WithoutCancel(ctx), s.statements}
	}
	return pool{ctx, s.reads}
}

// glancing is reading for one brief statement, which may run on the writing connection.
func (s *Store) glancing(ctx context.Context) (from querier, release func()) {
	if lent := s.writes.lend(ctx); lent != nil {
		return lent, func() { lent.release(false) }
	}
	return s.reading(ctx), func() {}
}

func (p pool) query(query string, args ...any) (*sql.Rows, error) {
	return p.db.QueryContext(p.ctx, query, args...)
}

// withContext is a querier, which has its own context, as an rqlsql.Querier.
type withContext struct{ querier }

func (q withContext) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	return q.query(query, args...)
}

// list returns a query's rows; fields gives the addresses into which one is scanned.
func list[Row any](from querier, fields func(*Row) []any, query string, args ...any) ([]Row, error) {
	return scan(from, fields, func(*Row) bool { return true }, query, args...)
}

// page is list that stops once the rows' sizes add up to pageBytes.
func page[Row any](from querier, fields func(*Row) []any, size func(*Row) int, query string, args ...any) ([]Row, error) {
	room := pageBytes
	return scan(from, fields, func(row *Row) bool {
		room -= size(row)
		return room > 0
	}, query, args...)
}

// visit shows a query's rows to goOn, one at a time, until that returns false.
func visit[Row any](from querier, fields func(*Row) []any, goOn func(*Row) bool, query string, args ...any) (err error) {
	found, err := from.query(query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, found.Err(), found.Close()) }()
	var row, zero Row
	for addresses, more := fields(&row), true; more && found.Next(); row = zero {
		if err := found.Scan(addresses...); err != nil {
			return err
		}
		more = goOn(&row)
	}
	return nil
}

// scan is list that shows each row to goOn, which may change it, and stops after one for which that is false.
func scan[Row any](from querier, fields func(*Row) []any, goOn func(*Row) bool, query string, args ...any) (all []Row, err error) {
	err = visit(from, fields, func(row *Row) bool {
		more := goOn(row)
		all = append(all, *row)
		return more
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// read is list outside a transaction.
func read[Row any](ctx context.Context, s *Store, fields func(*Row) []any, query string, args ...any) ([]Row, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	from, release := s.glancing(ctx)
	defer release()
	all, err := list(from, fields, query, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		s.shed()
	}
	return all, s.Explain(err)
}

// shed closes all idle connections. Where one has gone silent the others likely
// have too, and each would otherwise cost its next user a time-out of its own.
func (s *Store) shed() {
	for _, db := range []*sql.DB{s.reads, s.queries, s.writes.pool()} {
		db.SetMaxIdleConns(0)
		db.SetMaxIdleConns(db.Stats().MaxOpenConnections)
	}
}

// itself is the fields of a row that has one column.
func itself[Row any](row *Row) []any { return []any{row} }

// only returns the first of the rows, or the zero row.
func only[Row any](all []Row, err error) (first Row, _ error) {
	if len(all) > 0 {
		first = all[0]
	}
	return first, err
}

// inList returns the placeholders and arguments of an IN list, which must not be
// empty. It is padded to one of a few sizes, so that prepared statements are reused.
func inList[Value any](values []Value) (string, []any) {
	size := 1
	for size < len(values) {
		size += (size + 3) / 4
	}
	args := make([]any, size)
	for i := range args {
		args[i] = values[min(i, len(values)-1)]
	}
	return placeholders(size), args
}

func placeholders(count int) string { return "(?" + strings.Repeat(",?", count-1) + ")" }

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// discard closes a connection instead of returning it to its pool.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	_ = conn.Close()
}
