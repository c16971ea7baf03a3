package topic

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/broker/log"
)

// These are the conformance tests in which other Kafka clients take part.

// foreignProducer is an ordinary Kafka producer.
func foreignProducer(t *testing.T, c client, adjust func(*sarama.Config)) sarama.SyncProducer {
	settings := sarama.NewConfig()
	settings.Producer.Return.Successes = true
	adjust(settings)
	producer, err := sarama.NewSyncProducer(c.cfg.Brokers, settings)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, producer.Close()) })
	return producer
}

func transactional(s *sarama.Config) {
	s.Producer.Transaction.ID, s.Producer.Idempotent = freshName(), true
	s.Producer.RequiredAcks, s.Net.MaxOpenRequests = sarama.WaitForAll, 1
}

func sendForeign(t *testing.T, producer sarama.SyncProducer, name string, values ...string) {
	var messages []*sarama.ProducerMessage
	for _, value := range values {
		messages = append(messages, &sarama.ProducerMessage{Topic: name, Value: sarama.StringEncoder(value)})
	}
	require.NoError(t, producer.SendMessages(messages))
}

func testCompressed(t *testing.T, c client) {
	name, values := c.topic(1), numbered(50, 100)
	for i, codec := range []sarama.CompressionCodec{sarama.CompressionGZIP, sarama.CompressionSnappy, sarama.CompressionLZ4, sarama.CompressionZSTD} {
		sendForeign(t, foreignProducer(t, c, func(s *sarama.Config) { s.Producer.Compression = codec }), name, values...)
		assert.Equal(t, values[7:], c.values(c.reader(name, 0, int64(50*i+7)), 43), codec)
	}
}

func testTransactions(t *testing.T, c client) {
	name := c.topic(1)
	producer := foreignProducer(t, c, transactional)
	live := c.reader(name, 0, 0)
	require.NoError(t, live.(*Reader).fetch(c.ctx, 1<<20))
	for i, end := range []func() error{producer.AbortTxn, producer.CommitTxn, producer.AbortTxn} {
		require.NoError(t, producer.BeginTxn())
		sendForeign(t, producer, name, fmt.Sprint("transaction ", i))
		c.write(name, strconv.Itoa(i))
		require.NoError(t, end())
	}
	c.write(name, "end")
	want := []string{"0", "transaction 1", "1", "2", "end"}
	assert.Equal(t, want, c.values(live, len(want)))
	assert.Equal(t, want, c.values(c.reader(name, 0, 0), len(want)))
	assert.Equal(t, want, c.values(c.resume(name), len(want)), "markers and aborted writes are no gaps")
}

// firstMessage is a consumer group's member that delivers one value and commits it.
type firstMessage chan string

func (firstMessage) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (firstMessage) Cleanup(sarama.ConsumerGroupSession) error { return nil }
func (f firstMessage) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	if m, open := <-claim.Messages(); open {
		session.MarkMessage(m, "")
		f <- string(m.Value)
	}
	return nil
}

func testConsumerGroup(t *testing.T, c client) {
	name, group := c.topic(1), freshName()
	c.write(name, "a", "b", "c")
	require.NoError(t, c.Commit(c.ctx, group, name, 0, log.GroupOffset{Offset: 1}))

	settings := sarama.NewConfig()
	settings.Consumer.MaxWaitTime = 100 * time.Millisecond
	member, err := sarama.NewConsumerGroup(c.cfg.Brokers, group, settings)
	require.NoError(t, err)
	got := make(firstMessage, 1)
	require.NoError(t, member.Consume(c.ctx, []string{name}, got))
	require.NoError(t, member.Close())
	require.Len(t, got, 1)
	assert.Equal(t, "b", <-got)
	committed, err := c.Committed(c.ctx, group, name, 0)
	require.NoError(t, err)
	assert.EqualValues(t, 2, committed.Offset)
}

func testKcat(t *testing.T, c client) {
	if _, err := exec.LookPath("kcat"); err != nil {
		t.Skip("kcat is not installed")
	}
	kcat := func(input string, args ...string) string {
		command := exec.CommandContext(c.ctx, "kcat", append([]string{"-q", "-b", c.cfg.Brokers[0]}, args...)...)
		var complaints bytes.Buffer
		command.Stdin, command.Stderr = strings.NewReader(input), &complaints
		output, err := command.Output()
		require.NoError(t, err, complaints.String())
		return string(output)
	}
	name := c.topic(1)
	require.NoError(t, c.Produce(c.ctx, []Message{{Topic: name, Key: []byte("k"), Value: []byte("ours"), Headers: []Header{{Key: "h", Value: "1"}}}}))
	kcat("theirs\n", "-P", "-t", name)
	assert.Equal(t, []string{"ours", "theirs"}, c.contents(name))
	assert.Equal(t, "k h=1 ours;  theirs;", kcat("", "-C", "-t", name, "-c", "2", "-f", "%k %h %s;"))
	assert.Equal(t, "ours\ntheirs\n", kcat("", "-G", freshName(), "-X", "auto.offset.reset=earliest", "-c", "2", name))
}
