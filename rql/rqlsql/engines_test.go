package rqlsql

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"storagebroker/dispatch/record"
	"storagebroker/internal/turns"
	"storagebroker/rql"
)

// groupTurns is how many slow statements one group may run at once.
const groupTurns = 2

// engine is an empty database.
type engine struct {
	db      *sql.DB
	dialect Dialect
}

var engineVariables = map[Dialect]string{MySQL: "STORAGE_BROKER_TEST_MYSQL", MariaDB: "STORAGE_BROKER_TEST_MARIADB"}

func engineDialects() []Dialect {
	return slices.DeleteFunc([]Dialect{SQLite, MySQL, MariaDB}, func(d Dialect) bool { return d != SQLite && os.Getenv(engineVariables[d]) == "" })
}

// onEngines runs a test on SQLite, and on each server whose variable is set.
func onEngines(t *testing.T, test func(*testing.T, engine)) {
	for _, dialect := range engineDialects() {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, openEngine(t, dialect))
		})
	}
}

func openEngine(t testing.TB, dialect Dialect) engine {
	open := func(driver, name string, connections int) engine {
		db, err := sql.Open(driver, name)
		require.NoError(t, err)
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		return engine{db, dialect}
	}
	if dialect == SQLite {
		return open("sqlite", "file:"+filepath.Join(t.TempDir(), "test.db")+"?_pragma=busy_timeout(9000)&_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)", 8)
	}
	config, err := mysql.ParseDSN(os.Getenv(engineVariables[dialect]))
	require.NoError(t, err)
	admin := open("mysql", config.FormatDSN(), 1)
	config.DBName, config.InterpolateParams = fmt.Sprintf("rql_test_%x", rand.Uint64()), true
	admin.exec(t, "CREATE DATABASE "+config.DBName)
	t.Cleanup(func() { admin.exec(t, "DROP DATABASE "+config.DBName) })
	return open("mysql", config.FormatDSN(), 32)
}

func (e engine) exec(t testing.TB, text string, args ...any) {
	t.Helper()
	_, err := e.db.Exec(text, args...)
	require.NoError(t, err)
}

// paths splits "a,b.c" into paths.
func paths(list string) []record.Path {
	var found []record.Path
	for dotted := range strings.SplitSeq(list, ",") {
		found = append(found, record.ParsePath(dotted))
	}
	return found
}

// newTable returns a table with every column ready.
func newTable(dialect Dialect, name string, layout Layout, indexes ...string) *Table {
	key, _ := layout.Shape.Member("id")
	table := &Table{Name: name, Dialect: dialect, Key: record.Path{"id"}, IntegerKey: key.Kind() == record.TypeInteger}
	for _, index := range indexes {
		table.Indexes, layout.Indexed = append(table.Indexes, paths(index)), append(layout.Indexed, paths(index)...)
	}
	table.Columns = PlanColumns(layout)
	for i := range table.Columns {
		table.Columns[i].Ready = true
	}
	return table
}

// fixture is a table with records in it.
type fixture struct {
	engine
	table  *Table
	shape  *record.Shape
	reader *Reader
	// encrypted fields are kept as plain JSON in SealedColumn.
	encrypted []record.Path
}

func (e engine) create(t testing.TB, name string, layout Layout, indexes ...string) *fixture {
	table := newTable(e.dialect, name, layout, indexes...)
	definitions := []string{"_key " + table.KeyType() + " NOT NULL PRIMARY KEY", "_version BIGINT NOT NULL"}
	for _, column := range table.Columns {
		definitions = append(definitions, column.Definitions(e.dialect)...)
	}
	e.exec(t, "CREATE TABLE "+name+" ("+strings.Join(definitions, ", ")+", _sealed LONGBLOB, _doc LONGBLOB NOT NULL)")
	for i, index := range table.Indexes {
		e.exec(t, fmt.Sprintf("CREATE INDEX %s_index%d ON %[1]s (%[3]s)", name, i, strings.Join(table.IndexColumns(index), ", ")))
	}
	reader := NewReader(e.db, e.dialect, turns.New(e.db.Stats().MaxOpenConnections-QuickConnections(e.db), groupTurns))
	t.Cleanup(reader.Close)
	return &fixture{e, table, layout.Shape, reader, layout.Encrypted}
}

// insert stores records, at version 1 unless they carry another, and unreadies the columns that they do not fit.
func (f *fixture) insert(t testing.TB, docs []record.Object) {
	for chunk := range slices.Chunk(docs, 50) {
		var cells []any
		for _, doc := range chunk {
			version := int64(1)
			if given, ok := doc[record.VersionField].(record.Number); ok {
				version, _ = given.Int64()
			}
			var misfits []string
			cells, misfits = f.table.AppendCells(append(cells, f.table.KeyCell(doc["id"]), version), doc, nil)
			for i, column := range f.table.Columns {
				f.table.Columns[i].Ready = column.Ready && !slices.Contains(misfits, column.Name)
			}
			var sealed any
			secrets := record.Object{}
			for _, path := range f.encrypted {
				if value, ok := record.Get(doc, path); ok {
					secrets[path.String()] = value
					sealed = record.Encode(secrets)
				}
			}
			cells = append(cells, sealed, record.Encode(record.Without(record.Without(doc, f.encrypted...), record.Path{record.VersionField})))
		}
		tuple := ",(?" + strings.Repeat(",?", len(cells)/len(chunk)-1) + ")"
		f.exec(t, "INSERT INTO "+f.table.Name+" VALUES "+strings.Repeat(tuple, len(chunk))[1:], cells...)
	}
	if f.dialect != SQLite {
		f.exec(t, "ANALYZE TABLE "+f.table.Name)
	}
}

func (f *fixture) source() *Source { return &Source{Table: f.table} }

func reveal(_ string, sealed []byte) ([]Revealed, error) {
	secrets, err := record.DecodeObject(sealed)
	var fields []Revealed
	for path, value := range secrets {
		fields = append(fields, Revealed{record.ParsePath(path), record.Encode(value)})
	}
	return fields, err
}

func (f *fixture) parse(t testing.TB, text string) *rql.Query {
	t.Helper()
	query, err := rql.Parse(text, rql.Options{Shape: f.shape})
	require.NoError(t, err, text)
	return query
}

func (f *fixture) read(t testing.TB, text, cursor string) Result {
	t.Helper()
	result, err := f.reader.Read(t.Context(), f.source(), Request{Query: f.parse(t, text), Cursor: cursor})
	require.NoError(t, err, text)
	return result
}

// statements returns what a function has the reader run.
func (f *fixture) statements(work func()) []statement {
	var seen []statement
	f.reader.observe = func(s statement) { seen = append(seen, s) }
	work()
	f.reader.observe = nil
	return seen
}

// shapeOf makes a shape from "path:type" pairs.
func shapeOf(fields ...string) *record.Shape {
	root := &record.Shape{Type: record.TypeObject}
	for _, field := range fields {
		dotted, kind, _ := strings.Cut(field, ":")
		at := root
		for _, name := range record.ParsePath(dotted) {
			if at.Fields == nil {
				at.Fields = map[string]*record.Shape{}
			}
			if at.Fields[name] == nil {
				at.Fields[name] = &record.Shape{Type: record.TypeObject}
			}
			at = at.Fields[name]
		}
		at.Type = record.Type(kind)
	}
	return root
}
