package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// A history is a caller's messages, checked and in the form that models get.
// Only its last turn may have calls without results.
type history struct {
	// messages ends with that turn, if there is one.
	messages   []model.Message
	unanswered []model.Call
	// dropped are the last turn's repeats of a call, whose results go with them.
	dropped []model.Call
	// results are those that the turn does have, and queued is what follows.
	results []model.Result
	queued  []model.Message
	// agent has the conversation, if a handoff gave it to another than the run's own.
	agent string
	// from is the latest run that its messages name.
	from string
}

func readHistory(given []model.Message) (*history, error) {
	h := &history{messages: make([]model.Message, 0, len(given))}
	sum := sync.OnceValue(func() string { return journal.SumOf(given) })
	ids := map[string]bool{}
	for i, m := range given {
		if m.Agent != "" || m.Role == model.Assistant {
			h.agent = m.Agent
		}
		h.from = cmp.Or(journal.Clean(m.Run), h.from)
		m = cleaned(m)
		err := cmp.Or(checkParts(m), copyFilesOf(m))
		switch {
		case err != nil:
		case m.Role == model.Tool:
			err = h.addResults(m.Results())
		case len(h.unanswered) > 0 && m.Role == model.User:
			h.queued = append(h.queued, m)
		case len(h.unanswered) > 0:
			err = fmt.Errorf("it follows a call to %q that has no result", h.unanswered[0].Name)
		default:
			err = assignCallIDs(m, ids, func(part int) string { return journal.DerivedID("call", sum(), strconv.Itoa(i), strconv.Itoa(part)) })
			h.dropped = m.Calls()
			m = withoutRepeats(m)
			h.messages, h.unanswered = append(h.messages, m), m.Calls()
			h.dropped = slices.DeleteFunc(h.dropped, func(c model.Call) bool { return slices.Contains(h.unanswered, c) })
		}
		if err != nil {
			return nil, errkind.Errorf(journal.ErrInvalid, "the history's message at index %d is refused: %v", i, err)
		}
	}
	return h, nil
}

func checkParts(m model.Message) error {
	if m.Role != model.User && m.Role != model.Assistant && m.Role != model.Tool {
		return fmt.Errorf("its role is %q, not user, assistant or tool; instructions belong in the agent", m.Role)
	}
	calls := 0
	for _, p := range m.Parts {
		if p.Call != nil {
			calls++
			if _, err := args.Parse(cmp.Or(p.Call.Edit, "{}")); err != nil {
				return fmt.Errorf("the edit of its call to %q is unusable: %w", p.Call.Name, err)
			}
		}
		if p.Call != nil && m.Role != model.Assistant || p.File != nil && m.Role != model.User || (p.Result != nil) != (m.Role == model.Tool) {
			return errors.New("calls belong in assistant messages, files in user messages, and results, alone, in tool messages")
		}
	}
	if calls > maxCalls {
		return fmt.Errorf("it has %d calls, over the limit of %d", calls, maxCalls)
	}
	return nil
}

// copyFilesOf puts checked copies in place of the files of m.
func copyFilesOf(m model.Message) (err error) {
	var files []model.File
	for _, p := range m.Parts {
		if p.File != nil {
			files = append(files, *p.File)
		}
		if p.Result != nil && err == nil {
			p.Result.Files, err = CopyFiles(p.Result.Files)
		}
	}
	if err == nil {
		files, err = CopyFiles(files)
	}
	for _, p := range m.Parts {
		if p.File != nil && err == nil {
			*p.File, files = files[0], files[1:]
		}
	}
	return err
}

var callID = lazy.Regexp(`^call_[a-z2-7]{20}$`)

// assignCallIDs gives an id to each call that has none of signoff's. Copies of a history
// derive the same one, and so the same idempotency key, unless the call has no
// id at all: then nothing tells a copy from a coincidence.
func assignCallIDs(m model.Message, taken map[string]bool, derive func(part int) string) error {
	for i, p := range m.Parts {
		c := p.Call
		if c == nil {
			continue
		}
		if !callID().MatchString(c.ID) {
			c.ProviderID, c.ID = cmp.Or(c.ProviderID, c.ID), ids.New("call")
			if c.ProviderID != "" {
				c.ID = derive(i)
			}
		}
		if taken[c.ID] {
			return fmt.Errorf("two calls have the id %s", c.ID)
		}
		taken[c.ID] = true
	}
	return nil
}

// addResults matches results with calls. Once each has one, they join the messages
// in the calls' order.
func (h *history) addResults(results []model.Result) error {
	for _, result := range results {
		answers := func(c model.Call) bool { return c.ID == result.CallID || c.ProviderID == result.CallID }
		i := slices.IndexFunc(h.unanswered, answers)
		if repeat := slices.IndexFunc(h.dropped, answers); i < 0 && repeat >= 0 {
			h.dropped = slices.Delete(h.dropped, repeat, repeat+1)
			continue
		}
		if i < 0 {
			return fmt.Errorf("the result for %q answers no call, or one that already has a result", result.CallID)
		}
		result.CallID = h.unanswered[i].ID
		h.results, h.unanswered = append(h.results, result), slices.Delete(h.unanswered, i, i+1)
	}
	if len(h.unanswered) > 0 || len(h.results) == 0 {
		return nil
	}
	all := model.Message{Role: model.Tool}
	for _, c := range h.messages[len(h.messages)-1].Calls() {
		i := slices.IndexFunc(h.results, func(r model.Result) bool { return r.CallID == c.ID })
		all.Parts = append(all.Parts, model.Part{Result: &h.results[i]})
	}
	h.messages = append(append(h.messages, all), h.queued...)
	h.results, h.queued = nil, nil
	return nil
}

// endsInAnswer reports whether the history ends in the model's answer.
func (h *history) endsInAnswer() bool {
	return len(h.unanswered) == 0 && h.messages[len(h.messages)-1].Role == model.Assistant
}

// replay adds the history to a new run.
func (h *history) replay(tx *journal.Tx, by sender) {
	if len(h.messages) == 0 {
		return
	}
	tx.Add(by.input(h.messages, ""))
	for _, r := range h.results {
		tx.Add(journal.Event{Type: journal.CallTold, Call: r.CallID, Text: r.Text, Files: r.Files, Outcome: r.Outcome})
	}
	if len(h.queued) > 0 {
		tx.Add(by.input(h.queued, ""))
	}
}

// takeUp returns the step that gives a history to the agent that had it. Its unanswered calls
// go through the gate like any others, but those that the decisions answer are left pending.
func (d *driver) takeUp(ctx context.Context, h *history, start *journal.Start, decisions []ledger.Decision) (step, error) {
	name := cmp.Or(h.agent, start.Agent)
	agent := d.agents.byName[name]
	if agent == nil {
		return nil, errkind.Errorf(journal.ErrConflict, "the history is with the agent %q, which %q does not lead to; resume it with the agent that started it", name, start.Agent)
	}
	var events []journal.Event
	if agent != d.agents.Root {
		instructions, err := agent.instructions(ctx, start.Data)
		if err != nil {
			return nil, err
		}
		events = append(events, journal.Event{Type: journal.AgentChanged, Start: &journal.Start{Agent: name, Instructions: instructions}})
	}
	if len(h.unanswered) > 0 {
		agent, err := agent.equipped(ctx, Scope{Run: start.ID, Agent: name, Data: maps.Clone(start.Data), Messages: h.messages})
		if err == nil {
			err = agent.checkNotInAgent(h.unanswered)
		}
		if err != nil {
			return nil, err
		}
		d.setEquipped("", agent)
		answers, err := agent.answersAmong(ctx, h.unanswered)
		if err != nil {
			return nil, err
		}
		events = append(events, answers...)
	}
	return func(tx *journal.Tx, g *gate.Gate) error {
		tx.Add(events...)
		if len(h.unanswered) == 0 {
			return nil
		}
		decided := map[string]bool{}
		for _, decision := range decisions {
			if id, err := callNamed(tx.Run, decision.Call); err == nil && decision.Action != ledger.Later {
				decided[id] = true
			}
		}
		return g.RequestHistory(decided)
	}, nil
}

// checkNotInAgent refuses calls that are half way through an agent: a history does not hold
// that agent's conversation, and beginning it again could repeat effects.
func (a *Agent) checkNotInAgent(calls []model.Call) error {
	for _, m := range calls {
		if tool := a.Find(gate.Naming(m)); m.Begun && tool != nil && tool.Kind == (gate.Delegate{}) {
			return errkind.Errorf(journal.ErrInvalid, "the history's call to %q waits inside that agent, whose conversation a history does not hold; resume the saved run, or use a ledger", m.Name)
		}
	}
	return nil
}

// rejoin checks that the history's unanswered calls are the ones that the run
// holds, and adds the input that the run has not seen.
func (h *history) rejoin(tx *journal.Tx, input []model.Message, by sender) error {
	stored := map[string]model.Call{}
	for _, m := range tx.Root.Messages {
		for _, c := range m.Calls() {
			stored[c.ID] = c
		}
	}
	for _, c := range h.unanswered {
		if s, ok := stored[c.ID]; !ok || !gate.SameCall(s, c) {
			return errkind.Errorf(journal.ErrConflict, "the history's %s is not the call that run %s holds; only the stored call can run", c.ID, tx.ID)
		}
	}
	turn := slices.IndexFunc(tx.Root.Messages, func(m model.Message) bool {
		return slices.ContainsFunc(m.Calls(), func(c model.Call) bool { return c.ID == h.unanswered[0].ID })
	})
	held := slices.Concat(tx.Root.Messages[turn:], tx.Root.Queued)
	unseen := slices.DeleteFunc(slices.Clone(h.queued), func(m model.Message) bool {
		return slices.ContainsFunc(held, func(o model.Message) bool { return reflect.DeepEqual(m, o) })
	})
	return addInput(tx, append(unseen, input...), by, "")
}
