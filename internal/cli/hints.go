package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/ledger"
)

// commandLine returns a command line that a person can paste into any terminal.
func (a *app) commandLine(words ...string) string {
	words = append([]string{"signoff"}, words...)
	if a.dbFlag != "" {
		words = append(words, "--db", shareable(a.dbFlag))
	}
	for i, word := range words {
		if !plainWord().MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return escape.Line(strings.Join(words, " "))
}

var plainWord = lazy.Regexp(`^[\w@+=:,./-]+$`)

// shareable returns a ledger's location as it reads from any folder, and
// without its password.
func shareable(db string) string {
	if !isPostgres(db) {
		path, _ := filepath.Abs(db)
		return path
	}
	address, err := url.Parse(db)
	if err != nil {
		return "postgres://…"
	}
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	query := address.Query()
	query.Del("password")
	query.Del("sslpassword")
	address.RawQuery = query.Encode()
	return address.String()
}

// commandLineWithConfig returns a command line that goes on with a run, with the file that
// this one was given.
func (a *app) commandLineWithConfig(words ...string) string {
	if path, err := filepath.Abs(a.configFlag); a.configFlag != "" && err == nil {
		words = append(words, "--config", path)
	}
	return a.commandLine(words...)
}

// decisionCommand returns a command line that decides on a call and, unless only a program
// can, goes on with its run.
func (a *app) decisionCommand(ctx context.Context, call ledger.Call, verb string, flags ...string) string {
	words := append([]string{verb, call.ID}, flags...)
	if run, _ := a.ledger.Run(ctx, call.Run); run.Origin == "" || call.Outside {
		return a.commandLine(words...)
	}
	return a.commandLineWithConfig(append(words, "--resume")...)
}

// shortDigest is how much of a digest is enough to tell one asking of a call from the next.
const shortDigest = 12

// hintCall says how to decide on a call.
func (a *app) hintCall(ctx context.Context, call ledger.Call) {
	if len(call.SecretArgs) > 0 && !a.reveal && slices.Contains(desk.WaitingStates, call.State) {
		a.stderr.Say("  To see its secret arguments: %s", a.commandLine("show", call.ID, "--reveal"))
	}
	needsSettling := call.State == ledger.Unknown || isInState(call, unsettled) || isInState(call, contradicted)
	if needsSettling && call.Confirmer != "" {
		a.stderr.Say("  Someone other than %s must see to this, such as an approver with a token in SIGNOFF_TOKEN.", escape.Line(call.Confirmer))
	}
	switch call.State {
	case ledger.Pending:
		a.hintPending(ctx, call)
	case ledger.Approved:
		if call.Remote {
			a.stderr.Say("  It waits for %s to claim it. To end it: %s", escape.Line(call.RequestedBy), a.commandLine("cancel", call.Run))
		}
	case ledger.External:
		if call.Job != "" {
			a.stderr.Say("  A worker or a resume polls the job. To settle the call by hand:")
		}
		a.stderr.Say("  To give its result:  %s", a.decisionCommand(ctx, call, "resolve", "--result", "TEXT"))
		a.stderr.Say("  To give an error:    %s", a.decisionCommand(ctx, call, "resolve", "--error", "TEXT"))
	case ledger.Unknown:
		a.stderr.Say("  Look at what the tool acts on. A service that it had reached may still be at work on it.")
		a.stderr.Say("  If it had its effect:  %s", a.commandLine("resolve", call.ID, "--result", "TEXT"))
		a.stderr.Say("  If it did not:         %s", a.commandLine("resolve", call.ID, "--error", "TEXT"))
		a.stderr.Say("  To run it again:       %s", a.commandLine("resolve", call.ID, "--retry", "--attempts", strconv.Itoa(call.Attempts)))
		if charge, found := lostCharge(call, call.Attempts); found && isUnsettled(charge) {
			a.stderr.Say("  Or, if it had no effect, to release its money and run it again:\n    %s",
				a.commandLine("resolve", call.ID, "--retry", "--no-effect", "--attempts", strconv.Itoa(call.Attempts)))
		}
	}
	a.hintCharges(call)
	if isInState(call, contradicted) {
		a.stderr.Say("  Once you have seen to the conflict: %s", a.commandLine("acknowledge", call.ID, "--note", "TEXT"))
	}
}

// hintPending says who can answer a pending call, and how.
func (a *app) hintPending(ctx context.Context, call ledger.Call) {
	switch {
	case call.Repricing:
		a.hintRepricing(ctx, call)
		return
	case a.isMineToConfirm(ctx, call):
		a.stderr.Say("  To confirm it, or decline:")
	case call.Confirming:
		a.stderr.Say("  Only %s can confirm or decline it. To end its run: %s", escape.Line(call.Confirmer), a.commandLine("cancel", call.Run))
		return
	case len(call.Quorums) > 0:
		a.hintVoter(ctx, call)
	case call.Confirmer != "":
		a.stderr.Say("  With the token of an approver other than %s in SIGNOFF_TOKEN:", escape.Line(call.Confirmer))
	}
	digest := call.Digest[:min(shortDigest, len(call.Digest))]
	a.stderr.Say("  %s\n  %s", a.decisionCommand(ctx, call, "approve", "--digest", digest), a.decisionCommand(ctx, call, "reject"))
	waitsForOthers := !call.Confirming && desk.DescribeApprovers(call) != ""
	if waitsForOthers && (a.isMe(ctx, call.RequestedBy) || a.isMe(ctx, call.AgentOwner)) {
		a.stderr.Say("  Or, to take it back yourself: %s", a.decisionCommand(ctx, call, "withdraw"))
	}
}

// hintVoter says whether the person at the command line can vote on a call, and for whom.
func (a *app) hintVoter(ctx context.Context, call ledger.Call) {
	me, err := a.identity(ctx, call.App)
	if err != nil || me.Role != inbox.Approver {
		a.stderr.Say("  With an approver's token in SIGNOFF_TOKEN:")
		return
	}
	person, _ := a.person(ctx, me) // it is only a hint
	vote, refusal := call.MayDecideAs(person, ledger.Approve)
	switch {
	case refusal != nil:
		a.stderr.Say("  Your approval does not count. With another approver's token in SIGNOFF_TOKEN:")
	case desk.HasHadSay(call, person):
		a.stderr.Say("  Your vote is in. With another approver's token in SIGNOFF_TOKEN:")
	default:
		a.sayIfCover(vote)
	}
}

func (a *app) sayIfCover(vote ledger.Vote) {
	if vote.For != "" {
		a.stderr.Say("  You cover for %s, and your decision counts as theirs.", escape.Line(vote.For))
	}
}

// hintRepricing says how a call that a vote has edited gets its new cost and preview. It offers no
// approval, since the call's digest is about to change.
func (a *app) hintRepricing(ctx context.Context, call ledger.Call) {
	a.stderr.Say("  The edit's cost and preview are yet to be worked out, which gives the call a new digest.")
	run, _ := a.ledger.Run(ctx, call.Run)
	resume := a.commandLineWithConfig("resume", call.Run, "--detach")
	switch {
	case run.Origin == "":
		a.stderr.Say("  That is left to the program that started its run.")
	case call.Remote: // no worker takes its run
		a.stderr.Say("  To do that now:                   %s", resume)
	default:
		a.stderr.Say("  Unless a worker does that first:  %s", resume)
	}
	a.stderr.Say("  Then, for the next approver:      %s", a.commandLine("show", call.ID))
}

// hintCharges says how to settle a call's unsettled charges, but for the one that resolving it settles.
func (a *app) hintCharges(call ledger.Call) {
	lost, _ := lostCharge(call, call.Attempts)
	for _, charge := range call.Charges {
		if !isUnsettled(charge) || call.State == ledger.Unknown && charge.Number == lost.Number {
			continue
		}
		number := strconv.Itoa(charge.Number)
		a.stderr.Say("  Charge %s is unsettled, and counts against budgets until someone says what it cost.", number)
		a.stderr.Say("  If it had no effect:  %s", a.commandLine("settle", call.ID, "--charge", number, "--no-effect"))
		a.stderr.Say("  If it had:            %s", a.commandLine("settle", call.ID, "--charge", number, "--cost", cmp.Or(string(charge.Cost), "AMOUNT")))
	}
}

// looseEnds words the states in which a call needs a person, whether or not its run waits.
var looseEnds = map[string]string{
	string(ledger.Unknown): "whose outcome is unknown",
	contradicted:           "that a late result contradicts",
	unsettled:              "with money that is unsettled",
}

// hintLooseEnds counts the selected calls in each of some states, and says how to list them.
func (a *app) hintLooseEnds(ctx context.Context, s selection, states ...string) {
	s.limit = 0
	for _, state := range states {
		calls, _ := a.findCalls(ctx, s, state) // the command has done its job without this
		if len(calls) == 0 {
			continue
		}
		command := a.listCommand(s, state)
		if len(calls) == 1 {
			command = a.commandLine("show", calls[0].ID)
		}
		a.stderr.Say("%s %s", a.stderr.Bold(fmt.Sprintf("See to %s %s:", plural(len(calls), "call"), looseEnds[state])), command)
	}
}

// hintRun says how to go on with a run.
func (a *app) hintRun(run ledger.Run) {
	resume := a.commandLineWithConfig("resume", run.ID)
	if run.Origin == "" {
		resume = "resume it in the program that started it"
	}
	isRemote := run.Agent == inbox.RemoteAgent || run.Agent == hooktool.Agent
	if isRemote && run.Turns == 0 { // its caller runs it
		return
	}
	isRepricing := slices.ContainsFunc(run.Pending, func(call ledger.Call) bool { return call.Repricing })
	if isRepricing && run.Status == ledger.StatusReady && run.NextTry.IsZero() { // that call's hint has said it
		return
	}
	if strings.HasPrefix(run.Agent, mcpname.AgentPrefix) {
		if run.Status == ledger.StatusReady {
			a.stderr.Say("A gateway or a worker runs it. If none is up: %s", resume)
		}
		return
	}
	if run.Continued && run.Status != ledger.StatusReady {
		a.stderr.Say("Its conversation has gone on: %s", a.commandLine("show", run.Conversation))
		return
	}
	switch run.Status {
	case ledger.StatusWaiting:
		a.stderr.Say("The run is waiting. To go on: %s", resume)
	case ledger.StatusReady:
		if !run.NextTry.IsZero() {
			a.stderr.Say("An error has put the run off, and a worker tries it again from %s. To try now: %s", terminal.Time(run.NextTry), resume)
			break
		}
		if run.Origin == "" {
			a.stderr.Say("The run is ready. The program that started it goes on with it, in a worker or when it resumes the run.")
			break
		}
		a.stderr.Say("The run is ready. Unless a worker takes it, go on with: %s", resume)
	case ledger.StatusRunning:
		a.stderr.Say("A process holds the run. To follow it, or take over if it has died: %s", resume)
	case ledger.StatusFailed:
		a.stderr.Say("The run failed, and nothing is lost. To try again: %s", resume)
	}
}
