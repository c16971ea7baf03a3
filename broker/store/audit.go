package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/internal/batch"
	"storagebroker/rql"
	"storagebroker/rql/rqlsql"
)

// keysPerEntry splits a long list of keys into several entries.
const keysPerEntry = 1000

// The audit trail of all tenants is one table, laid out like an entity's so that RQL can read it.
var (
	auditTenant      = rqlsql.Column{Name: "tenant", Path: record.Path{"tenant"}, Type: record.TypeString, Ready: true}
	auditIncarnation = rqlsql.Column{Name: "incarnation", Path: record.Path{"incarnation"}, Type: record.TypeString, Ready: true}
	auditTime        = rqlsql.Column{Name: "at", Path: record.Path{"at"}, Type: record.TypeDateTime, Ready: true}
)

// auditTrail writes that table.
type auditTrail struct {
	table  *rqlsql.Table
	insert rows
	// commits lets concurrent callers share a transaction.
	commits batch.Batcher[[]dispatch.Audited, struct{}]

	mu   sync.Mutex
	last uint64
}

func (s *Store) openAuditTrail(ctx context.Context) error {
	a := &s.audit
	a.table = &rqlsql.Table{Name: "sb_audit", Dialect: s.Dialect(), Key: record.Path{"id"},
		Columns: []rqlsql.Column{auditTenant, auditIncarnation, auditTime}, Indexes: [][]record.Path{{auditTenant.Path}, {auditTenant.Path, auditTime.Path}}}
	a.commits = batch.Batcher[[]dispatch.Audited, struct{}]{Run: s.commitAudit, Concurrency: 1, Size: 1000, Timeout: dispatch.WriteTimeout}
	names := []string{rqlsql.KeyColumn, rqlsql.VersionColumn, rqlsql.DocColumn}
	for _, column := range a.table.Columns {
		names = append(names, column.Names()...)
	}
	a.insert = into(a.table.Name, names...)
	return s.createAuditTable(ctx)
}

// createAuditTable makes the table and its indexes, unless they are there.
func (s *Store) createAuditTable(ctx context.Context) error {
	a := &s.audit
	definitions := []string{rqlsql.KeyColumn + " " + a.table.KeyType() + " NOT NULL PRIMARY KEY", rqlsql.VersionColumn + " BIGINT NOT NULL"}
	for _, column := range a.table.Columns {
		definitions = append(definitions, column.Definitions(s.Dialect())...)
	}
	definitions = append(definitions, rqlsql.SealedColumn+" {blob}", rqlsql.DocColumn+" {blob} NOT NULL")
	columns, err := s.ColumnNames(ctx, a.table.Name)
	if err == nil && len(columns) == 0 {
		err = s.define(ctx, s.dialect.types.Replace("CREATE {table} IF NOT EXISTS sb_audit ("+strings.Join(definitions, ", ")+") {wide}"))
	}
	for i := 0; i < len(a.table.Indexes) && err == nil; i++ {
		err = s.createIndex(ctx, a.table.Name, fmt.Sprint("sb_audit_index", i), strings.Join(a.table.IndexColumns(a.table.Indexes[i]), ", "))
	}
	return err
}

// auditID sorts as the time does. Its last bits make a clash between processes unlikely, and a clash is only a conflict.
func auditID(at time.Time) uint64 { return uint64(max(0, at.UnixMicro())) << 12 }

func spellID(id uint64) string { return fmt.Sprintf("%016x", id) }

func (a *auditTrail) nextID() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.last = max(a.last+1, auditID(time.Now())+rand.Uint64N(1<<12))
	return spellID(a.last)
}

// writeAudit adds entries to a transaction.
func (s *Store) writeAudit(tx session, entries []dispatch.Audited) error {
	if len(entries) == 0 {
		return nil
	}
	a, insert := &s.audit, s.audit.insert
	for _, entry := range entries {
		at := entry.At.UTC().Format(record.StampLayout)
		for keys, first := entry.Keys, true; first || len(keys) > 0; keys, first = keys[min(len(keys), keysPerEntry):], false {
			id := a.nextID()
			entry.Keys, entry.Fields = append([]json.RawMessage{}, keys[:min(len(keys), keysPerEntry)]...), append([]string{}, entry.Fields...)
			insert.add(a.table.KeyCell(id), 1, record.Encode(struct {
				ID string `json:"id"`
				At string `json:"at"`
				*dispatch.Audited
			}{id, at, &entry}))
			indexed := record.Object{"tenant": entry.Tenant, "at": at}
			if entry.Incarnation != "" {
				indexed["incarnation"] = entry.Incarnation
			}
			insert.cells, _ = a.table.AppendCells(insert.cells, indexed, nil)
		}
	}
	return tx.insert(insert)
}

func (s *Store) commitAudit(ctx context.Context, calls [][]dispatch.Audited) ([]struct{}, error) {
	for entries := slices.Concat(calls...); ; {
		if err := s.AuditAlone(ctx, entries...); !errors.Is(err, ErrConflict) {
			return make([]struct{}, len(calls)), err
		}
	}
}

// Audit stores entries, in one commit with those of all who wait meanwhile.
func (s *Store) Audit(ctx context.Context, entries ...dispatch.Audited) error {
	_, err := s.audit.commits.Do(ctx, entries)
	return err
}

// AuditAlone stores entries in a commit of their own, and so gives up as soon as ctx ends.
func (s *Store) AuditAlone(ctx context.Context, entries ...dispatch.Audited) error {
	return s.transact(ctx, func(tx session) error { return s.writeAudit(tx, entries) })
}

// AuditSource returns one tenant's audit trail for Reader. Without a sort it is in the order of storing.
func (s *Store) AuditSource(tenant string) (*rqlsql.Source, error) {
	own, err := rql.ParseFilter("eq(tenant,$tenant)", rql.Options{
		Shape:     &record.Shape{Fields: map[string]*record.Shape{"tenant": {Type: record.TypeString}}},
		Variables: func(string) (record.Value, error) { return tenant, nil },
	})
	return &rqlsql.Source{Table: s.audit.table, Rule: own, Hide: []record.Path{auditTenant.Path, auditIncarnation.Path}}, err
}

// TrimAudit drops the entries that were stored before a time.
func (s *Store) TrimAudit(ctx context.Context, before time.Time) error {
	return s.clear(ctx, span{"sb_audit", "_key < ?", rqlsql.KeyColumn, []any{s.audit.table.KeyCell(spellID(auditID(before)))}})
}

// PurgeAudit drops the entries that name the users or records of any but a tenant's present incarnation.
func (s *Store) PurgeAudit(ctx context.Context, tenant, present string) error {
	cells, _ := s.audit.table.AppendCells(nil, record.Object{"tenant": tenant, "incarnation": present}, nil)
	return s.sweep(ctx, span{"sb_audit", "tenant = ?", rqlsql.KeyColumn, cells[:1]}, "DELETE FROM sb_audit", " AND incarnation <> ?", cells[1])
}
