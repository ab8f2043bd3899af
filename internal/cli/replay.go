package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/ledger"
)

// A replay is the command policy test, and what it prints as JSON.
type replay struct {
	*app
	file   *config.File
	runner *signoff.Runner
	// past is the call that is being replayed.
	past ledger.Call

	Calls   int `json:"calls"`
	Allowed int `json:"allowed"`
	Asked   int `json:"asked"`
	Denied  int `json:"denied"`
	// Confirmed counts calls that would need only their requester's confirmation.
	Confirmed int `json:"confirmed"`
	// Skipped counts calls that the file's agents and tools cannot take.
	Skipped int `json:"skipped"`
	// LetThrough holds what a person refused and would now run unasked, and Changed
	// the other calls whose verdict differs.
	LetThrough []replayed `json:"let_through"`
	Changed    []replayed `json:"changed"`
}

type replayed struct {
	Call string          `json:"call"`
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// Was is what became of it, and By who decided.
	Was string `json:"was"`
	By  string `json:"by,omitempty"`
	verdict
}

func (a *app) replayCommand() *cobra.Command {
	r := &replay{app: a, LetThrough: []replayed{}, Changed: []replayed{}}
	var appName string
	var strict bool
	cmd := &cobra.Command{
		Use:   "test [FILE]",
		Short: "Replay past calls against a changed file",
		Long: `Judge the ledger's past calls by the file's rules, and show those whose verdict
would differ: first of all, what a person rejected or edited that would now run
unasked. Budgets and standing decisions are left aside. Nothing is run or recorded.`,
		Args: wantArgs(0, 1, "a file, or none"),
		RunE: runE(func(ctx context.Context, args []string) (err error) {
			if r.file, err = a.loadConfig(append(args, a.configPath())[0]); err != nil {
				return err
			}
			if err := a.openExisting(ctx); err != nil {
				return err
			}
			if err := cmp.Or(r.replayAll(ctx, appName), ctx.Err()); err != nil {
				return err
			}
			if err := r.print(); err != nil || !strict || len(r.LetThrough) == 0 {
				return err
			}
			return &exitError{status: exitFailed}
		}),
	}
	cmd.Flags().StringVar(&appName, "app", "", "replay the calls of the app with this `NAME` (default the file's or, if that has none, all)")
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 if a call that a person refused would now run unasked")
	return cmd
}

func (r *replay) replayAll(ctx context.Context, appName string) error {
	// Rules have to meet the arguments as they were. What is printed is masked afterwards.
	past := desk.New(r.ledger, ledger.Scope{App: cmp.Or(appName, r.file.App), AllRuns: true, Reveal: true}, desk.Options{})
	own, err := past.CountCalls(ctx, 1)
	switch {
	case err != nil:
		return err
	case own == 0 && appName != "":
		return usageErrorf("the ledger has no calls of the app %q", appName)
	case own == 0: // as when the file is a changed copy
		past = desk.Whole(r.ledger, true)
		r.stderr.Say("The app %s has no calls, so those of every app are replayed; --app picks one.", escape.Line(r.file.App))
	}
	for _, name := range r.file.AgentNames() {
		if err := r.connect(ctx, r.file, name); err != nil {
			return err
		}
	}
	r.runner = r.file.Runner(nil)
	r.runner.Budgets, r.runner.Prices = nil, r.price
	r.stderr.Busy("Replaying")
	defer r.stderr.Busy("")
	for c, err := range past.Scan(ctx, desk.Search{}, 500) {
		if err != nil {
			return err
		}
		r.past = c.Call
		if err := r.replayOne(ctx); err != nil {
			return fmt.Errorf("replaying %s: %w", c.ID, err)
		}
	}
	return nil
}

// price keeps a replay from asking a service for estimates.
func (r *replay) price(ctx context.Context, call ledger.Call) (signoff.Money, error) {
	switch {
	case !r.file.IsEstimated(call.Tool):
		return r.file.ServerPrice(ctx, call)
	case r.past.Cost == "":
		return "", errors.New("no estimate was recorded")
	}
	return r.past.Cost, nil
}

func (r *replay) replayOne(ctx context.Context) error {
	r.Calls++
	agent := r.file.OutsideAgent(r.past.Agent)
	if r.past.Agent == hooktool.Agent {
		agent = r.file.HookAgent(r.past.Tool)
	}
	if !r.past.Outside {
		agent, _ = r.file.Agent(r.past.Agent)
	}
	if agent == nil || agent.Name != r.past.Agent {
		r.Skipped++
		return nil
	}
	if err := r.undoEdit(ctx); err != nil {
		return err
	}
	call, err := r.explainPast(ctx, agent)
	if err != nil {
		return err
	}
	was, then := pastOutcome(r.past)
	// What was secret then, and what the file makes secret now.
	call.Args, call.SecretArgs = r.past.Args, slices.Concat(r.past.SecretArgs, call.SecretArgs)
	call = r.desk().Mask().Call(call)
	found := replayed{Call: r.past.ID, Tool: r.past.Tool, Args: call.Args, Was: was, By: r.past.DecidedBy, verdict: verdictOn(call)}
	switch found.Verdict {
	case "allow":
		r.Allowed++
	case "confirm":
		r.Confirmed++
	case "ask":
		r.Asked++
	case "deny":
		r.Denied++
	default:
		r.Skipped++
		return nil
	}
	switch {
	case found.Verdict == "allow" && (was == "rejected" || was == "edited"):
		r.LetThrough = append(r.LetThrough, found)
	case found.words() != then && (then != "" || found.Verdict == "deny"):
		r.Changed = append(r.Changed, found)
	}
	return nil
}

// explainPast judges the past call as in its own run, which may have had no end user to confirm it.
func (r *replay) explainPast(ctx context.Context, agent *signoff.Agent) (ledger.Call, error) {
	call, err := r.runner.Explain(ctx, agent, r.past)
	if err != nil || !call.Confirming {
		return call, err
	}
	endUser, err := r.desk().EndUser(ctx, r.past.Run)
	if err != nil || endUser != "" {
		return call, err
	}
	byAgent := r.past
	byAgent.Outside = true
	return r.runner.Explain(ctx, agent, byAgent)
}

// undoEdit puts back what the model asked for, since that is what rules would meet.
func (r *replay) undoEdit(ctx context.Context) error {
	if !r.past.Edited {
		return nil
	}
	for e, err := range r.ledger.Events(ctx, r.past.Run) {
		if err != nil || e.Call == r.past.ID && e.Type == ledger.EventCallRequested {
			r.past.Args, r.past.RawArgs, r.past.Cost = e.Args, e.RawArgs, e.Cost
			return err
		}
	}
	return nil
}

// pastOutcome says what became of a call, and what the rules made of it, if that can be told.
func pastOutcome(call ledger.Call) (was, verdict string) {
	byRule := call.DecidedBy == desk.ByRule && !call.Approved
	asked := askingVerdict(call).words()
	switch {
	case call.Edited:
		return "edited", asked
	case call.State == ledger.Rejected && !byRule:
		return "rejected", asked
	case strings.HasPrefix(call.Rule, "budget "):
		return "over budget", ""
	case call.State == ledger.Rejected:
		return "denied", "deny"
	case call.Approved:
		return "approved", asked
	case call.Via == ledger.ViaConfirmation:
		return "confirmed", asked
	case byRule || slices.Contains([]ledger.State{ledger.Held, ledger.Skipped}, call.State):
		return "allowed", "allow"
	case call.State == ledger.Failed:
		return "invalid", ""
	}
	return "undecided", asked
}

func (r *replay) print() error {
	if r.json {
		return r.printJSON(r)
	}
	var confirmed string
	if r.Confirmed > 0 {
		confirmed = fmt.Sprintf(" %d left to the requester to confirm,", r.Confirmed)
	}
	r.stdout.Say("Of %s, %d would be allowed,%s %d asked about and %d denied.", plural(r.Calls, "past call"), r.Allowed, confirmed, r.Asked, r.Denied)
	if r.Skipped > 0 {
		r.stdout.Say("The file's agents and tools cannot take the other %d.", r.Skipped)
	}
	if len(r.LetThrough) == 0 {
		r.stdout.Say("Nothing that a person rejected or edited would run unasked.")
	}
	return cmp.Or(r.list("A person refused these, and they would now RUN UNASKED:", r.LetThrough), r.list("These would be judged otherwise:", r.Changed))
}

func (r *replay) list(title string, calls []replayed) error {
	if len(calls) == 0 {
		return nil
	}
	r.stdout.Say("\n%s", r.stdout.Bold(title))
	rows := [][]string{{"CALL", "TOOL", "ARGUMENTS", "WAS", "NOW", "RULE"}}
	for _, c := range calls {
		if c.By != "" && c.By != desk.ByRule {
			c.Was += " by " + c.By
		}
		rows = append(rows, []string{fmt.Sprintf("%.13s", c.Call), c.Tool, escape.Brief(string(c.Args), 50), c.Was, c.words(), escape.Brief(cmp.Or(c.Rule, "none"), 50)})
	}
	return r.printRows(rows)
}
