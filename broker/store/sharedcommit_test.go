package store

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARiderSharesACommitAndFailsAlone(t *testing.T) {
	s, table := open(t, "embedded")
	var created int64
	for name, failure := range map[string]error{"kept": nil, "refused": errors.New("refused")} {
		done := make(chan error, 1)
		go func() {
			done <- s.transactWithin(t.Context(), time.Hour, func(tx session) error {
				return errors.Join(tx.post("INSERT INTO sb_marks (entity, name, revision, body) VALUES (1, ?, 1, '')", name), failure)
			})
		}()
		for ; len(done) == 0; created++ {
			require.NoError(t, s.Commit(t.Context(), creating(t, s, table, 0, "", strconv.FormatInt(created, 10))))
		}
		require.ErrorIs(t, <-done, failure)
	}
	require.EqualValues(t, created, count(t, s, table))
	marks, err := read(t.Context(), s, itself[string], "SELECT name FROM sb_marks WHERE entity = 1")
	require.NoError(t, err)
	require.Equal(t, []string{"kept"}, marks)
}
