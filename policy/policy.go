// Package policy makes a [signoff.Policy] of rules that are written in CEL.
//
// A rule's condition can read args, tool, server, agent, requester, cost, priced, data,
// reads_only and, for a shell tool, argv. Numbers compare by their value, and arithmetic on them is decimal.
//
// A deny or ask rule on argv is tried on every command of a line, and on those that
// wrappers such as env, xargs and sh -c run. An allow rule sees only the words as written, and a
// pipeline or a list passes if each of its commands does.
package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
)

// An Action is what a rule does with the calls that it matches.
type Action string

// The actions. Of the rules that match, deny beats all, and ask and confirm beat allow. A call
// that matches both ask and confirm needs both: see [signoff.Confirm].
const (
	Allow   Action = "allow"
	Confirm Action = "confirm"
	Ask     Action = "ask"
	Deny    Action = "deny"
)

// A Rule matches the calls to its tools for which its condition holds. If the condition
// cannot be evaluated, as when it reads an absent argument, the call asks.
type Rule struct {
	// Name is recorded with the rule's verdicts. The default is "rule N", counting from 1,
	// and for a call that it allows, its condition too.
	Name string
	// Tools holds names or globs; "*" is every tool.
	Tools []string
	// When is the condition. An empty one always holds.
	When string
	Then Action
	// Reason is for the approver of a call that asks, the end user who confirms one, or the model of one that is denied.
	// The default quotes the condition.
	Reason string
	// Approvers and Quorum, on a rule that asks, say who may approve, and how many
	// different people must: see [signoff.Verdict.Needs]. A call must meet those of every
	// rule that matches it, or that cannot be evaluated on it. "group:finance" names a group.
	Approvers []string
	Quorum    int
	// EscalateTo may approve too, once the call has waited for EscalateAfter. Like Approvers, it
	// makes the call take votes.
	EscalateAfter time.Duration
	EscalateTo    []string
	// Remind, on a rule that asks, is the time between reminders: see [signoff.Verdict.RemindsEvery].
	Remind time.Duration
}

type rule struct {
	Rule
	when      *expr.Expr // nil if it always holds
	readsArgv bool
	// allowing names it where no reason goes with it, in words that outlast its number.
	allowing string
	// id stays the same for as long as the rule matches the same calls.
	id string
}

// New compiles the rules. A call that none matches is left to its tool's own rule.
//
// Each rule is checked against the tools: a name that matches none, or a field that no
// matching tool has, is an error. Pass nil if a rule is about tools that are not yet
// known, such as a toolset's.
func New(tools []*signoff.Tool, rules ...Rule) (signoff.Policy, error) {
	compiled := make(ruleSet, len(rules))
	for i, r := range rules {
		allowing := cmp.Or(r.Name, fmt.Sprintf("rule %d (%.200s)", i+1, cmp.Or(r.When, "every call")))
		r.Name, r.Tools, r.Approvers = cmp.Or(r.Name, fmt.Sprint("rule ", i+1)), slices.Clone(r.Tools), slices.Clone(r.Approvers)
		r.EscalateTo = slices.Clone(r.EscalateTo)
		compiled[i] = rule{Rule: r, allowing: allowing, id: identify(r)}
		if err := compiled[i].compile(tools); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Name, err)
		}
	}
	return compiled.judge, nil
}

func identify(r Rule) string {
	tools := slices.Compact(slices.Sorted(slices.Values(r.Tools)))
	text, _ := json.Marshal(append(tools, strings.TrimSpace(r.When))) // strings always encode
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (r *rule) compile(tools []*signoff.Tool) (err error) {
	switch {
	case len(r.Tools) == 0:
		return errors.New(`it names no tool; for all, write "*"`)
	case !slices.Contains([]Action{Allow, Confirm, Ask, Deny}, r.Then):
		return fmt.Errorf("its action is %q, not allow, confirm, ask or deny", r.Then)
	case r.When != "":
		r.when, err = expr.Condition(r.When)
		r.readsArgv = err == nil && r.when.Reads("argv")
	}
	if err := cmp.Or(r.checkPeople(), glob.Check(r.Tools...), err); err != nil || tools == nil {
		return err
	}
	var matched []expr.Tool
	for _, pattern := range r.Tools {
		before := len(matched)
		for _, t := range tools {
			if t == nil {
				continue
			}
			tool := expr.Tool{Name: t.Name, Server: t.Server, ServerTool: t.ServerTool, Shell: t.Shell}
			if glob.MatchAny(tool.Names(), pattern) {
				tool.Schema = t.Schema()
				matched = append(matched, tool)
			}
		}
		if len(matched) == before {
			return fmt.Errorf("no tool matches %q", pattern)
		}
	}
	if r.when == nil {
		return nil
	}
	return r.when.Check(matched)
}

// checkPeople checks what the rule says of those who are to decide.
func (r *rule) checkPeople() error {
	switch {
	case r.votes() && r.Then != Ask:
		return errors.New("only a rule that asks can have approvers or a quorum")
	case r.Remind != 0 && r.Then != Ask:
		return errors.New("only a rule that asks can remind")
	case !listsEachOnce(r.Approvers) || !listsEachOnce(r.EscalateTo):
		return errors.New("one of its approvers is empty, or is listed twice")
	case r.Quorum < 0 || !r.quorum().Possible():
		return fmt.Errorf("its quorum of %d cannot be met by %d approvers; lower it, list more, or write a group like %q",
			r.Quorum, len(r.Approvers), ledger.GroupPrefix+spelling.GuessGroup(r.Approvers))
	case r.Remind < 0:
		return errors.New("its time between reminders is negative")
	case r.EscalateAfter < 0 || (r.EscalateAfter > 0) != (len(r.EscalateTo) > 0):
		return errors.New("an escalation takes both a time, in EscalateAfter, and approvers, in EscalateTo")
	}
	return nil
}

func listsEachOnce(names []string) bool {
	hasEmpty := slices.Contains(names, "") || slices.Contains(names, ledger.GroupPrefix)
	return !hasEmpty && len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

func (r *rule) votes() bool { return len(r.Approvers)+len(r.EscalateTo) > 0 || r.Quorum != 0 }

func (r *rule) quorum() ledger.Quorum {
	return ledger.Quorum{Count: r.Quorum, Approvers: r.Approvers, EscalateAfter: r.EscalateAfter, EscalateTo: r.EscalateTo}
}

func (r *rule) reason(verb string) string {
	if r.When == "" {
		return cmp.Or(r.Reason, "a rule "+verb+" every call to this tool")
	}
	return cmp.Or(r.Reason, "a rule "+verb+" calls where "+r.When)
}
