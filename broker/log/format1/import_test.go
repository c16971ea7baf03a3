package format1

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/zap"

	"storagebroker/broker/log"
	"storagebroker/broker/log/sqllog"
	"storagebroker/broker/store"
	"storagebroker/broker/store/storetest"
	"storagebroker/broker/topic"
)

// written returns a folder of kfake's files that has the topic "a", after fill has used it. test/format has the released program's own.
func written(t *testing.T, fill func(kafka *topic.Cluster, address string)) string {
	folder := t.TempDir()
	fake := kfake.MustCluster(kfake.NumBrokers(1), kfake.DataDir(folder), kfake.BrokerConfigs(map[string]string{"log.segment.bytes": "100000"}))
	defer fake.Close()
	kafka, err := topic.Connect(topic.Config{Brokers: fake.ListenAddrs()}, zap.NewNop())
	require.NoError(t, err)
	defer kafka.Close()
	_, err = kafka.Ensure(t.Context(), log.Spec{Name: "a", Partitions: 2, Retention: time.Hour})
	require.NoError(t, err)
	fill(kafka, fake.ListenAddrs()[0])
	return folder
}

// send writes each value as a batch of its own.
func send(t *testing.T, kafka *topic.Cluster, values ...string) {
	for _, value := range values {
		require.NoError(t, kafka.Produce(t.Context(), []log.Message{{Topic: "a", Key: []byte("k"), Value: []byte(value), Headers: []log.Header{{Key: "h", Value: "1"}}}}))
	}
}

type target struct {
	*sqllog.Log
	t     *testing.T
	store *store.Store
}

func imported(t *testing.T, folder string) target {
	s := storetest.Open(t, storetest.SQLite)
	l, err := sqllog.Open(t.Context(), s)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	require.NoError(t, Import(t.Context(), folder, l, s))
	return target{l, t, s}
}

// contents gives the first partition as "OFFSET:VALUE ... end OFFSET", with the start of each value.
func (to target) contents() string {
	var text strings.Builder
	p := to.Topic("a").Partitions[0]
	for offset := p.Extent().First; offset < p.Extent().Next; {
		page, err := p.Read(to.t.Context(), offset, 1<<20, nil)
		require.NoError(to.t, err)
		for _, m := range page.Messages {
			fmt.Fprintf(&text, "%d:%.5s ", m.Offset, m.Value)
		}
		offset = page.Next
	}
	return fmt.Sprint(text.String(), "end ", p.Extent().Next)
}

func (to target) alarms() string {
	alarms, err := to.store.Alarms(to.t.Context(), store.WholeStore)
	require.NoError(to.t, err)
	var text strings.Builder
	for _, alarm := range alarms {
		text.WriteString(alarm.Reason)
	}
	return text.String()
}

func TestTopicsKeepTheirIdsOffsetsAndGroups(t *testing.T) {
	var before log.Info
	began := time.Now().Truncate(time.Millisecond)
	to := imported(t, written(t, func(kafka *topic.Cluster, _ string) {
		send(t, kafka, "gone", "one", "two"+strings.Repeat(".", 150_000), "three")
		require.NoError(t, kafka.Trim(t.Context(), "a", 0, time.Now().Add(time.Hour), 1))
		for _, offset := range []int64{2, 3} {
			require.NoError(t, kafka.Commit(t.Context(), "billing", "a", 0, log.GroupOffset{Offset: offset}))
		}
		before, _ = kafka.Describe(t.Context(), "a")
	}))
	assert.Equal(t, "1:one 2:two.. 3:three end 4", to.contents())
	assert.Empty(t, to.alarms())
	after, err := to.Describe(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, log.Info{ID: before.ID, Partitions: 2}, after)
	settings, err := to.Settings(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, time.Hour, settings.Retention)

	p := to.Topic("a").Partitions[0]
	page, err := p.Read(t.Context(), 1, 1, nil)
	require.NoError(t, err)
	assert.Equal(t, log.Message{Topic: "a", Offset: 1, Key: []byte("k"), Value: []byte("one"), Headers: []log.Header{{Key: "h", Value: "1"}},
		Entity: sqllog.Unattributed}, page.Messages[0].Message)
	assert.WithinRange(t, page.Messages[0].Time, began, time.Now())
	places, err := to.Places(t.Context(), store.Group{Scope: "any tenant", Name: "billing"})
	require.NoError(t, err)
	assert.Equal(t, map[*sqllog.Partition]log.GroupOffset{p: {Offset: 3}}, places)
}

func TestAnImportThatWasCutShortGoesOn(t *testing.T) {
	large := strings.Repeat("x", 3<<20)
	folder := written(t, func(kafka *topic.Cluster, _ string) { send(t, kafka, large, large, large, "last") })
	// The last segment cannot be read, so the import stops after its first transaction.
	last := filepath.Join(folder, "partitions", "a-0", "3.dat")
	require.NoError(t, os.Rename(last, last+".away"))
	require.NoError(t, os.Mkdir(last, 0o700))
	to := imported(t, t.TempDir())
	require.ErrorContains(t, Import(t.Context(), folder, to.Log, to.store), "3.dat")
	require.Equal(t, "0:xxxxx 1:xxxxx end 2", to.contents())

	require.NoError(t, os.Remove(last))
	require.NoError(t, os.Rename(last+".away", last))
	for range 2 {
		require.NoError(t, Import(t.Context(), folder, to.Log, to.store))
		assert.Equal(t, "0:xxxxx 1:xxxxx 2:xxxxx 3:last end 4", to.contents())
	}
	assert.Empty(t, to.alarms())
}

func TestDamagedFilesLoseOnlyWhatIsDamagedAndSaySo(t *testing.T) {
	for name, c := range map[string]struct {
		damage          func(segment []byte) []byte
		crashed         bool
		contents, alarm string
	}{
		"a flipped bit": {func(s []byte) []byte { return bytes.Replace(s, []byte("two"), []byte("twn"), 1) }, false, "0:one 2:three end 3", "offsets 1 to 1 are lost"},
		"a bad length":  {func(s []byte) []byte { s[9] = 0x7f; return s }, false, "1:two 2:three end 3", "offsets 0 to 0 are lost"},
		"a bad offset":  {func(s []byte) []byte { s[6] = 1; return s }, false, "0:one 1:two 2:three end 3", ""},
		"a lost end":    {func(s []byte) []byte { return s[:len(s)-2] }, false, "0:one 1:two end 3", "offsets 2 to 2 are lost"},
		"a torn write":  {func(s []byte) []byte { return s[:len(s)-2] }, true, "0:one 1:two end 2", ""},
	} {
		t.Run(name, func(t *testing.T) {
			folder := written(t, func(kafka *topic.Cluster, _ string) { send(t, kafka, "one", "two", "three") })
			file := filepath.Join(folder, "partitions", "a-0", "0.dat")
			segment, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(file, c.damage(segment), 0o600))
			if c.crashed {
				require.NoError(t, os.Remove(filepath.Join(filepath.Dir(file), "snapshot.json")))
			}
			to := imported(t, folder)
			assert.Equal(t, c.contents, to.contents())
			assert.Equal(t, c.alarm == "", to.alarms() == "")
			assert.Contains(t, to.alarms(), c.alarm)
		})
	}
}

func TestALostListOfTopicsStopsTheImport(t *testing.T) {
	folder := written(t, func(kafka *topic.Cluster, _ string) { send(t, kafka, "one") })
	require.NoError(t, os.Remove(filepath.Join(folder, "topics.json")))
	to := imported(t, t.TempDir())
	require.ErrorContains(t, Import(t.Context(), folder, to.Log, to.store), "topics.json")
}

func TestOtherProducersMessagesComeAsAConsumerSawThem(t *testing.T) {
	to := imported(t, written(t, func(_ *topic.Cluster, address string) {
		settings := sarama.NewConfig()
		settings.Producer.Return.Successes, settings.Producer.Compression, settings.Producer.Partitioner = true, sarama.CompressionGZIP, sarama.NewManualPartitioner
		settings.Producer.Transaction.ID, settings.Producer.Idempotent = "theirs", true
		settings.Producer.RequiredAcks, settings.Net.MaxOpenRequests = sarama.WaitForAll, 1
		producer, err := sarama.NewSyncProducer([]string{address}, settings)
		require.NoError(t, err)
		for i, end := range []func() error{producer.CommitTxn, producer.AbortTxn, producer.CommitTxn} {
			require.NoError(t, producer.BeginTxn())
			_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "a", Value: sarama.StringEncoder(fmt.Sprint("t", i))})
			require.NoError(t, err)
			require.NoError(t, end())
		}
		require.NoError(t, producer.Close())
	}))
	assert.Equal(t, "0:t0 4:t2 end 6", to.contents())
	assert.Empty(t, to.alarms())
}
