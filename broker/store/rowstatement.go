package store

import (
	"strings"

	"storagebroker/broker/entity"
	"storagebroker/rql/rqlsql"
)

// rowStatement writes rows of an entity's table.
type rowStatement struct {
	rows
	table *entity.Table
}

// insertStatement returns the statement for new rows, with all columns but the steady ones.
func insertStatement(t *entity.Table, steady []bool) (statement rowStatement, quotedNames []string) {
	names := []string{rqlsql.VersionColumn, bornColumn, rqlsql.DocColumn, rqlsql.SealedColumn, clocksColumn}
	if t.Checksums {
		names = append(names, rqlsql.ChecksumColumn)
	}
	for i, column := range t.Columns {
		if steady == nil || !steady[i] {
			names = append(names, column.Names()...)
		}
	}
	for i, name := range names {
		names[i] = t.Dialect.Quote(name)
	}
	statement.table, statement.rows = t, into(quoted(t), append(names, rqlsql.KeyColumn)...)
	return statement, names
}

// updateStatement returns the statement for rows that exist. Leaving the steady columns alone spares their indexes.
func (s *Store) updateStatement(t *entity.Table, steady []bool) rowStatement {
	statement, names := insertStatement(t, steady)
	emptied := ""
	if !s.dialect.dropsColumns {
		for _, name := range t.Retired {
			emptied += ", " + t.Dialect.Quote(name) + " = NULL"
		}
	}
	statement.tail = s.dialect.upsert(names...) + emptied
	statement.update = quoted(t) + " SET " + strings.Join(names, " = ?, ") + " = ?" + emptied + " WHERE " + rqlsql.KeyColumn + " = ?"
	return statement
}

func (r *rowStatement) addRow(row *entity.Row) {
	r.add(row.Version, row.Born, row.Body.JSON, blob(row.Body.Sealed), row.Clocks)
	if r.table.Checksums {
		r.add(rqlsql.Checksum(row.Version, row.Body.JSON))
	}
	r.add(row.Cells...)
	r.add(row.KeyCell)
}
