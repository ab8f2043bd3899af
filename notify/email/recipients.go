package email

import (
	"context"
	"fmt"
	"net/mail"
	"slices"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

// An Approver is someone who may decide on calls. But for Address, fill it in as their inbox.User.
type Approver struct {
	// Name and Groups are what a rule's approvers list.
	Name   string
	Groups []string
	// Address is where their mail goes. With none, they get none.
	Address string
	// Data confines them to the runs whose data has all these pairs, such as a tenant. With no
	// Data they hear only of the runs that have none, unless AllRuns is set.
	Data    map[string]string
	AllRuns bool
}

func (a Approver) person() ledger.Person { return ledger.Person{Name: a.Name, Groups: a.Groups} }

// gets reports whether a notice is for the approver.
func (a Approver) gets(n notify.Notice) bool {
	return n.Type == notify.Test || a.isNamedBy(n.Data) && !n.Spares(a.person())
}

// isNamedBy reports whether the approver is among a call's, and can see it.
func (a Approver) isNamedBy(call notify.Summary) bool {
	return (asksAnyone(call) || a.person().In(call.Approvers)) && a.sees(call.Data)
}

// asksAnyone reports whether a call takes a vote from an approver whom no rule names.
func asksAnyone(call notify.Summary) bool {
	isOpen := func(q ledger.Quorum) bool { return len(q.Approvers) == 0 }
	return len(call.Approvers) == 0 || slices.ContainsFunc(call.Quorums, isOpen)
}

// sees reports whether a run with this data is in the approver's scope.
func (a Approver) sees(data map[string]string) bool {
	if len(a.Data) == 0 {
		return a.AllRuns || len(data) == 0
	}
	for key, want := range a.Data {
		if got, found := data[key]; !found || got != want {
			return false
		}
	}
	return true
}

// A letter is the notices for one recipient, oldest first.
type letter struct {
	to      *mail.Address
	notices []notify.Notice
}

// letters returns one for each mailbox that any of the notices is for.
func (c *Channel) letters(ctx context.Context, notices []notify.Notice) (letters []*letter, err error) {
	var approvers []Approver
	if c.approvers != nil {
		if approvers, err = c.approvers(ctx); err != nil {
			return nil, fmt.Errorf("the approvers cannot be listed: %w", err)
		}
	}
	addresses := c.addressesOf(approvers)
	byMailbox := map[string]*letter{}
	for _, n := range notices {
		recipients := slices.Clone(c.to)
		for i, a := range approvers {
			if addresses[i] != nil && a.gets(n) {
				recipients = append(recipients, addresses[i])
			}
		}
		if len(recipients) == 0 && n.Type == notify.Waiting {
			c.logger.Warn("no mail is sent about a call, since "+whyNobodyGets(n, approvers), "call", n.Data.ID, "approvers", n.Data.Approvers)
		}
		added := map[*letter]bool{}
		for _, to := range recipients {
			l := byMailbox[mailbox(to)]
			if l == nil {
				l = &letter{to: to}
				byMailbox[mailbox(to)], letters = l, append(letters, l)
			}
			if !added[l] {
				added[l], l.notices = true, append(l.notices, n)
			}
		}
	}
	return letters, nil
}

func whyNobodyGets(n notify.Notice, approvers []Approver) string {
	switch {
	case slices.ContainsFunc(approvers, func(a Approver) bool { return a.gets(n) }):
		return "none of its approvers has an e-mail address"
	case slices.ContainsFunc(approvers, func(a Approver) bool { return a.isNamedBy(n.Data) }):
		return "none of its approvers has a vote to cast on it"
	case asksAnyone(n.Data):
		return "there is no approver who can see it"
	}
	return "no approver is in a group that it names, or has a name that it lists"
}

// addressesOf returns each approver's, or nil for one who has none that can be used.
func (c *Channel) addressesOf(approvers []Approver) []*mail.Address {
	addresses := make([]*mail.Address, len(approvers))
	for i, a := range approvers {
		if a.Address == "" {
			continue
		}
		var err error
		if addresses[i], err = parseAddress(a.Address); err != nil {
			c.logger.Warn("an approver gets no mail", "approver", a.Name, "error", err)
		}
	}
	return addresses
}
