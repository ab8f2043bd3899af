package engine

import (
	"context"
	"log/slog"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// Decide records decisions, all or none, without going on, and brings the snapshot up to date.
func (s *Snapshot) Decide(ctx context.Context, decisions []ledger.Decision) error {
	log, err := s.Journal.Reopen(ctx, s.Run.ID)
	if err != nil {
		return err
	}
	log.KeepPast(s.Run)
	if err = log.ApplyTimeouts(ctx); err == nil {
		err = log.Update(ctx, func(tx *journal.Tx) error { return applyDecisions(ctx, s.Journal, tx, decisions) })
	}
	s.Run = log.Snapshot()
	return err
}

// applyDecisions adds decisions on a whole run, where a provider's id names a call too.
func applyDecisions(ctx context.Context, j *journal.Journal, tx *journal.Tx, decisions []ledger.Decision) error {
	for _, decision := range decisions {
		id, err := callNamed(tx.Run, decision.Call)
		if err != nil {
			return err
		}
		decision.Call = id
		if err := j.Apply(ctx, tx, bridge.Decision(decision)); err != nil {
			return err
		}
	}
	return nil
}

// callNamed looks through the whole run, not only the open turns: a provider may
// use an id again, and an old decision must not land on the new call.
func callNamed(run *journal.Run, name string) (string, error) {
	if name == "" || run.Call(name) != nil {
		return name, nil
	}
	id := name
	for _, c := range run.ModelCalls() {
		if c.ProviderID != name {
			continue
		}
		if id != name {
			return "", errkind.Errorf(journal.ErrInvalid, "the provider gave the id %q to both %s and %s; name the call by its own id", name, id, c.ID)
		}
		id = c.ID
	}
	return id, nil
}

// warnOfUnboundedAlways logs each recorded decision that lets a priced tool spend with no bound.
func (d *driver) warnOfUnboundedAlways(ctx context.Context, decisions ...ledger.Decision) {
	for _, decision := range decisions {
		if !d.matched && !d.forWorker || !decision.Standing || decision.Action != ledger.Approve {
			continue
		}
		id, _ := callNamed(d.log.Run, decision.Call)
		c := d.log.Call(id)
		if c != nil && c.Priced() && c.StandingBounds != nil && c.StandingBounds.Text() == "" {
			d.engine.Logger.WarnContext(ctx, `an "always" on a priced tool has no bound of calls, cost or time`, slog.String("tool", c.Tool), slog.String("call", id))
		}
	}
}
