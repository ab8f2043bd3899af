package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/cli/hook"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Try the file's rules, on one call or on past ones, and find new ones",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.explainCommand(), a.replayCommand(), a.suggestCommand())
	return cmd
}

// A verdict is what the gate would make of a call.
type verdict struct {
	// Verdict is allow, confirm, ask, deny or, if the tool cannot take the call, invalid.
	Verdict string          `json:"verdict"`
	Rule    string          `json:"rule,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Cost    money.Amount    `json:"cost,omitempty"`
	Budgets []money.Balance `json:"budgets,omitempty"`
	Quorums []ledger.Quorum `json:"quorums,omitempty"`
	// Confirmer must confirm the call: alone under the verdict confirm, and first under ask.
	Confirmer     string `json:"confirmer,omitempty"`
	ConfirmReason string `json:"confirm_reason,omitempty"`
	// Marked holds the parts of a shell's line that make it ask, if the rest would pass.
	Marked []ledger.Span `json:"marked,omitempty"`
}

// words returns the verdict as a person reads it.
func (v verdict) words() string {
	if v.Verdict == "ask" && v.Confirmer != "" {
		return "confirm, then ask"
	}
	return v.Verdict
}

// askingVerdict returns the verdict under which a call came to wait.
func askingVerdict(call ledger.Call) verdict {
	v := verdict{Verdict: "ask", Confirmer: call.Confirmer}
	if call.ConfirmOnly {
		v.Verdict = "confirm"
	}
	return v
}

func verdictOn(call ledger.Call) verdict {
	v := verdict{Verdict: "invalid", Rule: call.Rule, Reason: cmp.Or(call.Reason, call.Message, call.Result), Cost: call.Cost, Budgets: call.Budgets, Quorums: call.Quorums}
	switch call.State {
	case ledger.Approved:
		v.Verdict = "allow"
		if v.Rule == "" {
			v.Reason = "no rule matches, and this tool never asks"
		}
	case ledger.Pending:
		v.Verdict, v.Confirmer, v.ConfirmReason = askingVerdict(call).Verdict, call.Confirmer, call.ConfirmReason
		v.Marked = call.Marked
	case ledger.Rejected:
		v.Verdict = "deny"
	}
	return v
}

func (a *app) explainCommand() *cobra.Command {
	var agent, requester, owner string
	var data pairs
	cmd := &cobra.Command{
		Use:   "explain TOOL [ARGS | -]",
		Short: "Show the verdict on one call",
		Long: `Show whether a call with these JSON arguments would be allowed, confirmed, asked
about or denied now, and why. Nothing is run or recorded.

With -, read one JSON object of arguments a line, and print one verdict a line.

A line that is blank, is no object or is over 1 MiB gets the verdict "invalid".

--json prints the verdict with any rule, reason, cost, budgets, quorums, confirmer,
confirm_reason and marked. A call that needs both a confirmation and an approval is
"ask", with a confirmer.`,
		Args: wantArgs(1, 2, "a tool's name, and its arguments as JSON in single quotes"),
		RunE: runE(func(ctx context.Context, args []string) error {
			call := ledger.Call{Tool: args[0], Args: json.RawMessage(append(args, "{}")[1]), Data: data, RequestedBy: cmp.Or(requester, whoami())}
			call.AgentOwner, call.ForOwner = owner, owner != ""
			if !json.Valid(call.Args) && string(call.Args) != fromStdin {
				return usageErrorf(`the arguments are not valid JSON; write an object in single quotes, such as '{"amount": 20}'`)
			}
			return a.explain(ctx, agent, call)
		}),
	}
	cmd.Flags().StringVar(&agent, "agent", "", "the `NAME` of the agent (default the first that has the tool)")
	cmd.Flags().StringVar(&requester, "requester", "", "the `NAME` of whoever starts the run (default the system's name for you)")
	cmd.Flags().StringVar(&owner, "owner", "", "as if an agent started the run, whose owner has this `NAME`")
	cmd.Flags().Var(&data, "data", "a pair of the run's data; may be repeated")
	return cmd
}

func (a *app) explain(ctx context.Context, name string, call ledger.Call) error {
	file, err := a.loadConfig(a.configPath())
	if err != nil {
		return err
	}
	agent, err := a.agentWithTool(ctx, file, name, call.Tool)
	if err != nil {
		return err
	}
	runner := file.Runner(ledger.Memory())
	if len(runner.Budgets) > 0 {
		if err := a.openWith(ctx, existing); err != nil {
			return err
		}
		runner.Ledger = a.ledger
	}
	call.Server = file.HostOf(call.Tool)
	call.Hosted, call.Outside = call.Server != "", agent.Model == nil
	judge := func(arguments json.RawMessage) (ledger.Call, error) {
		proposed := call
		proposed.Args = arguments
		if call.Outside && agent.Name == hooktool.Agent {
			var err error
			if proposed, err = hook.AsProposed(ctx, proposed); err != nil {
				return ledger.Call{State: ledger.Failed, Result: err.Error()}, nil
			}
		}
		explained, err := runner.Explain(ctx, agent, proposed)
		return desk.Whole(runner.Ledger, a.reveal).Mask().Call(explained), err
	}
	if string(call.Args) == fromStdin {
		return a.explainLines(ctx, os.Stdin, judge)
	}
	explained, err := judge(call.Args)
	if err != nil {
		return err
	}
	return a.printVerdict(agent.Name, explained)
}

func (a *app) printVerdict(agent string, call ledger.Call) error {
	v := verdictOn(call)
	if a.json {
		return a.printJSON(v)
	}
	rows := [][]string{{"Verdict", v.words()}, {"Rule", v.Rule}, {"Why", v.Reason}}
	for _, part := range v.Marked {
		rows = append(rows, []string{"Asks for", part.Text})
	}
	rows = append(rows, []string{"Confirmer", v.Confirmer}, []string{"Needs", desk.DescribeQuorums(call.Quorums)})
	for _, q := range call.Quorums {
		if len(q.EscalateTo) > 0 {
			rows = append(rows, []string{"Escalates", fmt.Sprintf("to %s, after %v", strings.Join(q.EscalateTo, ", "), q.EscalateAfter)})
		}
	}
	rows = append(rows, []string{"Agent", agent}, []string{"Cost", terminal.DescribeCost(call)})
	for _, b := range v.Budgets {
		rows = append(rows, []string{"Budget", terminal.DescribeBalance(b, "")})
	}
	return a.printFields(rows)
}

// agentWithTool returns the agent that has a tool, of the named one or else of all.
func (a *app) agentWithTool(ctx context.Context, file *config.File, name, tool string) (*signoff.Agent, error) {
	if agent := file.HookAgent(tool); agent != nil && agent.Name == name {
		return agent, nil
	}
	outside := file.OutsideAgentWith(tool)
	if outside != nil && outside.Name == name {
		return outside, nil
	}
	names := file.AgentNames()
	if name != "" {
		names = []string{name}
	}
	var offered []string
	for _, name := range names {
		if err := a.connect(ctx, file, name); err != nil {
			return nil, err
		}
		for _, t := range file.Describe(name).Tools {
			offered = append(offered, t.Name)
		}
		if host := file.HostOf(tool); slices.Contains(offered, tool) || host != "" && slices.Contains(offered, host+"__*") {
			return file.Agent(name)
		}
	}
	if outside != nil && name == "" {
		return outside, nil
	}
	who := "no agent has"
	if name != "" {
		who = fmt.Sprintf("agent %q does not have", name)
	}
	return nil, usageErrorf("%s a tool named %q; %ssee '%s'", who, tool, spelling.Guess(tool, offered), a.commandLineWithConfig("check"))
}
