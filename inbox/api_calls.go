package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

type callList struct {
	Items []ledger.Call `json:"items" nullable:"false"`
	Next  *string       `json:"next" doc:"Give it as after for the next page. It is null on the last."`
}

type listInput struct {
	State   []ledger.State `query:"state" doc:"States, joined by commas. Those that wait for someone are pending, external and unknown. Without run, flag or mine, it leaves out the calls that wait for their requesters."`
	Run     string         `query:"run"`
	Tool    string         `query:"tool" doc:"A page may then be short, or empty, and not the last."`
	Agent   string         `query:"agent"`
	Tenant  string         `query:"tenant" doc:"A tenant's name, or KEY=VALUE for another pair of the run's data."`
	Decider string         `query:"decider" doc:"Someone who voted on the call, or decided, canceled or settled it. A page may then be short, or empty, and not the last."`
	Flag    string         `query:"flag" doc:"One of confirming, for a call that waits for its requester; contradicted, for a conflict that nobody has acknowledged; and unsettled, for an ended call with an unsettled charge."`
	Words   string         `query:"q" maxLength:"200" doc:"Words that must all be in the call. A page may then be short, or empty, and not the last."`
	Mine    bool           `query:"mine" doc:"Only the calls that wait for you: by name, through a group, as someone's cover, or for your confirmation. A page may then be short, or empty, and not the last."`
	After   string         `query:"after"`
	Limit   int            `query:"limit" minimum:"1" maximum:"200" default:"50"`
}

func listCalls(ctx context.Context, v *visitor, in *listInput) (*reply[callList], error) {
	s := search{words: in.Words, tool: in.Tool, decider: in.Decider}
	s.Search = desk.Search{
		States: in.State, Run: in.Run, Agent: in.Agent, Data: desk.TenantFilter(in.Tenant), Flag: desk.Flag(in.Flag), After: in.After,
	}
	// A list by state is an approver's queue, unless it asks for one run's calls, for a flag, or for one's own.
	s.ForStaff = len(in.State) > 0 && in.Run == "" && in.Flag == "" && !in.Mine
	if in.Mine {
		me, err := v.person(ctx)
		if err != nil {
			return nil, err
		}
		s.mine = v.waitsFor(me)
		if len(in.State) == 0 && in.Flag == "" {
			s.States = desk.WaitingStates
		}
	}
	calls, next, err := v.find(ctx, s, in.Limit)
	list := callList{Items: make([]ledger.Call, len(calls))}
	for i := 0; i < len(calls) && err == nil; i++ {
		list.Items[i], err = v.WithRepeats(ctx, calls[i])
	}
	if next != "" {
		list.Next = &next
	}
	return &reply[callList]{list}, err
}

// maxWait is the longest that a request waits for a decision.
const maxWait = 5 * time.Minute

type getCallInput struct {
	ID   string `path:"id"`
	Wait string `query:"wait" example:"30s" doc:"Answer when the call no longer waits for someone, or after this long, five minutes at most."`
}

func (b *inbox) getCall(ctx context.Context, v *visitor, in *getCallInput) (*reply[ledger.Call], error) {
	wait, err := time.ParseDuration(in.Wait)
	if in.Wait != "" && (err != nil || wait < 0) {
		return nil, errkind.Errorf(ledger.ErrInvalid, "wait cannot be %.40q; write it like 30s", in.Wait)
	}
	waiting, cancel := context.WithTimeout(ctx, min(wait, maxWait))
	defer cancel()
	for seen := ledger.Cursor(0); ; {
		c, err := b.lookUpReviewed(ctx, v, in.ID)
		if err != nil {
			return nil, err
		}
		if !c.Waits && c.State != ledger.Held || waiting.Err() != nil {
			shown, err := v.WithRepeats(ctx, c)
			return &reply[ledger.Call]{shown}, err
		}
		seen = v.AwaitFeed(waiting, seen)
		if v, err = b.authenticate(ctx, everyone); err != nil { // a revoked token learns nothing more
			return nil, err
		}
	}
}

// onCall is a request about one call. Its body may be left out.
type onCall[T any] struct {
	ID   string `path:"id"`
	Body *T
}

// body returns the zero value if there is none.
func (in *onCall[T]) body() *T { return cmp.Or(in.Body, new(T)) }

type approval struct {
	Digest   string            `json:"digest,omitempty" minLength:"1" doc:"That of the call as it was shown. A vote needs it, and so does one person's second approval of a call."`
	Args     json.RawMessage   `json:"args,omitempty" doc:"An object to run the call with, in place of its arguments. A secret that is left masked keeps its value."`
	Always   bool              `json:"always,omitempty" doc:"Also approve this tool's other calls, for the rest of the run: a shell's only for commands like this one, and never one that meets another ask rule."`
	MaxCalls int               `json:"max_calls,omitempty" minimum:"1" doc:"A bound on always."`
	MaxCost  money.Amount      `json:"max_cost,omitempty" minLength:"1" doc:"A bound on always."`
	Until    time.Time         `json:"until,omitzero" doc:"A bound on always."`
	GrantTo  ledger.Grantee    `json:"grant_to,omitempty" enum:"requester,agent,tenant" doc:"Also approve later calls like this one, in other runs: by default 20, for a week."`
	Free     []string          `json:"free,omitempty" doc:"The arguments that may differ under a grant, and data.KEY for the run's data."`
	Message  string            `json:"message,omitempty" doc:"Taken as the note, if there is none."`
	Note     string            `json:"note,omitempty" doc:"For the record. The model does not see it."`
	Metadata map[string]string `json:"metadata,omitempty" doc:"For the tool."`
}

func (a *approval) decision(call string) ledger.Decision {
	return ledger.Decision{
		Call: call, Action: ledger.Approve, Digest: a.Digest, Args: a.Args, Note: cmp.Or(a.Note, a.Message), Metadata: a.Metadata,
		Standing: a.Always || a.GrantTo != "", MaxCalls: a.MaxCalls, MaxCost: a.MaxCost, Until: a.Until, GrantTo: a.GrantTo, Free: a.Free,
	}
}

func (b *inbox) approve(ctx context.Context, v *visitor, in *onCall[approval]) (*reply[ledger.Call], error) {
	return b.answer(ctx, v, in.body().decision(in.ID))
}

type rejection struct {
	Digest   string            `json:"digest,omitempty" minLength:"1" doc:"That of the call as it was shown."`
	Message  string            `json:"message,omitempty" doc:"Your reason. The model reads it after the fact that the call did not run."`
	Always   bool              `json:"always,omitempty" doc:"Also reject this tool's other calls, for the rest of the run."`
	Note     string            `json:"note,omitempty" doc:"For the record. The model does not see it."`
	Metadata map[string]string `json:"metadata,omitempty"`
}

func (b *inbox) reject(ctx context.Context, v *visitor, in *onCall[rejection]) (*reply[ledger.Call], error) {
	r := in.body()
	return b.answer(ctx, v, ledger.Decision{Call: in.ID, Action: ledger.Reject, Digest: r.Digest, Message: r.Message, Standing: r.Always, Note: r.Note, Metadata: r.Metadata})
}

type resolution struct {
	Result   *string           `json:"result,omitempty" doc:"It succeeded, and the model reads this."`
	Error    *string           `json:"error,omitempty" doc:"It failed with no effect, and the model reads this."`
	Retry    bool              `json:"retry,omitempty" doc:"Run it again, under the same idempotency key."`
	Digest   string            `json:"digest,omitempty" minLength:"1" doc:"That of the call as it was shown."`
	Attempts int               `json:"attempts,omitempty" doc:"Those of the call as it was shown. One person's second retry of a call needs it."`
	Cost     money.Amount      `json:"cost,omitempty" doc:"What it really cost."`
	Message  string            `json:"message,omitempty" doc:"Taken as the note, if there is none."`
	Note     string            `json:"note,omitempty" doc:"For the record. The model does not see it."`
	Metadata map[string]string `json:"metadata,omitempty"`
}

func (b *inbox) resolve(ctx context.Context, v *visitor, in *onCall[resolution]) (*reply[ledger.Call], error) {
	r := in.body()
	d := ledger.Decision{Call: in.ID, Digest: r.Digest, Attempts: r.Attempts, Cost: r.Cost, Note: cmp.Or(r.Note, r.Message), Metadata: r.Metadata}
	switch {
	case r.Result != nil && r.Error == nil && !r.Retry:
		d.Action, d.Message = ledger.Succeed, *r.Result
	case r.Result == nil && r.Error != nil && !r.Retry:
		d.Action, d.Message = ledger.Fail, *r.Error
	case r.Result == nil && r.Error == nil && r.Retry:
		d.Action = ledger.Retry
	default:
		return nil, errkind.Errorf(ledger.ErrInvalid, `say what became of the call, with just one of "result", "error" and "retry": true`)
	}
	return b.answer(ctx, v, d)
}

type settlement struct {
	Charge   int          `json:"charge" minimum:"1" doc:"The number of one of the call's charges."`
	Cost     money.Amount `json:"cost" minLength:"1" doc:"What it really cost: 0 if its attempt had no effect."`
	Corrects money.Amount `json:"corrects,omitempty" doc:"To correct an earlier settlement, the charge's present cost."`
	Note     string       `json:"note,omitempty" doc:"For the record. The model does not see it."`
}

type settleInput struct {
	ID   string `path:"id"`
	Body settlement
}

func (b *inbox) settle(ctx context.Context, v *visitor, in *settleInput) (*reply[ledger.Call], error) {
	s := in.Body
	return b.answer(ctx, v, ledger.Decision{Call: in.ID, Action: ledger.Settle, Charge: s.Charge, Cost: s.Cost, Corrects: s.Corrects, Note: s.Note})
}

type remark struct {
	Note string `json:"note,omitempty" doc:"For the record. The model does not see it."`
}

func (b *inbox) acknowledge(ctx context.Context, v *visitor, in *onCall[remark]) (*reply[ledger.Call], error) {
	return b.answer(ctx, v, ledger.Decision{Call: in.ID, Action: ledger.Acknowledge, Note: in.body().Note})
}

func (b *inbox) revoke(ctx context.Context, v *visitor, in *onCall[remark]) (*reply[ledger.Call], error) {
	return b.answer(ctx, v, ledger.Decision{Call: in.ID, Action: ledger.Revoke, Note: in.body().Note})
}

// answer records a decision, and returns its call.
func (b *inbox) answer(ctx context.Context, v *visitor, d ledger.Decision) (*reply[ledger.Call], error) {
	if err := b.decide(ctx, v, d); err != nil {
		return nil, err
	}
	c, err := b.lookUpReviewed(ctx, v, d.Call)
	return &reply[ledger.Call]{c.Call}, err
}

func (v *visitor) replyWith(ctx context.Context, id string) (*reply[ledger.Call], error) {
	c, err := v.Lookup(ctx, id)
	return &reply[ledger.Call]{c.Call}, err
}

// reply masks a call that the runner has returned.
func (v *visitor) reply(c ledger.Call, err error) (*reply[ledger.Call], error) {
	return &reply[ledger.Call]{v.Mask().Call(c)}, err
}
