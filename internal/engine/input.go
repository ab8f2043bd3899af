package engine

import (
	"context"
	"slices"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// input returns the message that a request's prompt and files make, if any, once
// the guardrail has passed it and any that the model has not seen in the history.
func (a *Agent) input(ctx context.Context, req Request) ([]model.Message, error) {
	files, err := CopyFiles(req.Files)
	if err != nil {
		return nil, errkind.Errorf(journal.ErrInvalid, "the request is refused: %v", err)
	}
	prompt := model.Message{Role: model.User}
	if req.Prompt != "" {
		prompt.Parts = append(prompt.Parts, model.Part{Text: journal.Clean(req.Prompt)})
	}
	for _, f := range files {
		prompt.Parts = append(prompt.Parts, model.Part{File: &f})
	}
	var input []model.Message
	if len(prompt.Parts) > 0 {
		input = append(input, prompt)
	}
	seen := len(req.History)
	for seen > 0 && req.History[seen-1].Role != model.Assistant {
		seen--
	}
	for _, m := range slices.Concat(req.History[seen:], input) {
		if m.Role != model.User {
			continue
		}
		if err := askGuardrail(ctx, a.GuardInput, "input", m.Clone()); err != nil {
			return nil, err
		}
	}
	return input, nil
}

// A sender is who a message is from, with their owner if they are an agent.
type sender struct{ name, owner string }

func (d *driver) sender() sender { return sender{d.by, d.agentOwner} }

func (s sender) input(messages []model.Message, key string) journal.Event {
	return journal.Event{Type: journal.Input, By: s.name, For: s.owner, Messages: messages, Key: key}
}

func addInput(tx *journal.Tx, messages []model.Message, by sender, key string) error {
	switch {
	case len(messages) == 0:
	case tx.Continued || tx.Link != nil && tx.Closed():
		return errkind.Errorf(journal.ErrConflict, "run %s takes no more input; send the message to its conversation, %.80q", tx.ID, tx.Link.ID)
	case tx.Closed():
		return errkind.Errorf(journal.ErrConflict, "run %s is %s and takes no more input; start a new run from its messages", tx.ID, tx.Status)
	default:
		tx.Add(by.input(messages, key))
	}
	return nil
}
