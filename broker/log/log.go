// Package log is what the broker needs of Kafka or of its embedded counterpart: named topics, each a
// set of ordered, durable partitions. It has the interface and its plain values, and no back end.
package log

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"
)

// Topics is one site's topics. It is safe for concurrent use.
type Topics interface {
	// Ping reports whether the back end answers now.
	Ping(ctx context.Context) error
	// Diagnose reports on the back end's settings.
	Diagnose(ctx context.Context) ([]Finding, error)
	// Describe returns what is known of a topic now, or ErrNoTopic.
	Describe(ctx context.Context, name string) (Info, error)
	// Ensure creates a topic if it is absent, and otherwise brings what it keeps into line. EnsureAll does so for several.
	Ensure(ctx context.Context, spec Spec) (Info, error)
	EnsureAll(ctx context.Context, specs []Spec) (map[string]Info, error)
	// Settings returns what a topic keeps now, or ErrNoTopic. Cleanup is Drop or Compact.
	Settings(ctx context.Context, name string) (Spec, error)
	// Delete removes a topic and its messages. An absent topic is no error.
	Delete(ctx context.Context, name string) error

	// Produce returns nil once the messages are durable. Within a partition they are written in
	// the order given, and after an error any leading part of them may have been written.
	// On Kafka, a call that succeeds has set each message's Offset.
	Produce(ctx context.Context, messages []Message) error
	// Read returns a Reader whose first message is the one at or after offset.
	Read(name string, partition int32, offset int64) Reader
	// Bounds returns the offset of a partition's first message, and the offset after its last.
	Bounds(ctx context.Context, name string, partition int32) (first, next int64, err error)
	// Trim drops a partition's messages that are both older than before and below the offset limit.
	Trim(ctx context.Context, name string, partition int32, before time.Time, limit int64) error

	// Commit records where a consumer group stands in a partition. Committed returns that, or an offset of -1.
	Commit(ctx context.Context, group, name string, partition int32, at GroupOffset) error
	Committed(ctx context.Context, group, name string, partition int32) (GroupOffset, error)

	// Close ends every call in progress with ErrClosed.
	Close()
}

// Reader reads one partition in order. One goroutine calls Next; any may call Close.
type Reader interface {
	// Next waits for at least one message, and returns those that are waiting, up to about maxBytes.
	// They must not be changed. It waits out a back end that is down; any other fault is returned.
	Next(ctx context.Context, maxBytes int) ([]Message, error)
	// NextBy is Next, but gives no messages once a time has come.
	NextBy(ctx context.Context, maxBytes int, by time.Time) ([]Message, error)
	// StopAt makes Next return io.EOF once it has passed every offset below end. Call it before Next.
	StopAt(end int64)
	Close()
}

// GroupOffset is what a consumer group has committed in a partition: its next offset, and any text of its own.
type GroupOffset struct {
	Offset   int64
	Metadata string
}

// Spec describes a topic that should exist.
type Spec struct {
	Name       string
	Partitions int32 // of a new topic; an existing one keeps its own
	// Retention is how long every message is kept. Unless the topic is compacted, 0 keeps everything.
	Retention time.Duration
	// Cleanup is what becomes of older messages. If it is empty, a new topic drops them and an existing one does as it did.
	Cleanup Cleanup
}

// OwnPrefix begins the names of the broker's own topics.
const OwnPrefix = "storage-broker."

var legalName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// Check refuses a topic that Kafka would.
func (s Spec) Check() error {
	if !legalName.MatchString(s.Name) || s.Name == "." || s.Name == ".." {
		return fmt.Errorf("%w: use 1 to 249 of a-z A-Z 0-9 . _ -", ErrBadName)
	}
	if s.Partitions < 1 || s.Retention < 0 {
		return errors.New("it needs at least one partition, and a retention that is not negative")
	}
	return nil
}

// Cleanup is what a topic does with the messages that have outlived its retention.
type Cleanup string

// The kinds of cleanup, named as Kafka names them.
const (
	// Drop removes them all.
	Drop Cleanup = "delete"
	// Compact removes all but the last message of each key.
	Compact Cleanup = "compact"
)

// Info describes a topic that exists.
type Info struct {
	ID         string // Kafka's topic id, which differs after a delete and re-create
	Partitions int32
	// Epoch changes when a partition gets a new leader, or its leader restarts.
	Epoch int64
	// Session changes when this process opens a connection, which may be to a server that has lost messages.
	// While ID, Epoch and Session all stay the same, none was lost.
	Session int64
}

var (
	// ErrNoTopic means that the topic or partition does not exist, or is no longer the one a Reader began on.
	ErrNoTopic = errors.New("no such topic or partition")
	// ErrOutOfRange means that a Reader's offset was trimmed away, or lies past the partition's end.
	ErrOutOfRange = errors.New("offset out of range")
	// ErrTooLarge means that a message exceeds MaxMessageBytes or its topic's own limit.
	ErrTooLarge = errors.New("message too large")
	// ErrBadName means that Kafka does not allow a topic of that name.
	ErrBadName = errors.New("invalid topic name")
	// ErrUnreachable means that a broker could not be reached, or could not answer in time. Trying again may help.
	ErrUnreachable = errors.New("cannot reach Kafka")
	// ErrRefused means that a policy, a limit or a missing permission forbids the request. Trying again does not help.
	ErrRefused = errors.New("refused by Kafka")
	// ErrClosed means that the Cluster or Reader was closed.
	ErrClosed = errors.New("closed")
)

// Finding is one result of Diagnose.
type Finding struct {
	Check   string // "brokers", "version" or "replication"
	Detail  string
	Warning bool // an operator should look at it
}
