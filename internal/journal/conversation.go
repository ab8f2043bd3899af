package journal

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/model"
)

// A conversation is a chain of runs. Each stores only what is new, and only the latest takes
// messages. The next begins in the same commit as the [RunContinued] of the one before, so a
// conversation cannot fork.
//
// A run may be continued while its calls still wait. The conversation then holds a placeholder for
// each result. When such a call ends, its run relays the result to the latest one, and asks no
// model itself.

// inConversation is the part of a run's fold that is about its conversation.
type inConversation struct {
	// past is no part of the fold, and is empty until it is loaded.
	past past
	keys []MessageKey
	// relayed are the results that have come for the earlier runs' placeholders, and awaited the
	// calls that still lack one.
	relayed []model.Result
	awaited []Awaited
	// awaitedInTurn is what awaited was when the model last replied.
	awaitedInTurn []Awaited
	// passed is [Relay.Passed] of the relays that the model has yet to read.
	passed []string
	// flagged means that the run last failed because its provider refused the content.
	flagged bool

	// These are set when the run is continued: the hash of that event, the run's part of the
	// conversation, and the calls that have placeholders in that.
	continuedAt  string
	part         []model.Message
	placeholders []string
	leftMessages bool
}

// A Link is a run's place in a conversation.
type Link struct {
	// ID is the caller's own, and Number counts the conversation's runs from 1.
	ID     string `json:"id"`
	Number int    `json:"number"`
	// After is the hash of the event that continued the run before.
	After string `json:"after,omitzero"`
	// Awaited are the earlier runs' calls that had no result when this one began.
	Awaited []Awaited `json:"awaited,omitempty"`
	// SecretsIn is the latest earlier run that has a secret argument.
	SecretsIn string `json:"secrets_in,omitzero"`
	// A run that a relay began is no new request. It goes on with the counts in Carried, and with the
	// per-run budgets of the run in Account, or two waiting calls could keep each other going for ever.
	Carried Limits `json:"carried,omitzero"`
	Account string `json:"account,omitzero"`
}

// An Awaited call has a placeholder in the conversation.
type Awaited struct {
	Run  string `json:"run"`
	Call string `json:"call"`
}

// AwaitedRuns returns the runs of some awaited calls, each once.
func AwaitedRuns(calls []Awaited) (runs []string) {
	for _, a := range calls {
		runs = append(runs, a.Run)
	}
	return slices.Compact(runs)
}

// ConversationKey identifies a conversation among all apps'.
func ConversationKey(app, id string) string { return ids.Sum("conversation", app, id) }

// ConversationRun returns the id of one of a conversation's runs.
func ConversationRun(app, id string, number int) string {
	return DerivedID("run", "conversation", app, id, strconv.Itoa(number))
}

// ConversationKey returns that of the run's conversation, or "" if it is in none.
func (h *Head) ConversationKey() string {
	if h.Link == nil {
		return ""
	}
	return ConversationKey(h.App, h.Link.ID)
}

// IsLatest reports whether the run is the one that takes its conversation's messages.
func (h *Head) IsLatest() bool { return h.Link != nil && !h.Continued }

// AtRest reports whether the run can be continued: no process is at work on it, or is about to be.
func (h *Head) AtRest() bool { return h.Status != StatusRunning && h.Status != StatusReady }

// Latest returns the head of a conversation's latest run.
func (j *Journal) Latest(ctx context.Context, app, id string) (Head, error) {
	heads, err := j.store.Heads(ctx, Query{Conversation: ConversationKey(app, id), Newest: true, Limit: 1})
	switch {
	case err != nil:
		return Head{}, err
	case len(heads) > 0 && !heads[0].Continued:
		return heads[0], heads[0].Damage
	case len(heads) > 0: // pruning begins at the end, and has not finished
		return Head{}, errConversationPruned(id)
	}
	_, err = j.store.Head(ctx, ConversationRun(app, id, 1))
	switch {
	case err == nil: // it has just begun
		return j.Latest(ctx, app, id)
	case errors.Is(err, ErrPruned):
		return Head{}, errConversationPruned(id)
	case errors.Is(err, ErrNotFound):
		return Head{}, NoConversation(id)
	}
	return Head{}, err
}

// NoConversation returns the [ErrNotFound] of a conversation.
func NoConversation(id string) error {
	return errkind.Errorf(ErrNotFound, "there is no conversation %.80q", id)
}

func errConversationPruned(id string) error {
	return errkind.Errorf(ErrPruned, "the conversation %.80q has been pruned; begin one with another id", id)
}

// Awaited returns the calls of earlier runs whose results the model lacked in its last turn.
func (r *Run) Awaited() []Awaited { return r.awaitedInTurn }

// Passed reports whether a person let a call pass a budget, whose result has just been relayed.
func (r *Run) Passed(budget string) bool { return slices.Contains(r.passed, budget) }

// AccountRun returns the period of the run's per-run budgets. That is a run's id or, for a call from
// outside, stands for its caller's conversation.
func (h *Head) AccountRun() string {
	if h.Outside != nil && h.Outside.Conversation != "" {
		return DerivedID("conversation", h.App, h.StartedBy, h.Outside.Conversation)
	}
	if h.Link != nil && h.Link.Account != "" {
		return h.Link.Account
	}
	return h.ID
}

// Counted returns the turns, calls and tokens that count towards the run's limits.
func (r *Run) Counted() Limits {
	n := Limits{Turns: r.Turns, Calls: len(r.Calls), Tokens: r.Usage.InputTokens + r.Usage.OutputTokens}
	if r.Link != nil {
		n = Limits{n.Turns + r.Link.Carried.Turns, n.Calls + r.Link.Carried.Calls, n.Tokens + r.Link.Carried.Tokens}
	}
	return n
}

// applyInput folds what a message brings besides its text.
func (r *Run) applyInput(e *Event) {
	if e.Key != "" {
		r.keys = append(r.keys, MessageKey{Key: e.Key, Run: r.ID, Sum: SumOf(e.Messages)})
	}
	if e.Relay == nil {
		return
	}
	for _, result := range e.Relay.Results {
		r.relayed = append(r.relayed, result)
		r.awaited = slices.DeleteFunc(slices.Clone(r.awaited), func(a Awaited) bool { return a.Call == result.CallID })
	}
	r.passed = append(r.passed, e.Relay.Passed...)
	if e.Relay.SecretsIn != "" {
		r.RelayedSecrets = append(slices.Clip(r.RelayedSecrets), e.Relay.SecretsIn)
	}
}
