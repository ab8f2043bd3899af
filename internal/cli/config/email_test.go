package config

import (
	"strings"
	"testing"
)

func TestMistakesInAMail(t *testing.T) {
	const whole = "email: approvers, smtp: smtp.example.com, from: a@example.com"
	for item, want := range map[string]string{
		"email: approvers, from: a@example.com":                               "this mail has no server",
		"email: approvers, smtp: localhost":                                   "this mail has no sender",
		"email: [approver], smtp: localhost, from: a@example.com":             `"approver" is no recipient`,
		"email: [], smtp: localhost, from: a@example.com":                     "email is empty",
		"email: approvers, smtp: localhost, from: signoff":                    `the sender "signoff" is not one e-mail address`,
		"email: approvers, smtp: 'smtp://a:${HIDDEN}@h', from: a@example.com": "a mail server is a host and a port",
		whole + ", tls: none":                                                 "mail to smtp.example.com:587 needs TLS",
		whole + ", password: '${HIDDEN}'":                                     "a mail server's username and password go together",
		whole + ", ca_file: notes.txt":                                        "ca_file notes.txt cannot be used: it has no certificate",
		whole + ", ca_file: absent.pem":                                       "ca_file absent.pem cannot be used",
	} {
		setenv(t, "HIDDEN=hidden-value")
		project(t, "notify: [{"+item+"}]")
		_, err := Load("signoff.yaml")
		if got := message(err); !strings.HasPrefix(got, "signoff.yaml:1: "+want) || strings.Contains(got, "hidden-value") {
			t.Errorf("%s: got %s, want %s", item, got, want)
		}
	}
}

func TestAMailsUnsetVariablesStopOnlyTheChannels(t *testing.T) {
	setenv(t, "MAIL_TO", "MAIL_PASSWORD")
	f := load(t, `notify: [{email: "${MAIL_TO}", smtp: localhost, from: a@example.com, username: a, password: "${MAIL_PASSWORD}"}]`)
	_, err := f.Channels(ChannelHost{})
	if got := message(err); !strings.Contains(got, "MAIL_TO") || !strings.Contains(got, "MAIL_PASSWORD") {
		t.Errorf("got %s", got)
	}
}

func TestItemsForOnePlaceAreRoutesToOneChannel(t *testing.T) {
	const item = "email: approvers, smtp: localhost, from: a@example.com"
	f := load(t, "notify: [{"+item+", tenants: acme}, {"+item+", events: unknown}]")
	all, err := f.Channels(ChannelHost{})
	must(t, err)
	if len(all.Routes) != 2 || all.Routes[0].Channel != all.Routes[1].Channel {
		t.Errorf("got %+v", all.Routes)
	}
}
