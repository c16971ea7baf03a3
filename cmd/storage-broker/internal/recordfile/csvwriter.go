package recordfile

import (
	"bufio"
	"context"
	"io"
	"strings"

	"storagebroker/dispatch/record"
)

// spoolLine keeps the current record as one cell, which is its line of CSV so far, numbered by how many columns that has.
func (w *TableWriter) spoolLine() error {
	w.line = w.appendLine(w.line[:0], func(i int) string { return w.columns[i].spell(w.row[i]) })
	return w.rows.add(len(w.columns), []cell{{text: string(w.line)}})
}

func (w *TableWriter) appendLine(line []byte, text func(column int) string) []byte {
	for i := range w.columns {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendCell(line, text(i))
	}
	return line
}

func (w *TableWriter) writeCSV(ctx context.Context, out io.Writer) error {
	lines := bufio.NewWriterSize(out, 256<<10)
	_, _ = lines.Write(append(w.appendLine(nil, func(i int) string { return w.name(w.columns[i]) }), '\n')) // An error is kept for the next write.
	for row, err := range w.rows.rows(ctx) {
		if err != nil {
			return err
		}
		spelledColumns := max(1, row.line) // an empty line is one empty cell
		laterColumns := max(0, len(w.columns)-spelledColumns)
		_, _ = lines.WriteString(row.cells[0])
		if _, err := lines.WriteString(strings.Repeat(",", laterColumns) + "\n"); err != nil {
			return err
		}
	}
	return lines.Flush()
}

func (f *outField) spell(value cell) string {
	if value.origin == literal {
		return guarded(value.text, f.shape.Kind() == record.Undeclared)
	}
	return value.text
}

// appendCell appends text as one cell of CSV, in quotes if any separator or trimming would change it.
func appendCell(dst []byte, text string) []byte {
	if !holdsSeparator(text) && len(strings.TrimSpace(text)) == len(text) && !strings.HasPrefix(text, "\ufeff") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

var separators = [256]bool{',': true, ';': true, '|': true, '"': true, '\t': true, '\r': true, '\n': true}

// holdsSeparator is strings.ContainsAny, which is several times slower on short text.
func holdsSeparator(text string) bool {
	for i := range len(text) {
		if separators[text[i]] {
			return true
		}
	}
	return false
}
