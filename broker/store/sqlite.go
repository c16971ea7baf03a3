package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"storagebroker/broker/store/sqlitevfs"
	"storagebroker/rql/rqlsql"
)

var sqliteDialect = dialect{
	Dialect: rqlsql.SQLite,
	ddl:     asWritten,
	types: strings.NewReplacer("{table}", "TABLE", "{text}", "TEXT", "{hash}", "BLOB", "{blob}", "BLOB",
		"{wide}", "", "{narrow}", "WITHOUT ROWID"),
	now:        "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
	onConflict: "ON CONFLICT DO UPDATE SET",
	incoming:   "excluded.%",
	columns:    "SELECT name FROM pragma_table_info(?)",
	indexes:    "SELECT name FROM pragma_index_list(?)",
	dropIndex:  "DROP INDEX %[1]s",
	oneWriter:  true,
	refusal: func(err error) bool {
		const primaryCode = 0xff
		failure, ok := errors.AsType[*sqlite.Error](err)
		return ok && slices.Contains([]int{sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_CORRUPT}, failure.Code()&primaryCode)
	},
	conflict: func(err error) bool {
		failure, ok := errors.AsType[*sqlite.Error](err)
		return ok && (failure.Code() == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY || failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE)
	},
}

func sqliteName(file string, pragmas ...string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?" + url.Values{"_pragma": pragmas, "vfs": {sqlitevfs.Name()}}.Encode()
}

// OpenSQLite opens or creates the embedded store in a file. Every commit is synced.
func OpenSQLite(ctx context.Context, file string, options ...Option) (_ *Store, err error) {
	defer func() { err = asDamage(file, err) }()
	const patient = "busy_timeout(10000)"
	pool := func(size int, pragmas ...string) *sql.DB {
		db, _ := sql.Open("sqlite", sqliteName(file, pragmas...)) // fails only for an unknown driver
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		db.SetConnMaxIdleTime(time.Minute)
		return db
	}
	// secure_delete overwrites what is erased, purged or newly encrypted.
	// The cache is small because a commit that split a page walks all of it; a large transaction may exceed it.
	w := &sqliteWriter{turn: make(chan struct{}, 1), db: pool(1, patient, "page_size(8192)", "synchronous(FULL)", "secure_delete(ON)",
		"cache_size(250)", "cache_spill(4000)", "wal_autocheckpoint(8000)", "journal_size_limit(67108864)")}
	w.prepared, _ = lru.NewWithEvict(256, func(_ string, statement *sql.Stmt) { _ = statement.Close() })
	if w.conn, err = w.db.Conn(ctx); err != nil {
		return nil, errors.Join(err, w.db.Close())
	}
	// This makes the file, and so must follow the page size; the driver sorts the other settings by name.
	var opened *os.File
	if _, err = w.conn.ExecContext(ctx, "PRAGMA journal_mode(WAL)"); err == nil {
		opened, err = os.OpenFile(file, os.O_RDWR, 0)
	}
	if err != nil {
		return nil, errors.Join(err, w.conn.Close(), w.db.Close())
	}
	w.snapshots = pool(1, patient)
	w.log = startCheckpointer(w, pool(1, "busy_timeout(20)", "synchronous(FULL)"), opened)
	queries := pool(max(8, 2*runtime.GOMAXPROCS(0)), patient, "query_only(ON)", "cache_size(-8000)")
	// Each connection parses the whole schema again after a new table, so there are no more than can be busy.
	s, err := newStore(ctx, sqliteDialect, queries, pool(min(4, max(2, runtime.GOMAXPROCS(0))), patient, "query_only(ON)"), w, options...)
	if err != nil {
		return nil, err
	}
	if err := w.log.sweepOnce(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// sqliteWriter gives SQLite's one writing connection to each transaction in turn.
// A call costs no round trip, so rows go through prepared statements of a few fixed sizes.
type sqliteWriter struct {
	db       *sql.DB
	conn     *sql.Conn
	turn     chan struct{}
	prepared *lru.Cache[string, *sql.Stmt]
	log      *checkpointer
	// snapshots has a connection of its own, since one takes long.
	snapshots *sql.DB
	// definedAt is when the schema last changed.
	definedAt atomic.Pointer[time.Time]
}

func (w *sqliteWriter) open(ctx context.Context) (session, error) {
	select {
	case w.turn <- struct{}{}:
		return w, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *sqliteWriter) defined() { w.definedAt.Store(new(time.Now())) }

// lend gives out the writing connection shortly after a change of the schema, if it is soon free.
// Every other connection would first parse all tables again, which makes onboarding slower with each tenant.
func (w *sqliteWriter) lend(ctx context.Context) session {
	const recent, longestWait = 250 * time.Millisecond, 20 * time.Millisecond
	if at := w.definedAt.Load(); at == nil || time.Since(*at) > recent {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	lent, _ := w.open(ctx) // nil if it stays busy
	return lent
}

func (w *sqliteWriter) pool() *sql.DB { return w.db }

func (w *sqliteWriter) close() error {
	w.prepared.Purge()
	return errors.Join(w.snapshots.Close(), w.log.halt(), w.conn.Close(), w.db.Close(), w.log.file.Close())
}

func (w *sqliteWriter) scrub(ctx context.Context) (bool, error) { return w.log.scrub(ctx) }

func (w *sqliteWriter) begin() error { return w.post("BEGIN IMMEDIATE") }

func (w *sqliteWriter) release(failed bool) {
	if failed {
		_ = w.post("ROLLBACK") // fails where SQLite has rolled back by itself
	}
	<-w.turn
	w.log.wake()
}

func (w *sqliteWriter) prepare(query string) (*sql.Stmt, error) {
	statement, ok := w.prepared.Get(query)
	if ok {
		return statement, nil
	}
	statement, err := w.conn.PrepareContext(context.Background(), query)
	if err == nil {
		w.prepared.Add(query, statement)
	}
	return statement, err
}

func (w *sqliteWriter) exec(query string, args ...any) (int64, error) {
	statement, err := w.prepare(query) //nolint:sqlclosecheck // The cache closes it.
	if err != nil {
		return 0, err
	}
	return affected(statement.Exec(args...))
}

func (w *sqliteWriter) post(query string, args ...any) error {
	_, err := w.exec(query, args...)
	return err
}

func (w *sqliteWriter) query(query string, args ...any) (*sql.Rows, error) {
	statement, err := w.prepare(query) //nolint:sqlclosecheck // The cache closes it.
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

func (w *sqliteWriter) insert(into rows) error {
	if len(into.cells) == 0 {
		return nil
	}
	// A failure rolls back the whole transaction, so SQLite need not keep a journal for each statement.
	// An upsert would keep one all the same.
	if into.update != "" {
		return w.updateEach("UPDATE OR FAIL "+into.update, into)
	}
	head := strings.Replace(into.head, "INSERT", "INSERT OR FAIL", 1)
	cells, row := into.cells, placeholders(into.width)
	for _, count := range [...]int{16, 4, 1} {
		size := count * into.width
		if len(cells) < size {
			continue
		}
		query := head + row + strings.Repeat(","+row, count-1) + into.tail
		for ; len(cells) >= size; cells = cells[size:] {
			if err := w.post(query, cells[:size]...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *sqliteWriter) updateEach(query string, of rows) error {
	for cells := range slices.Chunk(of.cells, of.width) {
		if err := w.post(query, cells...); err != nil {
			return err
		}
	}
	return nil
}

// Snapshot writes a consistent copy of the embedded store to a new file, while writes go on.
func (s *Store) Snapshot(ctx context.Context, file string) error {
	w, embedded := s.writes.(*sqliteWriter)
	if !embedded {
		return errors.New("only the embedded store is copied to a file")
	}
	_, err := w.snapshots.ExecContext(ctx, "VACUUM INTO ?", file)
	return err
}
