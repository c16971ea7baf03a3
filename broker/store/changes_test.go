package store

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"storagebroker/broker/entity"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

var onlyLog = entity.ChangeLog{Entity: 7}

// writeHistory commits random changes of a few keys, one of them hot, and returns them in order.
func writeHistory(t *testing.T, s *Store, table *entity.Table, random *rand.Rand, commits int) (all []entity.Logged) {
	for range commits {
		d := begin(t, s, table, 0)
		for range 1 + random.IntN(60) {
			key := strconv.Itoa(max(0, random.IntN(12)-6))
			row := d.stored(key)
			if state := d.rows[key]; state != nil {
				row = *state
			}
			doc := record.Object{"id": key, "a": record.Int(random.Int64N(1000)), "text": strings.Repeat(key+" is long, ", 40), "z": record.Int(random.Int64N(3))}
			if row.Body.JSON != nil && random.IntN(40) == 0 {
				doc = nil
			}
			// Another site's change may skip versions.
			all = append(all, d.write(row, doc, []byte{1, byte(random.IntN(2))}, max(1, random.Int64N(400)-360)))
		}
		require.NoError(t, s.Commit(t.Context(), d.Commit))
	}
	return all
}

func readLog(t *testing.T, s *Store) (all []dispatch.Change) {
	var after int64
	for {
		page, err := s.Changes(t.Context(), onlyLog, after)
		require.NoError(t, err)
		if len(page) == 0 {
			return all
		}
		all, after = append(all, page...), page[len(page)-1].Seq
	}
}

func changesOf(logged []entity.Logged, keep func(*entity.Logged) bool) (changes []dispatch.Change) {
	for i := range logged {
		if keep(&logged[i]) {
			changes = append(changes, logged[i].Change)
		}
	}
	return changes
}

func TestAReadOfChangesStopsAtItsEndAndWithItsContext(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		written := writeHistory(t, s, table, rand.New(rand.NewPCG(1, 1)), 3)
		ctx, cancel := context.WithCancel(t.Context())
		found, err := s.ChangesBetween(ctx, onlyLog, 3, 4)
		require.NoError(t, err)
		require.Equal(t, []dispatch.Change{written[2].Change, written[3].Change}, found)
		cancel()
		_, err = s.ChangesBetween(ctx, onlyLog, 3, 4)
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestEveryChangeComesBackWholeFromItsDifferences(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		written := writeHistory(t, s, table, rand.New(rand.NewPCG(1, 1)), 40)
		for _, trimmed := range []int64{0, 333} {
			require.NoError(t, s.TrimChanges(t.Context(), onlyLog, trimmed))
			require.Equal(t, changesOf(written, func(c *entity.Logged) bool { return c.Seq > trimmed }), readLog(t, s))
			born := written[slices.IndexFunc(written, func(c entity.Logged) bool { return c.Key == "0" })].Born
			history, err := s.History(t.Context(), onlyLog, born, 0, time.Time{})
			require.NoError(t, err)
			require.Equal(t, changesOf(written, func(c *entity.Logged) bool { return c.Seq > trimmed && c.Key == "0" }), history)
		}
		stored, err := only(read(t.Context(), s, itself[int], "SELECT SUM(LENGTH(doc)) FROM sb_past"))
		require.NoError(t, err)
		require.Less(t, stored, (len(written)-333)*len(written[0].New.JSON)/3)

		require.NoError(t, s.TrimChanges(t.Context(), onlyLog, int64(len(written))))
		left, err := only(read(t.Context(), s, itself[int], "SELECT COUNT(*) FROM sb_past"))
		require.NoError(t, err)
		require.Zero(t, left)
	})
}

func TestResealingReachesEveryVersionWhileWritesGoOn(t *testing.T) {
	reseal := func(body *dispatch.Body) {
		if body.JSON != nil {
			body.JSON = bytes.ReplaceAll(body.JSON, []byte("is long"), []byte("is sealed now"))
		}
	}
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		written := writeHistory(t, s, table, rand.New(rand.NewPCG(2, 2)), 40)
		overtaken := begin(t, s, table, 0)
		overtaken.Expected = []entity.Row{overtaken.stored("0"), overtaken.stored("1")}
		_, err := s.Rewrite(t.Context(), table, 1, Walk{}, func(rows []entity.Row, _ entity.ClaimSource) (Rework, error) {
			work := Rework{Resealed: true}
			for i := range rows {
				reseal(&rows[i].Body)
				table.Fill(&rows[i], table.KeyOnly(rows[i].Key), nil)
				work.Rows = append(work.Rows, &rows[i])
			}
			return work, nil
		})
		require.NoError(t, err)
		require.ErrorIs(t, s.Commit(t.Context(), overtaken.Commit), ErrConflict, "it was planned on the bytes before")

		d := begin(t, s, table, 0)
		written = append(written, d.write(d.stored("0"), record.Object{"id": "0", "text": strings.Repeat("0 is sealed now, ", 40)}, nil, 1))
		require.NoError(t, s.Commit(t.Context(), d.Commit))
		for at := (PastWalk{}); !at.Done; {
			at, err = s.Reseal(t.Context(), onlyLog, at, func(bodies []*dispatch.Body) error {
				for _, body := range bodies {
					reseal(body)
				}
				return nil
			})
			require.NoError(t, err)
		}
		require.Equal(t, changesOf(written, func(c *entity.Logged) bool {
			reseal(&c.Old)
			reseal(&c.New)
			return true
		}), readLog(t, s))
	})
}

func TestAnErasureRemovesTheLivesThatItDoesNotSpare(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		d := begin(t, s, table, 0)
		for _, owner := range []string{"first", "first", "", "second", "second", "", "third", ""} {
			doc := record.Object{"id": "k", "owner": owner}
			if owner == "" {
				doc = nil
			}
			d.write(entity.Row{Key: "k"}, doc, nil, 1)
		}
		require.NoError(t, s.Commit(t.Context(), d.Commit))
		lives, err := s.Lives(t.Context(), table, d.Rows[0])
		require.NoError(t, err)
		require.Len(t, lives, 3)
		require.Equal(t, entity.Life{Version: 6, Last: d.Changes[4].New}, lives[1])

		d = begin(t, s, table, 0)
		d.write(d.stored("k"), nil, nil, 1)
		table.Blank(&d.Changes[0].Change)
		d.Erasures = []entity.Erasure{{Seq: 9, Born: 1, Key: "k", Version: 9, Spared: []entity.Versions{{After: 3, Through: 6}}}}
		require.NoError(t, s.Commit(t.Context(), d.Commit))
		var seen []string
		for _, c := range readLog(t, s) {
			seen = append(seen, fmt.Sprintf("%t %s %s", c.Erased, c.Old.JSON, c.New.JSON))
		}
		const second, key = `{"id":"k","owner":"second"}`, `true {"id":"k"} `
		require.Equal(t, []string{"true  ", "true  ", key, "false  " + second, "false " + second + " " + second, "false " + second + " ", "true  ", key, key}, seen)
		kept, err := read(t.Context(), s, itself[string], "SELECT doc FROM sb_past WHERE doc IS NOT NULL")
		require.NoError(t, err)
		require.Equal(t, []string{second, second}, kept)
	})
}

func TestVersionsThatDependOnADamagedRowAreNotMadeUp(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *Store, table *entity.Table) {
		d := begin(t, s, table, 0)
		for n := range int64(3) {
			d.write(entity.Row{Key: "k"}, record.Object{"id": "k", "n": record.Int(n), "text": strings.Repeat("long ", 100)}, nil, 1)
		}
		require.NoError(t, s.Commit(t.Context(), d.Commit))
		_, err := s.write(t.Context(), "UPDATE things SET _doc = ?", []byte(`{"id":"k",`))
		require.NoError(t, err)
		changes := readLog(t, s)
		require.Len(t, changes, 3)
		for _, c := range changes {
			require.True(t, c.Damaged && c.Silent && c.New.JSON == nil)
		}
	})
}
