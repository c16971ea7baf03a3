package log_test

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/broker/log"
)

// conformance is what every kind of log.Topics must do alike.
var conformance = map[string]func(*testing.T, client){
	"topic life cycle":           testLifeCycle,
	"bad names":                  testBadNames,
	"many topics at once":        testManyTopicsAtOnce,
	"messages come back exactly": testExactMessages,
	"large call keeps order":     testLargeCall,
	"concurrent writers":         testConcurrentWriters,
	"size limit":                 testSizeLimit,
	"missing topic":              testMissingTopic,
	"a reader's waits end":       testWaitsEnd,
	"trim":                       testTrim,
	"committed offsets":          testCommits,
}

func TestConformance(t *testing.T) {
	for backEnd, start := range backEnds() {
		t.Run(backEnd, func(t *testing.T) {
			t.Parallel()
			connect := start(t)
			for name, test := range conformance {
				t.Run(name, func(t *testing.T) {
					ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
					t.Cleanup(cancel)
					test(t, client{Topics: connect(t), other: connect(t), t: t, ctx: ctx})
				})
			}
		})
	}
}

func testExactMessages(t *testing.T, c client) {
	name := c.topic(2)
	want := []log.Message{
		{Topic: name, Partition: 1, Offset: 0, Key: []byte("k"), Value: []byte("\x00\xff"), Headers: []log.Header{{Key: "a", Value: "1"}, {Key: "a"}}},
		{Topic: name, Partition: 1, Offset: 1, Key: []byte("tombstone")},
		{Topic: name, Partition: 1, Offset: 2, Key: []byte{}, Value: []byte{}},
	}
	require.NoError(t, c.other.Produce(c.ctx, slices.Clone(want)))
	require.NoError(t, c.Produce(c.ctx, nil))
	assert.Equal(t, want, c.collect(c.reader(name, 1, 0), 3))
	assert.Equal(t, want[2:], c.collect(c.reader(name, 1, 2), 1))
}

func testWaitsEnd(t *testing.T, c client) {
	name := c.topic(1)
	c.write(name, "a")
	bounded := c.reader(name, 0, 0)
	bounded.StopAt(1)
	c.collect(bounded, 1)
	require.ErrorIs(t, c.failure(bounded), io.EOF)

	for want, end := range map[error]func(log.Reader){
		log.ErrClosed:  log.Reader.Close,
		log.ErrNoTopic: func(log.Reader) { require.NoError(t, c.other.Delete(c.ctx, name)) },
	} {
		name = c.topic(1)
		r, ended := c.reader(name, 0, 0), make(chan error)
		none, err := r.NextBy(c.ctx, 1<<20, time.Now().Add(20*time.Millisecond))
		require.NoError(t, err)
		require.Empty(t, none)
		go func() { ended <- c.failure(r) }()
		end(r)
		require.ErrorIs(t, <-ended, want)
	}
}

func testLifeCycle(t *testing.T, c client) {
	require.NoError(t, c.Ping(c.ctx))
	name := freshName()
	_, err := c.Describe(c.ctx, name)
	require.ErrorIs(t, err, log.ErrNoTopic)

	made := c.ensure(log.Spec{Name: name, Partitions: 3})
	assert.EqualValues(t, 3, made.Partitions)
	keeps := func(retention time.Duration, cleanup log.Cleanup) func() bool {
		return func() bool {
			found, err := c.Settings(c.ctx, name)
			return err == nil && found == log.Spec{Name: name, Partitions: 3, Retention: retention, Cleanup: cleanup}
		}
	}
	eventually(t, keeps(0, log.Drop))
	assert.Equal(t, made.ID, c.ensure(log.Spec{Name: name, Partitions: 5, Retention: time.Hour}).ID)
	eventually(t, keeps(time.Hour, log.Drop))
	c.ensure(log.Spec{Name: name, Partitions: 3, Retention: 2 * time.Hour, Cleanup: log.Compact})
	eventually(t, keeps(2*time.Hour, log.Compact))
	c.ensure(log.Spec{Name: name, Partitions: 3})
	assert.True(t, keeps(2*time.Hour, log.Compact)(), "a spec without a cleanup leaves the topic's own")
	c.ensure(log.Spec{Name: name, Partitions: 3, Cleanup: log.Drop})
	eventually(t, keeps(0, log.Drop))

	require.NoError(t, c.Delete(c.ctx, name))
	require.NoError(t, c.Delete(c.ctx, name))
	assert.NotEqual(t, made.ID, c.ensure(log.Spec{Name: name, Partitions: 3}).ID)
}

func testManyTopicsAtOnce(t *testing.T, c client) {
	old := c.topic(3)
	specs := []log.Spec{{Name: old, Partitions: 1}}
	want := map[string]int32{old: 3}
	for i := range int32(9) {
		name := freshName()
		specs, want[name] = append(specs, log.Spec{Name: name, Partitions: 1 + i%2}, log.Spec{Name: name, Partitions: 5}), 1+i%2
		t.Cleanup(func() { assert.NoError(t, c.Delete(c.ctx, name)) })
	}
	infos, err := c.EnsureAll(c.ctx, specs)
	require.NoError(t, err)
	require.Len(t, infos, len(want))
	for name, partitions := range want {
		assert.Equal(t, partitions, infos[name].Partitions)
		assert.NoError(t, c.Produce(c.ctx, []log.Message{{Topic: name, Partition: partitions - 1}}))
	}
}

func testBadNames(t *testing.T, c client) {
	taken := freshName() + ".a"
	c.ensure(log.Spec{Name: taken, Partitions: 1})
	for _, name := range []string{"", "..", "a/b", strings.Repeat("a", 250), strings.ReplaceAll(taken, ".", "_")} {
		_, err := c.Ensure(c.ctx, log.Spec{Name: name, Partitions: 1})
		assert.ErrorIs(t, err, log.ErrBadName, name)
	}
}

func testLargeCall(t *testing.T, c client) {
	name := c.topic(2)
	values := numbered(10_000, 700)
	messages := messagesOf(name, values...)
	for i := 5000; i < len(messages); i++ {
		messages[i].Partition = 1
	}
	require.NoError(t, c.Produce(c.ctx, messages))
	assert.EqualValues(t, []int64{4999, 0, 4999}, []int64{messages[4999].Offset, messages[5000].Offset, messages[9999].Offset})
	assert.Equal(t, values[:5000], c.contents(name, 0))
	assert.Equal(t, values[5000:], c.contents(name, 1))

	some, err := c.reader(name, 0, 0).Next(c.ctx, 10_000)
	require.NoError(t, err)
	assert.Len(t, some, 13, "as many as fit")
}

func testConcurrentWriters(t *testing.T, c client) {
	const writers, each = 16, 40
	name, clients := c.topic(1), []log.Topics{c, c.other}
	var group sync.WaitGroup
	defer group.Wait()
	for writer := range writers {
		group.Go(func() {
			buffer := make([]byte, 2) // reused, as Produce allows
			for i := range each {
				buffer[0], buffer[1] = byte(writer), byte(i)
				assert.NoError(t, clients[writer%2].Produce(c.ctx, []log.Message{{Topic: name, Value: buffer}}))
			}
		})
	}
	var seen [writers]byte
	for i, m := range c.collect(c.reader(name, 0, 0), writers*each) {
		require.EqualValues(t, i, m.Offset)
		require.Equal(t, seen[m.Value[0]], m.Value[1])
		seen[m.Value[0]]++
	}
}

func testSizeLimit(t *testing.T, c client) {
	name, largest := c.topic(1), strings.Repeat("x", log.MaxMessageBytes)
	require.ErrorIs(t, c.Produce(c.ctx, messagesOf(name, "no", largest+"x")), log.ErrTooLarge)
	c.write(name, "a", largest, "b")
	assert.True(t, slices.Equal([]string{"a", largest, "b"}, c.contents(name, 0)))
}

func testMissingTopic(t *testing.T, c client) {
	name, gone := c.topic(1), c.topic(1)
	c.write(gone, "known")
	require.NoError(t, c.other.Delete(c.ctx, gone))

	failing := make(chan error)
	go func() { failing <- c.Produce(c.ctx, messagesOf(gone, "x")) }()
	c.write(name, "fine")
	require.ErrorIs(t, <-failing, log.ErrNoTopic)
	for _, partition := range []int32{-1, 1} {
		require.ErrorIs(t, c.Produce(c.ctx, []log.Message{{Topic: name, Partition: partition}}), log.ErrNoTopic)
	}
	require.ErrorIs(t, c.failure(c.reader(gone, 0, 0)), log.ErrNoTopic)
	_, _, err := c.Bounds(c.ctx, gone, 0)
	require.ErrorIs(t, err, log.ErrNoTopic)
	require.ErrorIs(t, c.Commit(c.ctx, "group", gone, 0, log.GroupOffset{Offset: 1}), log.ErrNoTopic)
}

func testTrim(t *testing.T, c client) {
	name, past, future := c.topic(1), time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	trim := func(before time.Time, limit int64) [2]int64 {
		require.NoError(t, c.Trim(c.ctx, name, 0, before, limit))
		first, next, err := c.Bounds(c.ctx, name, 0)
		require.NoError(t, err)
		return [2]int64{first, next}
	}
	assert.Equal(t, [2]int64{0, 0}, trim(future, math.MaxInt64))
	c.write(name, "0", "1", "2")
	between := time.Now().Add(time.Millisecond)
	eventually(t, func() bool { return time.Now().After(between) })
	c.write(name, "3", "4")

	assert.Equal(t, [2]int64{0, 5}, trim(time.Time{}, math.MaxInt64))
	assert.Equal(t, [2]int64{0, 5}, trim(past, math.MaxInt64))
	assert.Equal(t, [2]int64{2, 5}, trim(future, 2))
	assert.Equal(t, [2]int64{3, 5}, trim(between, math.MaxInt64))
	assert.Equal(t, [2]int64{4, 5}, trim(future, 4))
	assert.Equal(t, []string{"4"}, c.contents(name, 0))

	for _, offset := range []int64{-1, 3, 6} {
		r := c.reader(name, 0, offset)
		require.ErrorIs(t, c.failure(r), log.ErrOutOfRange)
		require.ErrorIs(t, c.failure(r), log.ErrOutOfRange, "a second call must not skip")
	}

	assert.Equal(t, [2]int64{5, 5}, trim(future, math.MaxInt64))
	c.write(name, "5")
	assert.EqualValues(t, 5, c.collect(c.reader(name, 0, 5), 1)[0].Offset, "the offsets of an emptied partition go on")
}

func testCommits(t *testing.T, c client) {
	name, group := c.topic(2), freshName()
	committed := func(partition int32) log.GroupOffset {
		at, err := c.Committed(c.ctx, group, name, partition)
		require.NoError(t, err)
		return at
	}
	assert.EqualValues(t, -1, committed(0).Offset)
	for _, at := range []log.GroupOffset{{Offset: 7, Metadata: "12"}, {Offset: 0}} {
		require.NoError(t, c.Commit(c.ctx, group, name, 1, at))
		assert.Equal(t, at, committed(1))
	}
	assert.EqualValues(t, -1, committed(0).Offset)
}
