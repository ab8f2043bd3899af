package hook

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// A Gate takes remote calls: on a [Local] ledger, or at a [Remote] server.
type Gate interface {
	// propose makes a call, or returns the same one if that has not ended.
	propose(ctx context.Context, p proposal) (ledger.Call, error)
	// await returns a call once it is no longer pending, or as it is when the time is up.
	await(ctx context.Context, id string, until time.Time) (ledger.Call, error)
	// claim hands an approved call over. After a [ledger.ErrConflict], the call's state says why not.
	claim(ctx context.Context, c ledger.Call) (ledger.Call, error)
	report(ctx context.Context, id string, o outcome) error
	withdraw(ctx context.Context, id string) error
}

// A proposal is a call as the API takes it.
type proposal struct {
	Key          string            `json:"-"`
	Tool         string            `json:"tool"`
	Args         json.RawMessage   `json:"args"`
	Data         map[string]string `json:"data"`
	Label        string            `json:"agent"`
	Conversation string            `json:"conversation"`
	Messages     []message         `json:"messages,omitempty"`
	Preview      string            `json:"preview,omitempty"`
	Rejoin       bool              `json:"rejoin"`
}

// Local is the gate of a ledger that this process has open.
type Local struct {
	Runner *signoff.Runner
	// By and Owner are as [signoff.Proposal.By] and [signoff.Proposal.AgentOwner].
	By, Owner string

	tool *signoff.Tool
}

const pollEvery = 200 * time.Millisecond

// toolNamed builds a tool once, since that compiles its schema.
func (l *Local) toolNamed(name string) *signoff.Tool {
	if l.tool == nil || l.tool.Name != name {
		l.tool = hooktool.Find(name)
	}
	return l.tool
}

func (l *Local) propose(ctx context.Context, p proposal) (ledger.Call, error) {
	var said []model.Message
	for _, m := range p.Messages {
		said = append(said, model.Text(m.Role, m.Text))
	}
	out, err := l.Runner.Propose(ctx, l.toolNamed(p.Tool), signoff.Proposal{
		Args: p.Args, Key: p.Key, Rejoin: p.Rejoin, By: l.By, AgentOwner: l.Owner, Agent: hooktool.Agent,
		Data: p.Data, Label: p.Label, Conversation: p.Conversation, Messages: said, Preview: p.Preview,
	})
	return out.Call, err
}

func (l *Local) await(ctx context.Context, id string, until time.Time) (ledger.Call, error) {
	for {
		c, err := l.Runner.Ledger.Call(ctx, id)
		if err == nil && c.Repricing { // no worker does that for a remote call
			err = l.Runner.Review(ctx, l.toolNamed(c.Tool), id)
		}
		if err != nil || c.State != ledger.Pending || !pause(ctx, until, pollEvery) {
			return c, err
		}
	}
}

// pause sleeps for a while, and reports false at once if the time is up.
func pause(ctx context.Context, until time.Time, length time.Duration) bool {
	left := time.Until(until)
	if left <= 0 {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(min(left, length)):
		return true
	}
}

func (l *Local) claim(ctx context.Context, c ledger.Call) (ledger.Call, error) {
	return l.Runner.Claim(ctx, l.toolNamed(c.Tool), signoff.Claim{Call: c.ID, HandOver: true})
}

func (l *Local) report(ctx context.Context, id string, o outcome) error {
	report := signoff.Report{Result: succeededText}
	if !o.succeeded {
		report = signoff.Report{Err: errors.New(o.failure)}
	}
	_, err := l.Runner.Report(ctx, signoff.Claim{Call: id}, report)
	return err
}

func (l *Local) withdraw(ctx context.Context, id string) error {
	return desk.OfApp(l.Runner.Ledger, l.Runner.App).Withdraw(ctx, id, l.By)
}
