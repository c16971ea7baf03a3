package recordfile

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"storagebroker/dispatch/record"
)

// TableFormat is a kind of file with a header and a row for each record.
type TableFormat string

// The formats, by their usual extensions.
const (
	CSV  TableFormat = "csv"
	XLSX TableFormat = "xlsx"
)

// TableWriter writes records as a table that Open reads back the same. Any record may
// bring a new column, so rows wait in a temporary file until Finish puts the header above them.
type TableWriter struct {
	format  TableFormat
	fields  *fieldIndex
	root    outField
	columns []*outField
	readers [record.MaxDepth + 1]objectReader
	// row is the current record's cells, line those as CSV, and count the records so far.
	row   []cell
	line  []byte
	count int
	rows  *spool
}

// outField is a field met in the records. A declared object's members get columns of their own.
type outField struct {
	path    record.Path
	shape   *record.Shape
	members map[string]*outField
	// column counts from 1, and is zero for a field without one.
	column int
	// kind is the first byte of the kind of value that the field holds. mixed is set
	// if there are several, or a number that would not be read as one without a schema.
	kind  byte
	mixed bool
}

// NewTableWriter starts with a column for each of the paths, or if there are none,
// for the key and each declared field. Close it after use.
func NewTableWriter(format TableFormat, target Target, paths []record.Path) (*TableWriter, error) {
	rows, err := newSpool()
	if err != nil {
		return nil, err
	}
	w := &TableWriter{format: format, fields: newFieldIndex(target), root: outField{shape: target.Shape}, rows: rows}
	if paths == nil {
		paths = []record.Path{record.ParsePath(target.Key), nil}
	}
	for _, path := range paths {
		field := &w.root
		for i := 0; i < len(path) && (i == 0 || field.spread()); i++ {
			field = field.member([]byte(path[i]))
		}
		w.declare(field)
	}
	return w, nil
}

func (f *outField) spread() bool { return f.shape != nil && len(f.shape.Fields) > 0 }

func (f *outField) member(name []byte) *outField {
	member := f.members[string(name)]
	if member == nil {
		member = &outField{path: f.path.Child(string(name))}
		member.shape, _ = f.shape.Member(string(name))
		if f.members == nil {
			f.members = map[string]*outField{}
		}
		f.members[string(name)] = member
	}
	return member
}

func (w *TableWriter) declare(field *outField) {
	if field.spread() {
		for _, name := range slices.Sorted(maps.Keys(field.shape.Fields)) {
			w.declare(field.member([]byte(name)))
		}
	} else if field != &w.root {
		w.addColumn(field)
	}
}

func (w *TableWriter) addColumn(field *outField) {
	if field.column == 0 {
		w.columns, w.row = append(w.columns, field), append(w.row, cell{})
		field.column = len(w.columns)
	}
}

// Add takes one record. Its _version is left out.
func (w *TableWriter) Add(encoded []byte) error {
	clear(w.row)
	w.count++
	switch err := w.fill(&w.root, encoded); {
	case err != nil:
		return err
	case len(w.columns) > excelize.MaxColumns:
		return fmt.Errorf("the records have more than %d different fields, too many for a table; export NDJSON", excelize.MaxColumns)
	case w.format == XLSX && w.count >= excelize.TotalRows:
		return fmt.Errorf("a workbook holds at most %d records; export CSV or NDJSON", excelize.TotalRows-1)
	case w.format == CSV:
		return w.spoolLine()
	}
	return w.rows.add(w.count, w.row)
}

func (w *TableWriter) fill(object *outField, encoded []byte) error {
	return w.readers[len(object.path)].members(encoded, func(quoted, value []byte) error {
		name := unquote(quoted)
		if object == &w.root && string(name) == record.VersionField {
			return nil
		}
		field := object.member(name)
		if field.spread() && value[0] == '{' && bytes.IndexByte(value, '"') > 0 && len(field.path) < record.MaxDepth {
			return w.fill(field, value)
		}
		w.addColumn(field)
		w.row[field.column-1] = field.cell(value, w.format)
		return nil
	})
}

// cell returns a value's cell, and notes its kind.
func (f *outField) cell(value []byte, format TableFormat) cell {
	made, kind := cell{origin: typed}, value[0]
	switch kind {
	case 'n':
		return null
	case '"':
		made = cell{string(unquote(value)), literal}
	case '{', '[':
		made.text, kind = string(value), '['
	case 't', 'f':
		made.text, kind = string(value), 't'
	default:
		// With a capital E it would pass for a number that a spreadsheet has rounded.
		made.text, kind = strings.Replace(string(value), "E", "e", 1), '0'
		f.mixed = f.mixed || strings.Contains(made.text, "e") || format == XLSX && !fitsWorkbook(made.text)
	}
	f.kind, f.mixed = kind, f.mixed || f.kind != 0 && f.kind != kind
	return made
}

// name is the dotted path if that is read back as this field with these types, else the exact form.
func (w *TableWriter) name(field *outField) string {
	dotted := field.path.String()
	path, err := w.fields.resolve(dotted)
	_, exact := exactPath(dotted)
	mixed := field.mixed && field.shape.Kind() == record.Undeclared
	if err == nil && slices.Equal(path, field.path) && !exact && !mixed && guarded(dotted, true) == dotted && !numberedName.MatchString(dotted) &&
		!holdsData([]string{dotted}) && !startsJSON([]byte(dotted)) && !separatorLine.MatchString(dotted+"\n") {
		return dotted
	}
	text, _ := json.Marshal(field.path)
	return string(text)
}

// Finish writes the header and the rows that were added.
func (w *TableWriter) Finish(ctx context.Context, out io.Writer) error {
	if w.format == XLSX {
		return w.writeWorkbook(ctx, out)
	}
	return w.writeCSV(ctx, out)
}

// Close removes the temporary file.
func (w *TableWriter) Close() error { return w.rows.Close() }
