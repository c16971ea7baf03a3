package plan

import (
	"cmp"
	"errors"

	"storagebroker/broker/entity"
	"storagebroker/dispatch"
)

// prefetch reads, in a few statements, what the requests are likely to need. It returns the leading
// requests whose records fit in memory together. It decides nothing: what it misses is read later.
func (p *planner) prefetch(requests []*Request) ([]*Request, error) {
	for {
		err := p.prefetchRows(requests)
		switch {
		case !errors.Is(err, entity.ErrTooMuch):
			return requests, cmp.Or(err, p.prefetchClaims(requests))
		case len(requests) == 1:
			return requests, nil // it is refused once it has touched too much
		}
		requests = requests[:len(requests)/2]
	}
}

// eachWrite visits the writes of single records among the requests and their steps.
func eachWrite(requests []*Request, visit func(*Request)) {
	for _, r := range requests {
		switch {
		case r.Refusal != nil || r.Filter != nil:
		case r.Steps != nil:
			eachWrite(r.Steps, visit)
		default:
			visit(r)
		}
	}
}

func (p *planner) prefetchRows(requests []*Request) error {
	keys, deleted := map[*table][]string{}, map[*table][]string{}
	eachWrite(requests, func(r *Request) {
		t := p.table(r.Entity)
		if keys[t] = append(keys[t], r.Key); r.Remote != nil {
			return
		}
		if r.Operation == dispatch.Delete && len(t.Referrers) > 0 {
			deleted[t] = append(deleted[t], r.Key)
		}
		for _, reference := range t.References {
			if target, present, err := reference.Target(r.Payload); present && err == nil && reference.Enforced() {
				if to, err := p.related(reference.To); err == nil {
					keys[to] = append(keys[to], target.Text)
				}
			}
		}
	})
	for _, t := range p.tables {
		if err := unlessProblem(cmp.Or(t.load(keys[t]), p.noteUnreferenced(t, deleted[t]))); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) prefetchClaims(requests []*Request) error {
	eachWrite(requests, func(r *Request) {
		t := p.table(r.Entity)
		if len(t.Rules) == 0 || t.rows[r.Key] == nil {
			return
		}
		if stored := t.rows[r.Key].live(); stored == nil || r.ByValue || r.Operation == dispatch.Delete {
			t.claims.Expect(t.claims.Moves(nil, r.Payload))
			t.claims.Expect(t.claims.Moves(stored, nil))
		} else {
			t.claims.Expect(t.claims.Moves(stored, t.Merge(stored, r.Payload)))
		}
	})
	for _, t := range p.tables {
		if err := unlessProblem(t.claims.Load()); err != nil {
			return err
		}
	}
	return nil
}
