package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
)

// A mention is one person or group in a list of approvers.
type mention struct {
	*node
	// by says what the list is part of, as in "a rule".
	by string
}

// noteApprovers keeps what a mapping has under approvers, for [File.PeopleWarnings].
func (f *File) noteApprovers(by string, n *node) {
	if list := n.get("approvers"); list != nil {
		for _, item := range list.children {
			f.mentions = append(f.mentions, mention{item, by})
		}
	}
}

// PeopleWarnings holds the names in the file against its signin and the app's tokens, and returns
// those that will not do what they seem to. Command spells a command line of signoff's.
func (f *File) PeopleWarnings(tokens []token.Token, command func(words ...string) string) (warnings []error) {
	r := roster{command: command, hasSignIn: f.signIn != nil}
	r.people = slices.DeleteFunc(slices.Clone(tokens), func(t token.Token) bool { return t.Role == inbox.Agent })
	if r.hasSignIn {
		r.mapping = f.signIn.Mapping
	}
	for _, m := range f.mentions {
		if fault := r.faultOf(m.text); fault != "" {
			warnings = append(warnings, f.locate(m.errorf("%s names %s, %s", m.by, m.text, fault)))
		}
	}
	for _, admin := range r.mapping.Admins {
		if r.lacksRole(admin) {
			warnings = append(warnings, f.locate(f.signIn.admins.errorf(
				"admins names %s, whom no role is known to admit, and an admin needs one; add them to approvers or viewers", admin)))
		}
	}
	return warnings
}

// A roster is all that is known of an app's people.
type roster struct {
	people    []token.Token
	hasSignIn bool
	mapping   company.Mapping
	command   func(words ...string) string
}

// faultOf says why an approver, as a rule lists one, may stand for nobody who can vote. Otherwise it returns "".
func (r roster) faultOf(name string) string {
	var named []token.Token
	for _, t := range r.people {
		if (ledger.Person{Name: t.Name, Groups: t.Groups}).In([]string{name}) {
			named = append(named, t)
		}
	}
	if slices.ContainsFunc(named, func(t token.Token) bool { return t.Role == inbox.Approver }) {
		return ""
	}
	if group, isGroup := strings.CutPrefix(name, ledger.GroupPrefix); isGroup {
		return r.faultOfGroup(group, len(named) > 0)
	}
	return r.faultOfPerson(name, len(named) > 0)
}

func (r roster) faultOfGroup(group string, hasMembers bool) string {
	switch {
	case r.mapping.MakesOnlyViewers(group):
		return "whose members signin makes only viewers; add them to its approvers"
	case len(r.people) == 0 || slices.Contains(r.mapping.GroupNames(), group):
		return ""
	case hasMembers:
		return "which has no approver in it; " + r.howToJoin(group)
	}
	return "which nobody here is in; " + r.guessGroup(group) + r.howToJoin(group)
}

func (r roster) howToJoin(group string) string {
	if r.hasSignIn {
		return "if it is right, list it under signin's approvers, or have one of its approvers sign in"
	}
	return "to add an approver to it: " + r.command("token", "change", "NAME", "--group", group)
}

// guessGroup is [spelling.Guess] among the known groups, as rules write them.
func (r roster) guessGroup(group string) string {
	groups := r.mapping.GroupNames()
	for _, t := range r.people {
		groups = append(groups, t.Groups...)
	}
	// The prefix goes in afterwards, or it would make any two short names look near.
	return strings.Replace(spelling.Guess(group, groups), `"`, `"`+ledger.GroupPrefix, 1)
}

func (r roster) faultOfPerson(name string, isListed bool) string {
	addressee := slices.IndexFunc(r.people, func(t token.Token) bool { return strings.EqualFold(t.Email, name) })
	switch {
	case isListed:
		return "who is not an approver, and so cannot vote"
	case addressee >= 0:
		return fmt.Sprintf("whose name here is %s; write that", r.people[addressee].Name)
	case len(r.people) == 0 || slices.Contains(r.mapping.Addresses(), name):
		return ""
	}
	guess := cmp.Or(token.Guess(name, r.people), spelling.Guess(name, r.mapping.Addresses()), r.guessGroup(spelling.GuessGroup([]string{name})))
	if r.hasSignIn {
		return "who is nobody here; " + guess + "someone who has yet to sign in is named by their address"
	}
	return "who is nobody here; " + guess + "to invite them: " + r.command("token", "create", name, "--role", "approver", "--link")
}

// lacksRole reports whether there is reason to think that some admins get no role.
func (r roster) lacksRole(admins company.Matcher) bool {
	hasRole := func(t token.Token) bool { return t.Role != "" && admins.Selects(t.Address(), t.Groups) }
	if r.mapping.RoleOf(admins) != "" || slices.ContainsFunc(r.people, hasRole) {
		return false
	}
	// Who is in which of the company's groups shows only once people sign in.
	dependsOnGroups := slices.Concat(r.mapping.Approvers, r.mapping.Viewers, company.Members{admins}).NeedGroups()
	return len(r.people) > 0 || !dependsOnGroups
}
