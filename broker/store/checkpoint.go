package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"storagebroker/broker/store/sqlitevfs"
	"storagebroker/internal/wait"
)

const (
	// walPages is the length of the write-ahead log at which it is copied into the database and begun again.
	walPages = 2000
	// checkpointGap is how often that length is looked at while there are writes.
	checkpointGap = 20 * time.Millisecond
	// scrubGap is the time between attempts to empty the log, each of which holds up the writer.
	scrubGap = time.Second
)

// checkpointer copies SQLite's write-ahead log into the database while writes go on. Left to
// SQLite, that is done inside a commit, and every tenant's writes wait tens of milliseconds for it.
type checkpointer struct {
	writer *sqliteWriter
	db     *sql.DB
	// file is the database. It stays open, since closing it would release SQLite's locks.
	file    *os.File
	written chan struct{}
	// scrubbing is set until the log has been emptied.
	scrubbing atomic.Bool

	mu      sync.Mutex // held over a checkpoint
	stop    context.CancelFunc
	running sync.WaitGroup
}

func startCheckpointer(w *sqliteWriter, db *sql.DB, file *os.File) *checkpointer {
	ctx, stop := context.WithCancel(context.Background())
	c := &checkpointer{writer: w, db: db, file: file, written: make(chan struct{}, 1), stop: stop}
	c.scrubbing.Store(true) // a crash may have cut one short
	c.running.Go(func() { c.run(ctx) })
	return c
}

// wake tells the checkpointer that it may have work.
func (c *checkpointer) wake() {
	select {
	case c.written <- struct{}{}:
	default:
	}
}

// run ignores failures: the log keeps what was not copied, and the writer reports a disk that is full.
func (c *checkpointer) run(ctx context.Context) {
	var scrubbed time.Time
	for wait.Sleep(ctx, checkpointGap) == nil {
		if !c.scrubbing.Load() {
			select {
			case <-c.written:
			case <-ctx.Done():
			}
		} else if time.Since(scrubbed) > scrubGap {
			_, _ = c.scrub(ctx)
			scrubbed = time.Now()
		}
		if pages, _, err := c.checkpoint(ctx, "NOOP"); err == nil && pages >= walPages {
			_ = c.catchUp(ctx, false)
		}
	}
}

// checkpoint returns the log's length, and whether all of it is copied.
func (c *checkpointer) checkpoint(ctx context.Context, mode string) (pages int, whole bool, err error) {
	var busy bool
	var copied int
	err = c.db.QueryRowContext(ctx, "PRAGMA wal_checkpoint("+mode+")").Scan(&busy, &pages, &copied)
	return pages, !busy && copied == pages, err
}

// errReading means that a long query still reads the log.
var errReading = errors.New("the write-ahead log is in use")

// catchUp copies and syncs most of the log beside the writer, and only the last of it in the writer's turn.
// With empty, it then truncates the log.
func (c *checkpointer) catchUp(ctx context.Context, empty bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for range 2 {
		if _, _, err := c.checkpoint(ctx, "PASSIVE"); err != nil {
			return err
		}
		// SQLite syncs only when it has caught up, and would then have all of this to write.
		if err := c.file.Sync(); err != nil {
			return err
		}
	}
	if _, err := c.writer.open(ctx); err != nil {
		return err
	}
	defer func() { <-c.writer.turn }()
	mode := "PASSIVE"
	if empty {
		mode = "TRUNCATE"
	}
	_, whole, err := c.checkpoint(ctx, mode)
	switch {
	case err == nil && !whole:
		return errReading
	case err == nil && empty:
		// The writer's cached pages were not blanked, and would bring what they hold back into the log.
		_, err = c.writer.conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA shrink_memory")
	}
	return err
}

// scrub empties the log. While a long query prevents that it reports false, and leaves it to run, which keeps trying.
func (c *checkpointer) scrub(ctx context.Context) (bool, error) {
	c.scrubbing.Store(false)
	err := c.catchUp(ctx, true)
	if err != nil {
		c.scrubbing.Store(true)
		c.wake()
	}
	if errors.Is(err, errReading) {
		return false, nil
	}
	return err == nil, err
}

// sweepOnce blanks the pages of a file that format 1 wrote, and notes in the file's user_version that it has.
func (c *checkpointer) sweepOnce(ctx context.Context) error {
	var swept, pageSize int
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.writer.open(ctx); err != nil {
		return err
	}
	defer func() { <-c.writer.turn }()
	err := c.writer.conn.QueryRowContext(ctx, "SELECT user_version, page_size FROM pragma_user_version, pragma_page_size").Scan(&swept, &pageSize)
	if err != nil || swept > 0 {
		return err
	}
	if err := sqlitevfs.Sweep(c.file, pageSize); err != nil {
		return err
	}
	_, err = c.writer.conn.ExecContext(ctx, "PRAGMA user_version(1)")
	return err
}

// halt ends the checkpointer, and closes its connection.
func (c *checkpointer) halt() error {
	c.stop()
	c.running.Wait()
	return c.db.Close()
}
