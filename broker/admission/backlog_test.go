package admission

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	tick = 10 * time.Millisecond
	pace = 10_000
)

// queue is a log whose persister commits pace deltas a second, five times a second.
type queue struct {
	Progress
	stopped bool
	// longest is the most time that a delta would have waited, and refused counts each user's refused calls.
	longest time.Duration
	refused map[string]int
}

// run lets callers write at every tick for a while, through one backlog for each gateway.
func (q *queue) run(t *testing.T, while time.Duration, gateways []Backlog, callers func(tick, gateway int) []Write) {
	q.longest, q.refused = 0, map[string]int{}
	for i := range int(while / tick) {
		time.Sleep(tick)
		if !q.stopped && i%20 == 0 {
			q.Persisted = min(q.End, q.Persisted+pace/5)
		}
		for g := range gateways {
			for _, w := range callers(i, g) {
				if gateways[g].Admit(t.Context(), w, func(context.Context) (Progress, error) { return q.Progress, nil }) == nil {
					q.End += int64(w.Deltas)
				} else {
					q.refused[w.User]++
				}
			}
		}
		q.longest = max(q.longest, time.Duration(q.End-q.Persisted)*time.Second/pace)
	}
}

// flood is an import at four times the persister's pace, beside a checkout.
func flood(tick, _ int) []Write {
	writes := []Write{{User: "checkout", Deltas: 1}}
	if tick%5 == 0 {
		writes = append(writes, Write{User: "import", Deltas: 2000})
	}
	return writes
}

func TestTheHeaviestWritersKeepTheBacklogNearASecond(t *testing.T) {
	for name, c := range map[string]struct {
		gateways int
		callers  func(tick, gateway int) []Write
	}{
		"one import":           {1, flood},
		"one at each gateway":  {3, flood},
		"at the other gateway": {2, func(tick, gateway int) []Write { return flood(tick*gateway+1-gateway, 0) }},
		"a crowd": {1, func(tick, _ int) []Write {
			writes := []Write{{User: "checkout", Deltas: 1}}[:1-min(1, tick%10)]
			for i := range 30 {
				writes = append(writes, Write{User: strconv.Itoa((tick*30 + i) % 300), Deltas: 10})
			}
			return writes
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, gateways := &queue{}, make([]Backlog, c.gateways)
				q.run(t, 10*time.Second, gateways, c.callers)
				require.Zero(t, q.refused["checkout"])
				before := q.Persisted
				q.run(t, 10*time.Second, gateways, c.callers)
				require.Zero(t, q.refused["checkout"])
				require.Less(t, q.longest, 2*time.Second)
				require.EqualValues(t, 10*pace, q.Persisted-before, "the persister is never idle")
			})
		})
	}
}

func TestNobodyIsRefusedWhileThePersisterKeepsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{}
		q.run(t, 20*time.Second, make([]Backlog, 1), func(tick, _ int) []Write {
			return []Write{{User: "import", Deltas: 9000}}[:1-min(1, tick%100)]
		})
		require.Empty(t, q.refused)
	})
}

func TestAPauseBetweenBurstsIsNotTakenForASlowPersister(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gateway Backlog
		// The first probe counts 1,500 deltas that never move the position.
		progress, call := Progress{End: 1500}, Write{User: "import", Deltas: 500, Waits: true}
		probe := func(context.Context) (Progress, error) { return progress, nil }
		require.NoError(t, gateway.Admit(t.Context(), call, probe))
		time.Sleep(2 * time.Second)
		progress = Progress{Persisted: 500, End: 500}
		for range 4 {
			require.NoError(t, gateway.Admit(t.Context(), call, probe))
		}
	})
}

func TestWritesAreTakenWhileThePersisterIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, gateway := &queue{stopped: true}, make([]Backlog, 1)
		q.run(t, 5*time.Second, gateway, flood)
		require.Empty(t, q.refused)

		q.stopped = false
		q.run(t, 5*time.Second, gateway, flood)
		require.NotZero(t, q.refused["import"])
		require.Zero(t, q.refused["checkout"])

		q.stopped = true
		q.run(t, stalledAfter, gateway, flood)
		q.run(t, 5*time.Second, gateway, flood)
		require.Empty(t, q.refused)
	})
}
