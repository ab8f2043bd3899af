package token

import (
	"context"
	"slices"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// Calls and agents know a person only by name, and outlast their being revoked or unlinked. This
// file keeps the person from coming back under another name, and the name from serving another person.

// errSecondName is the conflict of someone who may be a revoked person, and would count again on a call.
var errSecondName = errkind.Errorf(ledger.ErrConflict, "a second name")

// checkFormerNames refuses a person who may have been listed under another name, while a call that
// waits has a vote from that name, or was asked for by it.
func (e *edit) checkFormerNames(ctx context.Context, d *draft, listed []Token) error {
	gone, err := e.Of(d.App).holders(ctx, revoked)
	if err != nil {
		return err
	}
	var names []string
	for _, former := range gone {
		if !sameName(former.Name, d.Name) && d.mayHaveBeen(former.Token, listed) {
			names = append(names, former.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	calls := desk.New(e.ledger, ledger.Scope{App: d.App, AllApps: true, AllRuns: true}, desk.Options{})
	const batch = 100
	for c, err := range calls.Scan(ctx, desk.Search{States: []ledger.State{ledger.Pending, ledger.Held, ledger.Unknown}}, batch) {
		if err != nil {
			return err
		}
		people := peopleWithNoFurtherVote(c.Call)
		at := slices.IndexFunc(names, func(name string) bool { return desk.IncludesPerson(people, name) })
		if at >= 0 {
			return errkind.Errorf(errSecondName, "%[1]s may be %[2]s, who was revoked, and so could count twice on %[3]s; first have that call decided or canceled, "+
				"or add that person again under the name %[2]s, with their address", d.Name, names[at], c.ID)
		}
	}
	return nil
}

// mayHaveBeen reports whether what the edit gives a person could be that of someone who was revoked.
func (d *draft) mayHaveBeen(former Token, listed []Token) bool {
	takesAddress := d.Address() != d.before.Address() || d.before.ID == ""
	isNewFromCompany := d.before.ID == "" && d.Issuer != ""
	isListedAgain := slices.ContainsFunc(listed, func(t Token) bool { return sameName(t.Name, former.Name) })
	switch {
	case d.Role == inbox.Agent || former.Role == inbox.Agent:
		return false
	case d.Slack != d.before.Slack && sameSlackUser(d.Slack, former.Slack):
		return true
	case former.Address() == "":
		return isNewFromCompany && !isListedAgain
	}
	return takesAddress && d.Address() == former.Address()
}

// peopleWithNoFurtherVote names those who have asked for a call or voted on it, if that keeps them from approving it.
func peopleWithNoFurtherVote(c ledger.Call) []string {
	if len(c.Quorums) == 0 && c.Confirmer == "" && !c.Unjudged {
		return nil
	}
	people := append([]string{c.RequestedBy, c.Requester, c.AgentOwner}, c.PromptedBy...)
	for _, vote := range desk.OpenVotes(c) {
		people = append(people, vote.By, vote.For)
	}
	return people
}

// endAgentsOf ends the tokens of a person's agents, which would otherwise work again for whoever
// next has that person's name.
func (e *edit) endAgentsOf(ctx context.Context, owner Token) error {
	all, err := e.Of(owner.App).List(ctx)
	if err != nil {
		return err
	}
	for _, t := range all {
		if !owner.owns(t) {
			continue
		}
		h, stored, err := e.Of(t.App).holder(ctx, t.Name)
		if err != nil {
			return err
		}
		if stored.Body == nil { // it has just been revoked, and so this edit will be prepared again
			continue
		}
		agent := newDraft(h, stored)
		agent.Generation++
		if err := e.save(ctx, agent, "ended its token with the access of "+owner.Name); err != nil {
			return err
		}
	}
	return nil
}
