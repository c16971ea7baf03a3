package write

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"storagebroker/broker/log"
	"storagebroker/broker/store"
)

func TestAMirrorIsAheadOnlyOfAStoreThatLacksWrites(t *testing.T) {
	at := func(offset, position int64) store.Progress {
		return store.Progress{Place: log.Place{Offset: offset}, Position: position}
	}
	mirrored := Mirrored(at(100, 90))
	assert.False(t, IsAhead(mirrored, at(100, 90)), "up to date")
	assert.False(t, IsAhead(mirrored, at(120, 110)), "further on")
	assert.True(t, IsAhead(mirrored, at(50, 45)), "restored")
	assert.False(t, IsAhead(mirrored, at(0, 90)), "about to read again")
	assert.False(t, IsAhead(mirrored, at(50, 90)), "reading again")
	assert.False(t, IsAhead(mirrored, at(80, 95)), "past the end of a topic that was cut")
	assert.False(t, IsAhead(log.GroupOffset{Offset: -1}, at(0, 0)), "never mirrored")
	assert.True(t, IsAhead(log.GroupOffset{Offset: 100}, at(50, 45)), "mirrored without a position")
}
