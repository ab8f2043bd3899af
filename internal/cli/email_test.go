//go:build unix

package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/testkit/mailpit"
)

func TestServeMailsTheApproversThatACallNames(t *testing.T) {
	t.Parallel()
	smtp := mailpit.Start(t, mailpit.StartTLS)
	s := newShop(t, fmt.Sprintf(`
rules: [{tool: pay, then: ask, approvers: ["group:finance"]}]
notify:
  - email: approvers
    smtp: %s
    from: signoff@example.com
    username: %s
    password: "${SMTP_PASSWORD}"
    ca_file: %s
    gather: 1s`, smtp.Address, mailpit.Username, smtp.CAFile))
	env := s.env
	s.env = append(slices.Clone(env), "SMTP_PASSWORD=not-the-password")
	out, err := s.command("check").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "refused the username or the password") || strings.Contains(string(out), "not-the-password") {
		t.Fatalf("got %v: %s", err, out)
	}
	s.env = append(slices.Clone(env), "SMTP_PASSWORD="+mailpit.Password)
	s.output("check")

	ann := s.output("token", "create", "ann@example.com", "--role", "approver", "--group", "finance")
	s.output("token", "create", "gone@example.org", "--role", "approver", "--group", "finance") // whom the server refuses
	s.output("token", "create", "bob@example.com", "--role", "approver")
	s.output("token", "create", "cy@example.com", "--role", "viewer", "--group", "finance")
	first, second := s.ask(`{"amount":1,"pin":"hunter2"}`), s.ask(`{"amount":2}`)
	server := s.serve()
	m := smtp.Await(1)[0]
	links := strings.Contains(m.Text, server.URL+"/calls/"+first.ID) && strings.Contains(m.Text, server.URL+"/calls/"+second.ID)
	if m.To[0].Address != "ann@example.com" || !links || strings.Contains(m.Text, "hunter2") {
		t.Errorf("got %s", m.Raw)
	}
	before := s.output("log")
	server.want(200, "GET", "/calls/"+first.ID, "", "Authorization", "Bearer "+ann)
	if after := s.output("log"); after != before {
		t.Errorf("opening the link made the log %s", after)
	}
	s.output("cancel", first.Run)
	if all := smtp.Await(2); len(all) != 2 || all[1].Subject != "[signoff] Canceled: pay" {
		t.Errorf("got %+v", all)
	}
	if log := server.stop(); !strings.Contains(log, "gone@example.org") || strings.Contains(log, mailpit.Password) {
		t.Errorf("the log is %s", log)
	}
}
