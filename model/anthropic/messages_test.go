package anthropic_test

import (
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
)

func TestNothingEmptyIsSent(t *testing.T) {
	s := serve(t, whole("end_turn", thought, text("")), whole("tool_use", text("\n"), payCall), done)
	silent, call := ask(t, s, hello()).Message, ask(t, s, hello()).Message
	ask(t, s, model.Request{Instructions: " ", Messages: []model.Message{
		call, answering(model.Result{CallID: "a"}), silent, model.Text(model.User, "And?"),
		model.Text(model.Assistant, "Hi."), model.Text(model.User, " "),
	}})
	for n, want := range []string{
		text("(no message)"), payCall, `{"type":"tool_result","tool_use_id":"a"},` + text("And?"), text("Hi."), text("(no message)"),
	} {
		wantJSON(t, s.content(n), list(want))
	}
	if system := s.last().body["system"]; system != nil {
		t.Errorf("sent the system prompt %s", system)
	}
}

func TestEveryOutcomeButSuccessIsAnError(t *testing.T) {
	s := serve(t, done)
	for _, outcome := range []model.Outcome{model.Failed, model.Rejected, model.Expired, model.Skipped, model.Unknown} {
		ask(t, s, hello(calling("a", "pay", "{}"), answering(model.Result{CallID: "a", Outcome: outcome})))
		wantJSON(t, s.content(2), `[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[`+text("Outcome: "+string(outcome))+`]}]`)
	}
}

func TestACallFromElsewhereIsMadeAcceptable(t *testing.T) {
	s := serve(t, done)
	for args, input := range map[string]string{
		``:               `{}`,
		`null`:           `{"malformed_arguments":"null"}`,
		`{"n":`:          `{"malformed_arguments":"{\"n\":"}`,
		`{"s":"\ud800"}`: `{"malformed_arguments":"{\"s\":\"\\ud800\"}"}`,
	} {
		ask(t, s, hello(calling("a", "shop.pay", args), paid))
		wantJSON(t, s.content(1), `[{"type":"tool_use","id":"a","name":"shop_pay","input":`+input+`}]`)
	}
	ask(t, s, hello(calling("functions.pay:0", "", "{}"), answering(model.Result{CallID: "functions.pay:0"})))
}

func TestFilesInInput(t *testing.T) {
	s := serve(t, done)
	for want, file := range map[string]model.File{
		`{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlh"}}`:           {MediaType: "image/jpg", Data: []byte("GIF89a")},
		`{"type":"document","title":"a.md","source":{"type":"text","media_type":"text/plain","data":"#"}}`: {Name: "a.md", MediaType: "Text/Markdown; charset=utf-8", Data: []byte("#")},
		text("\n[The file \"unnamed\" (application/pdf, 0 bytes) is left out: it is empty.]\n"):            {MediaType: "application/pdf"},
	} {
		ask(t, s, hello(model.Message{Role: model.User, Parts: []model.Part{{File: &file}}}))
		wantJSON(t, s.content(0), list(text("Go."), want))
	}
}

func TestFilesOfAnErrorFollowTheResults(t *testing.T) {
	s := serve(t, done)
	calls, results := calling("a", "pay", "{}"), answering(model.Result{
		CallID: "a", Text: "No.", Outcome: model.Failed, Files: []model.File{{MediaType: "image/gif", Data: []byte("GIF89a")}},
	})
	calls.Parts = append(calls.Parts, calling("b", "pay", "{}").Parts...)
	results.Parts = append(results.Parts, answering(model.Result{CallID: "b"}).Parts...)
	ask(t, s, hello(calls, results))
	wantJSON(t, s.content(2), list(
		`{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[`+text("No.")+`]}`,
		`{"type":"tool_result","tool_use_id":"b"}`,
		`{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlh"}}`))
}

func TestAnOversizedFileInAResultBecomesANote(t *testing.T) {
	s := serve(t, done)
	ask(t, s, hello(calling("a", "pay", "{}"), answering(model.Result{CallID: "a", Files: []model.File{
		{MediaType: "image/png", Data: make([]byte, 4<<20)},
		{MediaType: "application/pdf", Data: make([]byte, 21<<20)},
	}})))
	if got := s.content(2); strings.Count(got, "too large") != 2 {
		t.Errorf("sent %.500s", got)
	}
}
