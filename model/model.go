package model

import (
	"context"
	"encoding/json"
	"iter"
	"time"
)

// A Model produces the next turn of a conversation. It must be safe for
// concurrent use.
type Model interface {
	// Generate yields any number of pieces of text and then one chunk that
	// holds the whole reply, or else ends with an error. It must not change
	// the request.
	Generate(ctx context.Context, req Request) iter.Seq2[Chunk, error]
}

// Named is what a [Model] also implements to be named in traces.
type Named interface {
	// Name returns the provider, as OpenTelemetry spells it, and the model.
	Name() (provider, model string)
}

// A Request asks for one turn.
type Request struct {
	Instructions string
	// Messages is the conversation so far. An assistant message with calls is
	// always followed by one [Tool] message that answers each, in order.
	Messages []Message
	Tools    []ToolSpec
	// Hosted are the servers for the provider to call. A model that cannot must refuse them.
	Hosted   []HostedServer
	Settings Settings
	// Once forbids sending the request twice, because it has an effect.
	Once bool
	// Stream asks for the text as it arrives. A model may ignore it.
	Stream bool
}

// Settings tune a model. A zero field leaves the provider's default.
type Settings struct {
	Temperature *float64
	TopP        *float64
	// MaxOutputTokens bounds one turn. A turn that reaches it is cut off.
	MaxOutputTokens int
	// Reasoning is the effort to spend on thinking, such as "low" or "high".
	// Which values a model takes is up to its provider.
	Reasoning string
	// Extra is a JSON object of the provider's own fields. It is merged into
	// each request's body, object by object, and wins over the other settings.
	//
	// A null removes a field. The exception is "tools": the agent's own always stay, and those given
	// here join them. The provider runs those itself, without approval.
	Extra json.RawMessage
}

// A ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	// Schema is a JSON Schema for the object of arguments.
	Schema json.RawMessage
	// Final marks the tool through which a typed answer is given.
	Final bool
}

// A Chunk is a piece of text as it arrives or, last, the whole reply.
type Chunk struct {
	Text  string
	Reply *Reply
}

// A Reply is one complete turn.
type Reply struct {
	Message Message
	// Usage includes the tokens of attempts that were dropped on the way.
	Usage Usage
	// CutOff is the provider's reason, such as "length", when it ended the
	// turn before the model did. The calls of such a turn never run.
	CutOff string
	// Malformed is the provider's account of a call that the model tried to make and botched.
	// None of such a turn is used, and the model is asked again.
	Malformed string
	// Hosted lists the calls that the provider ran during the turn.
	Hosted []HostedResult
}

// Usage counts tokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CacheReadTokens and CacheWriteTokens are the parts of InputTokens that the provider read
	// from its prompt cache, and wrote to it.
	CacheReadTokens  int `json:"cache_read_tokens,omitzero"`
	CacheWriteTokens int `json:"cache_write_tokens,omitzero"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		u.InputTokens + other.InputTokens, u.OutputTokens + other.OutputTokens,
		u.CacheReadTokens + other.CacheReadTokens, u.CacheWriteTokens + other.CacheWriteTokens,
	}
}

// An Error is a provider's refusal or a failure to reach it. It never holds a
// key.
type Error struct {
	// Status is the HTTP status, or 0 when no response came.
	Status int
	// Message gives the cause, in the provider's words where it gave any, and
	// the way out.
	Message string
	// Permanent means that sending the same request again cannot help, as
	// with a wrong key. Workers retry every other error.
	Permanent bool
	// RetryAfter is how long the provider asked to be left alone, if it did.
	RetryAfter time.Duration
	// NoEffect means that the provider surely did nothing: the request was never
	// sent, or was turned down as a whole.
	NoEffect bool
	// Usage counts the tokens of attempts that broke off, as far as the provider told of them.
	Usage Usage
	// ContextFull means that the conversation is too long for the model. It is then shortened,
	// and the model is asked again.
	ContextFull bool
	// Flagged means that the provider refuses something that the conversation holds. If a next
	// message comes, what the model had yet to answer is left out.
	Flagged bool
}

func (e *Error) Error() string { return e.Message }
