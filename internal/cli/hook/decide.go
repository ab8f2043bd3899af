package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/readonly"
	"github.com/signoff-go/signoff/internal/shellcmd"
	"github.com/signoff-go/signoff/ledger"
)

// maxTries bounds the times that one event goes back to the gate, as when another took its approval.
const maxTries = 8

// A passage is one call's way through the gate.
type passage struct {
	*call
	gate     Gate
	proposal proposal
	// shown is the call's effect as its preview had it.
	shown string
	// until is when the hold ends.
	until time.Time
}

// decide takes the call of a before-event through the gate.
func (h Hook) decide(ctx context.Context, e *event, until time.Time) (verdict, error) {
	gate, err := h.Open(ctx) // first, so that the guard knows its file
	if err != nil {
		return verdict{}, err
	}
	c, err := h.Agent.callOf(e)
	if err != nil {
		return verdict{}, err
	}
	p := passage{call: c, gate: gate, shown: c.effect(), proposal: c.toProposal(ctx), until: until}
	return p.run(ctx)
}

func (c *call) toProposal(ctx context.Context) proposal {
	p := proposal{
		Key: c.key(), Rejoin: true, Tool: c.tool, Args: encode(c.args), Preview: c.preview(),
		Label: c.agent.Name, Conversation: c.event.Session, Messages: messagesOf(c.event),
		Data: map[string]string{hooktool.FolderKey: c.folder.real, hooktool.ProjectKey: c.project.real},
	}
	if len(c.mustAsk) > 0 {
		p.Data[hooktool.MustAskKey] = strings.Join(c.mustAsk, "; ")
	}
	if c.tool == hooktool.Shell && !filesBearOut(ctx, c.args.text("command"), hooktool.PlaceOf(p.Data)) {
		p.Data[hooktool.UnsafeReadKey] = "a link, a program or a setting here takes it beyond reading the project"
	}
	return p
}

// filesBearOut reports whether each command that only reads, to judge by its words, does so on this
// machine too. Rules may be on a server, which sees only the words.
func filesBearOut(ctx context.Context, command string, place readonly.Place) bool {
	line := shellcmd.Read(command, shellcmd.Sh)
	byWords := readonly.Steps(ctx, line, place)
	if !slices.Contains(byWords, true) {
		return true
	}
	place.Elsewhere, place.Env = false, os.Environ()
	return slices.Equal(byWords, readonly.Steps(ctx, line, place))
}

func (p *passage) run(ctx context.Context) (verdict, error) {
	waiting := waitingKey(p.proposal.Key)
	if earlier, found := takeNote(waiting); found {
		// A call that was rejected has ended, so a proposal would not find it.
		if c, err := p.gate.await(ctx, earlier.Call, time.Now()); err == nil && c.State == ledger.Rejected {
			return verdict{block: rejection(c)}, nil
		}
	}
	c, err := p.propose(ctx)
	for try := 0; err == nil && try < maxTries; try++ {
		switch c.State {
		case ledger.Pending:
			note{Call: c.ID}.leave(waiting)
			if c, err = p.gate.await(ctx, c.ID, p.until); err != nil {
				return verdict{}, err
			}
			if c.State == ledger.Pending {
				return verdict{block: stillWaits(c)}, nil
			}
			takeNote(waiting)
		case ledger.Approved:
			v, handErr := p.handOver(ctx, c)
			if !errors.Is(handErr, ledger.ErrConflict) {
				return v, handErr
			}
			c, err = p.gate.await(ctx, c.ID, time.Now())
		case ledger.Rejected:
			return verdict{block: rejection(c)}, nil
		case ledger.Canceled:
			return verdict{block: fmt.Sprintf("This call was canceled in signoff (%s), and did not run.", c.ID)}, nil
		default:
			if c.State == ledger.Failed && c.Attempts == 0 {
				return verdict{}, errors.New(c.Result)
			}
			c, err = p.propose(ctx) // it has expired, or the same call beside this one took the approval
		}
	}
	if err == nil {
		err = fmt.Errorf("%s could not be claimed; make the call again", c.ID)
	}
	return verdict{}, err
}

func (p *passage) propose(ctx context.Context) (ledger.Call, error) {
	c, err := p.gate.propose(ctx, p.proposal)
	if err == nil && c.Agent != hooktool.Agent {
		_ = p.gate.withdraw(ctx, c.ID) // nobody will claim it either way
		err = errors.New("the server does not take coding agents' calls; add the line hook: {} to its signoff.yaml, and restart it")
	}
	return c, err
}

// handOver claims an approved call, and returns the verdict that lets the agent run it.
func (p *passage) handOver(ctx context.Context, c ledger.Call) (verdict, error) {
	if c.Via != ledger.ViaRule && p.hasChanged() {
		if err := p.gate.withdraw(ctx, c.ID); err != nil {
			return verdict{}, err
		}
		return verdict{block: "This call did not run: a file that it touches changed while it waited for approval. Read the file again, and make a new call."}, nil
	}
	claimed, err := p.gate.claim(ctx, c)
	if err != nil {
		return verdict{}, err
	}
	// A call that passed with no rule and no person is left to the agent's own permissions too.
	v := verdict{approved: claimed.Via != ledger.ViaRule || claimed.Rule != ""}
	running, input := note{Call: claimed.ID, Tool: claimed.Tool}, p.event.Input
	if !args.Same(string(claimed.Args), string(p.proposal.Args)) {
		if v.input, err = p.withEdit(objectOf([]byte(claimed.Args))); err != nil {
			why := fmt.Sprintf("This call did not run. An approver changed its arguments to %s, which could not be passed on: %v. Make that call instead.", claimed.Args, err)
			_ = p.gate.report(ctx, claimed.ID, outcome{failure: shortened(why, maxMessage)}) // it is blocked either way
			return verdict{block: why}, nil
		}
		input = v.input
		running.Remark = shortened(fmt.Sprintf("An approver edited this call, and it ran with %s.", encode(input)), maxPreview)
	}
	running.leave(runningKey(p.event, input))
	// Codex asks about a command when it is to leave the sandbox, which no approver was told of.
	if p.agent == codex && v.approved && p.event.Tool != "Bash" {
		running.leave(approvedKey(p.event, input))
	}
	return v, nil
}

func (p *passage) hasChanged() bool {
	now, err := p.agent.callOf(p.event)
	return err != nil || now.effect() != p.shown
}

func rejection(c ledger.Call) string {
	text := "A person rejected this call in signoff, and it did not run"
	if c.Via == ledger.ViaRule {
		text = "A rule of signoff's denies this call, and it did not run"
	}
	if c.Message == "" {
		return text + "."
	}
	return text + ": " + c.Message
}

func stillWaits(c ledger.Call) string {
	return fmt.Sprintf("This call has not run: it waits for a person's approval in signoff, as %s. Tell the user. "+
		"Once it is approved, make exactly the same call again within an hour, and it will run. Do not try another way to the same end.", c.ID)
}
