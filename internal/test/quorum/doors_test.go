package quorum_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/sqlite"
	"github.com/signoff-go/signoff/model/modeltest"
)

// A site is one app on a SQLite ledger, with the inbox and the tokens of `signoff serve`.
type site struct {
	*testing.T
	db      string
	runner  *signoff.Runner
	agent   *signoff.Agent
	inbox   http.Handler
	secrets map[string]string
	groups  map[string][]string
}

func newSite(t *testing.T) *site {
	s := &site{T: t, db: filepath.Join(t.TempDir(), "ledger.db"), secrets: map[string]string{}, groups: map[string][]string{}}
	l, err := sqlite.Open(t.Context(), s.db)
	s.ok(err)
	t.Cleanup(func() { l.Close() })
	s.runner = &signoff.Runner{Ledger: l, App: "shop", Logger: slog.New(slog.DiscardHandler)}
	pay := signoff.NewRawTool("pay", "", []byte(`{"type":"object"}`), signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	s.agent = &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{pay}, Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", "{}")))}
	wire := signoff.NewRemoteTool("wire", "", []byte(`{"type":"object"}`), signoff.AlwaysAsk)
	s.inbox, err = signin.Inbox(s.runner, inbox.Config{Agents: []*signoff.Agent{s.agent}, Tools: []*signoff.Tool{wire}})
	s.ok(err)
	return s
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) add(name string, details directory.Details) {
	secret, err := token.In(s.runner.Ledger).Of(s.runner.App).Add(s.Context(), name, details)
	s.ok(err)
	s.secrets[name], s.groups[name] = secret, details.Groups
}

func (s *site) view() *ledger.View {
	return s.runner.Ledger.View(ledger.Scope{App: s.runner.App, AllRuns: true})
}

// send returns the body of the inbox's answer, and whether that is a success.
func (s *site) send(who, method, path, body string) (string, bool) {
	req := httptest.NewRequestWithContext(s.Context(), method, "http://localhost"+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+s.secrets[who])
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer := httptest.NewRecorder()
	s.inbox.ServeHTTP(answer, req)
	if answer.Code >= 500 || answer.Code == http.StatusUnauthorized {
		s.Fatalf("%s %s: %d %s", method, path, answer.Code, answer.Body)
	}
	return answer.Body.String(), answer.Code < 400
}

func (s *site) post(who, path, body string) bool {
	_, ok := s.send(who, http.MethodPost, path, body)
	return ok
}

func (s *site) lists(who, path string, call ledger.Call) bool {
	body, _ := s.send(who, http.MethodGet, path, "")
	return strings.Contains(body, call.ID)
}

// command returns what a command line prints, and whether it succeeds.
func (s *site) command(who string, args ...string) (string, bool) {
	s.Setenv("SIGNOFF_TOKEN", s.secrets[who])
	output, err := os.Create(s.db + ".out")
	s.ok(err)
	defer output.Close()
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = output, output
	status := cli.Main(append(args, "--db", s.db))
	os.Stdout, os.Stderr = stdout, stderr
	printed, err := os.ReadFile(output.Name())
	s.ok(err)
	return string(printed), status == 0
}

func (s *site) succeeds(who string, args ...string) bool {
	_, ok := s.command(who, args...)
	return ok
}

// A door is one way for a person to act. Each function reports whether the door said yes.
type door struct {
	name     string
	offers   func(who string, call ledger.Call) bool
	approve  func(who string, call ledger.Call) bool
	delegate func(who, to string) bool
	end      func(who string) bool
}

func (s *site) doors() []door {
	card := s.pageDoor()
	review := card
	review.name = "review"
	review.approve = func(who string, call ledger.Call) bool {
		return s.post(who, "/review", url.Values{"action": {"approve"}, "call": {call.ID}, "digest " + call.ID: {call.Digest}}.Encode())
	}
	return []door{card, review, s.apiDoor(), s.commandDoor(), s.channelDoor()}
}

func (s *site) pageDoor() door {
	return door{
		name:   "card",
		offers: func(who string, call ledger.Call) bool { return s.lists(who, "/?mine=on", call) },
		approve: func(who string, call ledger.Call) bool {
			return s.post(who, "/calls/"+call.ID, "action=approve&digest="+call.Digest)
		},
		delegate: func(who, to string) bool { return s.post(who, "/cover", "until=tomorrow&to="+to) },
		end:      func(who string) bool { return s.post(who, "/cover/end", "") },
	}
}

func (s *site) apiDoor() door {
	return door{
		name:   "API",
		offers: func(who string, call ledger.Call) bool { return s.lists(who, "/v1/calls?mine=true", call) },
		approve: func(who string, call ledger.Call) bool {
			return s.post(who, "/v1/calls/"+call.ID+"/approve", fmt.Sprintf(`{"digest":%q}`, call.Digest))
		},
		delegate: func(who, to string) bool {
			return s.post(who, "/v1/delegations", fmt.Sprintf(`{"to":%q,"until":"2w"}`, strings.ToUpper(to)))
		},
		end: func(who string) bool { return s.post(who, "/v1/delegations/end", "") },
	}
}

func (s *site) commandDoor() door {
	return door{
		name: "command line",
		offers: func(who string, call ledger.Call) bool {
			printed, _ := s.command(who, "pending", "--mine", "--json")
			return strings.Contains(printed, call.ID)
		},
		approve: func(who string, call ledger.Call) bool {
			return s.succeeds(who, "approve", call.ID, "--digest", call.Digest)
		},
		delegate: func(who, to string) bool { return s.succeeds(who, "delegate", "to", to, "--until", "7d") },
		end:      func(who string) bool { return s.succeeds(who, "delegate", "end") },
	}
}

// channelDoor uses public API alone.
func (s *site) channelDoor() door {
	person := func(who string) ledger.Person {
		p, err := s.view().Person(s.Context(), who, s.groups[who]...)
		s.ok(err)
		return p
	}
	return door{
		name: "view",
		offers: func(who string, call ledger.Call) bool {
			_, err := call.MayDecideAs(person(who), ledger.Approve)
			return err == nil && !call.HasVoteOf(person(who))
		},
		approve: func(who string, call ledger.Call) bool {
			return s.view().Decide(s.Context(), call.Approve().AsPerson(person(who))) == nil
		},
		delegate: func(who, to string) bool {
			return s.view().Delegate(s.Context(), ledger.Delegation{From: who, To: to, Groups: s.groups[who], Until: time.Now().Add(time.Hour)}) == nil
		},
		end: func(who string) bool { return s.view().EndDelegation(s.Context(), who) == nil },
	}
}
