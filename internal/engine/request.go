package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// A Request is a signoff.Request, with what a stream adds.
type Request struct {
	Prompt    string
	Files     []model.File
	History   []model.Message
	Run       *Snapshot
	Decisions []ledger.Decision
	Model     model.Model
	By        string
	Data      map[string]string
	Key       string
	Import    bool

	Conversation   string
	Guest, ByAgent bool
	AgentOwner     string

	// OnUpdate gets the run's news. StreamLeft is closed once that is no longer read.
	OnUpdate   func(Update)
	StreamLeft <-chan struct{}
}

// prepare finds or makes the run that a request is about, and returns the step that records
// what the request brings.
func (d *driver) prepare(ctx context.Context, req Request, input []model.Message) (step, error) {
	agent := d.agents.Root
	d.by, d.agentOwner = journal.Clean(cmp.Or(req.By, journal.Anonymous)), journal.Clean(req.AgentOwner)
	var begin step
	var err error
	switch {
	case req.Conversation != "":
		begin, err = d.fromConversation(ctx, req, input)
	case req.Run != nil:
		begin, err = d.fromRun(ctx, req, input)
	default:
		begin, err = d.fromMessages(ctx, req, input)
	}
	switch {
	case err != nil:
		return nil, err
	case d.log.Outside == nil && d.model == nil:
		return nil, noModel(agent)
	case d.log.Outside != nil && len(input) > 0:
		return nil, errkind.Errorf(journal.ErrInvalid, "run %s is one call from outside, and has no model to read a prompt", d.log.ID)
	}
	d.observed = d.log.Len
	if err := d.log.ApplyTimeouts(ctx); err != nil {
		return nil, err
	}
	return func(tx *journal.Tx, g *gate.Gate) error {
		d.matched = false
		err := begin(tx, g)
		switch {
		case errors.Is(err, errMovedOn):
			d.observed = tx.Len // it may be someone else's
			return err
		case err != nil:
			return err
		case tx.App != journal.Clean(d.engine.App):
			return errkind.Errorf(journal.ErrConflict, "run %s belongs to the app %q, not %q", tx.ID, tx.App, d.engine.App)
		case tx.Agent != agent.Name:
			return errkind.Errorf(journal.ErrConflict, "run %s belongs to the agent %q, not %q", tx.ID, tx.Agent, agent.Name)
		}
		if d.engine.Journal == nil && slices.ContainsFunc(req.Decisions, func(d ledger.Decision) bool { return d.GrantTo != "" }) {
			return errkind.Errorf(journal.ErrInvalid, "a grant outlives its run, and so takes a Runner.Ledger")
		}
		d.matched = true
		if err := d.agents.checkRun(tx.Run); err != nil {
			return err
		}
		return applyDecisions(ctx, d.journal, tx, req.Decisions)
	}, nil
}

func noModel(agent *Agent) error { return fmt.Errorf("agent %q has no model", agent.Name) }

func (d *driver) fromRun(ctx context.Context, req Request, input []model.Message) (step, error) {
	run := req.Run
	switch {
	case run.Run == nil:
		return nil, ErrEmptyRun
	case req.History != nil || req.Key != "" || req.Data != nil:
		return nil, errkind.Errorf(journal.ErrInvalid, "a request with a Run cannot have a History, a Key or Data")
	case run.Run.Link != nil && d.journal == nil:
		return nil, errOwnLedger(run.Run)
	}
	if d.journal == nil {
		d.checkout = d.engine.Recent().checkOutCopy(run)
		d.journal = d.checkout.journal
	}
	var err error
	d.log, err = d.journal.Reopen(ctx, run.Run.ID)
	if errors.Is(err, journal.ErrNotFound) {
		if d.checkout != nil {
			return nil, errkind.Errorf(journal.ErrConflict, "this runner has already gone on with run %s from its messages; resume the run that it returned then", run.Run.ID)
		}
		if run.Run.Link != nil {
			return nil, errOwnLedger(run.Run)
		}
		if !req.Import {
			return nil, fmt.Errorf("%w; resume it with the ledger that it came from, or set Request.Import", err)
		}
		if err = d.journal.Import(ctx, run.Run.Fold()); err == nil || errors.Is(err, journal.ErrBehind) {
			d.log, err = d.journal.Open(ctx, run.Run.ID)
		}
	}
	if err == nil && d.log.Link != nil && len(input) > 0 {
		err = checkOwner(&d.log.Head, req, d.by)
	}
	if err != nil {
		return nil, err
	}
	return func(tx *journal.Tx, _ *gate.Gate) error {
		if err := checkCopy(run.Run, tx.Run, req.Decisions); err != nil {
			return err
		}
		d.unanswered = len(input) > 0
		return addInput(tx, input, d.sender(), "")
	}, nil
}

func errOwnLedger(run *journal.Snapshot) error {
	return errkind.Errorf(journal.ErrInvalid, "run %s is part of the conversation %.80q, and can go on only in the ledger that holds that", run.ID, run.Link.ID)
}

// checkCopy refuses a copy in which a call was decided or run behind the
// ledger's back. The ledger would win anyway, but would lose that decision in
// silence, or run that call again.
func checkCopy(copied *journal.Snapshot, stored *journal.Run, decisions []ledger.Decision) error {
	if stored.Continues(&copied.Head) {
		return nil
	}
	for _, c := range copied.Fold().Calls {
		held := stored.Call(c.ID)
		if held == nil {
			continue
		}
		attempted := len(c.Attempts) > 0 && !slices.Contains(held.Attempts, c.LastAttempt())
		enteredAgent := c.Child != "" && held.Child == ""
		if (attempted || enteredAgent) && !held.Ended() {
			return errkind.Errorf(journal.ErrConflict, "in this copy of the run %s has run, and the ledger does not know; reject it there, or cancel the run", c.ID)
		}
		decided := c.OwnDecision.Action != "" && held.State == journal.Pending
		resolved := c.Resolution.Action != "" && c.Resolution != held.Resolution && held.Waits()
		givenAgain := slices.ContainsFunc(decisions, func(d ledger.Decision) bool { return d.Call == c.ID })
		if (decided || resolved) && !givenAgain {
			return errkind.Errorf(journal.ErrConflict, "this copy of the run holds a decision on %s that the ledger lacks; give it to Resume or to Ledger.Decide", c.ID)
		}
	}
	return nil
}

func (d *driver) fromMessages(ctx context.Context, req Request, input []model.Message) (step, error) {
	h, err := readHistory(req.History)
	if err != nil {
		return nil, err
	}
	switch {
	case len(req.Decisions) > 0 && len(h.unanswered) == 0:
		return nil, errkind.Errorf(journal.ErrInvalid, "there are decisions, but the history has no call that waits for one")
	case len(input) == 0 && (len(h.messages) == 0 || h.endsInAnswer()):
		return nil, errkind.Errorf(journal.ErrInvalid, "there is nothing for the model to answer; give a prompt")
	case req.Key != "" && d.journal == nil:
		return nil, errkind.Errorf(journal.ErrInvalid, "a Request.Key takes a Runner.Ledger")
	case d.journal == nil && len(h.unanswered) > 0 && slices.ContainsFunc(d.engine.Rulebooks(), func(b Rulebook) bool { return len(b.Budgets) > 0 }):
		return nil, errkind.Errorf(journal.ErrInvalid, "a history does not say what its run has spent, so under a budget it cannot be resumed alone; resume the saved run, or use a ledger")
	case len(h.unanswered) == 0:
		d.journal = cmp.Or(d.journal, NewMemoryJournal())
		return d.startRun(ctx, req, h, input)
	case d.journal == nil:
		d.checkout = d.engine.Recent().checkOutHistory(h.unanswered)
		d.journal = d.checkout.journal
	}
	d.log, err = d.runOf(ctx, h.unanswered)
	switch {
	case errors.Is(err, journal.ErrNotFound) && d.checkout != nil && d.checkout.stale:
		return nil, errkind.Errorf(journal.ErrConflict, "this runner has already gone on past the history's calls; use the messages of the run that it returned last")
	case errors.Is(err, journal.ErrNotFound) && (req.Import || d.checkout != nil):
		return d.startRun(ctx, req, h, input)
	case errors.Is(err, journal.ErrNotFound):
		return nil, fmt.Errorf("the history has a call that was never requested here: %w; set Request.Import if you trust it", err)
	case err != nil:
		return nil, err
	case d.log.Link != nil:
		if err := checkOwner(&d.log.Head, req, d.by); err != nil {
			return nil, err
		}
	}
	return func(tx *journal.Tx, _ *gate.Gate) error {
		if contradicts(journal.CleanMap(req.Data), tx.Data) {
			return errOtherData
		}
		return h.rejoin(tx, input, d.sender())
	}, nil
}

// runOf opens the run that a history's unanswered calls belong to. Not each of
// them need be in the ledger: an answer never is.
func (d *driver) runOf(ctx context.Context, calls []model.Call) (log *journal.Log, err error) {
	for _, m := range calls {
		var c journal.Call
		if c, err = d.journal.Store().Call(ctx, m.ID); err == nil {
			return d.journal.Reopen(ctx, c.Run)
		}
		if !errors.Is(err, journal.ErrNotFound) {
			break
		}
	}
	return nil, err
}

// startRun returns the step that begins a new run, or finds it begun under its key.
func (d *driver) startRun(ctx context.Context, req Request, h *history, input []model.Message) (step, error) {
	inherited, err := d.inherit(ctx, req, h.from)
	if err != nil {
		return nil, err
	}
	start, err := d.inheritedStart(ctx, inherited)
	if err != nil {
		return nil, err
	}
	switch {
	case req.Key != "":
		// With the id derived, the store's compare-and-append admits one start.
		start.ID = journal.DerivedID("run", "key", d.engine.App, req.Key)
		given, _ := json.Marshal([]any{start.Agent, input, withoutRuns(req.History), journal.CleanMap(req.Data)})
		start.Fingerprint = ids.Sum(string(given))
	case len(h.unanswered) > 0:
		start.ID = journal.DerivedID("run", "history", h.unanswered[0].ID)
	}
	if d.engine.Journal == nil && d.checkout == nil && !inherited.isEmpty() { // the next run will ask for that
		d.checkout = d.engine.Recent().checkOutNew(d.journal)
	}
	d.log = d.journal.NewLog(start.ID)
	takeUp, err := d.takeUp(ctx, h, start, req.Decisions)
	if err != nil {
		return nil, err
	}
	return func(tx *journal.Tx, g *gate.Gate) error {
		if tx.Len > 0 {
			if tx.Fingerprint != start.Fingerprint {
				return errkind.Errorf(journal.ErrConflict, "the key %q started run %s with another agent, input or data; use a new key", req.Key, tx.ID)
			}
			if contradicts(start.Data, tx.Data) { // two histories were taken in at once
				return errOtherData
			}
			d.observed = tx.Len
			return nil
		}
		d.addStart(ctx, tx, inherited, start)
		h.replay(tx, d.sender())
		if err := takeUp(tx, g); err != nil {
			return err
		}
		return addInput(tx, input, d.sender(), "")
	}, nil
}

// inheritedStart returns what is fixed about a new run of this lineage.
func (d *driver) inheritedStart(ctx context.Context, l lineage) (_ *journal.Start, err error) {
	start := d.newStart(l.data)
	_, start.Prompters = l.starter()
	start.ByAgent = l.byAgent
	start.Instructions, err = d.agents.Root.instructions(ctx, l.data)
	return start, err
}

func (d *driver) addStart(ctx context.Context, tx *journal.Tx, l lineage, start *journal.Start) {
	start.SecretArgs = d.secretArgs
	starter, _ := l.starter()
	limits := d.agents.Root.Limits.Or(journal.Limits{Turns: defaultMaxTurns})
	tx.Add(journal.Event{Type: journal.RunStarted, By: starter, For: l.owner, Start: start, Limits: limits, Trace: d.traceparent(ctx)})
}

// withoutRuns returns messages as a fingerprint sums them up, whichever run they were read from.
func withoutRuns(messages []model.Message) []model.Message {
	plain := append([]model.Message{}, messages...)
	for i := range plain {
		plain[i].Run = ""
	}
	return plain
}

const defaultMaxTurns = 20

// newStart returns what is fixed about a new run.
func (d *driver) newStart(data map[string]string) *journal.Start {
	return &journal.Start{ID: ids.New("run"), App: journal.Clean(d.engine.App), Agent: d.agents.Root.Name, Origin: journal.Clean(d.engine.Origin), Data: data}
}
