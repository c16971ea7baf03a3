package sqllog

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
	"storagebroker/broker/store/storetest"
)

func TestAnOffsetHoldsTheSameBeforeAndAfterItsChangeIsTrimmed(t *testing.T) {
	eachEngine(t, log.Spec{}, func(t *testing.T, f *fixture) {
		pointers := f.change(slices.Repeat([]string{"a", "b", "c"}, 300)...)
		f.refer("old", pointers[:600])
		f.write(orders.Entity, "r", "republished")
		f.refer("new", []Pointer{pointers[610], pointers[899]})
		f.refer("new", pointers[5:7]) // a rewind
		before := f.all(1<<20, nil)
		require.Equal(t, []string{"599 c=old600", "600 r=republished", "601 b=new611", "602 c=new900", "603 c=new6", "604 a=new7"}, digest(before[599:]))
		assert.Less(t, f.rows(), 10, "a run of pointers is one row")
		assert.Equal(t, before, f.all(300, nil), "the size of a page changes nothing")

		for _, seq := range []int64{6, 700, 900} {
			require.NoError(t, f.KeepWhole(t.Context(), name, orders, seq))
			f.trimmed = seq
			f.reopen()
			require.Equal(t, before, f.all(1<<20, nil), "trimmed to %d", seq)
		}
		assert.Empty(t, f.alarms())
	})
}

func TestAPageKeepsToItsSize(t *testing.T) {
	f := newFixture(t, storetest.SQLite, log.Spec{})
	f.refer(strings.Repeat("x", 50_000), f.change(slices.Repeat([]string{"a"}, 100)...))
	for maxBytes, want := range map[int]int{1: 1, 120_000: 2, 1 << 20: 20} {
		page, err := f.part().Read(t.Context(), 0, maxBytes, nil)
		require.NoError(t, err)
		assert.Len(t, page.Messages, want)
		assert.EqualValues(t, want, page.Next)
	}
}

type only int64

func (o only) ShowsEntity(entity int64) bool       { return entity == int64(o) || entity == Unattributed }
func (only) ShowsUnattributed(m *log.Message) bool { return string(m.Value) == "mine" }

func TestAFilterLeavesGaps(t *testing.T) {
	f := newFixture(t, storetest.SQLite, log.Spec{})
	f.refer("f", f.change("a"))
	for entity, value := range []string{"delta", "theirs"} {
		f.write(int64(entity), "k", value)
	}
	f.write(Unattributed, "k", "mine")
	f.write(Unattributed, "k", "theirs")
	assert.Equal(t, []string{"0 a=f1", "3 k=mine"}, digest(f.all(1<<20, only(orders.Entity))))
	assert.Equal(t, []string{"2 k=theirs", "3 k=mine"}, digest(f.all(1<<20, only(1))))
}

func TestRetentionDropsAllThatIsOlder(t *testing.T) {
	eachEngine(t, log.Spec{Retention: time.Hour}, func(t *testing.T, f *fixture) {
		f.refer("f", f.change("a", "b"))
		between := time.Now().Add(time.Millisecond)
		require.Eventually(t, func() bool { return time.Now().After(between) }, time.Minute, time.Millisecond)
		f.refer("f", f.change("a"))
		found, err := f.part().FirstSince(t.Context(), between.Truncate(time.Millisecond), nil)
		require.NoError(t, err)
		assert.EqualValues(t, 2, found.Offset)

		require.NoError(t, f.Expire(t.Context(), time.Now()))
		f.holds("0 a=f1", "1 b=f2", "2 a=f3")
		require.NoError(t, f.Expire(t.Context(), between.Add(time.Hour)))
		f.holds("2 a=f3")
		require.NoError(t, f.Expire(t.Context(), time.Now().Add(2*time.Hour)))
		f.reopen()
		f.write(0, "k", "next")
		f.holds("3 k=next")
		assert.Equal(t, 1, f.rows())
	})
}

func TestCompactionLeavesEachKeysLast(t *testing.T) {
	eachEngine(t, log.Spec{Retention: time.Hour, Cleanup: log.Compact}, func(t *testing.T, f *fixture) {
		random, long := rand.New(rand.NewPCG(1, 2)), strings.Repeat("k", indexedBytes)
		for range 3 {
			for range 10 {
				var keys []string
				for range 1 + random.IntN(120) {
					keys = append(keys, fmt.Sprint(random.IntN(200)))
				}
				f.refer("f", f.change(keys...))
				f.write(1+random.Int64N(2), fmt.Sprint(long, random.IntN(3)), "whole")
			}
			seen := map[string]bool{}
			want := f.all(1<<20, nil)
			slices.Reverse(want)
			want = slices.DeleteFunc(want, func(m Message) bool {
				record := fmt.Sprint(m.Entity, " ", string(m.Key))
				defer func() { seen[record] = true }()
				return seen[record]
			})
			slices.Reverse(want)

			require.NoError(t, f.Expire(t.Context(), time.Now().Add(2*time.Hour)))
			f.reopen()
			require.Equal(t, want, f.all(2000, nil))
		}
		assert.Empty(t, f.alarms(), "the gaps are not taken for damage")
	})
}

func TestARewriteKeepsOffsetsAndOtherMessages(t *testing.T) {
	eachEngine(t, log.Spec{}, func(t *testing.T, f *fixture) {
		for _, entity := range []int64{orders.Entity, 8, Unattributed, 0} {
			f.write(entity, "a", "secret")
		}
		f.write(orders.Entity, "b", "secret")
		to := func(value string) Rewriter {
			return func(m *log.Message) bool {
				changed := bytes.Equal(m.Value, []byte("secret"))
				m.Value = []byte(value)
				return changed
			}
		}
		require.NoError(t, f.RewriteKeys(t.Context(), name, orders.Entity, [][]byte{[]byte("a"), []byte("c")}, to("gone")))
		f.holds("0 a=gone", "1 a=secret", "2 a=gone", "3 a=secret", "4 b=secret")
		require.NoError(t, f.RewriteAll(t.Context(), name, orders.Entity, to("sealed")))
		f.holds("0 a=gone", "1 a=secret", "2 a=gone", "3 a=secret", "4 b=sealed")
	})
}

func TestDamageIsNeverServedAndRaisesAnAlarm(t *testing.T) {
	for damage, statement := range map[string]string{
		"a changed byte":   "UPDATE sb_segments SET body = replace(body, 'two', 'twO') WHERE last_offset = 1",
		"another entity":   "UPDATE sb_segments SET entity = 8 WHERE last_offset = 1",
		"a missing row":    "DELETE FROM sb_segments WHERE last_offset = 1",
		"a changed offset": "UPDATE sb_segments SET first_offset = 0 WHERE last_offset = 1",
	} {
		t.Run(damage, func(t *testing.T) {
			f := newFixture(t, storetest.SQLite, log.Spec{})
			for _, value := range []string{"one", "two", "three"} {
				f.write(0, "k", value)
			}
			f.exec(statement)
			page, err := f.part().Read(t.Context(), 0, 1<<20, nil)
			require.NoError(t, err)
			assert.Equal(t, []string{"0 k=one"}, digest(page.Messages))
			_, err = f.part().Read(t.Context(), page.Next, 1<<20, nil)
			require.ErrorIs(t, err, ErrDamaged)
			require.Len(t, f.alarms(), 1)
			assert.Contains(t, f.alarms()[0].Reason, "topic events: offset 1")

			// The persister is given an empty message in its place, and goes on.
			r := f.Read(name, 0, 1)
			defer r.Close()
			for _, want := range []string{"", "three"} {
				messages, err := r.Next(t.Context(), 1<<20)
				require.NoError(t, err)
				assert.Equal(t, want, string(messages[0].Value))
			}
		})
	}
}

func TestALostEndIsDamage(t *testing.T) {
	f := newFixture(t, storetest.SQLite, log.Spec{})
	f.write(0, "k", "one")
	f.exec("DELETE FROM sb_segments")
	_, err := f.part().Read(t.Context(), 0, 1<<20, nil)
	require.ErrorIs(t, err, ErrDamaged)
}

func TestADamagedTopicOrExtentStopsTheStart(t *testing.T) {
	for table, statement := range map[string]string{
		"sb_topics":     "UPDATE sb_topics SET body = replace(body, 'events', 'evenTs')",
		"sb_partitions": "UPDATE sb_partitions SET first_offset = 1",
	} {
		f := newFixture(t, storetest.SQLite, log.Spec{})
		f.exec(statement)
		_, err := Open(t.Context(), f.store)
		require.ErrorContains(t, err, table+" is damaged")
	}
}

func TestACommitThatSeemedToFailIsFound(t *testing.T) {
	eachEngine(t, log.Spec{}, func(t *testing.T, f *fixture) {
		unaware := f.Log
		f.reopen()
		f.write(0, "k", "unseen")
		f.Log = unaware
		require.ErrorIs(t, f.Produce(t.Context(), []log.Message{{Topic: name}}), store.ErrConflict)
		f.write(0, "k", "next")
		f.holds("0 k=unseen", "1 k=next")
	})
}

func TestAStartFinishesADelete(t *testing.T) {
	eachEngine(t, log.Spec{}, func(t *testing.T, f *fixture) {
		f.write(0, "k", "v")
		deleted := *f.Topic(name).stored.Load()
		deleted.Deleted = true
		require.NoError(t, f.store.WriteTopics(t.Context(), &store.TopicWrite{Changed: []store.Topic{deleted}}))
		f.reopen()
		assert.Nil(t, f.Topic(name))
		assert.Zero(t, f.rows())
	})
}

func TestALongTrimLeavesNoRow(t *testing.T) {
	f := newFixture(t, storetest.SQLite, log.Spec{})
	require.NoError(t, f.Produce(t.Context(), slices.Repeat([]log.Message{{Topic: name, Entity: 7}}, 2500)))
	require.NoError(t, f.Trim(t.Context(), name, 0, time.Now().Add(time.Hour), math.MaxInt64))
	assert.Zero(t, f.rows())
}

func TestAScopeInheritsAPlaceUntilItHasItsOwn(t *testing.T) {
	eachEngine(t, log.Spec{}, func(t *testing.T, f *fixture) {
		save := func(scope string, offset int64) {
			require.NoError(t, f.SavePlaces(t.Context(), store.Group{Scope: scope, Name: "g"}, map[*Partition]log.GroupOffset{f.part(): {Offset: offset, Metadata: scope}}))
		}
		save(Inherited, 5)
		save("moved on", 9)
		save("deleted", -1)
		for scope, want := range map[string]map[*Partition]log.GroupOffset{
			"new": {f.part(): {Offset: 5, Metadata: Inherited}}, "moved on": {f.part(): {Offset: 9, Metadata: "moved on"}}, "deleted": {},
		} {
			places, err := f.Places(t.Context(), store.Group{Scope: scope, Name: "g"})
			require.NoError(t, err)
			assert.Equal(t, want, places, scope)
		}

		f.exec("UPDATE sb_group_offsets SET next_offset = 99 WHERE next_offset = 9")
		_, err := f.Places(t.Context(), store.Group{Scope: "moved on", Name: "g"})
		require.ErrorIs(t, err, store.ErrOffsetDamaged)
		assert.Len(t, f.alarms(), 1)
	})
}
