package suggest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/suggest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
	"github.com/signoff-go/signoff/tool/shell"
)

// A scene is a history, and the setup that it is replayed through.
type scene struct {
	*testing.T
	tools  []*signoff.Tool
	rules  []policy.Rule
	budget string
	calls  []ledger.Call
	report suggest.Report
}

const refundSchema = `{"type":"object","required":["order","amount"],"additionalProperties":false,
	"properties":{"order":{"type":"integer"},"amount":{"type":"number"},"currency":{"type":"string"}}}`

func newScene(t *testing.T) *scene {
	t.Parallel()
	remote := func(name, schema string) *signoff.Tool {
		return signoff.NewRemoteTool(name, "", []byte(schema), signoff.AlwaysAsk)
	}
	refund := signoff.WithPrice(remote("refund", refundSchema), func(_ context.Context, in struct{ Amount json.Number }) (signoff.Money, error) {
		return signoff.Money(in.Amount), nil
	})
	render := signoff.WithPrice(remote("render", `{"type":"object"}`), func(_ context.Context, in struct{ Seconds, Count int }) (signoff.Money, error) {
		return signoff.Money(fmt.Sprint(in.Seconds * in.Count)), nil
	})
	login := remote("login", `{"type":"object"}`)
	login.SecretArgs = []string{"card.pin"}
	tools := []*signoff.Tool{refund, render, login, shell.New(shell.Config{Dir: t.TempDir()}, signoff.AlwaysAsk)}
	for _, name := range []string{"send", "deploy"} {
		tools = append(tools, remote(name, `{"type":"object"}`))
	}
	return &scene{T: t, tools: tools}
}

func (s *scene) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) With(rules ...policy.Rule) (suggest.Judge, error) {
	return s.Only(slices.Concat(s.rules, rules)...)
}

func (s *scene) Only(rules ...policy.Rule) (suggest.Judge, error) {
	judge, err := policy.New(s.tools, rules...)
	runner := &signoff.Runner{Policy: judge}
	return func(ctx context.Context, past ledger.Call) (ledger.Call, error) {
		return runner.Explain(ctx, &signoff.Agent{Name: past.Agent, Tools: s.tools}, past)
	}, err
}

func (s *scene) Schema(tool string) json.RawMessage {
	return s.tools[slices.IndexFunc(s.tools, func(t *signoff.Tool) bool { return t.Name == tool })].Schema()
}

func (s *scene) BudgetOver(string) string { return s.budget }

// A change makes a call something other than one of clerk's that ann approved.
type change func(*ledger.Call)

func rejected(c *ledger.Call) {
	c.Approved, c.Trail = false, []ledger.Act{{Action: ledger.Reject, Via: ledger.ViaDecision}}
}

func editedTo(args string) change {
	return func(c *ledger.Call) { c.Edited, c.ProposedArgs, c.Args = true, c.Args, []byte(args) }
}

func tenant(name string) change {
	return func(c *ledger.Call) { c.Data = map[string]string{"tenant": name} }
}

func (s *scene) call(tool, args string, changes ...change) ledger.Call {
	n := len(s.calls)
	at := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n) * 10 * time.Minute)
	if tool == "shell" {
		text, _ := json.Marshal(map[string]string{"command": args})
		args = string(text)
	}
	c := ledger.Call{
		ID: fmt.Sprint("call_", n), Run: fmt.Sprint("run_", n), Agent: "clerk", Tool: tool, Shell: tool == "shell", Args: []byte(args), RequestedBy: "una",
		RequestedAt: at, Approved: true, Via: ledger.ViaDecision, DecidedBy: "ann", DecidedAt: at.Add(time.Second),
	}
	for _, change := range changes {
		change(&c)
	}
	return c
}

func (s *scene) add(tool, args string, changes ...change) {
	s.calls = append(s.calls, s.call(tool, args, changes...))
}

// each adds a call for each number from first to last, which stands for every # in args.
func (s *scene) each(first, last int, tool, args string, changes ...change) {
	for n := first; n <= last; n++ {
		s.add(tool, strings.ReplaceAll(args, "#", fmt.Sprint(n)), changes...)
	}
}

func asProposed(c ledger.Call) ledger.Call {
	if c.Edited {
		c.Args = c.ProposedArgs
	}
	return c
}

func (s *scene) suggest(free ...string) {
	s.Helper()
	var history suggest.History
	for _, c := range s.calls {
		history.Add(c, asProposed(c))
	}
	var err error
	s.report, err = history.Suggest(s.Context(), s, free)
	s.ok(err)
}

func (s *scene) suggested() (rules []policy.Rule) {
	for _, suggestion := range s.report.Suggestions {
		rules = append(rules, suggestion.Rule())
	}
	return rules
}

func (s *scene) conditions() string {
	var all []string
	for _, rule := range s.suggested() {
		all = append(all, rule.When)
	}
	return strings.Join(all, "\n")
}

// want checks what the suggestions alone make of a call, and that none of them fails on it.
func (s *scene) want(state ledger.State, tool, args string, changes ...change) {
	s.Helper()
	judge, err := s.Only(s.suggested()...)
	s.ok(err)
	got, err := judge(s.Context(), s.call(tool, args, changes...))
	s.ok(err)
	if got.State != state || strings.Contains(got.Reason, "failed") {
		s.Errorf("%s %s is %s (%s), want %s, under:\n%s", tool, args, got.State, got.Reason, state, s.conditions())
	}
}

func (s *scene) passes(tool string, all ...string) {
	s.Helper()
	for _, args := range all {
		s.want(ledger.Approved, tool, args)
	}
}

func (s *scene) asks(tool string, all ...string) {
	s.Helper()
	for _, args := range all {
		s.want(ledger.Pending, tool, args)
	}
}

func (s *scene) equal(got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("got  %v\nwant %v", got, want)
	}
}
