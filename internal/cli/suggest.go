package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/suggest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
	"github.com/signoff-go/signoff/policy"
)

// suggestCmd is the command policy suggest.
type suggestCmd struct {
	replayer
	appName string
	free    []string
}

func (a *app) suggestCommand() *cobra.Command {
	s := &suggestCmd{replayer: replayer{app: a}}
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Propose allow rules from what people have approved",
		Long: `Print allow rules that would have spared prompts, ready to paste into the file, each
with its evidence. None passes a call that anyone rejected or edited. A rule fixes the
agent, the tenant and every argument to what was approved, but for what --free names.
Nothing is changed.

A quantity, known by a name such as amount, gets a range without outliers. Other
arguments get a set of values. An argument that is secret or seldom the same blocks
rules, and the output names it. "--free data.tenant" takes all tenants together.

A rule must spare ten separate approvals that people gave themselves; repeats within a
run or a conversation count once. Each value in a set takes six, and a range between two
refusals thirty. No rule passes a call that needed a quorum.

A priced tool with no budget gets one: the most that it has cost in a day. For a shell,
it proposes reads_only, whole commands and a few prefixes such as "go test", but no
interpreter, wrapper or rm.

--json prints rules and budgets as the file takes them, their evidence, the counts
approved and spared, and obstacles.`,
		Example: "  signoff policy suggest --free refund.order",
		Args:    noArgs,
		RunE:    runE(s.start),
	}
	cmd.Flags().StringVar(&s.appName, "app", "", "go by the calls of the app with this `NAME` (default the file's)")
	cmd.Flags().StringSliceVar(&s.free, "free", nil, "let this `TOOL.ARGUMENT`, or data.KEY, have any value; may be repeated")
	return cmd
}

func (s *suggestCmd) start(ctx context.Context, _ []string) (err error) {
	if s.file, err = s.loadConfig(s.configPath()); err != nil {
		return err
	}
	if err := s.openExisting(ctx); err != nil {
		return err
	}
	if err := s.connectAgents(ctx); err != nil {
		return err
	}
	if err := s.checkFree(); err != nil {
		return err
	}
	report, err := s.suggest(ctx)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if s.json {
		return s.printJSON(newSuggestResult(report))
	}
	s.printSuggestions(report)
	return nil
}

// checkFree refuses a name that would free nothing.
func (s *suggestCmd) checkFree() error {
	for _, name := range s.free {
		tool, path, _ := strings.Cut(name, ".")
		argument, _, _ := strings.Cut(path, ".")
		if tool == "" || argument == "" {
			return usageErrorf("--free cannot be %q; write a tool and one of its arguments, like refund.order", name)
		}
		reads := policy.Rule{Tools: []string{tool}, When: strconv.Quote(argument) + " in args"}
		if err := s.file.CheckRule(reads); err != nil && tool != "data" {
			_, cause, _ := strings.Cut(err.Error(), ": ") // without a line's number
			return usageErrorf("--free cannot be %q: %s", name, strings.TrimPrefix(cause, "when: "))
		}
	}
	return nil
}

func (s *suggestCmd) suggest(ctx context.Context) (suggest.Report, error) {
	s.stderr.Busy("Replaying")
	defer s.stderr.Busy("")
	var history suggest.History
	for c, err := range s.pastOf(cmp.Or(s.appName, s.file.App)).Scan(ctx, desk.Search{}, replayBatch) {
		if err != nil {
			return suggest.Report{}, err
		}
		proposed, err := s.undoEdit(ctx, c.Call)
		if err != nil {
			return suggest.Report{}, fmt.Errorf("replaying %s: %w", c.ID, err)
		}
		history.Add(c.Call, proposed)
	}
	return history.Suggest(ctx, fileSetup{s.file, &s.replayer}, s.free)
}

// A fileSetup is a file as a [suggest.Setup].
type fileSetup struct {
	*config.File
	replayer *replayer
}

func (f fileSetup) With(added ...policy.Rule) (suggest.Judge, error) {
	return f.judgeBy(f.Rules(), added)
}

func (f fileSetup) Only(added ...policy.Rule) (suggest.Judge, error) { return f.judgeBy(nil, added) }

func (f fileSetup) judgeBy(present, added []policy.Rule) (_ suggest.Judge, err error) {
	for _, rule := range added {
		if err := f.CheckRule(rule); err != nil {
			return nil, err
		}
	}
	runner := f.Runner(nil)
	if runner.Policy, err = policy.New(nil, slices.Concat(present, added)...); err != nil {
		return nil, err
	}
	return func(ctx context.Context, past ledger.Call) (ledger.Call, error) {
		return f.replayer.judge(ctx, runner, past)
	}, nil
}

// suggestResult is what policy suggest prints as JSON. Rules and Budgets are as the file takes them,
// and Evidence is in the order of Rules.
type suggestResult struct {
	Rules     []suggestedRule      `json:"rules"`
	Budgets   []suggestedBudget    `json:"budgets"`
	Evidence  []suggest.Suggestion `json:"evidence"`
	Approved  int                  `json:"approved"`
	Spared    int                  `json:"spared"`
	Obstacles []suggest.Obstacle   `json:"obstacles"`
}

type suggestedRule struct {
	Name string        `json:"name"`
	Tool string        `json:"tool"`
	When string        `json:"when"`
	Then policy.Action `json:"then"`
}

type suggestedBudget struct {
	Name  string       `json:"name"`
	Tools []string     `json:"tools"`
	Limit money.Amount `json:"limit"`
	Per   string       `json:"per"`
}

func newSuggestResult(report suggest.Report) suggestResult {
	result := suggestResult{
		Rules: []suggestedRule{}, Budgets: []suggestedBudget{}, Approved: report.Approved, Spared: report.Spared,
		Evidence: append([]suggest.Suggestion{}, report.Suggestions...), Obstacles: append([]suggest.Obstacle{}, report.Obstacles...),
	}
	for _, s := range report.Suggestions {
		rule := s.Rule()
		result.Rules = append(result.Rules, suggestedRule{rule.Name, s.Tool, rule.When, rule.Then})
	}
	for _, b := range report.Budgets {
		result.Budgets = append(result.Budgets, suggestedBudget{b.Name, []string{b.Tool}, b.Limit, "day"})
	}
	return result
}

// printSuggestions prints YAML, in which all but the rules and budgets is a comment.
func (s *suggestCmd) printSuggestions(report suggest.Report) {
	comment := func(indent, format string, a ...any) {
		s.stdout.Say("%s# %s", indent, escape.Line(fmt.Sprintf(format, a...)))
	}
	if len(report.Suggestions) == 0 {
		comment("", "No rule to suggest from %s in the app %s.", plural(report.Approved, "approval"), cmp.Or(s.appName, s.file.App))
		comment("", "It takes %d separate approvals of calls that are alike, and that still ask.", suggest.MinDecisions)
	} else {
		comment("", "These would have spared %d of the %s that people approved.", report.Spared, plural(report.Approved, "prompt"))
		comment("", "If your file has rules or budgets, put these items under its own keys.")
		s.stdout.Say("rules:")
	}
	for _, rule := range report.Suggestions {
		comment("  ", "Spares %s, approved by %s from %s to %s, such as %s.", plural(rule.Spared, "prompt"), nameSome(rule.Approvers),
			rule.First.Format(time.DateOnly), rule.Last.Format(time.DateOnly), rule.Calls[len(rule.Calls)-1])
		if rule.Refused > 0 {
			comment("  ", "People rejected or edited %s to this tool, and it passes none.", plural(rule.Refused, "call"))
		}
		if rule.Budget != "" {
			comment("  ", "The budget %q bounds it.", rule.Budget)
		}
		// A folded block needs no escapes, and no term has a line break or an unseen character.
		s.stdout.Say("  - name: %q\n    tool: %q\n    when: >-\n      %s\n    then: allow", rule.Name, rule.Tool, strings.Join(rule.Terms, "\n      && "))
	}
	if len(report.Budgets) > 0 {
		s.stdout.Say("budgets:")
		comment("  ", "Each limit is the most that its tool has cost in a day.")
	}
	for _, b := range report.Budgets {
		s.stdout.Say("  - {name: %q, tools: [%q], limit: %s, per: day}", b.Name, b.Tool, b.Limit)
	}
	for _, o := range report.Obstacles {
		comment("", "%s: %s", o.Tool, describeObstacle(o))
	}
}

func nameSome(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%d people", len(names))
	}
	return strings.Join(names, ", ")
}

func describeObstacle(o suggest.Obstacle) string {
	if o.Rule != "" {
		return fmt.Sprintf("%q asks about %s, and no allow rule beats it. To spare them, narrow it.", o.Rule, plural(o.Calls, "approved call"))
	}
	why := "is seldom the same, so new values will go on asking"
	if o.Secret {
		why = "holds a secret, which no rule may quote"
	}
	return fmt.Sprintf("%.80q %s. If any value of it is harmless, name it with --free.", o.Tool+"."+o.Argument, why)
}
