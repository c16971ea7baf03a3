package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/broker/log"
	"storagebroker/broker/topic"
	"storagebroker/broker/write"
	"storagebroker/dispatch"
	"storagebroker/internal/datafolder"
	"storagebroker/test/brokertest"
)

// victim is an entity that holds the record "first".
type victim struct {
	brokertest.Caller
	cluster *topic.Cluster
	topic   string
}

func eachVictim(t *testing.T, test func(*testing.T, victim)) {
	t.Parallel()
	brokertest.EachSet(t, func(t *testing.T, set brokertest.BackEnds) { test(t, newVictim(t, set)) })
}

func newVictim(t *testing.T, set brokertest.BackEnds) victim {
	p := brokertest.Start(t, set.FlagsWithKafka(t)...)
	owner := p.Onboard(t, `entities: {item: {}}`)
	owner.Call(t, "item", dispatch.Create, `{"id":"first"}`).Expect(t, http.StatusCreated)
	return victim{owner, p.Cluster(t), owner.Tenant + ".persist"}
}

// restart stops a process, does something meanwhile, and starts it in some roles.
func restart(t *testing.T, p *brokertest.Process, roles string, meanwhile ...func()) {
	require.Zero(t, p.Stop(syscall.SIGTERM))
	for _, do := range meanwhile {
		do()
	}
	p.Env = append(p.Env, "STORAGE_BROKER_ROLES="+roles)
	require.NoError(t, p.Start())
}

func (v victim) accept(t *testing.T, keys ...string) {
	for _, key := range keys {
		call := dispatch.Dispatch{Entity: "item", Operation: dispatch.Create, Wait: dispatch.WaitAccepted, ID: key}
		brokertest.Eventually(t, func(t *assert.CollectT) { v.Send(t, call, map[string]string{"id": key}).Expect(t, http.StatusAccepted) })
	}
}

func (v victim) holds(t *testing.T, keys string) {
	brokertest.Eventually(t, func(t *assert.CollectT) { require.Equal(t, keys, v.Read(t, "item", "sort(id)&values(id)")) })
}

func (v victim) mirrors(t *testing.T, offset int64) {
	brokertest.Eventually(t, func(c *assert.CollectT) {
		mirrored, err := v.cluster.Committed(t.Context(), write.Group, v.topic, 0)
		require.NoError(c, err)
		require.Equal(c, offset, mirrored.Offset)
	})
}

func setAside(t *testing.T, owner brokertest.Caller, reason string) {
	brokertest.Eventually(t, func(t *assert.CollectT) { require.Contains(t, fmt.Sprint(owner.Status(t, "item").DeadLetters), reason) })
}

// alarms requires an alarm that outlasts later writes, until an operator clears it.
func (v victim) alarms(t *testing.T, reason, keys string) {
	v.accept(t, "last")
	v.holds(t, keys)
	require.Contains(t, fmt.Sprint(v.Status(t, "item").Alarms), reason)
	v.Steer(t, "item", write.Name, "skip").Expect(t, http.StatusNoContent)
	require.Empty(t, v.Status(t, "item").Alarms)
}

func (v victim) remake(t *testing.T) {
	require.NoError(t, v.cluster.Delete(t.Context(), v.topic))
	_, err := v.cluster.Ensure(t.Context(), log.Spec{Name: v.topic, Partitions: 1})
	require.NoError(t, err)
}

func TestADeletedTopicIsMadeAgain(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		require.NoError(t, v.cluster.Delete(t.Context(), v.topic))
		v.alarms(t, "deleted and made again", `["first","last"]`)
	})
}

func TestARemadeTopicIsReadFromItsStartEvenIfItHasGrownPastTheOffset(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		restart(t, v.Process, "gateway")
		v.remake(t)
		v.accept(t, "k1", "k2", "k3")
		restart(t, v.Process, "all")
		v.alarms(t, "deleted and made again", `["first","k1","k2","k3","last"]`)
	})
}

func TestATopicRemadeUnderARunningPersisterLosesNoLaterWrite(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		v.remake(t)
		v.accept(t, "k1", "k2", "k3")
		v.alarms(t, "deleted and made again", `["first","k1","k2","k3","last"]`)
	})
}

func TestATruncatedTopicIsAnAlarm(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		restart(t, v.Process, "gateway")
		v.accept(t, "k1", "k2", "k3")
		require.NoError(t, v.cluster.Trim(t.Context(), v.topic, 0, time.Now().Add(time.Hour), 3))
		restart(t, v.Process, "all")
		v.alarms(t, "may be lost", `["first","k3","last"]`)
	})
}

func kafkaAdmin(t *testing.T, p *brokertest.Process) sarama.ClusterAdmin {
	settings := sarama.NewConfig()
	settings.Version = sarama.V2_8_0_0
	admin, err := sarama.NewClusterAdmin([]string{p.Kafka}, settings)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, admin.Close()) })
	return admin
}

func TestAddedPartitionsAreNamedAndMoveNoKey(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		require.NoError(t, kafkaAdmin(t, v.Process).CreatePartitions(v.topic, 4, nil, false))
		brokertest.Eventually(t, func(t *assert.CollectT) {
			v.Call(t, "item", dispatch.Create, `[{},{},{},{}]`).Expect(t, http.StatusOK)
			require.Contains(t, v.Status(t, "item").Followers[0].Error, "partitions were added")
		})
		require.False(t, slices.ContainsFunc(brokertest.Messages(t, v.cluster, v.topic), func(m topic.Message) bool { return m.Partition != 0 }))
		brokertest.Eventually(t, func(c *assert.CollectT) {
			mirrored, err := v.cluster.Committed(t.Context(), write.Group, v.topic, 0)
			require.NoError(c, err)
			require.Equal(c, v.Status(c, "item").Records, mirrored.Offset, "the warning stops no maintenance")
		})
	})
}

func TestACompactedTopicIsRefusedForDeltasOnly(t *testing.T) {
	t.Parallel()
	brokertest.EachSet(t, func(t *testing.T, set brokertest.BackEnds) {
		p, name := brokertest.Start(t, set.FlagsWithKafka(t)...), brokertest.Name()
		admin := kafkaAdmin(t, p)
		compact := map[string]*string{"cleanup.policy": new("compact")}
		require.NoError(t, admin.CreateTopic(name, &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1, ConfigEntries: compact}, false))
		cluster := p.Cluster(t)
		brokertest.Eventually(t, func(c *assert.CollectT) {
			settings, err := cluster.Settings(t.Context(), name)
			require.NoError(c, err)
			require.Equal(c, log.Compact, settings.Cleanup)
		})
		refusal := p.Configure(t, brokertest.Name(), `entities: {item: {names: {topic: `+name+`}}}`).Expect(t, http.StatusConflict, dispatch.ConfigConflict)
		faults := brokertest.As[dispatch.Problem](t, refusal).Errors
		require.Len(t, faults, 1)
		require.Equal(t, "entities.item.names.topic", faults[0].Field)
		require.Contains(t, faults[0].Message, "cleanup.policy")
		p.Onboard(t, `entities: {item: {notify: {topics: [{name: `+name+`}]}}}`)
	})
}

// saveDatabase copies the database of a stopped process, and returns the function that puts the copy back.
func saveDatabase(t *testing.T, p *brokertest.Process) (restore func()) {
	if !slices.Contains(p.Flags, "--sql") {
		file := filepath.Join(p.Data, datafolder.Store)
		older, err := os.ReadFile(file)
		require.NoError(t, err)
		return func() { require.NoError(t, os.WriteFile(file, older, 0o600)) }
	}
	db := p.Database(t)
	var tables string
	require.NoError(t, db.QueryRow("SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()").Scan(&tables))
	onEach := func(statements ...string) {
		for table := range strings.SplitSeq(tables, ",") {
			for _, statement := range statements {
				_, err := db.Exec(strings.ReplaceAll(statement, "%", table))
				require.NoError(t, err)
			}
		}
	}
	onEach("CREATE TABLE older_% LIKE %", "INSERT INTO older_% SELECT * FROM %")
	return func() { onEach("DELETE FROM %", "INSERT INTO % SELECT * FROM older_%") }
}

func TestARestoredOlderDatabaseIsNamedAndBroughtUpToDate(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		var restore func()
		restart(t, v.Process, "all", func() { restore = saveDatabase(t, v.Process) })
		v.accept(t, "k1", "k2")
		v.mirrors(t, 3)
		restart(t, v.Process, "all", restore)
		setAside(t, v.Caller, "an older database was restored")
		v.holds(t, `["first","k1","k2"]`)
	})
}

func TestAPersisterThatTakesOverARereadReportsNoRestore(t *testing.T) {
	eachVictim(t, func(t *testing.T, v victim) {
		v.accept(t, "k1", "k2")
		v.mirrors(t, 3)
		// This is where a persister stands that went back to the topic's start, and was stopped after one message.
		at := log.After(&brokertest.Messages(t, v.cluster, v.topic)[0])
		restart(t, v.Process, "all", func() {
			_, err := v.Process.Database(t).Exec("UPDATE sb_logs SET next_offset = ?, last_checksum = ? WHERE next_offset = 3", at.Offset, at.Checksum)
			require.NoError(t, err)
		})
		v.accept(t, "last")
		v.holds(t, `["first","k1","k2","last"]`)
		require.Empty(t, v.Status(t, "item").DeadLetters)
		v.mirrors(t, 4)
	})
}
