package write

import (
	"strconv"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
)

// Group is the consumer group under which the persisted offsets are mirrored in
// Kafka. Lag tools read them there; the offsets that count are in SQL.
const Group = "storage-broker.persister"

// Mirrored returns what Group commits for a partition: its offset, with its position as the metadata.
func Mirrored(at store.Progress) log.GroupOffset {
	return log.GroupOffset{Offset: at.Offset, Metadata: strconv.FormatInt(at.Position, 10)}
}

// IsAhead reports whether a mirror has seen writes that the store lacks, as it has once an older database is restored.
// An offset also goes back when its topic is read again, but a position never does, so the mirror's decides if it has one.
func IsAhead(mirrored log.GroupOffset, at store.Progress) bool {
	position, err := strconv.ParseInt(mirrored.Metadata, 10, 64)
	return mirrored.Offset > at.Offset && (err != nil || position > at.Position)
}
