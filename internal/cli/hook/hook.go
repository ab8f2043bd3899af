package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/internal/redact"
)

// A Hook answers one event.
type Hook struct {
	Agent *Agent
	// Hold bounds the wait for a decision.
	Hold time.Duration
	// Open returns the gate. It is called at most once, and only for an event that needs it.
	Open func(context.Context) (Gate, error)
}

// An Answer is how the hook's process is to end.
type Answer struct {
	Stdout, Stderr string
	Status         int
}

// All of the agents block a call on statusBlock with text on standard error. After a call, that
// status would replace its result, while statusWarn only warns.
const (
	statusWarn  = 1
	statusBlock = 2
)

// maxEvent leaves room for an after-event that holds a large result.
const maxEvent = 64 << 20

// Answer reads an event, and answers it. It returns soon after the hold, or when ctx ends, even if
// something is stuck. That is then left behind, so the process must end next.
func (h Hook) Answer(ctx context.Context, input io.Reader) Answer {
	until := time.Now().Add(h.Hold)
	ctx, cancel := context.WithDeadline(ctx, until.Add(grace))
	defer cancel()
	var harmless atomic.Bool // set once the event is known to come with no call to block
	failed := func(err error) Answer {
		if harmless.Load() {
			return Answer{Stderr: redact.Own(fmt.Sprintf("signoff could not record this call's outcome: %v\n", err)), Status: statusWarn}
		}
		return Answer{Stderr: redact.Own(fmt.Sprintf("signoff blocked this call, and it did not run: %v\n", err)), Status: statusBlock}
	}
	answered := make(chan Answer, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answered <- failed(fmt.Errorf("the hook crashed: %v", cause))
			}
		}()
		answer, err := h.answer(ctx, input, until, &harmless)
		if err != nil {
			answer = failed(err)
		}
		answered <- answer
	}()
	select {
	case answer := <-answered:
		return answer
	case <-ctx.Done():
		return failed(errors.New("the hook was stopped, or its input, its ledger or its server gave no answer in time"))
	}
}

func (h Hook) answer(ctx context.Context, input io.Reader, until time.Time, harmless *atomic.Bool) (Answer, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxEvent))
	if err != nil {
		return Answer{}, err
	}
	e, err := readEvent(data)
	if err != nil {
		return Answer{}, err
	}
	if h.Agent == claude && e.All.has("cursor_version") { // Cursor loads Claude Code's settings too
		h.Agent = cursor
		if cursor.isInstalled(cursorProject(e)) { // so its own entry takes this event, and one call asks once
			return h.say(e, verdict{}), nil
		}
	}
	if h.Agent == cursor {
		e.Session = cmp.Or(e.All.text("conversation_id"), e.Session)
	}
	var v verdict
	stage := h.Agent.stageOf(e)
	harmless.Store(stage == prompting || stage == after)
	switch {
	case stage == 0:
		err = fmt.Errorf("%.80q is not an event of %s's that the hook answers; run 'signoff hook install' for this agent", e.Name, h.Agent.title)
	case stage == prompting:
		_, v.approved = takeNote(approvedKey(e, e.Input))
	case stage == after:
		v, err = h.record(ctx, e)
	case !h.Agent.mayHaveSent(e):
		return refuseStranger(h.Agent), nil
	case slices.Contains(h.Agent.bookkeeping, e.Tool):
	default:
		v, err = h.decide(ctx, e, until)
	}
	return h.say(e, v), err
}

func (h Hook) say(e *event, v verdict) Answer {
	answer := h.Agent.answer(e, v)
	if answer == nil {
		return Answer{}
	}
	return Answer{Stdout: string(encode(answer)) + "\n"}
}

// mayHaveSent tells Claude Code from Codex, whose events have the same names, and from Copilot CLI,
// which loads its settings. Each would take another's answer for a failure, and run the call.
func (a *Agent) mayHaveSent(e *event) bool {
	switch a {
	case claude:
		return e.CallID != "" && e.Turn == "" && !e.All.has("timestamp")
	case codex:
		return e.Turn != ""
	}
	return true
}

// refuseStranger blocks by its status, and in Copilot CLI's dialect too.
func refuseStranger(a *Agent) Answer {
	why := fmt.Sprintf("signoff blocked this call: its hook is set up for %s, and another agent has run it", a.title)
	denial := encode(map[string]string{"permissionDecision": "deny", "permissionDecisionReason": why})
	return Answer{Stdout: string(denial) + "\n", Stderr: why + "\n", Status: statusBlock}
}

// record reports what came of a call, if the agent says.
func (h Hook) record(ctx context.Context, e *event) (verdict, error) {
	takeNote(approvedKey(e, e.Input)) // in case the agent never asked
	running, found := takeNote(runningKey(e, e.Input))
	o := h.Agent.outcome(e, running.Tool)
	if !found || o == (outcome{}) {
		return verdict{remark: running.Remark}, nil
	}
	gate, err := h.Open(ctx)
	if err == nil {
		err = gate.report(ctx, running.Call, o)
	}
	return verdict{remark: running.Remark}, err
}
