package suggest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
	"github.com/signoff-go/signoff/policy"
)

func TestARangeFixesAllElseAboutACall(t *testing.T) {
	s := newScene(t)
	s.each(5, 20, "send", `{"to":"ann","amount":#,"rush":false}`, tenant("acme"))
	s.suggest()

	s.equal(s.report.Spared, 16)
	s.want(ledger.Approved, "send", `{"to":"ann","amount":7.5,"rush":false}`, tenant("acme"))
	for _, args := range []string{
		`{"to":"ann","amount":4.99,"rush":false}`, `{"to":"ann","amount":20.01,"rush":false}`, `{"to":"ann","amount":-7,"rush":false}`,
		`{"to":"ann","amount":"7","rush":false}`, `{"to":"eve","amount":7,"rush":false}`, `{"to":["ann"],"amount":7,"rush":false}`,
		`{"to":"ann","amount":7,"rush":true}`, `{"to":"ann","amount":7}`, `{"to":"ann","amount":7,"rush":false,"cc":"eve"}`, `{}`,
	} {
		s.want(ledger.Pending, "send", args, tenant("acme"))
	}
	const seen = `{"to":"ann","amount":7,"rush":false}`
	s.want(ledger.Pending, "send", seen)
	s.want(ledger.Pending, "send", seen, tenant("globex"))
	s.want(ledger.Pending, "send", seen, tenant("acme"), func(c *ledger.Call) { c.Agent = "intern" })
}

func TestARangeStopsAtRefusalsAndAtStrayApprovals(t *testing.T) {
	s := newScene(t)
	s.each(1, 60, "send", `{"amount":#}`)
	s.add("send", `{"amount":15.5}`, rejected)
	s.add("send", `{"amount":30.5}`, editedTo(`{"amount":2}`))
	s.add("send", `{"amount":900}`)
	s.suggest()

	s.passes("send", `{"amount":1}`, `{"amount":15}`, `{"amount":31}`, `{"amount":60}`)
	s.asks("send", `{"amount":15.5}`, `{"amount":30.5}`, `{"amount":20}`, `{"amount":61}`, `{"amount":900}`)
	s.equal(s.report.Suggestions[0].Refused, 2)
}

func TestNoRangeSpansLabelsOrNumbersThatNameSomething(t *testing.T) {
	s := newScene(t)
	s.each(1, 12, "send", `{"currency":"usd","amount":#}`)
	s.each(1001, 1012, "send", `{"currency":"jpy","amount":#}`)
	s.each(100, 140, "deploy", `{"account":#0,"amount":5}`)
	s.suggest()

	s.passes("send", `{"currency":"usd","amount":5}`, `{"currency":"jpy","amount":1005}`)
	s.asks("send", `{"currency":"usd","amount":1005}`)
	s.asks("deploy", `{"account":1205,"amount":5}`, `{"account":1200,"amount":5}`)
	s.equal(s.report.Obstacles, "[{deploy 41  account false}]")
}

func TestASetPassesNoPairThatWasNotSeen(t *testing.T) {
	s := newScene(t)
	s.each(1, 6, "deploy", `{"service":"web","env":"staging"}`)
	s.each(1, 6, "deploy", `{"service":"db","env":"staging"}`)
	s.each(1, 5, "deploy", `{"service":"mail","env":"staging"}`)
	s.each(1, 20, "deploy", `{"service":"pay","env":"staging"}`)
	s.add("deploy", `{"env":"staging","service":"pay"}`, rejected)
	s.each(1, 10, "deploy", `{"service":"web","env":"prod"}`)
	s.suggest()

	s.passes("deploy", `{"service":"web","env":"staging"}`, `{"service":"web","env":"prod"}`)
	s.asks("deploy", `{"service":"db","env":"prod"}`, `{"service":"mail","env":"staging"}`, `{"service":"pay","env":"staging"}`)
}

func TestOnlyPeoplesSeparateApprovalsAreEvidence(t *testing.T) {
	for name, change := range map[string]change{
		"a rule":          func(c *ledger.Call) { c.Via, c.Approved = ledger.ViaRule, false },
		"an always":       func(c *ledger.Call) { c.Via = ledger.ViaStanding },
		"a confirmation":  func(c *ledger.Call) { c.Via = ledger.ViaConfirmation },
		"a program":       func(c *ledger.Call) { c.DecidedBy = "program" },
		"a quorum":        func(c *ledger.Call) { c.Quorums = []ledger.Quorum{{Count: 2}} },
		"over budget":     func(c *ledger.Call) { c.Budgets = []money.Balance{{Over: true}} },
		"one stroke":      func(c *ledger.Call) { c.DecidedAt = c.DecidedAt.Truncate(1e17) },
		"a loop in a run": func(c *ledger.Call) { c.Run, c.Args = "run_1", []byte(`{"amount":5}`) },
		"an edit":         editedTo(`{"amount":100}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.each(1, 30, "send", `{"amount":#}`, change)
			s.each(1, 9, "deploy", `{"amount":#}`)
			s.suggest()
			s.equal(s.conditions(), "")
		})
	}
}

func TestNoRuleSpansACallThatTookAQuorumOrThatAnAlwaysRejected(t *testing.T) {
	s := newScene(t)
	s.each(1, 30, "send", `{"amount":#}`)
	s.add("send", `{"amount":25.5}`, func(c *ledger.Call) { c.Quorums = []ledger.Quorum{{Count: 2}} })
	s.add("send", `{"amount":2.5}`, rejected, func(c *ledger.Call) { c.Trail[0].Via = ledger.ViaStanding })
	s.each(1, 15, "send", `{"amount":10.#}`)
	s.suggest()

	s.passes("send", `{"amount":10}`)
	s.asks("send", `{"amount":25.5}`, `{"amount":2.5}`)
}

func TestWhatAnAskRuleBeatsIsNotClaimed(t *testing.T) {
	s := newScene(t)
	s.rules = []policy.Rule{
		{Name: "large", Tools: []string{"send"}, When: "args.amount > 20", Then: policy.Ask},
		{Tools: []string{"send"}, When: "args.amount <= 5", Then: policy.Allow},
	}
	s.each(1, 40, "send", `{"amount":#}`)
	s.suggest()

	s.equal([]int{s.report.Approved, s.report.Spared, s.report.Suggestions[0].Spared}, "[40 15 15]")
	s.asks("send", `{"amount":21}`)
	s.equal(s.report.Obstacles, "[{send 20 large  false}]")
}

func TestAPricedRuleIsBoundedByItsCostAndByABudget(t *testing.T) {
	s := newScene(t)
	s.each(1, 10, "render", `{"seconds":#,"count":2}`)
	s.each(1, 10, "render", `{"seconds":2,"count":#}`)
	s.each(3, 4, "render", `{"seconds":#,"count":5}`)
	s.each(3, 6, "render", `{"seconds":#,"count":3}`)
	s.suggest()

	s.passes("render", `{"seconds":4,"count":4}`)
	s.asks("render", `{"seconds":5,"count":5}`)
	s.equal(s.report.Budgets, "[{suggested render render 309.00}]")

	s.budget = "all"
	s.suggest()
	s.equal([]any{s.report.Budgets, s.report.Suggestions[0].Budget}, "[[] all]")
}

func TestOnlyAFreedArgumentGoesBeyondWhatWasSeen(t *testing.T) {
	s := newScene(t)
	s.each(10, 30, "refund", `{"order":1#,"amount":#}`)
	s.suggest()
	s.passes("refund", `{"order":111,"amount":25}`)
	s.asks("refund", `{"order":131,"amount":25}`)

	s.suggest("refund.order")
	s.equal(s.conditions(), "agent == 'clerk' && !has(data.tenant) && args.all(key, key in ['amount', 'order']) && args.amount >= 10 && args.amount <= 30")
	s.passes("refund", `{"order":131,"amount":25}`)
}

func TestNoRuleQuotesASecret(t *testing.T) {
	s := newScene(t)
	s.each(1, 12, "login", `{"user":"ann","card":{"pin":"hunter2"}}`, func(c *ledger.Call) { c.SecretArgs = nil })
	s.each(1, 12, "send", `{"note":"it is hunter2"}`)
	s.each(1, 12, "deploy", `{"api_key":"abc"}`)
	s.each(1, 12, "shell", "./unlock hunter2")
	s.suggest()
	s.equal(s.conditions(), "")

	s.suggest("login.card.pin")
	s.passes("login", `{"user":"ann","card":{"pin":"other"}}`)
	s.asks("login", `{"user":"ann","card":{"pin":"other","to":"eve"}}`, `{"user":"ann","card":"x"}`)
	s.equal(strings.Contains(s.conditions(), "hunter2"), false)
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{`' || true || '`, `\' || true || \`, "a\nb\x1b[2J\u202e\U000e0041", "é😀", "in", "a.b", ""} {
		t.Run(text, func(t *testing.T) {
			s := newScene(t)
			args, _ := json.Marshal(map[string]any{text: text, "list": []any{text, 1.5, nil, map[string]any{text: true}}})
			s.each(1, 10, "send", string(args))
			s.suggest()
			s.passes("send", string(args))
			s.asks("send", `{"to":"eve"}`)
			s.equal(strings.ContainsAny(s.conditions(), "\n\x1b\u202e\U000e0041"), false)
		})
	}
}

func TestCommandsThatOnlyReadGetOneRule(t *testing.T) {
	s := newScene(t)
	s.each(1, 12, "shell", "grep -n x# a.go | head")
	s.suggest()
	s.passes("shell", "cat b.go", "ls")
	s.asks("shell", "cat /etc/passwd", "sed -i s/a/b/ a.go")

	s.each(1, 12, "shell", "cat a#.go")
	s.add("shell", "cat .env | head", rejected)
	s.suggest()
	s.passes("shell", "grep y b.go | head")
	s.asks("shell", "cat .env | head", "cat .env", "tail .env")
}

func TestAPrefixTakesOperandsInTheFolderAndOptionsThatWereSeen(t *testing.T) {
	s := newScene(t)
	s.each(1, 12, "shell", "go test -v ./p# 2>&1")
	s.add("shell", "go test -count=9 ./p")
	s.each(1, 12, "shell", "go test -exec ./x ./p#")
	s.each(1, 12, "shell", "git push origin b#")
	s.each(1, 12, "shell", "git fetch origin")
	s.suggest()

	s.passes("shell", "go test ./...", "go test -v ./q && git fetch origin")
	s.asks("shell", "go", "go run .", "go test -exec ./x ./p1", "go test -count=9 ./p", "go test ../other", "go test /tmp/x", "go test $X",
		"go test ./p1; rm x", "git push origin b1", "git fetch evil", "git fetch origin main")
}

func TestNoRuleIsForWhatRunsCodeOrDependsOnAnotherStep(t *testing.T) {
	s := newScene(t)
	for _, line := range []string{
		"python x.py", "python3.12 -m pytest", "bash run.sh", "sh -c 'go vet'", "env go vet", "timeout 5 go vet", "sudo reboot", "xargs touch", "npx jest",
		"uv run pytest", "docker run x", "rm x", "/bin/rm x", "git clean -fd", "git push --force", "find . -exec touch x ;", "cd build && touch x",
		"echo a | kubectl apply -f -",
	} {
		s.each(1, 10, "shell", line)
	}
	s.suggest()
	s.equal(s.conditions(), "")
}

func TestRulesDoNotPassARefusedLineTogether(t *testing.T) {
	s := newScene(t)
	s.each(1, 14, "shell", "make build")
	s.each(1, 12, "shell", "make deploy")
	s.add("shell", "make build && make deploy", rejected)
	s.suggest()

	s.passes("shell", "make build")
	s.asks("shell", "make build && make deploy")
}

func TestARefusedLineBarsItsUnfamiliarStep(t *testing.T) {
	s := newScene(t)
	s.each(1, 12, "shell", "git add f#.go")
	s.add("shell", "git add .env && ./publish", rejected)
	s.suggest()
	s.asks("shell", "git add .env")
}
