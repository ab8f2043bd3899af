package config

import (
	"strings"
	"testing"
)

func TestMistakesInSignIn(t *testing.T) {
	const roles = ", approvers: [ann@example.com]"
	oidc := func(issuer string) string {
		return "oidc: {issuer: '" + issuer + "', client_id: c, client_secret: '${HIDDEN}'}"
	}
	proxy := func(trusted string) string {
		return "proxy: {trusted: ['" + trusted + "'], secret: '${HIDDEN}${HIDDEN}', email_header: X-Email}"
	}
	for signin, want := range map[string]string{
		"viewers: ann@example.com":                          "either oidc or proxy",
		oidc("https://a.example") + ", " + proxy("::1"):     "either oidc or proxy",
		oidc("https://a.example"):                           "gives nobody a role",
		oidc("https://a.example") + ", approvers: finance":  `"finance" in approvers selects nobody`,
		oidc("http://a.example") + roles:                    "give its https address",
		oidc("a.example") + roles:                           "issuer is not an http or https URL",
		"oidc: {issuer: 'https://a.example'}" + roles:       "oidc has no client_id",
		proxy("proxy.internal") + roles:                     `"proxy.internal" is not an address`,
		proxy("127.0.0.1:8080") + roles:                     `"127.0.0.1:8080" is not an address`,
		proxy("0.0.0.0/0") + roles:                          "does not single out a proxy",
		proxy("::1") + ", approvers: ['group:finance']":     "add groups_header",
		"proxy: {trusted: 127.0.0.1, email_header: X-Mail}": "proxy has no secret",
		"proxy: {secret: '${HIDDEN}'}":                      "fewer than 24 characters",
		"proxy: {email_header: 'X Email'}":                  "not a header's name",
	} {
		t.Run(want, func(t *testing.T) {
			setenv(t, "HIDDEN=hidden-value")
			project(t, "signin: {"+signin+"}")
			_, err := Load("signoff.yaml")
			if got := message(err); !strings.Contains(got, want) || strings.Contains(got, "hidden-value") {
				t.Errorf("%s: got %q", signin, got)
			}
		})
	}
}
