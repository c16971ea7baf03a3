package store

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"storagebroker/broker/entity"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/rql/rqlsql"
)

// eachEngine runs a test on a fresh store of each engine, with one entity that has a log of two partitions, at epoch 1.
func eachEngine(t *testing.T, test func(t *testing.T, s *Store, table *entity.Table)) {
	for name, dsn := range map[string]string{"sqlite": "embedded", "mysql": os.Getenv("STORAGE_BROKER_TEST_MYSQL"), "mariadb": os.Getenv("STORAGE_BROKER_TEST_MARIADB")} {
		if dsn == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, table := open(t, dsn)
			test(t, s, table)
		})
	}
}

func open(t testing.TB, dsn string) (s *Store, table *entity.Table) {
	var err error
	database := "t" + strings.ToLower(rand.Text())
	if dsn == "embedded" {
		s, err = OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "a store?.db"))
	} else {
		s, err = OpenMySQL(t.Context(), Server{DSN: dsn + database})
	}
	require.NoError(t, err)
	t.Cleanup(func() {
		if dsn != "embedded" {
			_, err := s.reads.Exec("DROP DATABASE " + database)
			require.NoError(t, err)
		}
		require.NoError(t, s.Close())
	})
	table = &entity.Table{Entity: 7, Partitions: 1, Table: &rqlsql.Table{Name: "things", Dialect: s.Dialect(), Key: record.Path{"id"}}}
	require.NoError(t, s.CreateTable(t.Context(), table))
	s.Learn(table)
	configure(t, s, 1)
	return s, table
}

func configure(t testing.TB, s *Store, epoch int64) {
	entry := Entry{Name: "tenant/a", Revision: epoch, Body: []byte("x")}
	require.NoError(t, s.SaveEntry(t.Context(), entry, []*entity.LogLayout{{ID: 7, Partitions: 2}}, []Fence{{Entity: 7, Partitions: 1}}))
}

// draft is a commit that a test plans by hand, from the stored progress and rows.
type draft struct {
	*Commit
	*entity.Writes
	t     testing.TB
	store *Store
	rows  map[string]*entity.Row
}

func begin(t testing.TB, s *Store, table *entity.Table, partition int32) *draft {
	progress, err := s.Progress(t.Context(), table.Entity)
	require.NoError(t, err)
	extents, err := s.Extents(t.Context(), table.Entity)
	require.NoError(t, err)
	w := &entity.Writes{Table: table, Heads: map[int32]int64{0: extents[0].Head}}
	return &draft{&Commit{From: progress[partition], To: progress[partition], Writes: []*entity.Writes{w}}, w, t, s, map[string]*entity.Row{}}
}

// write makes doc, or with nil a delete, the version that lies some steps after a key's last.
func (d *draft) write(row entity.Row, doc record.Object, sealed []byte, steps int64) entity.Logged {
	state := d.rows[row.Key]
	if state == nil {
		state = &row
		d.rows[row.Key], d.Rows = state, append(d.Rows, state)
	}
	d.To.Offset, d.To.Position, d.Heads[0] = d.To.Offset+1, d.To.Position+1, d.Heads[0]+1
	state.Born = cmp.Or(state.Born, d.Heads[0])
	c := entity.Logged{Born: state.Born, Former: state.Version, Change: dispatch.Change{Seq: d.Heads[0], Position: d.To.Position,
		Key: state.Key, Version: state.Version + steps, Type: dispatch.Updated, Old: state.Body, At: time.UnixMilli(d.Heads[0]).UTC()}}
	switch {
	case doc == nil:
		c.Type = dispatch.Deleted
	case state.Body.JSON == nil:
		c.Type = dispatch.Created
		fallthrough
	default:
		c.New = dispatch.Body{JSON: record.Encode(doc), Sealed: sealed}
		require.Empty(d.t, d.Table.Fill(state, doc, nil))
	}
	state.Version, state.Body, state.Deleted, state.Clocks = c.Version, c.New, doc == nil, []byte("{}")
	d.Changes = append(d.Changes, c)
	return c
}

// stored returns a key's row as the store has it.
func (d *draft) stored(key string) entity.Row {
	row, err := d.store.Row(d.t.Context(), d.Table, key)
	require.NoError(d.t, err)
	row.Key = key
	return row
}

// creating plans a commit that creates a record for each key.
func creating(t testing.TB, s *Store, table *entity.Table, partition int32, text string, keys ...string) *Commit {
	d := begin(t, s, table, partition)
	for _, key := range keys {
		d.write(entity.Row{Key: key}, record.Object{"id": key, "text": text}, nil, 1)
		d.Outcomes = append(d.Outcomes, dispatch.Outcome{CallID: dispatch.CallID{Scope: 1, ID: key}})
	}
	return d.Commit
}

func count(t *testing.T, s *Store, table *entity.Table) int64 {
	n, err := s.Count(t.Context(), table)
	require.NoError(t, err)
	return n
}

func TestOnlyOneOfTwoPlansFromAPositionCommits(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		first, second := creating(t, s, table, 0, "", "a"), creating(t, s, table, 0, "", "b")
		require.NoError(t, s.Commit(t.Context(), first))
		require.ErrorIs(t, s.Commit(t.Context(), second), ErrMoved)

		stale := creating(t, s, table, 0, "", "c")
		configure(t, s, 2)
		require.ErrorIs(t, s.Commit(t.Context(), stale), ErrMoved)
		require.EqualValues(t, 1, count(t, s, table))
	})
}

func TestARepeatedIDWritesNothingAndIsNotQuoted(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		require.NoError(t, s.Commit(t.Context(), creating(t, s, table, 0, "", "private")))
		repeat := creating(t, s, table, 1, "", "other")
		repeat.Outcomes[0].ID = "private"
		err := s.Commit(t.Context(), repeat)
		require.ErrorIs(t, err, ErrConflict)
		require.NotContains(t, err.Error(), "private")
		progress, err := s.Progress(t.Context(), table.Entity)
		require.NoError(t, err)
		require.Equal(t, repeat.From, progress[1])
		require.EqualValues(t, 1, count(t, s, table))
	})
}

func TestACommitThatFailsTakesNoOtherOfItsGroupWithIt(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		var group []*statements
		for _, c := range []*Commit{creating(t, s, table, 0, "", "a", "A", "a "), creating(t, s, table, 0, "", "b")} {
			group = append(group, statementsOf(c))
		}
		failures, err := s.commitTogether(t.Context(), group)
		require.NoError(t, err)
		require.NoError(t, failures[0])
		require.ErrorIs(t, failures[1], ErrMoved)
		require.EqualValues(t, 3, count(t, s, table))
	})
}

func TestAMissingTableIsARefusal(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		c := creating(t, s, table, 0, "", "a")
		require.NoError(t, s.DropTable(t.Context(), table.Name))
		require.ErrorIs(t, s.Commit(t.Context(), c), ErrRefused)
		_, err := s.Rows(t.Context(), table, []string{"a"})
		require.ErrorIs(t, err, ErrRefused)
	})
}

func TestAClockThatWasAheadForgetsNoOutcome(t *testing.T) {
	now := time.Now()
	ahead, idle := Progress{Latest: now.Add(365 * 24 * time.Hour).UnixMicro()}, Progress{Latest: now.Add(-time.Hour).UnixMicro()}
	require.Equal(t, now.Add(-dispatch.OutcomeLife).UnixMicro(), ahead.Forgotten(now))
	require.Equal(t, now.Add(-time.Hour-dispatch.OutcomeLife).UnixMicro(), idle.Forgotten(now))
}

func TestLargeRecordsAreReadInBoundedMemory(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		var keys []string
		for n := range 36 {
			keys = append(keys, strconv.Itoa(n))
		}
		// Every byte of this text needs escaping in a statement.
		text := strings.Repeat("'", dispatch.MaxRecordBytes-100)
		require.NoError(t, s.Commit(t.Context(), creating(t, s, table, 0, text, keys...)))

		_, err := s.Rows(t.Context(), table, keys)
		require.ErrorIs(t, err, entity.ErrTooMuch)
		row, err := s.Row(t.Context(), table, "35")
		require.NoError(t, err)
		require.True(t, strings.Contains(string(row.Body.JSON), text))

		changes, err := s.Changes(t.Context(), entity.ChangeLog{Entity: table.Entity, Partition: 0}, 0)
		require.NoError(t, err)
		require.Len(t, changes, 4)
		var wanted []Version
		for _, key := range keys {
			wanted = append(wanted, Version{Key: key, Number: 1})
		}
		bodies, err := s.Versions(t.Context(), table, append(wanted, wanted...))
		require.NoError(t, err)
		require.NotNil(t, bodies[0].JSON)
		require.Less(t, len(bodies), 2*len(keys))
	})
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, _ *entity.Table) {
		_, err := s.write(t.Context(), "UPDATE sb_store SET format = ?", Format+1)
		require.NoError(t, err)
		require.ErrorContains(t, s.openSchema(t.Context()), "stored format "+strconv.Itoa(Format+1))
	})
}
