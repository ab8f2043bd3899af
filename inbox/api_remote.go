package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// RemoteAgent is the name that rules see as the agent of a call that is proposed over HTTP.
const RemoteAgent = "http"

// definedTool returns an agent's tool of a name, or nil.
func (b *inbox) definedTool(agent, name string) *signoff.Tool {
	if agent == hooktool.Agent && b.HookTool != nil {
		return b.HookTool(name)
	}
	if i := slices.IndexFunc(b.Tools, func(t *signoff.Tool) bool { return t.Name == name }); i >= 0 {
		return b.Tools[i]
	}
	return nil
}

// remoteTool is definedTool with, for a name that has none, a tool whose every call asks.
func (b *inbox) remoteTool(agent, name string) *signoff.Tool {
	if tool := b.definedTool(agent, name); tool != nil {
		return tool
	}
	return signoff.NewRemoteTool(name, "", nil, func(context.Context, json.RawMessage) (signoff.Verdict, error) {
		return signoff.Verdict{}, signoff.AskFirst("no remote tool of this name is defined, so nothing has checked its arguments", nil)
	})
}

// agentOf returns the agent that rules see for a proposal. Another program's tool may well be named
// read_file too, and must not get the rules that were written for what the hook has checked.
func (b *inbox) agentOf(p proposal) string {
	fromHook := p.Data[hooktool.ProjectKey] != "" && p.Data[hooktool.FolderKey] != ""
	if fromHook && b.HookTool != nil && b.HookTool(p.Tool) != nil {
		return hooktool.Agent
	}
	return RemoteAgent
}

// lookUpReviewed reads a call. A waiting remote one may have no worker, so this first brings it up
// to date: its approvers, and after an edit its price and preview. A failure to do so is logged, and
// leaves the call as it was.
func (b *inbox) lookUpReviewed(ctx context.Context, v *visitor, id string) (desk.Call, error) {
	c, err := v.Lookup(ctx, id)
	if err != nil || !c.Remote || c.State != ledger.Pending || c.App != b.runner.App {
		return c, err
	}
	if c.Repricing && b.definedTool(c.Agent, c.Tool) == nil { // it is left to a server that has its tool
		return c, nil
	}
	if err := b.runner.Review(ctx, b.remoteTool(c.Agent, c.Tool), id); err != nil {
		b.logger.WarnContext(ctx, "a remote call could not be brought up to date", "call", id, "error", err)
	}
	return v.Lookup(ctx, id)
}

type proposal struct {
	Tool      string            `json:"tool" pattern:"^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$" patternDescription:"up to 64 letters, digits, _ or -"`
	Args      json.RawMessage   `json:"args,omitempty" doc:"An object."`
	Requester string            `json:"requester,omitempty" maxLength:"200" doc:"Whom you act for. They do not count in a quorum."`
	Note      string            `json:"note,omitempty" doc:"For the approver."`
	Data      map[string]string `json:"data,omitempty" doc:"Pairs that the approver, rules and budgets see."`

	Agent        string          `json:"agent,omitempty" maxLength:"200" doc:"Your name for your agent. Approvers see it, and rules do not."`
	Conversation string          `json:"conversation,omitempty" maxLength:"200" doc:"Your id for what the call is part of. An always, and a budget per run, span your calls in it."`
	Messages     []callerMessage `json:"messages,omitempty" maxItems:"50" doc:"The last that led to the call, for the approver."`
	Schema       json.RawMessage `json:"schema,omitempty" doc:"A JSON Schema that the arguments and any edit must fit, besides the server's."`
	Preview      string          `json:"preview,omitempty" doc:"What the call would do, such as a diff."`
	Rejoin       bool            `json:"rejoin,omitempty" doc:"If you have proposed the same before, and that call has not ended, get that call."`
}

type callerMessage struct {
	Role model.Role `json:"role" enum:"user,assistant"`
	Text string     `json:"text"`
}

type proposeInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"Each request of yours with this key gets the same call. With another body it is refused."`
	Body proposal
}

func (b *inbox) propose(ctx context.Context, v *visitor, in *proposeInput) (*reply[ledger.Call], error) {
	requester, err := directory.From(ctx).RequesterName(ctx, in.Body.Requester)
	if err != nil {
		return nil, err
	}
	agent := b.agentOf(in.Body)
	p := signoff.Proposal{Args: in.Body.Args, By: v.Name, Requester: requester, Note: in.Body.Note, Data: map[string]string{}, Agent: agent, AgentOwner: v.Owner}
	p.Label, p.Conversation, p.Schema, p.Preview, p.Rejoin = in.Body.Agent, in.Body.Conversation, in.Body.Schema, in.Body.Preview, in.Body.Rejoin
	for _, said := range in.Body.Messages {
		p.Messages = append(p.Messages, model.Text(said.Role, said.Text))
	}
	maps.Copy(p.Data, v.Data)
	for key, value := range in.Body.Data {
		if own, confined := v.Data[key]; confined && own != value {
			return nil, errkind.Errorf(ledger.ErrForbidden, "your calls have %q as their %s; leave it out of data", own, key)
		}
		p.Data[key] = value
	}
	if in.Key != "" {
		p.Key = v.scopedKey(in.Key)
	}
	out, err := b.runner.Propose(ctx, b.remoteTool(agent, in.Body.Tool), p)
	return v.reply(out.Call, err)
}

type claim struct {
	Lease    string `json:"lease,omitempty" example:"5m" doc:"How long you may now be silent, from 1s to 24h. The default is the server's."`
	Key      string `json:"key,omitempty" maxLength:"255" doc:"A random text, never stored. If the answer is lost, the same key gets the claim again."`
	HandOver bool   `json:"hand_over,omitempty" doc:"You may never learn how it goes. The call ends as handed_over, and needs no heartbeat. A result is still recorded."`
}

type renewal struct {
	Attempt int    `json:"attempt,omitempty" minimum:"1" doc:"The attempts of the call as you claimed it. The default is the latest."`
	Lease   string `json:"lease,omitempty" example:"5m" doc:"How long you may now be silent, from 1s to 24h. The default is the server's."`
}

// readClaim checks that a call is the visitor's, and reads a lease.
func (v *visitor) readClaim(ctx context.Context, id string, attempt int, lease string) (signoff.Claim, desk.Call, error) {
	claim := signoff.Claim{Call: id, Attempt: attempt}
	c, err := v.Lookup(ctx, id)
	if err == nil && lease != "" {
		if claim.Lease, err = time.ParseDuration(lease); err != nil || claim.Lease < time.Second || claim.Lease > 24*time.Hour {
			err = errkind.Errorf(ledger.ErrInvalid, "the lease cannot be %.40q; write it like 5m, from 1s to 24h", lease)
		}
	}
	return claim, c, err
}

// claim is the only operation that answers with a call's secrets, which its caller needs to run it.
func (b *inbox) claim(ctx context.Context, v *visitor, in *onCall[claim]) (*reply[ledger.Call], error) {
	claim, c, err := v.readClaim(ctx, in.ID, 0, in.body().Lease)
	if err != nil {
		return nil, err
	}
	claim.Key, claim.HandOver = in.body().Key, in.body().HandOver
	call, err := b.runner.Claim(ctx, b.remoteTool(c.Agent, c.Tool), claim)
	call.Budgets = nil
	return &reply[ledger.Call]{call}, err
}

func (b *inbox) heartbeat(ctx context.Context, v *visitor, in *onCall[renewal]) (*reply[ledger.Call], error) {
	claim, c, err := v.readClaim(ctx, in.ID, in.body().Attempt, in.body().Lease)
	if err != nil {
		return nil, err
	}
	return &reply[ledger.Call]{c.Call}, b.runner.Heartbeat(ctx, claim)
}

type report struct {
	Result  json.RawMessage `json:"result,omitempty" doc:"It succeeded, with this text or JSON."`
	Error   *string         `json:"error,omitempty" doc:"It failed, with no effect."`
	Unknown *string         `json:"unknown,omitempty" doc:"You cannot tell whether it had its effect, for this reason."`
	Attempt int             `json:"attempt,omitempty" minimum:"1" doc:"The attempts of the call as you claimed it. The default is the latest."`
	Cost    money.Amount    `json:"cost,omitempty" doc:"What it really cost."`
}

func (b *inbox) report(ctx context.Context, v *visitor, in *onCall[report]) (*reply[ledger.Call], error) {
	r := in.body()
	claim, _, err := v.readClaim(ctx, in.ID, r.Attempt, "")
	if err != nil {
		return nil, err
	}
	outcome := signoff.Report{Cost: r.Cost}
	switch {
	case r.Result != nil && r.Error == nil && r.Unknown == nil:
		outcome.Result, outcome.JSON = textOf(jsontext.Value(r.Result)), jsontext.Value(r.Result).Kind() != '"'
	case r.Result == nil && r.Error != nil && r.Unknown == nil:
		outcome.Err = errors.New(*r.Error)
	case r.Result == nil && r.Error == nil && r.Unknown != nil:
		outcome.Err = fmt.Errorf("%s, so %w", *r.Unknown, signoff.ErrUnknownOutcome)
	default:
		return nil, errkind.Errorf(ledger.ErrInvalid, `say what came of the call, with just one of "result", "error" and "unknown"`)
	}
	return v.reply(b.runner.Report(ctx, claim, outcome))
}

func (b *inbox) withdraw(ctx context.Context, v *visitor, in *byID) (*reply[ledger.Call], error) {
	if err := v.Withdraw(ctx, in.ID, v.Name); err != nil {
		return nil, err
	}
	return v.replyWith(ctx, in.ID)
}
