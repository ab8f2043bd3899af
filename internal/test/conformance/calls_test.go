package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model"
)

const one, two, three = `{"n":1}`, `{"n":2}`, `{"n":3}`

func TestEndings(t *testing.T) {
	everywhere(t, map[string]func(*scene){
		"result": func(s *scene) {
			s.start(turn(model.Part{Text: "Paying now."}, call("a", "pay", one)))
			s.wantRan()
			s.approve(1)
			s.wantRan("pay" + one)
			s.wantTold(one)
			req := s.sent()
			if req.Model != "m" || req.Instructions != "Be brief." || len(req.Tools) != len(s.agent.Tools) ||
				req.Messages[0].Text() != "Go." || req.Messages[1].Text() != "Paying now." || req.Messages[1].Calls()[0].ProviderID != "a" {
				s.Errorf("sent %s", meaning(req))
			}
			if u := s.run.Usage(); u.InputTokens == 0 || u.OutputTokens == 0 {
				s.Errorf("the usage is %+v", u)
			}
		},
		"error": func(s *scene) {
			s.start(turn(call("a", "broken", one)))
			s.approve(1)
			s.wantTold("failed: card declined")
		},
		"rejected": func(s *scene) {
			s.start(turn(call("a", "pay", one)))
			s.decide(s.pending(1)[0].Reject("Too dear."))
			s.wantRan()
			s.wantTold("Too dear.")
		},
		"edited": func(s *scene) {
			s.start(turn(call("a", "pay", one)))
			s.decide(s.pending(1)[0].Edit(two))
			s.wantRan("pay" + two)
			s.wantTold("changed this call's arguments to " + two)
			if calls, _ := exchanged(s.sent()); canonical(calls[0].Args) != one {
				s.Errorf("the model's own call was rewritten to %s", calls[0].Args)
			}
		},
		"expired": func(s *scene) {
			s.start(turn(call("a", "hurried", one)))
			time.Sleep(time.Until(s.run.Calls()[0].ExpiresAt) + time.Millisecond)
			s.decide()
			s.wantRan()
			s.wantTold("expired")
		},
		"skipped": func(s *scene) {
			s.start(turn(call("a", "pay", one), call("b", "mail", two)))
			s.decide(s.pending(1)[0].Reject(""))
			s.wantRan()
			s.wantTold("rejected", "skipped")
		},
		"unknown and told": func(s *scene) {
			s.start(turn(call("a", "ping", one), call("b", "pay", two)))
			s.approve(1)
			s.wantRan("ping"+one, "pay"+two)
			s.wantTold("unknown", two)
		},
		"unknown and settled": func(s *scene) {
			s.start(turn(call("a", "lost", one)))
			s.approve(1)
			s.decide(s.pending(1)[0].Succeed("It went through."))
			s.wantRan("lost" + one)
			s.wantTold("It went through.")
		},
		"parallel, decided backwards": func(s *scene) {
			s.start(turn(call("a", "pay", one), call("b", "pay", two), call("c", "pay", three)))
			s.decide(s.pending(3)[2].Approve())
			s.decide(s.pending(2)[1].Reject("Not this."))
			s.approve(1)
			s.wantRan("pay"+one, "pay"+three)
			s.wantTold(one, "Not this.", three)
		},
	})
}

func TestProviderIDs(t *testing.T) {
	everywhere(t, map[string]func(*scene){
		"empty": func(s *scene) {
			s.start(turn(call("", "pay", one), call("", "pay", one), call("", "pay", two)), turn(call("", "pay", three)))
			s.approve(3)
			s.approve(1)
			s.wantRan("pay"+one, "pay"+one, "pay"+two, "pay"+three)
			s.wantTold(one, one, two, three)
		},
		"repeated": func(s *scene) {
			s.start(turn(call("a", "pay", one), call("a", "pay", two)), turn(call("a", "pay", three)))
			s.approve(2)
			s.approve(1)
			s.wantRan("pay"+one, "pay"+two, "pay"+three)
			s.wantTold(one, two, three)
		},
		"repeated with the same arguments": func(s *scene) {
			s.start(turn(call("a", "pay", one), call("a", "pay", one), call("b", "pay", two)))
			s.approve(2)
			s.wantRan("pay"+one, "pay"+two)
			s.wantTold(one, two)
		},
	})
}

func TestMalformedNames(t *testing.T) {
	goesBackAs := func(name, want string) func(*scene) {
		return func(s *scene) {
			s.start(turn(call("a", name, one), call("b", "pay", two)))
			check := func() {
				if calls, _ := exchanged(s.sent()); len(calls) != 2 || calls[0].Name != want {
					s.Fatalf("sent the calls %+v, want the name %s", calls, want)
				}
			}
			s.approve(1)
			check()
			rebuilt := s.run.Messages()
			rebuilt[1].Native, rebuilt[3].Native, s.run = model.Native{}, model.Native{}, nil
			s.do(signoff.Request{History: rebuilt, Prompt: "Again."})
			check()
		}
	}
	everywhere(t, map[string]func(*scene){
		"punctuation": goesBackAs("multi_tool_use.parallel:é", "multi_tool_use_parallel__"),
		"digit first": goesBackAs("2fa", "_2fa"),
		"too long":    goesBackAs(strings.Repeat("n", 200), strings.Repeat("n", 64)),
	})
}

func TestArguments(t *testing.T) {
	malformed := func(args string) func(*scene) {
		return func(s *scene) {
			if !s.adapter.textArgs && !strings.HasSuffix(args, "}") {
				s.Skip("the API carries only objects")
			}
			s.start(turn(call("a", "pay", args), call("b", "pay", args)))
			calls := s.pending(2)
			if calls[0].Args != nil {
				s.Errorf("%s was offered as the sound %s", args, calls[0].Args)
			}
			s.decide(calls[0].Approve(), calls[1].Edit(three))
			s.wantRan("pay" + three)
			s.wantTold("did not run", three)
		}
	}
	everywhere(t, map[string]func(*scene){
		"duplicate key": malformed(`{"n":1,"n":2}`),
		"not JSON":      malformed(`{"n":`),
		"not an object": malformed(`[1]`),
		"above 2^53": func(s *scene) {
			const big = `{"n":9007199254740993}`
			s.start(turn(call("a", "pay", big)))
			s.approve(1)
			s.wantRan("pay" + big)
			s.wantTold(big)
			if calls, _ := exchanged(s.sent()); canonical(calls[0].Args) != big {
				s.Errorf("the call went back as %s", calls[0].Args)
			}
			if got := string(s.sent().Tools[0].Schema); canonical(got) != canonical(schema) {
				s.Errorf("the schema was sent as %s", got)
			}
		},
	})
}
