package signoff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/traits"
)

// Limits of the gate.
const (
	// MaxArgBytes and MaxArgDepth bound a call's arguments. A call past either
	// goes back to the model as an error, and nobody is asked.
	MaxArgBytes = args.MaxBytes
	MaxArgDepth = args.MaxDepth
	// MaxResultBytes bounds a tool's output or error. The rest is cut off, and
	// the result says so.
	MaxResultBytes = journal.MaxText
)

// ErrUnknownOutcome is what a tool wraps in its error when it cannot tell
// whether it had its effect. Any other error means that the call failed, with one
// exception: if the call had to be allowed or costs money, an error that shows a lost reply
// (an EOF, a reset, a timeout) or a runtime panic also makes its outcome unknown.
var ErrUnknownOutcome = errors.New("the outcome is unknown")

// ErrNoEffect is what a tool wraps in an error that looks like a lost reply, when it knows
// that it has done nothing: a look-up before the payment timed out, say.
var ErrNoEffect = errors.New("it had no effect")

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

	schema   string
	compiled *args.Schema
	never    bool
	decodes  func(args string) error
	rule     func(ctx context.Context, args string) (Verdict, error)
	run      func(ctx context.Context, args string) (Result, error)
	preview  func(ctx context.Context, args string) (Preview, error)
	estimate func(ctx context.Context, args string) (Money, error)
	kind     toolKind
	agent    *Agent // of an agent tool or a handoff
	traits   traits.Traits
	err      error
}

func init() { traits.Of = func(tool any) *traits.Traits { return &tool.(*Tool).traits } }

// A toolKind says what happens to a call once it may start.
type toolKind uint8

const (
	function toolKind = iota // run is called
	external                 // it waits for a result
	delegate                 // it enters an agent
	handoff                  // its conversation passes to an agent
	hosted                   // the provider runs it
	remote                   // its caller claims it, and runs it
)

// NewTool returns a tool whose arguments are decoded into In: a struct, whose
// fields give the schema. A field is required unless its json tag has omitempty
// or omitzero, and a jsonschema tag describes it to the model. An Out that is a
// string, a [Result] or a [model.File] goes to the model as it is, and any other
// as JSON.
//
// If In has no schema, [Agent.Check] and every run say so.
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
	t := &Tool{Name: name, Description: description, schema: schema}
	t.compiled, t.err = args.Compile(schema)
	t.decodes = func(text string) error {
		_, err := decode[In](text)
		return err
	}
	if fixed, ok := any(rule).(Approval); ok {
		t.never = fixed == NeverAsk
	} else { // a function, perhaps of a named type
		var ask func(context.Context, In) (Verdict, error)
		reflect.ValueOf(&ask).Elem().Set(reflect.ValueOf(rule))
		t.rule = decoding(ask)
	}
	if run == nil {
		t.err = errors.New("its function is nil")
	}
	t.run = decoding(func(ctx context.Context, in In) (Result, error) {
		out, err := run(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out), nil
	})
	return t
}

// Wrap returns a copy of the tool, with the same gate, whose function runs inside
// around: to log, time or filter it. Around finds the call with [CallFrom], and
// cannot change its arguments. Next may be called once. A tool that has no
// function, such as an agent, is only copied.
func (t *Tool) Wrap(around func(ctx context.Context, next func(context.Context) (Result, error)) (Result, error)) *Tool {
	wrapped, run := *t, t.run
	if run == nil {
		return &wrapped
	}
	wrapped.run = func(ctx context.Context, args string) (Result, error) {
		var entered atomic.Bool
		call := CallFrom(ctx)
		result, err := around(ctx, func(ctx context.Context) (Result, error) {
			if entered.Swap(true) {
				return Result{}, fmt.Errorf("%w: a wrapper tried to enter the tool twice", ErrUnknownOutcome)
			}
			return run(withCall(ctx, call), args)
		})
		return resultOf(result), err
	}
	return &wrapped
}

// Schema returns the JSON Schema of the tool's arguments.
func (t *Tool) Schema() json.RawMessage { return json.RawMessage(t.schema) }

// noFunction stands in for the function of a tool that has none.
func noFunction[In any](context.Context, In) (string, error) {
	return "", errors.New("this tool has no function")
}

// encodedAs holds the types that encoding/json reads otherwise than their Go
// kind suggests.
var encodedAs = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[json.RawMessage](): {},
}

var toolName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)

func (t *Tool) check() error {
	switch {
	case !toolName.MatchString(t.Name):
		return errors.New("its name must be 1 to 64 letters, digits, '_' or '-', and start with a letter or '_'")
	case t.run == nil:
		return errors.New("it was not made by NewTool or NewRawTool")
	case t.Timeout < 0 || t.Expires < 0:
		return errors.New("its Timeout and Expires cannot be negative")
	case t.err != nil:
		return t.err
	}
	return cmp.Or(t.compiled.CheckPaths(t.SecretArgs), t.checkPrice())
}

func (t *Tool) secrets() []string {
	if t.compiled == nil {
		return nil
	}
	return slices.Concat(t.SecretArgs, t.compiled.Secrets())
}

// accepts reports why the tool cannot be entered with these arguments, if so.
func (t *Tool) accepts(text string) error {
	object, err := args.Parse(text)
	if err == nil {
		err = t.compiled.Check(object, t.SecretArgs...)
	}
	if err == nil {
		_, err = guard(func() (any, error) { return nil, t.decodes(text) })
	}
	return err
}

func (t *Tool) safety() journal.Safety {
	switch {
	case t.ReadOnly:
		return journal.ReadOnly
	case t.Idempotent:
		return journal.Idempotent
	}
	return journal.Unsafe
}

func (t *Tool) definition() journal.Tool {
	return journal.Tool{Name: t.Name, Source: journal.Clean(t.Source), Schema: journal.Clean(t.schema)}
}
