package sqlitevfs

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

const pageSize = 1024

// churn writes rows, some of them longer than a page, changes them, and deletes those that say "gone". It returns the file.
func churn(t *testing.T, options string) string {
	file := filepath.Join(t.TempDir(), "rows.db")
	db, err := sql.Open("sqlite", fmt.Sprintf("file:%s?_pragma=page_size(%d)&_pragma=secure_delete(ON)%s", file, pageSize, options))
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	exec := func(statement string, args ...any) {
		_, err := db.Exec(statement, args...)
		require.NoError(t, err)
	}
	exec("PRAGMA journal_mode(WAL); CREATE TABLE t (k INT PRIMARY KEY, mark TEXT, padding TEXT); CREATE INDEX i ON t (mark); BEGIN")
	random := rand.New(rand.NewPCG(1, 2))
	for range 6000 {
		key := random.IntN(3000)
		mark := fmt.Sprint([]string{"gone", "kept"}[key%2], key)
		exec("INSERT INTO t VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET padding = excluded.padding",
			key, mark, strings.Repeat("\r", random.IntN([]int{100, 100, 100, 3 * pageSize}[random.IntN(4)])))
	}
	exec("DELETE FROM t WHERE k % 2 = 0; COMMIT")
	require.NoError(t, db.Close())
	return file
}

func deletedRowsIn(t *testing.T, file string) int {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	return len(regexp.MustCompile(`gone\d`).FindAll(content, -1))
}

// contents checks the file's structure, and returns a digest of its rows.
func contents(t *testing.T, file string) (digest string) {
	db, err := sql.Open("sqlite", file)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	require.NoError(t, db.QueryRow("PRAGMA integrity_check").Scan(&digest))
	require.Equal(t, "ok", digest)
	require.NoError(t, db.QueryRow("SELECT group_concat(mark || ':' || length(padding) || ltrim(padding, char(13))) FROM t").Scan(&digest))
	return digest
}

func TestNoCopyOfADeletedRowStays(t *testing.T) {
	plain := churn(t, "")
	require.Positive(t, deletedRowsIn(t, plain), "secure_delete alone leaves copies")
	rows := contents(t, plain)

	blanked := churn(t, "&vfs="+Name())
	require.Zero(t, deletedRowsIn(t, blanked))
	require.Equal(t, rows, contents(t, blanked))

	file, err := os.OpenFile(plain, os.O_RDWR, 0)
	require.NoError(t, err)
	require.NoError(t, Sweep(file, pageSize))
	require.NoError(t, file.Close())
	require.Zero(t, deletedRowsIn(t, plain))
	require.Equal(t, rows, contents(t, plain))
}
