package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// A conversation is one of a user's. It need not have begun.
type conversation struct {
	desk *desk.Desk
	app  string
	// id is the ledger's, and path that of its routes.
	id, path   string
	user       string
	allowEdits bool

	// settled holds the messages of the runs before the one numbered from, which can no longer change.
	settled []message
	from    int
}

// conversation returns the one that the user's page calls id.
func (r *request) conversation(id string) (*conversation, error) {
	if !plainID().MatchString(id) {
		return nil, invalid("%.80q cannot be a conversation's id; use up to 128 letters, digits and _-.~:@", id)
	}
	return &conversation{
		desk: r.desk, app: r.handler.runner.App, id: r.user.ConversationID(r.agent.Name, id), path: r.base + "/" + id, user: r.user.Name,
		allowEdits: r.handler.config.AllowEdits,
	}, nil
}

// read returns the conversation as it stands. It is not safe for concurrent use.
func (c *conversation) read(ctx context.Context) (view, error) {
	// The status is read first, so that a conversation at rest comes with all its messages.
	stored, err := c.desk.Conversation(ctx, c.app, c.id)
	if errors.Is(err, ledger.ErrNotFound) {
		return view{}, nil
	}
	if err != nil {
		return view{}, err
	}
	remarks, err := c.remarks(ctx, c.from)
	if err != nil {
		return view{}, err
	}
	recent := c.messagesOf(remarks)
	v := view{messages: slices.Concat(c.settled, recent)}
	switch stored.Status {
	case ledger.StatusRunning:
		v.working = true
	case ledger.StatusReady:
		v.working, v.failed = stored.NextTry.IsZero(), !stored.NextTry.IsZero()
	case ledger.StatusFailed:
		v.failed = true
	default:
	}
	c.settle(remarks, recent, stored.Runs)
	return v, nil
}

// remarks returns those from a run on, without what anyone but the user has told the model.
func (c *conversation) remarks(ctx context.Context, from int) ([]ledger.Remark, error) {
	all, err := c.desk.Remarks(ctx, ledger.Conversation{App: c.app, ID: c.id}, from)
	return slices.DeleteFunc(all, func(r ledger.Remark) bool { return r.Role == model.User && r.By != c.user }), err
}

// settle keeps the messages that need not be read again: those before the latest run, and before
// the first with a call that has not ended.
func (c *conversation) settle(remarks []ledger.Remark, messages []message, latest int) {
	c.from = latest
	for i, remark := range remarks {
		if slices.ContainsFunc(messages[i].calls, func(c call) bool { return !c.status.ended() }) {
			c.from = min(c.from, remark.Number)
		}
	}
	for i, remark := range remarks {
		if remark.Number < c.from {
			c.settled = append(c.settled, messages[i])
		}
	}
}

// messagesOf returns one message for each of the remarks, which must be those of whole runs.
func (c *conversation) messagesOf(remarks []ledger.Remark) (messages []message) {
	now := c.desk.Now()
	turns, prompts, files := map[int]int{}, map[int]int{}, map[int]int{} // by run
	for _, remark := range remarks {
		run := remark.Number
		m := message{fromUser: remark.Role == model.User, text: remark.Text}
		if m.fromUser {
			prompts[run]++
			m.id = cmp.Or(remark.Key, fmt.Sprintf("prompt-%d-%d", run, prompts[run]))
		} else {
			turns[run]++
			m.id = turnID(run, turns[run])
		}
		for _, f := range remark.Files {
			files[run]++
			m.files = append(m.files, file{f.Name, f.MediaType, fmt.Sprintf("%s/files/%d-%d", c.path, run, files[run])})
		}
		for _, made := range remark.Calls {
			if made.Parent == "" || hasAskedPerson(made) {
				m.calls = append(m.calls, c.newCall(made, remark.Calls, now))
			}
		}
		messages = append(messages, m)
	}
	return messages
}

// file returns the one that [conversation.messagesOf] has given this name.
func (c *conversation) file(ctx context.Context, name string) (_ model.File, found bool, _ error) {
	var run, number int
	_, _ = fmt.Sscanf(name, "%d-%d", &run, &number) // any other name finds none
	remarks, err := c.remarks(ctx, run)
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return model.File{}, false, err
	}
	var files []model.File
	for _, remark := range remarks {
		if remark.Number == run {
			files = append(files, remark.Files...)
		}
	}
	if number < 1 || number > len(files) {
		return model.File{}, false, nil
	}
	return files[number-1], true, nil
}

// nextTurn returns the id of the turn that the model is speaking, or "" if its text must be held
// back until it is stored. That is so once the conversation has met a tool with secret arguments: a
// piece of text may be part of one, and only whole text can be masked.
func (c *conversation) nextTurn(ctx context.Context) (string, error) {
	stored, err := c.desk.Conversation(ctx, c.app, c.id)
	if err != nil {
		return "", err
	}
	mask := c.desk.Mask()
	if err := mask.ReadRun(ctx, stored.Run); err != nil || mask.Any() {
		return "", err
	}
	remarks, err := c.remarks(ctx, stored.Runs)
	if err != nil {
		return "", err
	}
	turns := slices.DeleteFunc(remarks, func(r ledger.Remark) bool { return r.Role == model.User })
	return turnID(stored.Runs, len(turns)+1), nil
}
