package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/server/token"
)

func TestNamesThatStandForNobodyAreWarnedOf(t *testing.T) {
	const oidc = "\nsignin:\n  oidc: {issuer: 'https://login.example', client_id: a, client_secret: '${UNSET_KEY}'}\n  "
	const roles = oidc + "approvers: ['group:ops', bo@example.com]\n  viewers: ['group:audit', cy@example.com]\n  groups: {legal: [cy@example.com], board: [bo@example.com]}\n  "
	staff := []token.Token{
		{Name: "sam@example.com", Role: inbox.Approver, Groups: []string{"finance"}},
		{Name: "vic", Email: "vic@example.com", Role: inbox.Viewer, Groups: []string{"sales"}},
	}
	rule := func(names string) string { return "rules: [{tool: '*', then: ask, approvers: [" + names + "]}]" }
	for _, c := range []struct {
		file   string
		people []token.Token
		want   string
	}{
		{rule("'group:finance', sam@example.com"), staff, ""},
		{rule("'group:finanse', sam"), nil, ""},
		{rule("'group:finanse'"), staff, `signoff.yaml:1: a rule names group:finanse, which nobody here is in; did you mean "group:finance"?`},
		{rule("finance"), staff, `did you mean "group:finance"?`},
		{rule("sam"), staff, `did you mean "sam@example.com"?`},
		{rule("vic"), staff, "who is not an approver"},
		{rule("vic@example.com"), staff, "whose name here is vic"},
		{rule("'group:sales'"), staff, "has no approver in it"},
		{"rules: [{tool: '*', then: ask, escalate: {after: 1d, approvers: [zed]}}]", staff, "an escalation names zed"},
		{"\nbudgets: [{name: b, limit: 1, approvers: [zed]}]", staff, ":2: a budget names zed"},
		{"notify: [{webhook: 'https://discord.com/api/webhooks/1/a', approvers: [zed]}]", staff, "a channel names zed"},
		{rule("'group:ops', 'group:board', bo@example.com") + roles + "admins: [bo@example.com, sam@example.com]", staff, ""},
		{rule("'group:opps'") + roles, staff, `did you mean "group:ops"?`},
		{rule("'group:audit'") + roles, nil, "only viewers"},
		{rule("'group:legal'") + roles, nil, "only viewers"},
		{roles + "admins: [zed@example.com]", nil, ""},
		{roles + "admins: [zed@example.com]", staff, ":7: admins names zed@example.com"},
		{oidc + "approvers: ['domain:example.com']\n  admins: [zed@example.org]", nil, "admins names zed@example.org"},
	} {
		warnings := load(t, c.file+"\ntools: {t: {command: [cat], cost: 1}}").PeopleWarnings(c.people, func(words ...string) string { return strings.Join(words, " ") })
		if got := fmt.Sprint(errors.Join(warnings...)); !strings.Contains(got, c.want) || (c.want == "") != (warnings == nil) {
			t.Errorf("%s\ngot %s, want %q", c.file, got, c.want)
		}
	}
}
