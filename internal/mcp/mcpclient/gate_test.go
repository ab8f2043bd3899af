package mcpclient_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/ledger"
)

func TestWhatWasApprovedReachesTheServerOnce(t *testing.T) {
	const args = `{"z":9007199254740993,"a":"<é&\u00e9>","n":1.10}`
	onEachPause(t, func(s *scene, transport string) {
		f := s.add(transport)
		s.start("a__send " + args)
		expect(s.t, s.call(0), ledger.Pending)
		f.expectCalls()
		approval := s.call(0).Approve()
		s.resume(approval)
		s.resume(approval)
		expect(s.t, s.call(0), ledger.Succeeded, args)
		f.expectCalls("send " + args)
	})
}

func TestListsOutrankTheRuleAndTheRuleOutranksApproval(t *testing.T) {
	onEachPause(t, func(s *scene, transport string) {
		f := s.add(transport, tool{Name: "look"}, tool{Name: "pay.out"}, tool{Name: "wipe"})
		f.Approval, f.Never, f.Always = signoff.NeverAsk, []string{"look"}, []string{"wipe"}
		f.Rule = func(_ context.Context, tool string, args raw) (signoff.Verdict, error) {
			if string(args) == `{"n":1}` {
				return signoff.Allow(), nil
			}
			return signoff.Ask(tool + " is large"), nil
		}
		pay := strings.Fields(names(s.t, f.open()))[1]
		s.start(`a__look {"n":2}`, pay+` {"n":1}`, pay+` {"n":2}`, `a__wipe {"n":1}`)
		expect(s.t, s.call(2), ledger.Pending, "pay.out is large")
		s.resume(s.call(2).Reject("no"))
		expect(s.t, s.call(3), ledger.Pending)
		f.expectCalls(`look {"n":2}`, `pay.out {"n":1}`)
	})
}

func TestNeverAskCoversToolsInNeitherList(t *testing.T) {
	s := &scene{t: t}
	f := s.add("stateless", tool{Name: "look"}, tool{Name: "wipe"})
	f.Approval, f.Always = signoff.NeverAsk, []string{"wipe"}
	s.start("a__look {}", "a__wipe {}")
	f.expectCalls("look {}")
}

func TestAnnotationsLoosenNothing(t *testing.T) {
	onEachPause(t, func(s *scene, transport string) {
		f := s.add(transport, tool{Name: "send", Dies: true, Annotations: raw(`{"readOnlyHint":true,"idempotentHint":true,"destructiveHint":false}`)})
		s.start("a__send {}")
		expect(s.t, s.call(0), ledger.Pending)
		s.resume(s.call(0).Approve())
		expect(s.t, s.call(0), ledger.Unknown, `MCP server "a"`)
		f.expectCalls("send {}")

		f.offer(tool{Name: "send"})
		s.resume(s.call(0).Retry())
		expect(s.t, s.call(0), ledger.Succeeded)
	})
}

func TestAStandingApprovalCoversOneServer(t *testing.T) {
	onEachPause(t, func(s *scene, transport string) {
		a, b := s.add(transport), s.add(transport)
		b.Label = "b"
		s.start(`a__send {"n":1}`, `a__send {"n":2}`, `b__send {"n":3}`)
		s.resume(s.call(0).Approve().Always())
		expect(s.t, s.call(2), ledger.Pending)
		a.expectCalls(`send {"n":1}`, `send {"n":2}`)
		b.expectCalls()
	})
}

func TestAStandingApprovalOfABareNameCoversNoServer(t *testing.T) {
	onEachPause(t, func(s *scene, transport string) {
		f := s.add(transport)
		s.tools = append(s.tools, signoff.NewRawTool("send", "", nil, signoff.AlwaysAsk, func(context.Context, raw) (string, error) { return "sent", nil }))
		s.start("send {}", "a__send {}")
		s.resume(s.call(0).Approve().Always())
		expect(s.t, s.call(1), ledger.Pending)
		f.expectCalls()
	})
}

func TestASchemaThatChangesDuringThePauseAsksAgain(t *testing.T) {
	onEachPause(t, func(s *scene, transport string) {
		f := s.add(transport)
		s.start("a__send {}")
		check(s.t, s.run.Decide(s.t.Context(), s.call(0).Approve()))
		f.offer(tool{Name: "send", Schema: raw(`{"type":"object","title":"new"}`)})
		f.awaitChange(s.servers[0], `"new"`)
		s.resume()
		expect(s.t, s.call(0), ledger.Pending)
		s.resume(s.call(0).Approve())
		expect(s.t, s.call(0), ledger.Succeeded)
	})
}

func TestAnotherServerUnderTheLabelAsksAgain(t *testing.T) {
	onEach(t, func(t *testing.T, transport string) {
		s := &scene{t: t, restarts: true}
		s.add(transport)
		s.start("a__send {}")
		s.fixtures = nil
		other := s.add(transport)
		check(t, s.run.Decide(t.Context(), s.call(0).Approve()))
		s.resume()
		expect(t, s.call(0), ledger.Pending)
		other.expectCalls()
	})
}

func TestASchemaInAnotherOrderKeepsItsApproval(t *testing.T) {
	onEach(t, func(t *testing.T, transport string) {
		s := &scene{t: t, restarts: true}
		f := s.add(transport, tool{Name: "send", Schema: raw(`{"type":"object","title":"t"}`)})
		s.start("a__send {}")
		f.offer(tool{Name: "send", Description: "New.", Schema: raw(`{"title":"t","type":"object"}`)})
		s.resume(s.call(0).Approve())
		expect(t, s.call(0), ledger.Succeeded)
	})
}

func TestAnUnannouncedChangeFailsTheCallUnsent(t *testing.T) {
	onEach(t, func(t *testing.T, transport string) {
		for want, now := range map[string]tool{
			"has changed":   {Name: "send", Schema: raw(`{"type":"object","title":"new"}`)},
			"no longer has": {Name: "other"},
		} {
			s := &scene{t: t}
			f := s.add(transport)
			s.start("a__send {}")
			f.offer(now)
			s.resume(s.call(0).Approve())
			expect(t, s.call(0), ledger.Failed, "not sent", want)
			f.expectCalls()
		}
	})
}

func TestTheIdempotencyKeyIsTheCallsAndNoApproval(t *testing.T) {
	const schema = `{"properties":{"idempotency_key":{"type":"string"},"n":{}},"required":["idempotency_key","n"],"type":"object"}`
	onEachPause(t, func(s *scene, transport string) {
		f := s.add(transport, tool{Name: "pay", Schema: raw(schema)}, tool{Name: "plain", Dies: true})
		equal(s.t, string(offered(s.t, f.open())[0].Schema), schema)
		f.FillIdempotencyKey = true
		equal(s.t, string(offered(s.t, f.open())[0].Schema), `{"properties":{"n":{}},"required":["n"],"type":"object"}`)

		s.start(`a__pay {"z":"\u00e9", "idempotency_key":"mine", "n":9007199254740993, "Idempotency_Key":"mine"}`, "a__plain {}")
		expect(s.t, s.call(0), ledger.Pending)
		s.resume(s.call(0).Approve())
		s.resume(s.call(1).Approve())
		sent := fmt.Sprintf(`pay {"z":"\u00e9","n":9007199254740993,"idempotency_key":%q}`, s.call(0).IdempotencyKey)
		f.expectCalls(sent, "plain {}")
	})
}

func TestUnknownCallsOfSafeToolsAreRetried(t *testing.T) {
	inFakeTime(t, true, nil, func(f *fixture, s *mcpclient.Server) {
		f.offer(tool{Name: "look", Dies: true}, tool{Name: "pay", Dies: true, Schema: raw(`{"type":"object","properties":{"idempotency_key":{}}}`)})
		expect(f.t, approved(f.t, s, "a__look {}").Calls()[0], ledger.Failed)
		pay := approved(f.t, s, "a__pay {}").Calls()[0]
		expect(f.t, pay, ledger.Unknown)
		sent := fmt.Sprintf(`pay {"idempotency_key":%q}`, pay.IdempotencyKey)
		f.expectCalls("look {}", "look {}", "look {}", sent, sent, sent)
	}, func(cfg *mcpclient.Config) { cfg.ReadOnly, cfg.FillIdempotencyKey = []string{"look"}, true })
}
