package maintenance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"storagebroker/broker/entity"
	"storagebroker/broker/store"
	"storagebroker/broker/write/plan"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

// progress is how far a backfill has come: through a conversion, then the rows, then each partition's past versions.
type progress struct {
	Backfill   int64          `json:"backfill"`
	Conversion conversion     `json:"conversion,omitzero"`
	Walk       store.Walk     `json:"walk"`
	Partition  int32          `json:"partition"`
	Past       store.PastWalk `json:"past"`
}

// backfill writes every row again as a persister would now, and then declares what that filled ready.
func (w *Worker) backfill(ctx context.Context, e *entity.Entity) error {
	wanted := *e.Layout.Backfill
	mark, err := store.LoadMark[progress](ctx, w.Store, e.ID, "backfill")
	if err != nil {
		return err
	}
	at := &mark.Value
	if at.Backfill != wanted.ID {
		*at = progress{Backfill: wanted.ID}
	}
	if wanted.Reseal {
		if err := w.Erasures.BeginReseal(ctx, e); err != nil {
			return err
		}
	}
	if err := w.Store.DropRetired(ctx, e.Table); err != nil {
		return err
	}
	if e.Layout.Converting != nil {
		if err := w.convert(ctx, e, mark); err != nil {
			return err
		}
		// The persister has filled the columns of each record that it rewrote.
		at.Walk.Done = at.Walk.Done || !at.Conversion.Spared && !wanted.Reseal && !slices.ContainsFunc(e.Rules, unclaimed)
	}
	for !at.Walk.Done && (wanted.Reseal || !at.Walk.Tombstones) {
		if at.Walk, err = w.refill(ctx, e, at.Walk); err != nil {
			return err
		}
		if err := mark.Save(ctx); err != nil {
			return err
		}
	}
	reseal := func(bodies []*dispatch.Body) error {
		return spread(len(bodies), func(i int) (err error) {
			*bodies[i], err = e.Reseal(*bodies[i])
			return err
		})
	}
	for wanted.Reseal && at.Partition < e.Layout.Partitions {
		if at.Past, err = w.Store.Reseal(ctx, entity.ChangeLog{Entity: e.ID, Partition: at.Partition}, at.Past, reseal); err != nil {
			return err
		}
		if at.Past.Done {
			at.Partition, at.Past = at.Partition+1, store.PastWalk{}
		}
		if err := mark.Save(ctx); err != nil {
			return err
		}
	}
	if wanted.Reseal {
		if err := w.Erasures.FinishReseal(ctx, e); err != nil {
			return err
		}
	}
	if err := w.Store.Scrub(ctx); err != nil {
		return err
	}
	return w.Catalog.EditLayout(ctx, e, func(l *entity.Layout) {
		if l.Backfill != nil && *l.Backfill == wanted {
			l.Backfill = nil
			l.Finish()
			if wanted.Reseal {
				l.OldNames = nil
			}
		}
	})
}

// unclaimed reports whether the stored records have yet to claim their values under a rule.
func unclaimed(rule entity.Rule) bool { return !rule.Ready && !onTrial(rule) }

func (w *Worker) refill(ctx context.Context, e *entity.Entity, at store.Walk) (store.Walk, error) {
	building := *e
	building.Rules = slices.DeleteFunc(slices.Clone(e.Rules), func(rule entity.Rule) bool { return !unclaimed(rule) })
	var misfits [][]string
	steady := make([]bool, len(e.Table.Columns))
	for i, column := range e.Table.Columns {
		steady[i] = column.Ready && e.Layout.Converting == nil && !e.Converts() // an upgraded record may need other cells
	}
	next, err := w.Store.Rewrite(ctx, e.Table, e.Epoch, at, func(rows []entity.Row, source entity.ClaimSource) (store.Rework, error) {
		misfits = make([][]string, len(rows))
		docs, err := openAll(e, rows, func(i int, doc record.Object) (err error) {
			if !rows[i].Deleted {
				misfits[i] = e.Table.Fill(&rows[i], doc, steady)
			}
			if e.Layout.Backfill.Reseal {
				rows[i].Body, err = e.Seal(doc)
			}
			return err
		})
		if err != nil {
			return store.Rework{}, err
		}
		work, err := claimAll(&building, source, rows, docs, true)
		work.Steady, work.Resealed = steady, e.Layout.Backfill.Reseal
		for i, doc := range docs {
			if doc != nil {
				work.Rows = append(work.Rows, &rows[i])
			}
		}
		return work, err
	})
	return next, errors.Join(err, w.Catalog.Disqualify(ctx, e, slices.Concat(misfits...)))
}

// openAll returns the rows' records in their present form, after it has shown each to visit, from several goroutines.
func openAll(e *entity.Entity, rows []entity.Row, visit func(i int, doc record.Object) error) ([]record.Object, error) {
	docs := make([]record.Object, len(rows))
	return docs, spread(len(rows), func(i int) (err error) {
		if docs[i], err = e.Open(rows[i].Body); err != nil {
			return fmt.Errorf("the stored record with key %s: %w", rows[i].Key, err)
		}
		if docs[i] = e.Convert(docs[i]); !rows[i].Deleted {
			docs[i] = e.Upgrade(docs[i])
		}
		return visit(i, docs[i])
	})
}

// claimAll has each live row take its values under the entity's rules.
func claimAll(
	e *entity.Entity, source entity.ClaimSource, rows []entity.Row, docs []record.Object, tolerate bool,
) (work store.Rework, err error) {
	claims := plan.NewClaims(e, source)
	moves := make([]plan.Moves, len(docs))
	_ = spread(len(docs), func(i int) error {
		moves[i] = claims.Moves(nil, docs[i])
		return nil
	})
	claims.Expect(slices.Concat(moves...))
	for i, row := range rows {
		if row.Deleted {
			continue
		}
		err := claims.Make(row.Key, moves[i], tolerate)
		if taken := dispatch.AsProblem(err); taken != nil {
			return work, duplicate(e, taken.Errors[0].Field, row.Key)
		}
		if err != nil {
			return work, err
		}
	}
	work.Released, work.Claimed = claims.Difference()
	return work, nil
}

func duplicate(e *entity.Entity, rule, key string) error {
	return dispatch.Faulty(dispatch.ConfigConflict, dispatch.Fault{
		Field:   "entities." + e.Name + ".unique",
		Message: "the stored record with key " + key + " has the same " + rule + " as another",
	})
}
