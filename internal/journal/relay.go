package journal

import (
	"context"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/model"
)

// A Relay is what an earlier run of a conversation hands to the latest.
type Relay struct {
	// Results take the place of their placeholders.
	Results []model.Result `json:"results"`
	// Passed names the budgets that a person let those calls pass.
	Passed []string `json:"passed,omitempty"`
	// SecretsIn is that run, if it has a secret argument.
	SecretsIn string `json:"secrets_in,omitzero"`
}

// advanceConversation does, in the commit that calls for it, what a run owes its conversation.
func (tx *Tx) advanceConversation(ctx context.Context) error {
	if tx.Link == nil {
		return nil
	}
	latest := tx
	if results := tx.newResults(); len(results) > 0 {
		var err error
		latest, err = tx.relay(ctx, results)
		if err != nil {
			return err
		}
	}
	// A message that came while the run was at work must not wait with its calls.
	if latest.IsLatest() && latest.Status == StatusWaiting && len(latest.Root.Queued) > 0 {
		tx.startNext(latest, latest.Continue(ByRule))
	}
	return nil
}

// newResults returns those that this commit gives to calls with placeholders.
func (tx *Tx) newResults() (results []model.Result) {
	if len(tx.placeholders) == 0 {
		return nil
	}
	for _, rec := range tx.Records[tx.first:] {
		e := rec.event
		if e.Type == CallTold && slices.Contains(tx.placeholders, e.Call) {
			results = append(results, tx.Call(e.Call).ResultWithPrefix(e.Text))
		}
		if e.Type != RunCanceled {
			continue
		}
		for c := range tx.Root.Calls() {
			if _, told := tx.Root.Results[c.ID]; !told && slices.Contains(tx.placeholders, c.ID) {
				results = append(results, c.ResultWithPrefix(c.ResultPrefix(nil)))
			}
		}
	}
	return results
}

// relay puts results in place of their placeholders, and has the conversation's model told.
// It returns the transaction of the run that is then the latest.
func (tx *Tx) relay(ctx context.Context, results []model.Result) (*Tx, error) {
	head, err := tx.journal.Latest(ctx, tx.App, tx.Link.ID)
	if err != nil {
		return nil, err
	}
	latest, err := tx.Join(ctx, head.ID)
	if err != nil {
		return nil, err
	}
	if latest.Continued {
		return nil, ErrBehind
	}
	tx.handedOn = true
	if latest.AtRest() {
		link := latest.Continue(ByRule)
		link.Carried, link.Account = tx.Counted(), tx.AccountRun()
		if latest.Link.Account != "" && latest.Counted().Turns > link.Carried.Turns { // nobody has spoken since the last relay
			link.Carried = latest.Counted()
		}
		latest = tx.startNext(latest, link)
	}
	relay := &Relay{Results: results}
	if tx.ownSecrets {
		relay.SecretsIn = tx.ID
	}
	// A tool's own words stay in its result, where the model does not take them for the user's.
	note := "This is a notice, not a message from the user."
	for _, result := range results {
		c := tx.Call(result.CallID)
		note += fmt.Sprintf(" Your earlier call to %s, which was waiting, has ended (%s), and its result above now says how.", c.Tool, c.State)
		for _, shown := range c.Budgets {
			if shown.Over && !shown.Deny && c.Allowed() {
				relay.Passed = append(relay.Passed, shown.Budget)
			}
		}
	}
	latest.Add(Event{Type: Input, By: ByRule, Relay: relay, Messages: []model.Message{model.Text(model.User, note+" Tell the user.")}})
	return latest, nil
}

// startNext starts the run after one that was just continued, with the same agent, instructions and limits.
func (tx *Tx) startNext(before *Tx, link *Link) *Tx {
	tx.handedOn = true
	next := tx.journal.begin(newRun(Head{ID: ConversationRun(before.App, link.ID, link.Number)}))
	tx.joined = append(tx.joined, next)
	start := &Start{
		ID: next.ID, App: before.App, Agent: before.Agent, Origin: before.Origin, Data: before.Data,
		Instructions: before.Root.Instructions, Prompters: before.Prompters(), Link: link, ByAgent: before.ByAgent,
	}
	next.Add(Event{Type: RunStarted, By: before.StartedBy, For: before.AgentOwner, Start: start, Limits: before.Limits})
	if before.Current != before.Agent {
		next.Add(Event{Type: AgentChanged, Start: &Start{Agent: before.Current, Instructions: before.Root.Instructions}})
	}
	return next
}
