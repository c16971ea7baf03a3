package write

import (
	"cmp"
	"context"

	"storagebroker/broker/entity"
	"storagebroker/broker/write/plan"
	"storagebroker/dispatch"
)

// Rehearse gives the deltas the outcomes that they would have now, and writes nothing.
func (w *Writer) Rehearse(ctx context.Context, e *entity.Entity, deltas []*dispatch.Delta) ([]dispatch.Outcome, error) {
	if e.Moving() {
		return nil, ErrMoving
	}
	opener := opener{log: e.Log}
	requests := make([]*plan.Request, len(deltas))
	for i, delta := range deltas {
		delta.Entity = cmp.Or(delta.Entity, e.ID)
		requests[i] = opener.open(delta, 0)
	}
	planned, err := plan.Plan(&snapshot{ctx: ctx, records: w.Store}, plan.Start{Log: e.Log, Site: w.Site}, requests)
	if err != nil {
		return nil, err
	}
	if planned.Taken < len(requests) {
		return nil, dispatch.Problemf(dispatch.TooLarge, "a dry run can look at %d MiB of records; send fewer items", entity.BatchBytes>>20)
	}
	return planned.Answers, nil
}
