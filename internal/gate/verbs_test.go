package gate_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// verbs holds the commands of a scenario. Calls are named c1, c2 and so on, as they are made.
var verbs = map[string]func(*scenario, words){
	// What the gate is given.
	"tool":    (*scenario).tool,    // NAME [never] [rule] [estimate] [preview] [readonly] [price=] [expires=] [source=] [kind=] [to=AGENT] [of=AGENT]
	"untool":  (*scenario).untool,  // NAME
	"policy":  (*scenario).policy,  // says that there is one
	"budget":  (*scenario).budget,  // NAME LIMIT [deny] [tools=]
	"opinion": (*scenario).opinion, // CALL [rule=VERDICT] [policy=VERDICT] [needs=COUNT] [cost=], for each need of one on the call
	"preview": (*scenario).preview, // CALL TEXT

	// What happens around it.
	"model":   (*scenario).model,                                           // TOOL:ARGS… [in=CALL]; a TOOL with "__" is hosted
	"approve": func(s *scenario, w words) { s.decide(journal.Approve, w) }, // CALL [by=] [args=] [always] [calls=] [for=]
	"reject":  func(s *scenario, w words) { s.decide(journal.Reject, w) },
	"outcome": (*scenario).outcome, // CALL succeeded|failed|lost
	"wait":    (*scenario).wait,    // DURATION

	// The gate's own methods.
	"advance": (*scenario).advance, // [room=] [stopping]
	"propose": (*scenario).propose, // TOOL:ARGS
	"claim":   (*scenario).claim,
	"review":  func(s *scenario, _ words) { s.ask(func(g *gate.Gate) { g.Review(gate.ReviewOptions{}) }) },
}

type words []string

func (w words) has(flag string) bool { return slices.Contains(w, flag) }

func (w words) get(key string) string {
	for _, word := range w {
		if value, found := strings.CutPrefix(word, key+"="); found {
			return value
		}
	}
	return ""
}

func (w words) number(key string) int {
	n, _ := strconv.Atoi(w.get(key))
	return n
}

func (w words) duration(key string) time.Duration {
	d, _ := time.ParseDuration(w.get(key))
	return d
}

func (s *scenario) agent(name string) *gate.Agent {
	if s.input.Agents[name] == nil {
		hosted := gate.HostedServer{Label: "cloud", Tool: gate.Tool{Kind: gate.Hosted{}, Accepts: accepts}}
		s.input.Agents[name] = &gate.Agent{Name: name, Tools: map[string]*gate.Tool{}}
		if name == "main" {
			s.input.Agents[name].Hosted = []gate.HostedServer{hosted}
		}
	}
	return s.input.Agents[name]
}

func accepts(text string) error {
	object, err := args.Parse(text)
	if object["bad"] != nil {
		return errors.New("it takes no argument named bad")
	}
	return err
}

func (s *scenario) tool(w words) {
	kinds := map[string]gate.Kind{"": gate.Function{}, "external": gate.External{}, "remote": gate.Remote{}, "delegate": gate.Delegate{}, "handoff": gate.Handoff{}}
	tool := &gate.Tool{
		Definition: journal.Tool{Name: w[0], Source: w.get("source"), Schema: `{"type":"object"}`}, Kind: kinds[w.get("kind")], Accepts: accepts,
		NeverAsk: w.has("never"), HasRule: w.has("rule"), HasEstimate: w.has("estimate"), HasPreview: w.has("preview"),
		Price: money.Amount(w.get("price")), Expires: w.duration("expires"), Agent: w.get("to"),
	}
	if w.has("readonly") {
		tool.Safety = journal.ReadOnly
	}
	if tool.Agent != "" {
		s.agent(tool.Agent)
	}
	s.agent(cmp.Or(w.get("of"), "main")).Tools[w[0]] = tool
}

func (s *scenario) untool(w words) { delete(s.agent("main").Tools, w[0]) }

func (s *scenario) policy(words) { s.input.Rules.Books[0].HasPolicy = true }

func (s *scenario) budget(w words) {
	book := &s.input.Rules.Books[0]
	book.Budgets = append(book.Budgets, gate.Budget{Name: w[0], Limit: money.Amount(w[1]), Deny: w.has("deny"), Tools: strings.Fields(w.get("tools"))})
}

func verdict(rule, word string) gate.Verdict {
	if word == "fail" {
		return gate.Failure(rule, rule+" failed", true)
	}
	kind := map[string]gate.VerdictKind{"allow": gate.KindAllow, "ask": gate.KindAsk, "deny": gate.KindDeny}[word]
	return gate.Verdict{Kind: kind, Reason: rule + " says " + word}
}

// needed returns the calls with this id about which the gate has asked.
func (s *scenario) needed(kind gate.NeedKind, id string) (calls []*journal.Call) {
	for _, need := range s.needs {
		if need.Kind == kind && need.Call.ID == id {
			calls = append(calls, &need.Call)
		}
	}
	if len(calls) == 0 {
		s.ok(fmt.Errorf("the gate has not asked for that about %s", id))
	}
	return calls
}

func (s *scenario) opinion(w words) {
	reading := gate.Reading{Rule: verdict("the tool's rule", w.get("rule")), Policies: []gate.Verdict{verdict("the policy", w.get("policy"))}}
	if w.number("needs") > 0 {
		reading.Policies[0] = reading.Policies[0].WithQuorum(journal.Quorum{Count: w.number("needs")})
	}
	estimate := gate.Estimate{Cost: money.Amount(w.get("cost"))}
	if estimate.Cost == "fail" {
		estimate = gate.Estimate{Err: errors.New("the price list is down")}
	}
	if s.input.Facts.Opinions == nil {
		s.input.Facts.Opinions = map[gate.Subject]gate.Opinion{}
	}
	for _, c := range s.needed(gate.NeedOpinion, w[0]) {
		quote := s.input.Rules.Quote(c, s.agent(c.Agent).Find(c.Terms), []gate.Estimate{estimate})
		s.input.Facts.Opinions[gate.SubjectOf(c)] = gate.Opinion{Quote: quote, Readings: []gate.Reading{reading}}
	}
}

func (s *scenario) preview(w words) {
	s.input.Facts.Previews = map[gate.Subject]gate.Preview{gate.SubjectOf(s.needed(gate.NeedPreview, w[0])[0]): {Text: w[1]}}
}

func (s *scenario) start(outside *journal.Outside) {
	if s.log.Len == 0 {
		start := &journal.Start{ID: "run", Agent: "main", Outside: outside}
		s.commit(func(tx *journal.Tx) {
			tx.Add(journal.Event{Type: journal.RunStarted, By: "owner", Start: start, Limits: journal.Limits{Turns: 6}})
		})
	}
}

func (s *scenario) newCall(word string) model.Call {
	s.calls++
	name, arguments, _ := strings.Cut(word, ":")
	call := model.Call{ID: fmt.Sprint("c", s.calls), ProviderID: fmt.Sprint("p", s.calls), Name: name, Args: cmp.Or(arguments, "{}")}
	if server, tool, hosted := strings.Cut(name, "__"); hosted {
		call.Hosted, call.Server, call.Name = true, server, tool
	}
	return call
}

func (s *scenario) model(w words) {
	s.start(nil)
	turn := model.Message{Role: model.Assistant}
	for _, word := range w {
		if !strings.HasPrefix(word, "in=") {
			turn.Parts = append(turn.Parts, model.Part{Call: new(s.newCall(word))})
		}
	}
	s.commit(func(tx *journal.Tx) {
		tx.AddToThread(tx.Thread(w.get("in")), journal.Event{Type: journal.ModelReplied, Messages: []model.Message{turn}})
		if len(turn.Parts) == 0 {
			tx.Add(gate.Finish(w.get("in"), "done"))
		}
	})
}

func (s *scenario) decide(action journal.Action, w words) {
	d := journal.Decision{
		Call: w[0], Action: action, By: cmp.Or(w.get("by"), "ann"), Digest: s.log.Call(w[0]).Digest,
		Args: []byte(w.get("args")), Standing: w.has("always"), MaxCalls: w.number("calls"),
	}
	if w.duration("for") > 0 {
		d.Until = s.now.Add(w.duration("for"))
	}
	if err := s.journal.Decide(s.Context(), d); err != nil {
		s.print("refused: %v", err)
	}
	s.ok(s.log.Sync(s.Context()))
}

func (s *scenario) outcome(w words) {
	s.commit(func(tx *journal.Tx) {
		gate.New(&s.input, tx).RecordOutcome(journal.Event{Type: journal.Type("call." + w[1]), Call: w[0], Attempt: tx.Call(w[0]).LastAttempt(), Text: w[1]})
	})
}

func (s *scenario) wait(w words) {
	d, err := time.ParseDuration(w[0])
	s.ok(err)
	s.now = s.now.Add(d)
}

func (s *scenario) advance(w words) {
	s.start(nil)
	load := gate.Load{Stopping: w.has("stopping")}
	for c := range s.log.OpenCalls() {
		if c.State == journal.Running && !c.InAgent() {
			load.InFlight++
		}
	}
	load.Room = cmp.Or(w.number("room"), 16) - load.InFlight
	if !s.log.HoldsLease() {
		s.commit(func(tx *journal.Tx) { tx.Add(s.log.NewLease(time.Minute, journal.Event{})) })
	}
	s.ask(func(g *gate.Gate) { g.Advance(load) })
}

func (s *scenario) propose(w words) {
	s.start(&journal.Outside{})
	call := s.newCall(w[0])
	s.ask(func(g *gate.Gate) { g.Request(call) })
}

func (s *scenario) claim(words) {
	var won bool
	lease := s.log.NewLease(time.Minute, journal.Event{})
	s.ask(func(g *gate.Gate) { won = g.ClaimRemote(lease) })
	s.print("> claimed: %v", won)
}
