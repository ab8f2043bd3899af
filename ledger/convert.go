package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/bridge/hook"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// This file turns what the journal stores into this package's types. The rest of signoff
// reaches it through package bridge.
func init() {
	hook.Journal, hook.Ledger = journalOf, newLedger
	hook.Call, hook.Shown, hook.Event = newCall, shown, newEvent
	hook.Decision, hook.Quorum, hook.Quorums = Decision.stored, Quorum.stored, newQuorums
	hook.Bounds = func(v *View) *journal.View { return &v.runs }
	hook.Masker = (*View).masker
	hook.Mask = func(v *View, records []journal.Record) any { return v.newMask(records...) }
}

func journalOf(l *Ledger) *journal.Journal {
	if l == nil {
		return nil
	}
	return l.journal
}

func newLedger(j *journal.Journal) *Ledger {
	if j == nil {
		return nil
	}
	return &Ledger{journal: j, whole: wholeView(j)}
}

// newCall returns a call that shares nothing with c.
func newCall(c *journal.Call) Call {
	call := Call{
		ID: c.ID, Run: c.Run, Agent: c.Agent, Tool: c.Tool, Source: c.Source, State: State(c.State),
		Args: json.RawMessage(c.Args), Edited: c.Edited, Digest: c.Digest, Reason: c.Why(),
		ProviderID: c.ProviderID, Data: maps.Clone(c.Data), Remote: c.Remote, Quorums: newQuorums(c.Quorums),
		RequestedBy: c.RequestedBy, RequestedAt: c.RequestedAt, ExpiresAt: c.ExpiresAt,
		DecidedBy: c.DecidedBy, DecidedAt: c.DecidedAt, Message: c.Message, Note: c.Note,
		Attempts: len(c.Attempts), ResolvedBy: c.Resolution.By, Conflict: c.Conflict,
		Path: slices.Clone(c.Path), Parent: c.Parent, Hosted: c.Hosted, Preview: c.Preview, Stamp: c.Stamp, Job: c.Job,
		Metadata: maps.Clone(c.Metadata), DecisionMetadata: maps.Clone(c.DecisionMetadata), Approved: c.Allowed(),
		Server: c.Server, ServerTool: c.ServerTool, Shell: c.Shell, Rule: c.Rule, Priced: c.Priced(), Cost: c.Quoted(), Budgets: slices.Clone(c.Budgets),
		SecretArgs: slices.Clone(c.SecretArgs), PromptedBy: slices.Clone(c.PromptedBy), Unjudged: c.Unjudged,
	}
	call.Charges, call.Repricing, call.AcknowledgedBy = newCharges(c), c.Repricing, c.AcknowledgedBy
	call.Conversation, call.Joins, call.Resembles = c.Conversation, c.Joins, c.Resembles
	call.Confirmer, call.ConfirmReason, call.Confirming, call.ConfirmOnly = c.Confirmer, c.ConfirmReason, c.Confirming(), c.ConfirmOnly
	call.App, call.AgentOwner, call.ForOwner, call.EscalatesAt = c.App, c.AgentOwner, c.ForOwner, c.EscalatesAt()
	for _, s := range c.Marks {
		if line := journal.CommandLine(c.Shell, c.Args); s.End <= len(line) {
			call.Marked = append(call.Marked, Span{Start: s.Start, Text: line[s.Start:s.End]})
		}
	}
	call.Reminders, call.RemindsAt = c.Wait.Reminders, c.RemindsAt()
	call.Votes, call.Ballots = journal.Voters(c.Votes), newVotes(c.Votes)
	call.addPeople(c)
	if len(c.OtherRules) > 0 {
		call.Rules = slices.DeleteFunc(slices.Concat([]string{c.Rule}, c.OtherRules), func(rule string) bool { return rule == "" })
	}
	if c.Proposed != "" {
		call.ChangedArgs = args.Changed(c.Proposed, c.Args)
		if _, err := args.Parse(c.Proposed); err == nil {
			call.ProposedArgs = json.RawMessage(c.Proposed)
		}
	}
	if c.Outside != nil {
		call.Outside, call.Requester, call.RequestNote = true, c.Outside.Requester, c.Outside.Note
		call.CallerAgent, call.CallerConversation = c.Outside.Label, c.Outside.Conversation
	}
	if c.ResultIsJSON {
		call.ResultJSON = json.RawMessage(c.Result)
	}
	if len(c.Holds) > 0 && c.SpentIsKnown() {
		call.Spent = money.FromMicros(c.Spent())
	}
	// While it may yet be tried, it keeps the price of that, whatever an earlier attempt was settled at.
	if len(c.Holds) > 0 {
		last := c.Holds[len(c.Holds)-1]
		keepsPrice := call.State == Pending || call.State == Approved || call.State == Unknown && last.SettledBy != ""
		if !keepsPrice {
			call.Cost = last.Cost
		}
	}
	if c.Flaw != "" {
		call.Args, call.RawArgs = nil, c.Args
	}
	if len(c.Attempts) > 0 || c.Deferred {
		call.IdempotencyKey = c.IdempotencyKey()
	}
	switch {
	case call.State == Succeeded || call.State == Failed:
		call.Result = c.Result
	case call.State == Unknown:
		call.Reason, call.RetryVotes, call.RetryBallots = c.UnknownReason, journal.Voters(c.RetryVotes), newVotes(c.RetryVotes)
	case c.WaitsForJob():
		call.Reason = "its job has not ended"
	case call.State == External:
		call.Reason = "its result comes from elsewhere"
	}
	if c.Damage != nil {
		call.Args, call.Reason = nil, c.Damage.Error()
	}
	return call
}

func shown(ctx context.Context, j *journal.Journal, c *journal.Call) (Call, error) {
	whole := wholeView(j)
	return whole.withRepeats(ctx, c)
}

// newEvent returns an event that shares only its files' data with r.
func newEvent(r *journal.Record) (Event, error) {
	e, err := r.Event()
	if err != nil {
		return Event{}, err
	}
	event := Event{
		Run: r.Run, Seq: r.Seq, At: e.At, Type: string(e.Type), By: e.By, Via: string(e.Via), Call: e.Call,
		Digest: e.Digest, Attempt: e.Attempt, Action: Action(e.Action), Text: e.Text, Note: e.Note, Files: slices.Clone(e.Files), Hash: r.Hash,
		Parent: e.Thread, Metadata: maps.Clone(e.Metadata), Rule: e.Rule, Cost: e.Cost,
		Model: e.Model, Usage: e.Usage, Agent: e.Agent, Charge: e.Charge, Grant: e.Grant, For: e.For, Groups: slices.Clone(e.Groups),
	}
	for _, m := range e.Messages {
		event.Messages = append(event.Messages, m.Clone())
	}
	arguments := e.Args
	switch {
	case e.Request != nil:
		event.Tool, event.Text, event.Metadata, arguments = e.Request.Tool, e.Request.Why(), maps.Clone(e.Request.Metadata), e.Request.Args
		event.Preview, event.Rule, event.Cost = e.Request.Preview, e.Request.Rule, cmp.Or(e.Cost, e.Request.Cost)
	case e.Reserve != nil:
		event.Cost = e.Reserve.Cost
	case e.Start != nil:
		event.Agent = e.Start.Agent
	case e.Type == journal.HostedRan || e.Type == journal.CallReturned:
		event.Tool, event.Action = cmp.Or(e.Tool, &journal.Tool{}).Name, Succeed
		if e.Outcome != model.Succeeded {
			event.Action = Fail
		}
	case e.Tool != nil:
		event.Tool, event.Text = e.Tool.Name, e.Tool.Source
	case e.Shortening != nil:
		event.Text = e.Shortening.Summary
	case e.Standing != nil:
		event.Tool, event.Action, event.Text = e.Standing.Tool, Action(e.Standing.Action), cmp.Or(e.Standing.Text(), e.Standing.Message)
	}
	unusable := e.Request != nil && e.Request.Flaw != "" || e.Type == journal.HostedRan && !json.Valid([]byte(arguments))
	if unusable {
		event.RawArgs = arguments
	} else if arguments != "" {
		event.Args = json.RawMessage(arguments)
	}
	return event, nil
}

// stored returns the decision as the journal takes it.
func (d Decision) stored() journal.Decision {
	return journal.Decision{
		Call: d.Call, Action: journal.Action(d.Action), Args: d.Args, Message: d.Message, Typed: d.Typed,
		Standing: d.Standing, MaxCalls: d.MaxCalls, MaxCost: d.MaxCost, Until: d.Until, Cost: d.Cost,
		By: d.By, Note: d.Note, Digest: d.Digest, Attempts: d.Attempts, Metadata: d.Metadata, Charge: d.Charge, Corrects: d.Corrects,
		Confirmation: d.Confirmation, Groups: d.Groups, GrantTo: string(d.GrantTo), Free: d.Free,
	}
}
