package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// chatty makes the model pay what a message such as "pay 5" or "pay 5 6" says, send a receipt if it
// ends in "!", and answer anything else with how many messages it was sent.
func (s *shop) chatty() {
	s.replies(func(_ int, req model.Request) (model.Reply, error) {
		last := req.Messages[len(req.Messages)-1].Text()
		amounts, pays := strings.CutPrefix(last, "pay ")
		if !pays {
			return model.Reply{Message: model.Text(model.Assistant, fmt.Sprint("read ", len(req.Messages)))}, nil
		}
		var calls []model.Call
		for n := range strings.FieldsSeq(strings.TrimSuffix(amounts, "!")) {
			calls = append(calls, modeltest.Call("pay", `{"amount":`+n+`}`))
		}
		if strings.HasSuffix(last, "!") {
			calls = append(calls, receiptCall)
		}
		return model.Reply{Message: turn(calls...)}, nil
	})
}

var acme = map[string]string{"tenant": "acme"}

func message(text string) signoff.Request {
	return signoff.Request{Conversation: "c", By: "una", Data: acme, Prompt: text}
}

func (s *shop) say(text string) *signoff.Run {
	s.Helper()
	return s.must(s.do(message(text)))
}

// said checks what people read of the conversation, and that the ledger is sound.
func (s *shop) said(want string) ledger.Conversation {
	s.Helper()
	c, err := s.runner.Ledger.Conversation(s.Context(), "", "c")
	s.ok(err)
	remarks, err := s.runner.Ledger.Remarks(s.Context(), c, 1)
	s.ok(err)
	var lines []string
	for _, remark := range remarks {
		line := remark.Text
		for _, call := range remark.Calls {
			line += fmt.Sprintf("[%s %s]", call.Tool, call.State)
		}
		lines = append(lines, line)
	}
	s.equal("the conversation", strings.Join(lines, "; "), want)
	_, err = s.runner.Ledger.VerifyAll(s.Context())
	s.ok(err)
	return c
}

// working runs a worker until stop is called.
func (s *shop) working() (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	if s.runner.Logger == nil { // or an earlier worker may be reading it
		s.runner.Logger = slog.New(slog.DiscardHandler)
	}
	var done sync.WaitGroup
	done.Go(func() { s.ok(s.runner.Work(ctx, signoff.WorkOptions{Agents: []*signoff.Agent{s.agent}})) })
	return func() {
		time.Sleep(time.Second)
		cancel()
		done.Wait()
	}
}

func TestAConversationKeepsItsPastItsOwnerAndItsData(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		s.say("a")
		run := s.must(s.do(signoff.Request{Conversation: "c", By: "una", Prompt: "pay 5"}))
		call := s.waits(run, 1)[0]
		s.equal("the call", []any{call.Data, call.RequestedBy, call.Conversation}, []any{acme, "una", "c"})
		s.equal("the messages", len(run.Messages()), 4)
		s.resume(run, call.Approve())
		c := s.said("a; read 1; pay 5; [pay succeeded]; read 5")
		s.equal("its summary", []any{c.Owner, c.Runs, c.Data, c.Status}, []any{"una", 2, acme, ledger.StatusDone})

		for _, req := range []signoff.Request{{By: "eve"}, {}, {By: "una", Data: map[string]string{"tenant": "bolt"}}, {By: "una", Data: map[string]string{}}} {
			req.Conversation, req.Prompt = "c", "what did I say?"
			run, err := s.do(req)
			s.is(err, ledger.ErrForbidden)
			s.equal("the run", run.ID(), "")
		}
		guest := s.waits(s.must(s.do(signoff.Request{Conversation: "c", By: "gus", Guest: true, Prompt: "pay 6"})), 1)[0]
		s.equal("who asked", []any{guest.RequestedBy, guest.PromptedBy}, []any{"una", []string{"gus"}})

		_, err := s.runner.Ledger.View(ledger.Scope{Data: map[string]string{"tenant": "bolt"}}).Conversation(s.Context(), "", "c")
		s.is(err, ledger.ErrNotFound)
		listed, err := s.runner.Ledger.Conversations(s.Context(), ledger.Filter{By: "una"})
		s.ok(err)
		s.equal("the list", []int{len(listed), listed[0].Runs, len(listed[0].Pending)}, []int{1, 3, 1})
	})
}

func TestAMessageWithAKeyIsTakenOnce(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		keyed := func(text string) (*signoff.Run, error) {
			req := message(text)
			req.Key = "m1"
			return s.do(req)
		}
		var senders sync.WaitGroup
		for range 4 {
			senders.Go(func() { s.must(keyed("a")) })
		}
		senders.Wait()
		s.say("b")
		output, err := s.must(keyed("a")).Output()
		s.ok(err)
		s.equal("the answer", output, "read 1")
		_, err = keyed("other")
		s.is(err, ledger.ErrConflict)
		s.said("a; read 1; b; read 3")
	})
}

func TestMessagesAtOnceNeverFork(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		var senders sync.WaitGroup
		for i := range 20 {
			senders.Go(func() {
				run := s.say(fmt.Sprint("m", i))
				if !strings.Contains(outline(run.Messages()), fmt.Sprint("m", i)) || run.Status() != ledger.StatusDone {
					s.Errorf("message %d came back with a run that is %s: %s", i, run.Status(), outline(run.Messages()))
				}
			})
		}
		senders.Wait()
		users := 0
		for _, m := range s.say("last").Messages() {
			if m.Role == model.User {
				users++
			}
		}
		s.equal("the user's messages", users, 21)
	})
}

func TestAChatGoesOnWhileACallWaits(t *testing.T) {
	t.Parallel()
	for _, byWorker := range []bool{false, true} {
		inShop(t, byID, func(s *shop) {
			s.chatty()
			first := s.say("pay 5!")
			call := s.waits(first, 1)[0]
			s.say("hello?")
			s.mentions(s.told(model.Waiting, model.Waiting)[0], "waits for someone to approve it")

			joined := s.say("pay 5!").Calls()
			s.equal("what it joins", joined[0].Joins, call.ID)
			c := s.said("pay 5!; [pay pending][receipt held]; hello?; read 4; pay 5!; [pay skipped][receipt skipped]; read 8")
			s.equal("waiting calls", len(c.Pending), 1)
			s.ran()

			if byWorker {
				stop := s.working()
				s.ok(s.runner.Ledger.Decide(s.Context(), call.Approve().As("ann")))
				stop()
			} else {
				output, err := s.resume(first, call.Approve().As("ann")).Output()
				s.ok(err)
				s.mentions(output, "read 1")
			}
			s.ran("pay 5", "receipt")
			s.equal("the results", s.told(model.Succeeded, model.Succeeded, model.Skipped, model.Skipped)[0], "paid 5")
			s.mentions(s.lastRequest()[9].Text(), "call to pay, which was waiting, has ended (succeeded)")

			s.waits(s.say("pay 5"), 1) // it has ended, so this is a new one
		})
	}
}

func TestEachEndingOfAWaitingCallJoinsTheConversation(t *testing.T) {
	t.Parallel()
	for want, end := range map[string]func(*shop, signoff.Call){
		"was rejected": func(s *shop, c signoff.Call) { s.ok(s.runner.Ledger.Decide(s.Context(), c.Reject(""))) },
		"expired":      func(*shop, signoff.Call) { time.Sleep(2 * time.Minute) },
		"was canceled": func(s *shop, c signoff.Call) { s.ok(s.runner.Ledger.Cancel(s.Context(), c.Run, "ann")) },
		"user withdrew": func(s *shop, c signoff.Call) {
			s.is(s.runner.Ledger.Decide(s.Context(), c.Withdraw().As("eve")), ledger.ErrForbidden)
			s.ok(s.runner.Ledger.Decide(s.Context(), c.Withdraw().As("una")))
		},
	} {
		inShop(t, byID, func(s *shop) {
			s.chatty()
			s.payTool().Expires = time.Minute
			call := s.waits(s.say("pay 5"), 1)[0]
			s.say("hello?")
			stop := s.working()
			end(s, call)
			stop()
			s.mentions(s.lastRequest()[2].Results()[0].Text, want)
			s.asked(3)
			s.ran()
		})
	}
}

func TestTwoWaitingCallsEndOnTheirOwn(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		calls := s.waits(s.say("pay 5 6"), 2)
		later := s.waits(s.say("pay 70"), 1)[0]
		for _, call := range []signoff.Call{calls[1], later, calls[0]} {
			s.must(s.do(signoff.Request{Conversation: "c", By: "una", Decisions: []signoff.Decision{call.Approve().As("ann")}}))
		}
		s.equal("the results", s.told(model.Succeeded, model.Succeeded, model.Succeeded), []string{"paid 5", "paid 6", "paid 70"})
		s.said("pay 5 6; [pay succeeded][pay succeeded]; pay 70; [pay succeeded]; read 7; read 9; read 11")
	})
}

func TestAMessageThatComesDuringAToolIsNotHeldByALaterPause(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.offer(signoff.NewTool("look", "", signoff.NeverAsk, func(context.Context, struct{}) (string, error) {
			time.Sleep(time.Second)
			return "seen", nil
		})).ReadOnly = true
		s.script(turn(lookCall, payCall(5)))
		var first sync.WaitGroup
		first.Go(func() { s.say("go") })
		time.Sleep(time.Second / 2)
		s.done(s.say("hello?"))
		first.Wait()
		s.said("go; [look succeeded][pay pending]; hello?; done")
	})
}

func TestACallMuchLikeAWaitingOneAsks(t *testing.T) {
	t.Parallel()
	type refund struct{ Order, Cents int }
	inShop(t, byID, func(s *shop) {
		s.offer(signoff.NewTool("refund", "", func(_ context.Context, r refund) (signoff.Verdict, error) {
			if r.Cents > 100 {
				return signoff.Ask("large"), nil
			}
			return signoff.Allow(), nil
		}, func(context.Context, refund) (string, error) { return "ok", nil }))
		call := func(args string) model.Message { return turn(modeltest.Call("refund", args)) }
		s.script(call(`{"Order":1,"Cents":500}`), call(`{"Order":2,"Cents":5}`), call(`{"Order":1,"Cents":99}`))
		large := s.waits(s.say("a"), 1)[0]
		run := s.say("b")
		s.states(run, ledger.Succeeded, ledger.Pending)
		s.equal("what it resembles", run.Pending()[0].Resembles, large.ID)
	})
}

func TestAConversationOutlivesAFailedRun(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.agent.MaxCalls = 1
		s.script(turn(lookCall, receiptCall))
		_, err := s.do(message("a"))
		s.is(err, signoff.ErrLimit)
		s.done(s.say("b"))
		s.told(model.Skipped, model.Skipped)
		s.ran()
	})
}

func TestAHandoffLastsForTheConversation(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		handoff := signoff.NewHandoff(&signoff.Agent{Name: "billing", Model: s.agent.Model, Tools: s.agent.Tools}, signoff.NeverAsk)
		s.offer(handoff)
		s.agent.Model = modeltest.Func(func(context.Context, model.Request) (model.Reply, error) {
			return model.Reply{Message: turn(modeltest.Call(handoff.Name, "{}"))}, nil
		})
		s.say("a")
		run := s.say("pay 5")
		s.say("b")
		run = s.resume(run, run.ApproveAll()...)
		s.equal("the agent", []any{run.CurrentAgent(), len(run.Calls())}, []any{"billing", 0})
	})
}

func TestAConversationIsPrunedWhole(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		s.say("a")
		waiting := s.say("pay 5")
		time.Sleep(time.Hour)
		prune := func(before time.Time) int {
			n, err := s.runner.Ledger.Prune(s.Context(), before)
			s.ok(err)
			return n
		}
		s.say("b")
		s.equal("runs pruned while a call waits", prune(time.Now().Add(time.Hour)), 0)
		s.is(s.runner.Ledger.PruneConversation(s.Context(), "", "c"), ledger.ErrConflict)
		s.resume(waiting, waiting.ApproveAll()...)
		s.equal("runs pruned while some are recent", prune(time.Now().Add(-time.Minute)), 0)
		s.equal("runs pruned", prune(time.Now().Add(time.Hour)), 4)
		_, err := s.do(message("c"))
		s.is(err, ledger.ErrPruned)
		s.is(s.runner.Ledger.PruneConversation(s.Context(), "", "other"), ledger.ErrNotFound)
	})
}

func TestASecretStaysMaskedLaterInItsConversation(t *testing.T) {
	t.Parallel()
	type login struct {
		Password string `json:"password"`
	}
	inShop(t, byID, func(s *shop) {
		s.offer(signoff.NewTool("login", "", signoff.NeverAsk, func(context.Context, login) (string, error) { return "ok", nil })).SecretArgs = []string{"password"}
		answer := model.Text(model.Assistant, "I used hunter22")
		s.script(turn(modeltest.Call("login", `{"password":"hunter22"}`)), answer, answer, answer)
		s.say("a")
		s.say("b")
		last := s.say("c")
		view := s.runner.Ledger.View(ledger.Scope{Data: acme})
		remarks, err := view.Remarks(s.Context(), ledger.Conversation{ID: "c"}, 3)
		s.ok(err)
		run, err := view.Run(s.Context(), last.ID())
		s.ok(err)
		s.equal("the texts", []string{remarks[1].Text, run.Output}, []string{"I used [secret]", "I used [secret]"})
	})
}

func TestARunOfAConversationGoesOnOnlyInItsLedger(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.chatty()
		s.say("a")
		saved := viaJSON(s, s.say("pay 5"))
		for _, runner := range []*signoff.Runner{{}, {Ledger: ledger.Memory()}} {
			_, err := runner.Do(s.Context(), s.agent, signoff.Request{Run: saved, Import: true})
			s.mentions(err, "only in the ledger that holds that")
		}
		s.equal("the messages", len(s.resume(saved, saved.ApproveAll()...).Messages()), 6)
	})
}

func TestFlaggedContentDoesNotEndAConversation(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.replies(func(_ int, req model.Request) (model.Reply, error) {
			for _, m := range req.Messages {
				for _, p := range m.Parts {
					if p.File != nil {
						return model.Reply{}, &model.Error{Message: "400 could not process image", Permanent: true, Flagged: true}
					}
				}
			}
			return replyText("done")
		})
		req := message("look")
		req.Files = []model.File{{Name: "a.png", MediaType: "image/png", Data: []byte("x")}}
		_, err := s.do(req)
		s.mentions(err, "could not process")
		s.done(s.say("never mind"))
	})
}
