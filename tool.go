package signoff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/traits"
	"github.com/signoff-go/signoff/model"
)

// Limits of the gate.
const (
	// MaxArgBytes and MaxArgDepth bound a call's arguments. A call past either
	// goes back to the model as an error, and nobody is asked.
	MaxArgBytes = 1 << 20
	MaxArgDepth = 64
	// MaxResultBytes bounds a tool's output or error. The rest is cut off, and
	// the result says so.
	MaxResultBytes = 256 << 10
	// MaxFileBytes bounds the files of one message or one result, together.
	MaxFileBytes = 20 << 20
)

// A Tool is something that a model may ask to do, with the rule that gates it.
// Make one with [NewTool] or another of the New functions, and set any fields
// before its first use. A copy, even renamed, keeps the rule.
type Tool struct {
	// Name has at most 64 letters, digits, '_' or '-', and starts with a
	// letter or '_', which suits every provider.
	Name        string
	Description string
	// Source says where the tool acts: a command, a folder or a server. If it
	// or the schema changes while a call waits, the call's approval is void.
	// It is stored and shown, so it must hold no secret.
	Source string
	// Server is the label of the tool's server, and Shell means that a shell runs its
	// argument "command". Both are for rules to read.
	Server string
	Shell  bool
	// ServerTool is the server's own name for the tool, if Name had to spell it otherwise.
	// Rules and budgets match SERVER__SERVERTOOL as well as Name.
	ServerTool string
	// SecretArgs names the arguments that pages, commands, webhooks and traces mask, such as "password"
	// or "card.number". So are those that the schema marks writeOnly. The model wrote
	// them, and the ledger holds them in clear.
	SecretArgs []string
	// Price is what each call costs. For one that depends on the call, see [WithPrice].
	Price Money

	// ReadOnly means that the tool changes nothing. Its calls are never held
	// behind others, and are retried if their outcome is unknown.
	ReadOnly bool
	// Idempotent means that attempts with one [Call.IdempotencyKey] have one
	// effect between them, so that a call whose outcome is unknown is retried.
	Idempotent bool
	// Timeout bounds one attempt; zero means no bound. An attempt that times
	// out has an unknown outcome.
	Timeout time.Duration
	// Expires bounds the wait for a decision, and an external call's for its
	// result; zero means no bound.
	Expires time.Duration
	// Poll looks at a job that the tool handed to [Defer]. It must have no effects.
	// An error means only that it could not look, and it is asked again later.
	Poll func(ctx context.Context, job string) (JobStatus, error)

	// code holds its kind and its functions. The fields above join them in compile.
	code    engine.Tool
	schema  *args.Schema
	decodes func(args string) error
	agent   *Agent // of an agent tool or a handoff
	// err is a mistake in how it was made, which [Agent.Check] and every run report.
	err error
}

func init() { traits.Of = func(tool any) *traits.Traits { return &tool.(*Tool).code.Traits } }

// NewTool returns a tool whose arguments are decoded into In: a struct, whose
// fields give the schema. A field is required unless its json tag has omitempty
// or omitzero, and a jsonschema tag describes it to the model. An Out that is a
// string, a [Result] or a [model.File] goes to the model as it is, and any other
// as JSON.
//
// If In has no schema, [Agent.Check] and every run say so.
//
// An error from run is a failed result, which the model reads; see [ErrUnknownOutcome] for the
// exceptions. Results and errors are stored, without signoff's own keys, and without the
// credentials of any URL in an error.
func NewTool[In, Out any, R Rule[In]](name, description string, rule R, run func(context.Context, In) (Out, error)) *Tool {
	schema, err := inferSchema(reflect.TypeFor[In]())
	tool := newTool(name, description, schema, rule, run)
	tool.err = cmp.Or(err, tool.err)
	return tool
}

// NewRawTool returns a tool with a JSON Schema of its own, or one that takes
// any object if schema is empty. The rule and the function get the very bytes
// that were approved: a JSON object that fits the schema.
func NewRawTool[Out any, R Rule[json.RawMessage]](name, description string, schema json.RawMessage, rule R, run func(context.Context, json.RawMessage) (Out, error)) *Tool {
	return newTool(name, description, cmp.Or(string(schema), `{"type":"object"}`), rule, run)
}

func newTool[In, Out any, R Rule[In]](name, description, schema string, rule R, run func(context.Context, In) (Out, error)) *Tool {
	t := &Tool{Name: name, Description: description}
	t.schema, t.err = args.Compile(schema)
	if run == nil {
		t.err = errors.New("its function is nil")
	}
	t.code.Kind, t.code.Definition.Schema = gate.Function{}, schema
	t.decodes = func(text string) error {
		_, err := decode[In](text)
		return err
	}
	t.code.Run = decoding(func(ctx context.Context, in In) (engine.Result, error) {
		out, err := run(ctx, in)
		if err != nil {
			return engine.Result{}, err
		}
		return resultOf(out), nil
	})
	if fixed, ok := any(rule).(Approval); ok {
		t.code.NeverAsk = fixed == NeverAsk
		return t
	}
	var ask func(context.Context, In) (Verdict, error) // the rule may be of a named type
	reflect.ValueOf(&ask).Elem().Set(reflect.ValueOf(rule))
	t.code.Rule = decoding(unwrapVerdict(ask))
	return t
}

// Wrap returns a copy of the tool, with the same gate, whose function runs inside
// around: to log, time or filter it. Around finds the call with [CallFrom], and
// cannot change its arguments. Next may be called once. A tool that has no
// function, such as an agent, is only copied.
func (t *Tool) Wrap(around func(ctx context.Context, next func(context.Context) (Result, error)) (Result, error)) *Tool {
	wrapped, run := *t, t.code.Run
	if run == nil {
		return &wrapped
	}
	wrapped.code.Run = func(ctx context.Context, args string) (engine.Result, error) {
		var entered atomic.Bool
		call := CallFrom(ctx)
		result, err := around(ctx, func(ctx context.Context) (Result, error) {
			if entered.Swap(true) {
				return Result{}, fmt.Errorf("%w: a wrapper tried to enter the tool twice", ErrUnknownOutcome)
			}
			result, err := run(engine.WithCall(ctx, call), args)
			return Result(result), err
		})
		return resultOf(result), err
	}
	return &wrapped
}

// Schema returns the JSON Schema of the tool's arguments, as models are offered it. One that
// was written in an older dialect comes as draft 2020-12.
func (t *Tool) Schema() json.RawMessage {
	if t.schema == nil {
		return json.RawMessage(t.code.Definition.Schema)
	}
	return json.RawMessage(t.schema.Text())
}

// A Result is what a tool returns to show the model images or documents.
type Result struct {
	Text string
	// Files that pass [MaxFileBytes], or lack a media type, are left out, and the
	// text says so.
	Files []model.File
}

// A Preview says what a call would do.
type Preview struct {
	// Text is shown to the approver: a diff, say, or a file's size and date.
	Text string
	// Stamp is the tool's own note of what Text was made from, such as a file's
	// hash. The tool finds it in [Call.Stamp], even after an edit, and can refuse to
	// act if the world has changed since.
	Stamp string
}

// WithPreview returns a copy of the tool that describes each call which waits for
// a person, be that an approver or an end user who confirms it. In is the tool's type of arguments.
// The function must have no effects, and has ten seconds; if it fails, an approver is told why, and
// unless it gave a stamp all the same, the tool gets one that matches nothing.
func WithPreview[In any](tool *Tool, preview func(context.Context, In) (Preview, error)) *Tool {
	described := *tool
	described.code.Preview = decoding(func(ctx context.Context, in In) (gate.Preview, error) {
		p, err := preview(ctx, in)
		return gate.Preview{Text: p.Text, Stamp: p.Stamp}, err
	})
	described.err = cmp.Or(tool.err, checkReads[In](tool, "preview"))
	return &described
}

var toolName = lazy.Regexp(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)

func (t *Tool) check() error {
	switch {
	case !toolName().MatchString(t.Name):
		return errors.New("its name must be 1 to 64 letters, digits, '_' or '-', and start with a letter or '_'")
	case t.code.Run == nil:
		return errors.New("it was not made by NewTool or NewRawTool")
	case t.Timeout < 0 || t.Expires < 0:
		return errors.New("its Timeout and Expires cannot be negative")
	case t.err != nil:
		return t.err
	}
	return cmp.Or(t.schema.CheckPaths(t.SecretArgs), t.checkPrice())
}

// accepts reports why the tool cannot be entered with these arguments, if so.
func (t *Tool) accepts(text string) error {
	object, err := args.Parse(text)
	if err == nil {
		err = t.schema.Check(object, t.SecretArgs...)
	}
	if err == nil {
		_, err = engine.Safely(func() (any, error) { return nil, t.decodes(text) })
	}
	return err
}

// compile returns a checked tool as the engine takes it.
func (t *Tool) compile() *engine.Tool {
	c := t.code
	c.Definition = journal.Tool{Name: t.Name, Source: journal.Clean(t.Source), Schema: journal.Clean(c.Definition.Schema)}
	c.Description, c.Server, c.ServerTool, c.Shell = t.Description, journal.Clean(t.Server), journal.Clean(t.ServerTool), t.Shell
	c.Schema, c.Accepts, c.SecretArgs = t.Schema(), t.accepts, slices.Concat(t.SecretArgs, t.schema.Secrets())
	c.Price, c.Timeout, c.Expires, c.Idempotent = t.Price, t.Timeout, t.Expires, t.Idempotent
	if t.ReadOnly {
		c.Safety = journal.ReadOnly
	} else if t.Idempotent {
		c.Safety = journal.Idempotent
	}
	if len(t.schema.Gaps()) > 0 {
		c.Gaps = func(text string) []args.Gap {
			object, _ := args.Parse(text) // unusable arguments meet none
			return t.schema.GapsIn(object)
		}
	}
	if t.agent != nil {
		c.Agent = journal.Clean(t.agent.Name)
	}
	if t.Poll != nil {
		c.Poll = func(ctx context.Context, job string) (engine.JobStatus, error) {
			status, err := t.Poll(ctx, job)
			return engine.JobStatus{Done: status.Done, Result: resultOf(status.Result), Err: status.Err}, err
		}
	}
	return &c
}
