package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// Proposal is signoff.Proposal.
type Proposal struct {
	Args            json.RawMessage
	Key             string
	Wait            time.Duration
	By              string
	Requester, Note string
	Data            map[string]string
	Agent           string
	AgentOwner      string

	Label, Conversation string
	Messages            []model.Message
	Schema              json.RawMessage
	Preview             string
	Rejoin              bool
}

// Outcome is signoff.Outcome.
type Outcome struct {
	Call  ledger.Call
	Text  string
	Files []model.File
}

// Propose takes a call from outside through the gate, in a run of its own that has no model.
// The root agent has only the call's tool.
func (e *Engine) Propose(ctx context.Context, agents *Agents, p Proposal) (Outcome, error) {
	d := e.newDriver(agents, nil)
	first, err := d.prepareProposal(ctx, p)
	if err == nil {
		err = d.runToPause(ctx, first)
	}
	if err == nil {
		err = d.awaitDecision(ctx, time.Now().Add(p.Wait))
	}
	if !d.matched || len(d.log.Calls) == 0 {
		return Outcome{}, err
	}
	if err == nil && e.Journal == nil && !d.log.Closed() {
		err = errors.New("the call waits for someone, and there is nowhere to keep it; set Runner.Ledger, or a Runner.Approver that decides")
	}
	return e.outcomeOf(d.log.Calls[0]), err
}

// prepareProposal opens a proposal's run, and returns the step that begins it, or finds it begun.
func (d *driver) prepareProposal(ctx context.Context, p Proposal) (step, error) {
	d.by = journal.Clean(cmp.Or(p.By, journal.Anonymous))
	start := d.newStart(journal.CleanMap(p.Data))
	start.Outside = &journal.Outside{
		Requester: journal.Clean(p.Requester), Note: journal.Clean(p.Note), Label: journal.Clean(p.Label), Conversation: journal.Clean(p.Conversation),
	}
	start.Schema = journal.Clean(string(p.Schema))
	call := model.Call{Name: d.agents.Root.List[0].Definition.Name, Args: cmp.Or(string(p.Args), "{}"), Salt: ids.New("salt")}
	given, _ := json.Marshal([]any{start.Agent, start.Data, start.Outside}) // it is plain data
	start.Fingerprint = ids.Sum(string(given), call.Name, args.Canonical(call.Args))
	d.journal = cmp.Or(d.journal, NewMemoryJournal())
	if p.Rejoin {
		var err error
		if p.Key, err = d.journal.RejoinKey(ctx, start.App, d.by, ids.Sum(p.Key, start.Fingerprint)); err != nil {
			return nil, err
		}
	}
	start.ID, call.ID = journal.OutsideIDs(start.App, d.by, cmp.Or(p.Key, ids.New("key")))
	cleanCall(&call)

	d.log = d.journal.NewLog(start.ID)
	if p.Key != "" {
		if err := d.log.Sync(ctx); err != nil && !errors.Is(err, journal.ErrNotFound) {
			return nil, err
		}
	}
	d.observed = d.log.Len
	return func(tx *journal.Tx, g *gate.Gate) error {
		d.matched = tx.Len == 0 || tx.Fingerprint == start.Fingerprint
		if !d.matched {
			return errkind.Errorf(journal.ErrConflict, "that key was used for %s, which has another tool, arguments, agent, conversation, requester, note or data; use a new key", call.ID)
		}
		if tx.Len == 0 {
			tx.Add(journal.Event{Type: journal.RunStarted, By: d.by, For: p.AgentOwner, Start: start, Trace: d.traceparent(ctx)})
			if said := textsOf(p.Messages); len(said) > 0 {
				tx.Add(journal.Event{Type: journal.Input, Messages: said})
			}
			g.Request(call)
		}
		return nil
	}, nil
}

// textsOf returns only the words of some messages. A call in one would open a turn.
func textsOf(messages []model.Message) (said []model.Message) {
	for _, m := range messages {
		if text := m.Text(); text != "" && (m.Role == model.User || m.Role == model.Assistant) {
			said = append(said, model.Text(m.Role, journal.Clean(text)))
		}
	}
	return said
}

// awaitDecision goes on with a waiting run whenever it changes, until it ends or the time is up.
func (d *driver) awaitDecision(ctx context.Context, until time.Time) error {
	for d.log.Waiting > 0 && !d.log.Closed() && time.Now().Before(until) {
		length := d.log.Len
		_, err := d.await(ctx)
		if err == nil && (d.log.Len > length || d.log.IsDue(d.journal.Now())) {
			err = d.runToPause(ctx, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) outcomeOf(c *journal.Call) Outcome {
	out := Outcome{Call: bridge.Call(c)}
	switch {
	case c.Ended() || c.State == journal.Unknown:
		result := c.ResultWithPrefix(c.ResultPrefix(e.wordRejection))
		out.Text, out.Files = result.Text, slices.Clone(result.Files)
	case c.State == journal.Pending:
		out.Text = fmt.Sprintf("This call has not run: it waits for a person's approval, as %s. Do not make it again.", c.ID)
	default:
		out.Text = fmt.Sprintf("This call has been let through, as %s, and has no result yet. Do not make it again.", c.ID)
	}
	return out
}

// Explain takes a call through the gate as the first of a new run, and stores nothing.
func (e *Engine) Explain(ctx context.Context, agents *Agents, call ledger.Call) (explained ledger.Call, err error) {
	d := e.newDriver(agents, nil)
	start := d.newStart(journal.CleanMap(call.Data))
	start.ByAgent = call.Outside || call.ForOwner
	m := model.Call{ID: ids.New("call"), ProviderID: "explained", Name: call.Tool, Args: cmp.Or(string(call.Args), call.RawArgs)}
	if call.Hosted {
		m.Hosted, m.Server, m.Name = true, call.Server, strings.TrimPrefix(call.Tool, gate.HostedPrefix(call.Server))
	}
	cleanCall(&m)
	agent, err := agents.Root.equipped(ctx, Scope{Run: start.ID, Agent: start.Agent, Data: call.Data})
	if err != nil {
		return ledger.Call{}, err
	}
	d.setEquipped("", agent)
	d.input.NoPreviews, d.input.ClosesOnPause = true, false
	d.journal = cmp.Or(d.journal, NewMemoryJournal())
	d.log = d.journal.NewLog(start.ID)
	err = d.updateGathering(ctx, func(tx *journal.Tx, g *gate.Gate) error {
		tx.Add(journal.Event{Type: journal.RunStarted, By: cmp.Or(call.RequestedBy, journal.Anonymous), For: call.AgentOwner, Start: start})
		g.Request(m)
		if err := cmp.Or(tx.Err(), ctx.Err()); err != nil {
			return err
		}
		explained = bridge.Call(tx.Call(m.ID))
		return errNotStored
	})
	if !errors.Is(err, errNotStored) {
		return ledger.Call{}, fmt.Errorf("explaining the call: %w", err)
	}
	return explained, nil
}
