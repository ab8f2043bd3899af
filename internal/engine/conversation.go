package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// errMovedOn means that a conversation changed between its reading and a commit, so that the
// request has to be prepared again.
var errMovedOn = errors.New("the conversation has moved on")

// maxID bounds the id of a conversation, and the key of a message in one.
const maxID = 256

func checkConversation(req Request, hasLedger bool) error {
	plain := func(id string) bool {
		return len(id) <= maxID && id == journal.Clean(id) && !strings.ContainsFunc(id, unicode.IsControl)
	}
	switch {
	case !hasLedger:
		return errkind.Errorf(journal.ErrInvalid, "a Request.Conversation takes a Runner.Ledger; ledger.Memory() will do")
	case !plain(req.Conversation) || !plain(req.Key):
		return errkind.Errorf(journal.ErrInvalid, "a conversation's id and a message's key must be plain text, of %d bytes at most", maxID)
	case req.Run != nil:
		return errkind.Errorf(journal.ErrInvalid, "a request cannot have both a Run and a Conversation")
	}
	return nil
}

// fromConversation returns the step that brings a request to its conversation. A message begins
// a run of its own or, if the latest is still at work, joins that one.
func (d *driver) fromConversation(ctx context.Context, req Request, input []model.Message) (step, error) {
	if err := checkConversation(req, d.journal != nil); err != nil {
		return nil, err
	}
	head, err := d.journal.Latest(ctx, journal.Clean(d.engine.App), req.Conversation)
	if errors.Is(err, journal.ErrNotFound) && len(input) > 0 && !req.Guest {
		return d.beginConversation(ctx, req, input)
	}
	if err != nil {
		return nil, err
	}
	if err := checkOwner(&head, req, d.by); err != nil {
		return nil, err
	}
	if d.catchUp(ctx, &head) {
		return nil, errMovedOn
	}
	latest, err := d.openWithPast(ctx, head.ID)
	if err == nil {
		err = latest.ApplyTimeouts(ctx)
	}
	if err != nil {
		return nil, err
	}
	sent, repeated := latest.FindKey(req.Key)
	switch {
	case repeated && sent.Sum != journal.SumOf(input):
		return nil, errkind.Errorf(journal.ErrConflict, "the key %q was given to another message of this conversation; use a new key", req.Key)
	case repeated:
		d.log, err = d.openWithPast(ctx, sent.Run)
		d.unanswered = true
		return func(*journal.Tx, *gate.Gate) error { return nil }, err
	case len(req.History) > 0:
		return nil, errkind.Errorf(journal.ErrConflict, "the conversation %.80q has begun, and so takes no History; send only the new message", req.Conversation)
	case len(req.Decisions) > 0 && len(input) > 0:
		return nil, errkind.Errorf(journal.ErrInvalid, "a request to a conversation brings decisions or a message, not both")
	case len(req.Decisions) > 0:
		return d.decideInConversation(ctx, latest, req)
	case len(input) > 0 && latest.AtRest():
		return d.continueConversation(ctx, latest, req, input)
	}
	d.log, d.unanswered = latest, true
	return func(tx *journal.Tx, _ *gate.Gate) error {
		_, repeated := tx.FindKey(req.Key)
		if len(input) > 0 && (repeated || tx.Continued || tx.AtRest()) {
			return errMovedOn
		}
		return addInput(tx, input, d.sender(), req.Key)
	}, nil
}

// checkOwner refuses a request from anyone but a conversation's owner, or with other data.
func checkOwner(latest *journal.Head, req Request, by string) error {
	if by != latest.StartedBy && !req.Guest {
		return errkind.Errorf(journal.ErrForbidden, "the conversation %.80q is someone else's; use another id or, to speak in it all the same, set Request.Guest", latest.Link.ID)
	}
	if req.ByAgent && !latest.ByAgent && !req.Guest {
		return errkind.Errorf(journal.ErrForbidden, "the conversation %.80q is an end user's, in whose name no agent speaks; set Request.Guest, and a By of the agent's own", latest.Link.ID)
	}
	if req.Data != nil && !sameTenant(journal.CleanMap(req.Data), latest.Data) {
		return errkind.Errorf(journal.ErrForbidden, "the conversation %.80q has other Data; give the same or none, or use another id", latest.Link.ID)
	}
	return nil
}

// sameTenant reports whether a request's data is a conversation's. That may have more, from the
// run that its history came from.
func sameTenant(given, stored map[string]string) bool {
	for key, value := range given {
		if old, found := stored[key]; !found || old != value {
			return false
		}
	}
	return (len(given) > 0 || len(stored) == 0) && given[journal.TenantKey] == stored[journal.TenantKey]
}

// catchUp advances, once for each request that waits for its answer, the conversation's earlier runs
// that are due. With no worker, nothing else would. It reports whether there were any.
func (d *driver) catchUp(ctx context.Context, latest *journal.Head) (found bool) {
	if !d.catchesUp {
		return false
	}
	d.catchesUp = false
	for _, run := range journal.AwaitedRuns(latest.Link.Awaited) {
		head, err := d.journal.Store().Head(ctx, run)
		if err != nil || !head.IsDue(d.journal.Now()) || head.Agent != d.agents.Root.Name {
			continue
		}
		earlier := d.engine.newDriver(d.agents, nil)
		earlier.log, err = d.journal.Open(ctx, run)
		if err == nil {
			earlier.observed, earlier.by, earlier.forWorker, found = earlier.log.Len, d.by, true, true
			err = earlier.runToPause(ctx, nil)
		}
		if err != nil { // the message is to be answered all the same
			d.engine.Logger.WarnContext(ctx, "an earlier run of the conversation could not go on", slog.String("run", run), slog.Any("error", err))
		}
	}
	return found
}

func (d *driver) openWithPast(ctx context.Context, run string) (*journal.Log, error) {
	log, err := d.journal.Reopen(ctx, run)
	if err != nil {
		return nil, err
	}
	return log, log.LoadPast(ctx)
}

// decideInConversation makes the run of the request's decisions the one to go on with.
func (d *driver) decideInConversation(ctx context.Context, latest *journal.Log, req Request) (step, error) {
	c, err := d.journal.Store().Call(ctx, req.Decisions[0].Call)
	if errors.Is(err, journal.ErrNotFound) || err == nil && (c.Conversation != req.Conversation || c.App != latest.App) {
		return nil, errkind.Errorf(journal.ErrNotFound, "the conversation %.80q has no call %.80q", req.Conversation, req.Decisions[0].Call)
	}
	d.log = latest
	if err == nil && c.Run != latest.ID {
		d.log, err = d.journal.Reopen(ctx, c.Run)
	}
	return func(*journal.Tx, *gate.Gate) error { return nil }, err
}

// beginConversation returns the step that starts a conversation's first run, from any history.
func (d *driver) beginConversation(ctx context.Context, req Request, input []model.Message) (step, error) {
	h, err := readHistory(req.History)
	if err != nil {
		return nil, err
	}
	if len(h.unanswered)+len(req.Decisions) > 0 {
		return nil, errkind.Errorf(journal.ErrInvalid, "a conversation cannot begin with calls that have no results; finish or cancel their run first")
	}
	inherited, err := d.inherit(ctx, req, h.from)
	if err != nil {
		return nil, err
	}
	first := journal.Link{ID: req.Conversation, Number: 1}
	begin, err := d.startInConversation(ctx, inherited, h, first)
	return func(tx *journal.Tx, g *gate.Gate) error {
		if tx.Len > 0 {
			return errMovedOn
		}
		if err := begin(tx, g, new(first)); err != nil {
			return err
		}
		return addInput(tx, input, d.sender(), req.Key)
	}, err
}

// continueConversation returns the step that starts the run after the latest, which is at rest.
func (d *driver) continueConversation(ctx context.Context, latest *journal.Log, req Request, input []model.Message) (step, error) {
	h := &history{}
	if latest.Agent == d.agents.Root.Name && d.agents.byName[latest.Current] != nil { // a handoff lasts
		h.agent = latest.Current
	}
	inherited := lineage{data: latest.Data, people: slices.Insert(latest.Prompters(), 0, latest.StartedBy), byAgent: latest.ByAgent, owner: latest.AgentOwner}
	begin, err := d.startInConversation(ctx, inherited, h, journal.Link{ID: req.Conversation, Number: latest.Link.Number + 1})
	return func(tx *journal.Tx, g *gate.Gate) error {
		before, err := tx.Join(ctx, latest.ID)
		if err != nil {
			return err
		}
		// Any change since it was read may have brought this very message.
		if tx.Len > 0 || before.Continued || before.Len != latest.Len {
			return errMovedOn
		}
		if err := begin(tx, g, before.Continue(d.by)); err != nil {
			return err
		}
		return addInput(tx, input, d.sender(), req.Key)
	}, err
}

// startInConversation readies the new run at a place in a conversation, and returns the function
// that starts it.
func (d *driver) startInConversation(ctx context.Context, l lineage, h *history, place journal.Link) (func(*journal.Tx, *gate.Gate, *journal.Link) error, error) {
	start, err := d.inheritedStart(ctx, l)
	if err != nil {
		return nil, err
	}
	start.ID = journal.ConversationRun(start.App, place.ID, place.Number)
	d.log, d.unanswered = d.journal.NewLog(start.ID), true
	takeUp, err := d.takeUp(ctx, h, start, nil)
	return func(tx *journal.Tx, g *gate.Gate, link *journal.Link) error {
		linked := *start
		linked.Link = link
		d.addStart(ctx, tx, l, &linked)
		h.replay(tx, d.sender())
		return takeUp(tx, g)
	}, err
}

// followConversation moves the driver to its conversation's latest run, if the run that it has
// just left off has handed that something to answer. It reports whether it did.
func (d *driver) followConversation(ctx context.Context) (bool, error) {
	handedOn := d.log.HandedOn || d.unanswered && d.log.Continued && d.log.LeftMessages()
	if !handedOn {
		return false, nil
	}
	head, err := d.journal.Latest(ctx, d.log.App, d.log.Link.ID)
	if err != nil || head.Agent != d.agents.Root.Name {
		return false, err
	}
	latest, err := d.journal.Open(ctx, head.ID)
	if err != nil {
		return false, err
	}
	d.log, d.observed, d.asOf, d.unanswered = latest, 0, 0, true
	return true, nil
}
