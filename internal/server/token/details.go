package token

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
)

var (
	plainName = lazy.Regexp(`^[\p{L}\p{N}][\p{L}\p{N}_.@+-]*$`) // a bound here would take milliseconds to compile, at each start
	// reserved holds the names that signoff itself writes in the ledger.
	reserved  = []string{desk.Anonymous, desk.ByRule, "worker"}
	slackUser = lazy.Regexp(`^([TE][A-Z0-9]{1,30}:)?[UW][A-Z0-9]{1,30}$`)
)

// maxText bounds a display name, and a group's name, in characters.
const maxText = 200

func invalidf(format string, a ...any) error { return errkind.Errorf(ledger.ErrInvalid, format, a...) }

func checkName(name string) error {
	_, isAddress := company.ParseAddress(name)
	isPlain := plainName().MatchString(name) && utf8.RuneCountInString(name) <= 64 && !slices.Contains(reserved, strings.ToLower(name))
	if !isAddress && !isPlain {
		return invalidf("%.80q cannot name a token; use up to 64 letters, digits and _.@+-, and none of %s", name, strings.Join(reserved, ", "))
	}
	return nil
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= maxText && !strings.ContainsFunc(text, unicode.IsControl)
}

func (t Token) details() directory.Details {
	return directory.Details{
		Role: string(t.Role), Groups: t.Groups, Admin: t.Admin, Owner: t.Owner,
		DisplayName: t.DisplayName, Email: t.Email, Slack: t.Slack,
	}
}

func (t Token) access() company.Access {
	return company.Access{Role: t.Role, Groups: t.Groups, Admin: t.Admin}
}

func (t *Token) setAccess(a company.Access) { t.Role, t.Groups, t.Admin = a.Role, a.Groups, a.Admin }

// setDetails gives a draft details that someone has typed, if they are valid for it.
func (e *edit) setDetails(ctx context.Context, d *draft, typed directory.Details) error {
	was := d.details()
	now, err := tidy(typed, was)
	if err != nil {
		return err
	}
	access := company.Access{Role: inbox.Role(now.Role), Groups: now.Groups, Admin: now.Admin}
	wasAgent, isAgent := d.Role == inbox.Agent, access.Role == inbox.Agent
	switch {
	case d.Account != nil && !access.Equal(d.access()):
		return invalidf("the role, groups and rights of %s come from company sign-in; change them at the provider, or under signin in the file", d.Name)
	case d.isLinked() && (now.Email != was.Email || now.DisplayName != was.DisplayName):
		return invalidf("the address and display name of %s come from company sign-in; change them at the provider", d.Name)
	case d.Account == nil && !slices.Contains([]inbox.Role{inbox.Viewer, inbox.Approver, inbox.Agent}, access.Role):
		return invalidf("a token's role must be viewer, approver or agent; give one with --role")
	case wasAgent != isAgent && d.before.ID != "":
		return invalidf("a person cannot become an agent, or an agent a person; make a token of another name")
	case isAgent && (len(now.Groups) > 0 || now.Admin || now.Email != "" || now.Slack != ""):
		return invalidf("only a person has groups, an address, a Slack user or the right to manage people; leave those out for an agent")
	case !isAgent && now.Owner != "":
		return invalidf("only an agent has an owner; leave that out for a person")
	}
	if now.Owner != "" && now.Owner != was.Owner {
		now.Owner, err = e.findOwner(ctx, d.App, now.Owner)
		if err != nil {
			return err
		}
	}
	d.Owner, d.DisplayName, d.Email, d.Slack = now.Owner, now.DisplayName, now.Email, now.Slack
	d.setAccess(access)
	return nil
}

// tidy returns typed details in the form in which they are stored. It leaves groups that have not
// changed alone, since a provider's may have any names.
func tidy(d, was directory.Details) (directory.Details, error) {
	d.Owner, d.DisplayName = strings.TrimSpace(d.Owner), strings.TrimSpace(d.DisplayName)
	d.Slack = strings.TrimSpace(d.Slack)
	typedAddress := strings.TrimSpace(d.Email)
	address, isAddress := company.ParseAddress(typedAddress)
	d.Email = address
	switch {
	case typedAddress != "" && !isAddress:
		return d, invalidf("%.80q is not an e-mail address; write it like ann@example.com", typedAddress)
	case d.Slack != "" && !slackUser().MatchString(d.Slack):
		return d, invalidf("%.80q is not a Slack user's id; take it from “Copy member ID” in their profile, where it is like U012AB3CD", d.Slack)
	case !isPlainText(d.DisplayName):
		return d, invalidf("a display name must be one line of up to %d characters", maxText)
	case slices.Equal(d.Groups, was.Groups):
		return d, nil
	}
	var groups []string
	for _, typed := range d.Groups {
		group := strings.TrimSpace(typed)
		if group == "" || !isPlainText(group) || strings.HasPrefix(group, ledger.GroupPrefix) || strings.Contains(group, ",") {
			return d, invalidf("%.80q cannot name a group; give each name by itself, like finance, with no comma and no %q before it", typed, ledger.GroupPrefix)
		}
		groups = append(groups, group)
	}
	slices.Sort(groups)
	d.Groups = slices.Compact(groups)
	return d, nil
}

// findOwner returns the exact name of the person who is meant by a name or an address. Any other
// spelling would leave them free to approve their own agent's calls.
func (e *edit) findOwner(ctx context.Context, app, typed string) (string, error) {
	all, err := e.Of(app).List(ctx)
	if err != nil {
		return "", err
	}
	at := indexOf(all, typed)
	switch {
	case at < 0:
		people := slices.DeleteFunc(all, func(t Token) bool { return t.Role == inbox.Agent })
		return "", invalidf("the owner %.80q is nobody here; %sadd that person first, or have them sign in once", typed, Guess(typed, people))
	case all[at].Role == inbox.Agent:
		return "", invalidf("the owner must be a person, and %s is an agent", all[at].Name)
	case !all[at].Covers(app):
		return "", invalidf("the owner %s keeps to the app %q, so their agent must too; make its token for that app", all[at].Name, all[at].App)
	case all[at].Address() == "" && slices.ContainsFunc(all, Token.isOfCompany):
		return "", needsAddress(all[at].Name)
	}
	return all[at].Name, nil
}

// describeChange words what differs, as in "role: viewer → approver".
func describeChange(was, now directory.Details) (notes []string) {
	note := func(what, before, after string) {
		if before != after {
			notes = append(notes, fmt.Sprintf("%s: %.200s → %.200s", what, cmp.Or(before, "none"), cmp.Or(after, "none")))
		}
	}
	yesOrNo := map[bool]string{true: "yes", false: "no"}
	note("role", was.Role, now.Role)
	note("groups", strings.Join(was.Groups, ", "), strings.Join(now.Groups, ", "))
	note("manages people", yesOrNo[was.Admin], yesOrNo[now.Admin])
	note("owner", was.Owner, now.Owner)
	note("display name", was.DisplayName, now.DisplayName)
	note("address", was.Email, now.Email)
	note("Slack user", was.Slack, now.Slack)
	return notes
}
