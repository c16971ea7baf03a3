package rqlsql

import (
	"database/sql/driver"
	"slices"
	"strconv"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/rql"
)

// The columns that every table has.
const (
	KeyColumn     = "_key"     // the primary key, of Table.KeyType
	VersionColumn = "_version" // BIGINT
	DocColumn     = "_doc"     // the record as compact JSON, less its version and its encrypted fields
	SealedColumn  = "_sealed"  // the encrypted fields, or null
)

// MaxKeyLength is the most bytes that a string key may have.
const MaxKeyLength = dispatch.MaxKeyBytes

// maxIndexFields keeps an index, with the key at its end, within InnoDB's 3,072 bytes.
const maxIndexFields = 10

// Table is the physical form of an entity. It is read-only while in use.
type Table struct {
	Name    string
	Dialect Dialect
	// Key is the field that holds a record's key: an integer within 64 bits or,
	// unless IntegerKey is set, a string without NUL.
	Key        record.Path
	IntegerKey bool
	// Checksums is set where the table has ChecksumColumn.
	Checksums bool
	Columns   []Column
	// Indexes are the ready ones, each made on IndexColumns of these paths.
	Indexes [][]record.Path
	// Digest is the 16-byte keyed hash for Lookup columns. Equal values hash alike.
	Digest func(path record.Path, value record.Value) []byte
	// Upgrade is set while rows may be stored in an earlier form, and returns one as it is to be read.
	// The columns of the fields that it changes must not be ready.
	Upgrade func(dispatch.Body) (dispatch.Body, error)
	// Convert, if set, does the like for the past versions that a Past gives.
	Convert func(dispatch.Body) (dispatch.Body, error)
}

// KeyType returns the SQL type of KeyColumn. On SQLite an integer key is INTEGER,
// so that as the primary key it is the row's id.
func (t *Table) KeyType() string { return t.Dialect.typeOf(t.keySource().as, MaxKeyLength) }

// KeyCell returns a key as KeyColumn stores it: an int64 or a []byte. It returns
// nil for a value that no record of the table can have as its key.
func (t *Table) KeyCell(key record.Value) driver.Value {
	source := t.keySource()
	if stored, fit := source.encode(rql.ScalarOf(key, record.Undeclared)); fit == exact {
		return t.Dialect.bind(source.as, stored)
	}
	return nil
}

// KeyCells returns every form in which a key with this text may be stored.
func (t *Table) KeyCells(text string) (bound []driver.Value) {
	for _, stored := range t.keyCells(text) {
		bound = append(bound, t.Dialect.bind(t.keySource().as, stored))
	}
	return bound
}

func (t *Table) keyCells(text string) (cells []cell) {
	for _, key := range keyValues(text) {
		if stored, fit := t.keySource().encode(rql.ScalarOf(key, record.Undeclared)); fit == exact {
			cells = append(cells, stored)
		}
	}
	return cells
}

// keyValues returns the values that name the key with this text: the string, and perhaps an integer.
func keyValues(text string) []record.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && string(record.Int(n)) == text {
		return []record.Value{text, record.Int(n)}
	}
	return []record.Value{text}
}

// KeyOf returns the key that a value read from KeyColumn stands for.
func (t *Table) KeyOf(stored driver.Value) record.Value {
	source := t.keySource()
	return source.decode(source.scanned(stored)).Value()
}

// keyText returns the text of the key in a cell of KeyColumn.
func (t *Table) keyText(stored cell) string {
	text, _ := rql.KeyText(t.KeyOf(stored))
	return text
}

// IndexColumns returns the quoted columns of an index on the given fields, the key
// last. It stops before a field that has no column, and gives nil if no index would
// help. The one index serves sorts in both directions.
func (t *Table) IndexColumns(paths []record.Path) []string {
	var names []string
	for _, name := range t.indexed(paths) {
		names = append(names, t.Dialect.Quote(name))
	}
	if names == nil {
		return nil
	}
	return append(names, t.Dialect.Quote(KeyColumn))
}

// indexed returns the columns that come before the key in an index.
func (t *Table) indexed(paths []record.Path) []string {
	var names []string
	for _, path := range paths[:min(len(paths), maxIndexFields)] {
		source, _ := t.locate(path)
		if source == nil || source.name == KeyColumn {
			break
		}
		if !slices.Contains(names, source.name) {
			names = append(names, source.name)
		}
	}
	return names
}

// AppendCells appends a record's cells for all of Columns but those marked as skipped, in the order of their
// Names. The record includes its encrypted fields in plain. Misfits names the
// columns that cannot represent it, as when it was stored under another schema;
// their cells are null, and they must not be Ready while the record is stored.
func (t *Table) AppendCells(dst []any, doc record.Object, skipped []bool) (cells []any, misfits []string) {
	for i := range t.Columns {
		if skipped != nil && skipped[i] {
			continue
		}
		column := &t.Columns[i]
		parts, source := column.parts(), t.columnSource(column)
		value, _ := record.Get(doc, column.Path)
		scalar := source.scalarOf(value)
		compared, fit := source.encode(scalar)
		if fit == foreign || fit == between {
			compared = nil
			misfits = append(misfits, column.Name)
		}
		bound := t.Dialect.bind(source.as, compared)
		switch {
		case compared == nil:
			dst = append(dst, make([]any, len(parts))...)
		case source.form == formNumber:
			units, scale := unitsOf(scalar.Number)
			dst = append(dst, approximate(value.(record.Number)), bound, units, scale)
		case source.form == formTime:
			text, _ := cut(compared.(string)+value.(string), textWidth)
			dst = append(dst, bound, t.Dialect.bind(asText, text))
		default:
			dst = append(dst, bound)
		}
	}
	return dst, misfits
}

// locate returns where a field's cells are, if anywhere, and whether they are ready.
func (t *Table) locate(path record.Path) (found *source, ready bool) {
	at := slices.IndexFunc(t.Columns, func(column Column) bool { return slices.Equal(column.Path, path) })
	switch {
	case len(path) == 1 && path[0] == record.VersionField:
		return &versionSource, true
	case slices.Equal(path, t.Key) && (at < 0 || t.Columns[at].Type != record.TypeDateTime):
		return t.keySource(), true
	case at < 0:
		return nil, false
	}
	source := t.columnSource(&t.Columns[at])
	return &source, t.Columns[at].Ready
}

var (
	versionSource    = source{name: VersionColumn, form: formWhole, as: asInteger}
	integerKeySource = source{name: KeyColumn, form: formWhole, as: asInteger}
	mixedKeySource   = source{name: KeyColumn, form: formKey, as: asBytes}
)

func (t *Table) keySource() *source {
	if t.IntegerKey {
		return &integerKeySource
	}
	return &mixedKeySource
}

func (t *Table) columnSource(column *Column) source {
	part := column.compared()
	found := source{name: column.Name, form: formOf(column.Type), as: part.as, width: part.width, column: column}
	if part.suffix != "" {
		found.name += part.suffix
	}
	if column.Lookup {
		found.form, found.digest = formLookup, t.Digest
	}
	return found
}
