package store

import (
	"context"
	"encoding/json"
	"slices"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

// detail is the rare part of an outcome, as it is stored.
type detail struct {
	Problem *dispatch.Problem `json:"problem,omitempty"`
	Dropped []string          `json:"dropped,omitempty"`
	Marks   []dispatch.Mark   `json:"marks,omitempty"`
	Steps   []dispatch.Result `json:"steps,omitempty"`
	Tally   *dispatch.Tally   `json:"tally,omitempty"`
}

// detailOf scans a stored detail into its outcome.
type detailOf dispatch.Outcome

func (o *detailOf) Scan(stored any) (err error) {
	var d detail
	if text, ok := stored.([]byte); ok {
		err = json.Unmarshal(text, &d)
	}
	o.Problem, o.Dropped, o.Marks, o.Steps, o.Tally = d.Problem, d.Dropped, d.Marks, d.Steps, d.Tally
	return err
}

var outcomeRows = into("sb_outcomes", "scope", "id", "item", "items", "fingerprint",
	"entity", "part", "seq", "effect", "record_key", "version", "micros", "position", "detail")

func outcomeCells(outcomes []dispatch.Outcome) rows {
	insert := outcomeRows
	insert.reserve(len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		var rare any
		if o.Problem != nil || o.Tally != nil || len(o.Dropped)+len(o.Marks)+len(o.Steps) > 0 {
			rare = record.Encode(&detail{o.Problem, o.Dropped, o.Marks, o.Steps, o.Tally})
		}
		insert.add(o.Scope, o.ID, int64(o.Item), int64(o.Items), o.Fingerprint, o.Entity,
			int64(o.Partition), o.Seq, int64(o.Effect), blob(o.Key), o.Version, o.Micros, o.Position, rare)
	}
	return insert
}

func writeOutcomes(tx session, outcomes []dispatch.Outcome, insert rows) error {
	for i := range outcomes {
		if o := &outcomes[i]; o.Replaces {
			if err := tx.post("DELETE FROM sb_outcomes WHERE scope = ? AND id = ? AND item = ? AND effect = ?",
				o.Scope, o.ID, o.Item, int64(dispatch.EffectDeferred)); err != nil {
				return err
			}
		}
	}
	return tx.insert(insert)
}

// Outcomes returns what is known of a call, in item order. Concurrent look-ups share a statement.
func (s *Store) Outcomes(ctx context.Context, call dispatch.CallID) ([]dispatch.Outcome, error) {
	return s.outcomes.Do(ctx, call)
}

const selectOutcomes = "SELECT scope, id, item, items, fingerprint, entity, part, seq, effect, record_key, version, micros, position, detail " +
	"FROM sb_outcomes WHERE scope = ? AND id IN "

func outcomeFields(o *dispatch.Outcome) []any {
	return []any{&o.Scope, &o.ID, &o.Item, &o.Items, &o.Fingerprint, &o.Entity, &o.Partition, &o.Seq, &o.Effect,
		(*[]byte)(&o.Key), &o.Version, &o.Micros, &o.Position, (*detailOf)(o)}
}

// ItemOutcome is Outcomes for one item of a call.
func (s *Store) ItemOutcome(ctx context.Context, call dispatch.CallID, item int32) ([]dispatch.Outcome, error) {
	return read(ctx, s, outcomeFields, selectOutcomes+"(?) AND item = ?", call.Scope, call.ID, item)
}

// OutcomesOf is Outcomes for many calls at once.
func (s *Store) OutcomesOf(ctx context.Context, calls []dispatch.CallID) (all []dispatch.Outcome, err error) {
	byScope := map[int64][]string{}
	for _, call := range calls {
		byScope[call.Scope] = append(byScope[call.Scope], call.ID)
	}
	for scope, ids := range byScope {
		slices.Sort(ids)
		for part := range slices.Chunk(slices.Compact(ids), listSize) {
			in, args := inList(part)
			found, err := read(ctx, s, outcomeFields, selectOutcomes+in, append([]any{scope}, args...)...)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	slices.SortStableFunc(all, func(a, b dispatch.Outcome) int { return int(a.Item - b.Item) })
	return all, nil
}

func (s *Store) readOutcomes(ctx context.Context, calls []dispatch.CallID) ([][]dispatch.Outcome, error) {
	all, err := s.OutcomesOf(ctx, calls)
	byCall := map[dispatch.CallID][]dispatch.Outcome{}
	for _, outcome := range all {
		byCall[outcome.CallID] = append(byCall[outcome.CallID], outcome)
	}
	answers := make([][]dispatch.Outcome, len(calls))
	for i, call := range calls {
		answers[i] = byCall[call]
	}
	return answers, err
}

// blob binds absent bytes as NULL.
func blob(data []byte) any {
	if len(data) == 0 {
		return nil
	}
	return data
}
