package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
)

// A rule is one item of rules.
type rule struct {
	policy.Rule
	patterns []*node
	when     *expression
}

// An expression is CEL, and where it was written.
type expression struct {
	*expr.Expr
	at *node
}

func (l *loader) readRule(n *node) error {
	r := new(rule)
	err := n.read(keys{
		"name":      into(&r.Name, (*node).word),
		"tool":      into(&r.patterns, toolGlobs),
		"when":      into(&r.when, condition),
		"then":      into(&r.Then, oneOf(policy.Allow, policy.Confirm, policy.Ask, policy.Deny)),
		"reason":    into(&r.Reason, (*node).word),
		"approvers": into(&r.Approvers, approvers),
		"quorum":    into(&r.Quorum, (*node).count),
		"remind":    into(&r.Remind, (*node).duration),
		"escalate":  r.readEscalation,
	})
	switch {
	case err != nil:
		return err
	case r.patterns == nil:
		return n.errorf(`this rule names no tool; add one, or tool: "*" for all`)
	case r.Then == "":
		return n.errorf("this rule does nothing; add then: allow, confirm, ask or deny")
	case r.Name != "" && slices.ContainsFunc(l.file.rules, func(o *rule) bool { return o.Name == r.Name }):
		return n.get("name").errorf("two rules are named %q; rename one", r.Name)
	case r.Then == policy.Confirm && (r.Approvers != nil || r.Quorum > 0):
		return cmp.Or(n.get("approvers"), n.get("quorum")).errorf("only the requester confirms a call; to have approvers decide on it too, add a second rule with then: ask")
	case r.Then != policy.Ask && (r.Approvers != nil || r.Quorum > 0 || r.Remind > 0 || r.EscalateTo != nil):
		return n.refuseKeys("a rule that does not ask", "approvers", "quorum", "remind", "escalate")
	case !(ledger.Quorum{Count: r.Quorum, Approvers: r.Approvers}).Possible():
		return n.get("quorum").errorf("a quorum of %d cannot be met by %s; lower it, list more approvers, or write a group like %q",
			r.Quorum, strings.Join(r.Approvers, ", "), ledger.GroupPrefix+spelling.GuessGroup(r.Approvers))
	case r.when != nil:
		r.When = strings.TrimSpace(r.when.at.text)
	}
	r.Tools = texts(r.patterns)
	l.file.rules = append(l.file.rules, r)
	l.file.noteApprovers("a rule", n)
	if escalation := n.get("escalate"); escalation != nil {
		l.file.noteApprovers("an escalation", escalation)
	}
	return nil
}

func (r *rule) readEscalation(n *node) error {
	err := n.read(keys{"after": into(&r.EscalateAfter, (*node).duration), "approvers": into(&r.EscalateTo, approvers)})
	if err == nil && (r.EscalateAfter == 0 || r.EscalateTo == nil) {
		return n.errorf("escalate takes a time and people; write it like {after: 1d, approvers: [owner]}")
	}
	return err
}

// approvers reads a list of people and groups.
func approvers(n *node) ([]string, error) {
	const example = `[ann, "group:finance"]`
	for _, item := range n.children {
		if group := item.get("group"); group != nil && n.kind == list {
			return nil, item.errorf(`this group has a space after its colon; write it like "group:%s"`, group.text)
		}
	}
	all, err := names(example)(n)
	for i, name := range all {
		prefix, group, hasColon := strings.Cut(name, ":")
		meansGroup := hasColon && strings.EqualFold(strings.TrimSpace(prefix), "group")
		if meansGroup && (!strings.HasPrefix(name, ledger.GroupPrefix) || group == "" || group != strings.TrimSpace(group)) {
			return nil, n.children[i].errorf(`%s has %q; write a group like "group:finance", with no space`, n.key, name)
		}
	}
	return all, err
}

// toolGlobs returns one name or glob, or a list of them.
func toolGlobs(n *node) (patterns []*node, err error) {
	patterns = []*node{n}
	if n.kind != text {
		patterns, err = n.scalars(`[refund, "files_*"]`)
	}
	if err == nil && len(patterns) == 0 {
		err = n.errorf(`%s names no tool; name one, or write "*" for all`, n.key)
	}
	for _, p := range patterns {
		if bad := glob.Check(p.text); bad != nil {
			return nil, p.errorf("%v", bad)
		}
	}
	return patterns, err
}

// names makes a converter for a list, like the example, of different names.
func names(example string) func(*node) ([]string, error) {
	return func(n *node) ([]string, error) {
		items, err := n.scalars(example)
		if err == nil && len(items) == 0 {
			err = n.errorf("%s is empty; write it like %s, or remove it", n.key, example)
		}
		all := texts(items)
		for i, item := range items {
			if strings.TrimSpace(item.text) == "" || slices.Index(all, item.text) < i {
				return nil, item.errorf("%s has %q, which is blank or is listed twice; remove it", n.key, item.text)
			}
		}
		return all, err
	}
}

func condition(n *node) (*expression, error) {
	const wayOut = `write a condition in quotes, such as "args.amount <= 20", or remove it to match every call`
	if n.kind != text && n.kind != boolean {
		return nil, n.wrongKind(text, wayOut)
	}
	if strings.TrimSpace(n.text) == "" {
		return nil, n.errorf("when is empty; %s", wayOut)
	}
	compiled, err := expr.Condition(n.text)
	return &expression{compiled, n}, n.wrapError(err)
}

func (f *File) checkRule(r *rule) error {
	found, err := f.matchTools(r.patterns)
	if err != nil || r.when == nil {
		return err
	}
	if r.when.Reads("cost") && !slices.ContainsFunc(found, func(t knownTool) bool { return t.priced }) {
		return r.when.at.errorf("when reads cost, but no tool of this rule has one; give %s a cost", found[0].name)
	}
	return r.when.check(found, f.callers()...)
}

func (e *expression) check(found []knownTool, agents ...string) error {
	tools := collect(found, func(t knownTool) expr.Tool { return t.Tool })
	return e.at.wrapError(e.Check(tools, agents...))
}

func (l *loader) buildPolicy() (err error) {
	rules := l.file.Rules()
	if rules != nil {
		l.file.policy, err = policy.New(nil, rules...)
	}
	l.file.policy = l.file.withHook(l.file.policy)
	return cmp.Or(l.file.checkToolReferences(), err)
}

// HasRuleFor reports whether a rule may decide on a tool's calls.
func (f *File) HasRuleFor(tool string) bool {
	return slices.ContainsFunc(f.rules, func(r *rule) bool { return r.mayMatch(tool) })
}

// HasConfirmRuleFor reports whether a rule may have a tool's calls confirmed.
func (f *File) HasConfirmRuleFor(tool string) bool {
	return slices.ContainsFunc(f.rules, func(r *rule) bool { return r.Then == policy.Confirm && r.mayMatch(tool) })
}

// mayMatch takes a tool's name, or the glob that stands for a server's tools.
func (r *rule) mayMatch(tool string) bool {
	return glob.Match(tool, r.Tools...) || slices.ContainsFunc(r.Tools, func(name string) bool { return glob.Match(name, tool) })
}

// Approvers lists the people and groups that the rules and budgets name, each once.
func (f *File) Approvers() (all []string) {
	for _, r := range f.rules {
		all = slices.Concat(all, r.Approvers, r.EscalateTo)
	}
	for _, b := range f.budgets {
		all = append(all, b.Approvers...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
