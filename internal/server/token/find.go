package token

import (
	"context"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
)

// ErrStranger is the [ErrUnknown] of a Slack user who is nobody in the directory.
var ErrStranger = errkind.Errorf(ErrUnknown, "no person here is linked to that Slack user, or has their address")

// SlackUser returns the person who is linked to a Slack user or, failing that, who has their address
// and is linked to no other. The caller vouches for the address, which may be empty. The error is
// [ErrStranger] for nobody, and [ErrLapsed] for someone who has no access now.
func (r Ring) SlackUser(ctx context.Context, team, user, email string) (Token, error) {
	all, err := r.List(ctx)
	if err != nil {
		return Token{}, err
	}
	address, _ := company.ParseAddress(email)
	var linked, addressed []Token
	for _, t := range all {
		switch {
		case t.Role == inbox.Agent:
		case t.Slack != "" && (t.Slack == user || t.Slack == team+":"+user):
			linked = append(linked, t)
		case t.Slack == "" && address != "" && t.Address() == address:
			addressed = append(addressed, t)
		}
	}
	found := linked
	if len(found) == 0 {
		found = addressed
	}
	// A ring of the whole ledger may find one in each of two apps, and cannot tell which is meant.
	if len(found) != 1 {
		return Token{}, ErrStranger
	}
	if err := r.checkAccess(ctx, found[0]); err != nil {
		return Token{}, err
	}
	return found[0], nil
}

// indexOf finds who has a name or, failing that, an address. It returns -1 for nobody.
func indexOf(all []Token, typed string) int {
	at := slices.IndexFunc(all, func(t Token) bool { return sameName(t.Name, typed) })
	if at < 0 {
		at = slices.IndexFunc(all, func(t Token) bool { return t.Email != "" && sameName(t.Email, typed) })
	}
	return at
}

// Guess is [spelling.Guess] among some people's names. It also knows each of them by their display
// name, and by their address before the @.
func Guess(typed string, people []Token) string {
	var names []string
	for _, t := range people {
		mailbox, _, _ := strings.Cut(t.Address(), "@")
		if typed != "" && (strings.EqualFold(typed, t.DisplayName) || strings.EqualFold(typed, mailbox)) {
			return spelling.Guess(t.Name, []string{t.Name})
		}
		names = append(names, t.Name)
	}
	return spelling.Guess(typed, names)
}

// RequesterName returns the name under which to record the end user whom an agent names. That is the
// one given, unless it is the address of someone with another name, who could then vote on their own call.
func (r Ring) RequesterName(ctx context.Context, given string) (string, error) {
	address, isAddress := company.ParseAddress(strings.TrimSpace(given))
	if !isAddress {
		return given, nil
	}
	all, err := r.List(ctx)
	at := indexOf(all, address)
	if at < 0 || sameName(all[at].Name, address) {
		return given, err
	}
	return all[at].Name, err
}

// sameSlackUser reports whether two links could be of one user. One with no workspace is of any.
func sameSlackUser(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	return a == b || strings.HasSuffix(a, ":"+b) || strings.HasSuffix(b, ":"+a)
}

// Approvers returns the approvers who have access now and whom a rule's list names, such as "ann"
// and "group:finance". An empty list means them all. Each one's Email is their [Token.Address].
func (r Ring) Approvers(ctx context.Context, listed []string) ([]Token, error) {
	all, err := r.List(ctx)
	now := r.items.Now()
	approvers := slices.DeleteFunc(all, func(t Token) bool {
		isMeant := len(listed) == 0 || ledger.Person{Name: t.Name, Groups: t.Groups}.In(listed)
		return !isMeant || t.Role != inbox.Approver || !t.ActiveAt(now)
	})
	for i, t := range approvers {
		approvers[i].Email = t.Address()
	}
	return approvers, err
}
