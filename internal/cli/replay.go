package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// A replay is the command policy test, and what it prints as JSON.
type replay struct {
	replayer
	runner *signoff.Runner
	// all has every call listed, and not only each group of them.
	all bool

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
	r := &replay{replayer: replayer{app: a}, LetThrough: []replayed{}, Changed: []replayed{}}
	var appName string
	var strict bool
	cmd := &cobra.Command{
		Use:   "test [FILE]",
		Short: "Replay past calls against a changed file",
		Long: `Judge the ledger's past calls by the file's rules, and show those whose verdict
would differ, in groups: first of all, what a person rejected or edited that would now
run unasked. Budgets and standing decisions are left aside. Nothing is run or recorded.

An edited call is replayed as the model proposed it. Costs are worked out anew, except
that a service's estimate is taken from the record. Calls whose agent or tool is gone
are only counted.

--json prints the counts, and the verdicts under let_through and changed.`,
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
	cmd.Flags().BoolVar(&r.all, "all", false, "list every call, in place of groups")
	return cmd
}

func (r *replay) replayAll(ctx context.Context, appName string) error {
	past := r.pastOf(cmp.Or(appName, r.file.App))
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
	if err := r.connectAgents(ctx); err != nil {
		return err
	}
	r.runner = r.file.Runner(nil)
	r.stderr.Busy("Replaying")
	defer r.stderr.Busy("")
	for c, err := range past.Scan(ctx, desk.Search{}, replayBatch) {
		if err != nil {
			return err
		}
		if err := r.replayOne(ctx, c.Call); err != nil {
			return fmt.Errorf("replaying %s: %w", c.ID, err)
		}
	}
	return nil
}

func (r *replay) replayOne(ctx context.Context, past ledger.Call) error {
	r.Calls++
	past, err := r.undoEdit(ctx, past)
	if err != nil {
		return err
	}
	call, err := r.judge(ctx, r.runner, past)
	if err != nil {
		return err
	}
	was, then := pastOutcome(past)
	// What was secret then, and what the file makes secret now.
	call.Args, call.SecretArgs = past.Args, slices.Concat(past.SecretArgs, call.SecretArgs)
	call = r.desk().Mask().Call(call)
	found := replayed{Call: past.ID, Tool: past.Tool, Args: call.Args, Was: was, By: past.DecidedBy, verdict: verdictOn(call)}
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
	err := cmp.Or(r.list("A person refused these, and they would now RUN UNASKED:", r.LetThrough), r.list("These would be judged otherwise:", r.Changed))
	if !r.all && len(r.LetThrough)+len(r.Changed) > 0 {
		r.stderr.Say("To list every call, add --all.")
	}
	return err
}

func (r *replay) list(title string, calls []replayed) error {
	if len(calls) == 0 {
		return nil
	}
	r.stdout.Say("\n%s", r.stdout.Bold(title))
	if r.all {
		return r.printRows(callRows(calls))
	}
	return r.printRows(groupRows(calls))
}

func callRows(calls []replayed) [][]string {
	rows := [][]string{{"CALL", "TOOL", "ARGUMENTS", "WAS", "NOW", "RULE"}}
	for _, c := range calls {
		if c.By != "" && c.By != desk.ByRule {
			c.Was += " by " + c.By
		}
		rows = append(rows, []string{c.shortID(), c.Tool, c.briefArgs(), c.Was, c.words(), c.briefRule()})
	}
	return rows
}

func (c replayed) shortID() string   { return fmt.Sprintf("%.13s", c.Call) }
func (c replayed) briefArgs() string { return escape.Brief(string(c.Args), 50) }
func (c replayed) briefRule() string { return escape.Brief(cmp.Or(c.Rule, "none"), 50) }

// groupRows has a row for the calls that went the same way, the most first, and another for a second example.
func groupRows(calls []replayed) [][]string {
	type way struct{ tool, was, now, rule string }
	var ways []way
	groups := map[way][]replayed{}
	for _, c := range calls {
		w := way{c.Tool, c.Was, c.words(), c.Rule}
		if groups[w] == nil {
			ways = append(ways, w)
		}
		groups[w] = append(groups[w], c)
	}
	slices.SortStableFunc(ways, func(a, b way) int { return len(groups[b]) - len(groups[a]) })
	rows := [][]string{{"CALLS", "TOOL", "WAS", "NOW", "RULE", "SUCH AS"}}
	for _, w := range ways {
		group := groups[w]
		first, last := group[0], group[len(group)-1]
		rows = append(rows, []string{strconv.Itoa(len(group)), w.tool, w.was, w.now, first.briefRule(), first.shortID() + " " + first.briefArgs()})
		if last.briefArgs() != first.briefArgs() {
			rows = append(rows, []string{"", "", "", "", "", last.shortID() + " " + last.briefArgs()})
		}
	}
	return rows
}
