// Package modeltest provides models for tests and demonstrations. They need no
// key and no network. A reply of [New] or [Script] depends on the request
// alone, so a run can resume in another process and many runs can share one
// model.
package modeltest

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/signoff-go/signoff/model"
)

// Func makes a model of a function.
type Func func(context.Context, model.Request) (model.Reply, error)

// Generate calls f and yields its reply or its error. Asked to stream, it first
// yields the reply's text a word at a time.
func (f Func) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		reply, err := f(ctx, req)
		if err != nil {
			yield(model.Chunk{}, err)
			return
		}
		for word := range strings.SplitAfterSeq(reply.Message.Text(), " ") {
			if req.Stream && word != "" && !yield(model.Chunk{Text: word}, nil) {
				return
			}
		}
		yield(model.Chunk{Reply: &reply}, nil)
	}
}

// metered makes a model of next that heeds its context and counts a token for
// each message, word, call and result.
func metered(next func(model.Request) (model.Message, error)) Func {
	return func(ctx context.Context, req model.Request) (model.Reply, error) {
		if err := ctx.Err(); err != nil {
			return model.Reply{}, err
		}
		turn, err := next(req)
		if err != nil {
			return model.Reply{}, err
		}
		usage := model.Usage{
			InputTokens:  tokens(model.Text(model.User, req.Instructions)) + tokens(req.Messages...),
			OutputTokens: tokens(turn),
		}
		return model.Reply{Message: turn, Usage: usage}, nil
	}
}

func tokens(messages ...model.Message) int {
	n := 0
	for _, m := range messages {
		n += 1 + len(strings.Fields(m.Text())) + len(m.Calls()) + len(m.Results())
	}
	return n
}

func permanent(format string, args ...any) error {
	return &model.Error{Message: "modeltest: " + fmt.Sprintf(format, args...), Permanent: true}
}
