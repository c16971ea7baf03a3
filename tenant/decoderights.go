package tenant

import (
	"fmt"
	"slices"
	"sync"

	"github.com/bytedance/sonic"

	"storagebroker/dispatch/record"
)

// Revive returns the rights whose JSON an authentic delta carries; none means unrestricted.
// If the schema has changed so that the rule no longer applies, the error is a forbidden problem.
func (e *Entity) Revive(encoded []byte) (*Rights, error) {
	if len(encoded) == 0 || string(encoded) == "null" {
		return &Rights{entity: e, terms: terms{Allow: mayAll}}, nil
	}
	if known := e.revived.get(encoded); known != nil {
		return known, nil
	}
	var t terms
	if err := termsCodec.Unmarshal(encoded, &t); err != nil ||
		slices.ContainsFunc(slices.Concat(t.Hide, t.ReadOnly), func(path record.Path) bool { return len(path) == 0 }) {
		return nil, fmt.Errorf("the rights in a delta of %s are malformed", e.Name)
	}
	rights := e.newRights(t)
	if err := rights.parseRule(); err != nil {
		return nil, err
	}
	e.revived.put(encoded, rights)
	return rights, nil
}

var termsCodec = sonic.Config{UseNumber: true, SortMapKeys: true, CopyString: true}.Froze()

// revivedRights spares the persister parsing one caller's rule for each delta. When full, it starts afresh.
type revivedRights struct {
	mutex  sync.Mutex
	byJSON map[string]*Rights
	bytes  int
}

func (c *revivedRights) get(encoded []byte) *Rights {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.byJSON[string(encoded)]
}

func (c *revivedRights) put(encoded []byte, rights *Rights) {
	const capacity = 128 << 10
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byJSON == nil || c.bytes > capacity {
		c.byJSON, c.bytes = map[string]*Rights{}, 0
	}
	c.byJSON[string(encoded)] = rights
	c.bytes += len(encoded)
}
