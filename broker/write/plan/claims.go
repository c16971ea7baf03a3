package plan

import (
	"slices"

	"storagebroker/broker/entity"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

// Claims follows, in memory, who holds an entity's unique values while records change.
type Claims struct {
	source   entity.ClaimSource
	entity   *entity.Entity
	expected []string
	// stored is what the store had for each hash that was loaded, and now what it is to have.
	stored, now map[string][]entity.Claim
	// replaced is what now had before each change since the last Settle.
	replaced []holding
}

type holding struct {
	hash   string
	claims []entity.Claim
}

// NewClaims returns Claims with nothing loaded.
func NewClaims(e *entity.Entity, source entity.ClaimSource) *Claims {
	return &Claims{source: source, entity: e, stored: map[string][]entity.Claim{}, now: map[string][]entity.Claim{}}
}

// move is one rule's value changing; an empty hash is no value.
type move struct {
	rule     *entity.Rule
	from, to string
}

// Moves are the unique values that one record gives up and takes.
type Moves []move

// Moves compares two states of a record. It is safe for concurrent use.
func (c *Claims) Moves(before, after record.Object) (moves Moves) {
	for i := range c.entity.Rules {
		rule := &c.entity.Rules[i]
		if before != nil && after != nil &&
			!slices.ContainsFunc(rule.Paths, func(path record.Path) bool { return !record.SameAt(before, after, path) }) {
			continue
		}
		if m := (move{rule, c.entity.Hash(rule, before), c.entity.Hash(rule, after)}); m.from != m.to {
			moves = append(moves, m)
		}
	}
	return moves
}

// Expect notes likely moves, so that one Load serves many.
func (c *Claims) Expect(moves Moves) {
	for _, m := range moves {
		c.expected = append(c.expected, m.from, m.to)
	}
}

// Load reads the expected values' holders, and those of any further hashes.
func (c *Claims) Load(hashes ...string) error {
	hashes = slices.DeleteFunc(append(c.expected, hashes...), func(hash string) bool {
		_, loaded := c.stored[hash]
		return loaded || hash == ""
	})
	c.expected = nil
	if len(hashes) == 0 {
		return nil
	}
	found, err := c.source(hashes)
	if err != nil {
		return err
	}
	if len(c.stored) == 0 {
		c.stored, c.now = make(map[string][]entity.Claim, len(hashes)), make(map[string][]entity.Claim, len(hashes))
	}
	for _, hash := range hashes {
		c.stored[hash], c.now[hash] = found[hash], slices.Clone(found[hash])
	}
	return nil
}

// holders tells whether the record with the key holds a loaded value, and whether others do.
func (c *Claims) holders(hash, key string) (own, others bool) {
	for _, claim := range c.now[hash] {
		if !claim.Reserved {
			own, others = own || claim.Key == key, others || claim.Key != key
		}
	}
	return own, others
}

// Move gives up a record's old values and takes its new ones. A value that another
// record holds is a problem that changes nothing, unless clashes are tolerated.
func (c *Claims) Move(key string, before, after record.Object, tolerate bool) error {
	return c.Make(key, c.Moves(before, after), tolerate)
}

// Make is Move for moves that are worked out already.
func (c *Claims) Make(key string, moves Moves, tolerate bool) error {
	for _, m := range moves {
		if err := c.Load(m.from, m.to); err != nil {
			return err
		}
		if own, others := c.holders(m.to, key); others && !own && !tolerate {
			return dispatch.Faulty(dispatch.AlreadyExists, dispatch.Fault{Field: m.rule.Name, Message: "another record has this value"})
		}
	}
	for _, m := range moves {
		if m.from != "" {
			c.drop(m.from, func(claim entity.Claim) bool { return claim.Key == key })
		}
		if own, others := c.holders(m.to, key); m.to != "" && !own {
			c.drop(m.to, func(claim entity.Claim) bool { return claim.Reserved })
			c.now[m.to] = append(c.now[m.to], entity.Claim{Hash: m.to, Rule: m.rule.ID, Key: key, Clash: others})
		}
	}
	return nil
}

// drop removes some of the claims on a value, in a way that Settle can undo.
func (c *Claims) drop(hash string, unwanted func(entity.Claim) bool) {
	c.replaced = append(c.replaced, holding{hash, c.now[hash]})
	c.now[hash] = slices.DeleteFunc(slices.Clone(c.now[hash]), unwanted)
}

// Settle keeps or undoes the changes since it was last called.
func (c *Claims) Settle(keep bool) {
	for _, was := range slices.Backward(c.replaced) {
		if !keep {
			c.now[was.hash] = was.claims
		}
	}
	c.replaced = c.replaced[:0]
}

// Release gives up a record's hold on some values.
func (c *Claims) Release(key string, hashes []string) error {
	if err := c.Load(hashes...); err != nil {
		return err
	}
	for _, hash := range hashes {
		c.drop(hash, func(claim entity.Claim) bool { return claim.Key == key })
	}
	return nil
}

// Rivals returns the keys of the other records that hold values which a Move would take.
func (c *Claims) Rivals(key string, before, after record.Object) (keys []string, err error) {
	for _, m := range c.Moves(before, after) {
		if err := c.Load(m.to); err != nil {
			return nil, err
		}
		for _, claim := range c.now[m.to] {
			if !claim.Reserved && claim.Key != key {
				keys = append(keys, claim.Key)
			}
		}
	}
	return keys, nil
}

// Holder returns the claim on a payload's mergeBy value, if there is one.
func (c *Claims) Holder(payload record.Object) (holder entity.Claim, err error) {
	if c.entity.MergeRule == nil {
		return holder, nil
	}
	hash := c.entity.Hash(c.entity.MergeRule, payload)
	if err = c.Load(hash); len(c.now[hash]) > 0 {
		holder = c.now[hash][0]
	}
	return holder, err
}

// Routes reports whether the key that the gateway found for a merge is still the one for its mergeBy value.
func (c *Claims) Routes(key string, stored, payload record.Object) (bool, error) {
	rule := c.entity.MergeRule
	if rule == nil {
		return false, nil
	}
	hash := c.entity.Hash(rule, payload)
	if stored != nil {
		return c.entity.Hash(rule, stored) == hash, nil
	}
	err := c.Load(hash)
	_, others := c.holders(hash, key)
	return !others, err
}

// Forgo gives up what a rejected write had reserved, so that no merge is routed by it any more.
func (c *Claims) Forgo(key string, payload record.Object) error {
	if c.entity.MergeRule == nil {
		return nil
	}
	hash := c.entity.Hash(c.entity.MergeRule, payload)
	err := c.Load(hash)
	if hash != "" && err == nil {
		c.drop(hash, func(claim entity.Claim) bool { return claim.Reserved && claim.Key == key })
		c.Settle(true)
	}
	return err
}

// Difference returns what the store must remove and add.
func (c *Claims) Difference() (released, claimed []entity.Claim) {
	for hash := range c.now {
		released = append(released, without(c.stored[hash], c.now[hash])...)
		claimed = append(claimed, without(c.now[hash], c.stored[hash])...)
	}
	return released, claimed
}

func without(all, some []entity.Claim) []entity.Claim {
	return slices.DeleteFunc(slices.Clone(all), func(claim entity.Claim) bool { return slices.Contains(some, claim) })
}
