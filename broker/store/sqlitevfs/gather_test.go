package sqlitevfs

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Two connections take turns. Their caches are so small that transactions spill into the log, read their
// own pages back and overwrite them, and one rolls back before the other commits. One never syncs.
func TestEachConnectionSeesJustWhatWasCommitted(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rows.db")
	connect := func(options string) *sql.DB {
		db, err := sql.Open("sqlite", "file:"+file+"?_pragma=cache_size(5)&_pragma=cache_spill(5)&_pragma=wal_autocheckpoint(0)"+options)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		db.SetMaxOpenConns(1)
		return db
	}
	exec := func(db *sql.DB, statements string, args ...any) {
		_, err := db.Exec(statements, args...)
		require.NoError(t, err)
	}
	writers, plain := []*sql.DB{connect("&vfs=" + Name()), connect("&_pragma=synchronous(OFF)&vfs=" + Name())}, connect("")
	exec(writers[0], "PRAGMA journal_mode(WAL); CREATE TABLE t (k INTEGER PRIMARY KEY, n INT, padding BLOB)")
	const insert = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < ?) INSERT INTO t (n, padding) SELECT 0, randomblob(900) FROM c"
	rows, sum := 0, 0
	for round := range 12 {
		own, other, count := writers[round%2], writers[1-round%2], 1+round*round*3
		exec(other, "BEGIN")
		exec(other, insert, 100)
		exec(other, "ROLLBACK")
		exec(own, "BEGIN")
		exec(own, insert, count)
		exec(own, "UPDATE t SET n = n + 1; COMMIT")
		rows += count
		sum += rows
		for _, db := range []*sql.DB{other, own, plain} {
			var check string
			var foundRows, foundSum int
			require.NoError(t, db.QueryRow("SELECT count(*), sum(n), (SELECT * FROM pragma_integrity_check) FROM t").Scan(&foundRows, &foundSum, &check))
			require.Equal(t, []any{rows, sum, "ok"}, []any{foundRows, foundSum, check}, "round %d", round)
		}
		if round%5 == 4 {
			exec(own, "PRAGMA wal_checkpoint(TRUNCATE)")
		}
	}
}
