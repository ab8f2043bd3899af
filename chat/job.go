package chat

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

// A job advances a conversation for one request, and goes on whether or not its client stays.
type job struct {
	// recorded is closed once the ledger has moved, and done once the job has ended with err.
	recorded, done chan struct{}
	err            error
}

// await returns once the request has been taken, or else with why it was not.
func (j *job) await(ctx context.Context) error {
	select {
	case <-j.recorded:
	case <-j.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if isClosed(j.recorded) {
		return nil
	}
	return j.err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// jobs are those of one handler.
type jobs struct {
	// When stopping ends, nothing new begins. When interrupted does, running tools are cut off.
	stopping, interrupted context.Context
	stop, interrupt       context.CancelFunc

	mu      sync.Mutex // orders starts before a shutdown's wait
	running sync.WaitGroup
}

func newJobs() *jobs {
	js := &jobs{}
	js.stopping, js.stop = context.WithCancel(context.Background())
	js.interrupted, js.interrupt = context.WithCancel(context.Background())
	return js
}

// start runs work under a context that has the values of ctx, and that only a shutdown ends.
func (js *jobs) start(ctx context.Context, work func(context.Context)) error {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.stopping.Err() != nil {
		return errStopping
	}
	js.running.Go(func() {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(js.interrupted, cancel)()
		work(ctx)
	})
	return nil
}

func (js *jobs) shutdown(ctx context.Context) error {
	js.mu.Lock()
	js.stop()
	js.mu.Unlock()
	defer context.AfterFunc(ctx, js.interrupt)()
	js.running.Wait()
	return js.interrupted.Err()
}

// startJob has the runner take the requests, one after another, in the user's name.
func (r *request) startJob(c *conversation, requests []signoff.Request) (*job, error) {
	j := &job{recorded: make(chan struct{}), done: make(chan struct{})}
	noteRecorded := sync.OnceFunc(func() { close(j.recorded) })
	return j, r.handler.jobs.start(r.Context(), func(ctx context.Context) {
		defer close(j.done)
		room, leave := r.handler.rooms.enter(c.id)
		defer leave()
		runner, release := r.handler.runnerForJob(func() {
			room.noteCommit()
			noteRecorded()
		})
		defer release()
		for _, req := range requests {
			req.Conversation, req.By, req.Data, req.ByAgent = c.id, r.user.Name, r.user.Data, r.user.Program
			req.AgentOwner = r.user.Owner
			stream := runner.Stream(ctx, r.agent, req)
			relayText(ctx, stream, c, room)
			run, err := stream.Result()
			j.err = r.explain(ctx, c, req, run, err)
			if j.err != nil {
				return
			}
		}
	})
}

// runnerForJob returns a copy of the runner that also stops at a shutdown, and reports its commits.
func (h *Handler) runnerForJob(committed func()) (_ *signoff.Runner, release func()) {
	runner := *h.runner
	stopping, stop := context.WithCancel(h.jobs.stopping)
	go func() {
		select {
		case <-h.runner.Stop:
			stop()
		case <-stopping.Done():
		}
	}()
	if isClosed(h.runner.Stop) {
		stop()
	}
	// The tools' grace is the time that a shutdown gives them.
	runner.Stop, runner.Grace = stopping.Done(), -1
	runner.Observe = func(e ledger.Event) {
		committed()
		if h.runner.Observe != nil {
			h.runner.Observe(e)
		}
	}
	return &runner, stop
}

// relayText reads a stream to its end, and keeps the room's draft up to date.
func relayText(ctx context.Context, stream *signoff.Stream, c *conversation, room *room) {
	var turn string
	var text strings.Builder
	for update := range stream.Updates() {
		if update.Live && !update.MayHoldSecret {
			if text.Len() == 0 {
				turn, _ = c.nextTurn(ctx) // after an error, the text comes once it is stored
			}
			text.WriteString(update.Text)
			if turn != "" {
				room.setDraft(draft{turn, text.String()})
			}
		}
		turnEnded := update.Kind == signoff.TurnUpdate || update.Kind == signoff.DiscardUpdate
		if turnEnded && text.Len() > 0 {
			text.Reset()
			room.endDraft()
		}
	}
}

// explain turns the runner's error into what the user is told, and logs the rest.
func (r *request) explain(ctx context.Context, c *conversation, req signoff.Request, run *signoff.Run, err error) error {
	decides := len(req.Decisions) > 0
	// Any other error came from the run, where it may be a provider's or a tool's.
	refused := run == nil || decides && run.Status() != ledger.StatusFailed
	switch {
	case err == nil:
		return nil
	case errors.Is(err, signoff.ErrStopped), ctx.Err() != nil:
		return errStopping
	case !refused:
	case decides && (errors.Is(err, ledger.ErrConflict) || errors.Is(err, ledger.ErrForbidden)):
		// The call has changed since it was checked, and the stream shows how.
		r.handler.logger.InfoContext(ctx, "the ledger refused an answer in a chat", "conversation", c.id, "error", err)
		return nil
	case decides && errors.Is(err, ledger.ErrInvalid):
		return invalidAnswer(ctx, c, run, req.Decisions, err)
	case errors.Is(err, signoff.ErrGuardrail):
		return invalid("the assistant cannot take this message")
	case errors.Is(err, ledger.ErrConflict):
		return refuse(http.StatusConflict, "another message of this conversation has this id, and what was sent cannot be changed; send a new message")
	case errors.Is(err, ledger.ErrInvalid):
		return invalid("%v", err)
	}
	r.handler.logger.ErrorContext(ctx, "the chat could not answer", "conversation", c.id, "run", run.ID(), "error", err)
	return errNoAnswer
}

// invalidAnswer words the refusal of an answer, in which a schema's complaint may quote a secret.
func invalidAnswer(ctx context.Context, c *conversation, run *signoff.Run, decisions []ledger.Decision, cause error) error {
	mask := c.desk.Mask()
	if err := mask.ReadRun(ctx, run.ID()); err != nil {
		return err
	}
	for _, made := range run.Calls() {
		for _, d := range decisions {
			if d.Call == made.ID {
				_, _ = mask.Restore(d, made) // which learns the edit's secrets
			}
		}
	}
	return invalid("%v", mask.Error(cause))
}
