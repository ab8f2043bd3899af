package config

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

const (
	neverAsks = "agents: {a: {model: test, tools: [t]}}\ntools: {t: {command: [cat], approval: never}}\n"
	denies    = "rules: [{tool: t, then: deny}]\n"
)

// A service is a process that keeps using one file.
type service struct {
	*testing.T
	file   *File
	runner *signoff.Runner
}

func serving(t *testing.T, content string, test func(*service)) {
	f := load(t, content)
	runner := f.Runner(ledger.Memory())
	runner.Rulebooks = f.Watch.Rulebooks
	synctest.Test(t, func(t *testing.T) { test(&service{t, f, runner}) })
}

func (s *service) edit(content string) {
	must(s.T, os.WriteFile("signoff.yaml", []byte(content), 0o600))
}

// expect checks what becomes of the next call, and that the notice has these words.
func (s *service) expect(state ledger.State, notice string) {
	s.Helper()
	call, err := s.runner.Explain(s.Context(), agentOf(s.T, s.file, "a"), signoff.Call{Tool: "t", Args: []byte(`{"amount":200}`)})
	must(s.T, err)
	equal(s.T, "the call", call.State, state)
	if got := s.file.Watch.Notice(); !strings.Contains(got, notice) || notice == "" && got != "" {
		s.Errorf("the notice is %q, and should have %q", got, notice)
	}
}

func (s *service) reload() {
	s.Helper()
	f, err := Load("signoff.yaml")
	must(s.T, err)
	must(s.T, s.file.Watch.Reload(f.Version, nil))
}

func TestAnEditTightensAtOnce(t *testing.T) {
	for name, test := range map[string]struct {
		edited string
		want   ledger.State
		notice string
	}{
		"a comment":   {"# Payments.\n" + neverAsks, ledger.Approved, ""},
		"a deny":      {neverAsks + denies, ledger.Rejected, "a reload is due"},
		"an approval": {strings.Replace(neverAsks, "never", "always", 1), ledger.Pending, "a restart is due"},
		"no tool":     {strings.Replace(neverAsks, "[t]", "[]", 1), ledger.Pending, "a restart is due"},
		"a price and a budget": {
			strings.Replace(neverAsks, "never", "never, cost: args.amount", 1) + "budgets: [{name: b, limit: 100, over: deny}]\n", ledger.Rejected, "a restart is due",
		},
	} {
		t.Run(name, func(t *testing.T) {
			serving(t, neverAsks, func(s *service) {
				s.expect(ledger.Approved, "")
				s.edit(test.edited)
				s.expect(test.want, test.notice)
			})
		})
	}
}

func TestOnlyAReloadLoosens(t *testing.T) {
	serving(t, neverAsks, func(s *service) {
		s.edit(neverAsks + denies)
		s.expect(ledger.Rejected, "a reload is due")
		for _, halfSaved := range []string{"", neverAsks + "rules: [{tool: t, th"} {
			s.edit(halfSaved)
			s.expect(ledger.Rejected, "cannot be loaded")
		}
		must(t, os.Remove("signoff.yaml"))
		s.expect(ledger.Rejected, "cannot be loaded")
		s.edit(neverAsks)
		s.expect(ledger.Rejected, "a reload is due")
		equal(t, "a reload of another version is refused", s.file.Watch.Reload("another", nil) != nil, true)
		equal(t, "a reload that fails its check", s.file.Watch.Reload(s.file.Version, func(*File) error { return os.ErrInvalid }), os.ErrInvalid)
		s.expect(ledger.Rejected, "a reload is due")
		s.reload()
		s.expect(ledger.Approved, "")
	})
}

func TestADeployThatMovesALinkIsAnEdit(t *testing.T) {
	project(t, neverAsks)
	must(t, os.WriteFile("next.yaml", []byte(neverAsks+denies), 0o600))
	must(t, os.Symlink("signoff.yaml", "current.yaml"))
	f, err := Load("current.yaml")
	must(t, err)
	must(t, os.Remove("current.yaml"))
	must(t, os.Symlink("next.yaml", "current.yaml"))
	equal(t, "rulebooks", len(f.Watch.Rulebooks()), 2)
}

func TestEndlessEditsAreBoundedAndLoosenNothing(t *testing.T) {
	serving(t, neverAsks, func(s *service) {
		for n := range 2 * maxRulebooks {
			s.edit(neverAsks + fmt.Sprintf("rules: [{tool: t, when: args.amount == %d, then: deny}]\n", n))
			s.file.Watch.Rulebooks()
		}
		equal(t, "rulebooks", len(s.file.Watch.Rulebooks()), maxRulebooks+2)
		s.expect(ledger.Pending, "a reload is due")
	})
}

func TestABudgetPerRunThatCouldNeverBindIsAMistake(t *testing.T) {
	const (
		server = "mcp: {s: {command: [cat], cost: 6}}\n"
		agent  = "agents: {a: {model: test, tools: [\"s__*\"]}}\n"
		perRun = "budgets: [{name: b, limit: 10, per: run}"
	)
	project(t, server+perRun+"]")
	if _, err := Load("signoff.yaml"); !strings.Contains(message(err), "a run of its own") {
		t.Errorf("a server alone gives %v", err)
	}
	load(t, "tools: {wire: {remote: true, cost: 6}}\n"+perRun+"]") // which spans its caller's conversation
	if err := load(t, server+agent+perRun+"]").CheckForGateway(); !strings.Contains(message(err), "nothing would limit s") {
		t.Errorf("a gateway gives %v", err)
	}
	if load(t, server+agent+perRun+", {name: c, limit: 99, tools: [s__other]}]").CheckForGateway() == nil {
		t.Error("a budget on another tool stands in for the one per run")
	}
	must(t, load(t, server+agent+perRun+", {name: c, limit: 99}]").CheckForGateway())
}
