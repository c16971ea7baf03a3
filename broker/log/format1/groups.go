package format1

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"

	"storagebroker/broker/log"
	"storagebroker/broker/log/sqllog"
	"storagebroker/broker/store"
)

// groupEntry is an entry of groups.log, as far as it is about offsets.
type groupEntry struct {
	Type      string `json:"type"`
	Group     string `json:"g"`
	Topic     string `json:"t"`
	Partition int32  `json:"p"`
	Offset    int64  `json:"o"`
	Metadata  string `json:"m"`
}

// importGroups copies each group's last commits. They stand for whoever may read their topic.
func importGroups(ctx context.Context, file string, into *sqllog.Log, alarm func(string) error) error {
	rest, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	groups := map[string]map[*sqllog.Partition]log.GroupOffset{}
	for skipped := false; err == nil && len(rest) > 0; {
		entry, size := readGroupEntry(rest)
		if size == 0 { // the next sound entry may begin at any byte; a last one that is torn was never acknowledged
			rest, skipped = rest[1:], true
			continue
		}
		if skipped {
			err = alarm(file + " was damaged when it was migrated: a consumer group may have lost its place")
		}
		rest, skipped = rest[size:], false
		switch p := into.Topic(entry.Topic).Partition(entry.Partition); {
		case p == nil || len(entry.Group) > sqllog.MaxGroupBytes:
		case entry.Type == "delete":
			delete(groups[entry.Group], p)
		case entry.Type == "commit":
			if groups[entry.Group] == nil {
				groups[entry.Group] = map[*sqllog.Partition]log.GroupOffset{}
			}
			groups[entry.Group][p] = log.GroupOffset{Offset: entry.Offset, Metadata: entry.Metadata}
		}
	}
	for name, places := range groups {
		if err == nil {
			err = into.SavePlaces(ctx, store.Group{Scope: sqllog.Inherited, Name: name}, places)
		}
	}
	return err
}

// readGroupEntry reads a length, a checksum, a version and JSON. The size is 0 if no sound entry is there.
func readGroupEntry(data []byte) (entry groupEntry, size int) {
	const checksumAt, versionAt, textAt = 4, 8, 10
	if len(data) <= textAt || data[textAt] != '{' {
		return entry, 0
	}
	end := versionAt + int64(binary.LittleEndian.Uint32(data))
	if end <= textAt || end > int64(len(data)) || crc32.Checksum(data[versionAt:end], castagnoli) != binary.LittleEndian.Uint32(data[checksumAt:]) ||
		json.Unmarshal(data[textAt:end], &entry) != nil {
		return entry, 0
	}
	return entry, int(end)
}
