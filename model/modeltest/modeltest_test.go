package modeltest_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

func ask(ctx context.Context, m model.Model, req model.Request) (reply *model.Reply, err error) {
	for chunk, e := range m.Generate(ctx, req) {
		reply, err = chunk.Reply, e
	}
	return reply, err
}

func mustAsk(t *testing.T, m model.Model, req model.Request) *model.Reply {
	t.Helper()
	reply, err := ask(t.Context(), m, req)
	if err != nil {
		t.Fatal(err)
	}
	if reply.Usage.InputTokens == 0 || reply.Usage.OutputTokens == 0 {
		t.Errorf("usage = %+v, want both counts", reply.Usage)
	}
	return reply
}

func wantPermanent(t *testing.T, err error, text string) {
	t.Helper()
	if e, ok := errors.AsType[*model.Error](err); !ok || !e.Permanent || !strings.Contains(e.Message, text) {
		t.Errorf("got %#v, want a permanent error with %q", err, text)
	}
}

func results(texts ...string) model.Message {
	m := model.Message{Role: model.Tool}
	for _, text := range texts {
		m.Parts = append(m.Parts, model.Part{Result: &model.Result{Text: text}})
	}
	return m
}

func TestNewCallsAndReports(t *testing.T) {
	for _, test := range []struct {
		named   []string
		results []string
		calls   string
		answer  string
	}{
		{nil, []string{"<paid>", ""}, "pay mail", `{"mail":"","pay":"<paid>"}`},
		{[]string{"mail"}, []string{"sent"}, "mail", `{"mail":"sent"}`},
		{[]string{"mail", "pay", "mail"}, []string{"a", "b", "c"}, "mail pay mail", `{"mail":"a","mail#2":"c","pay":"b"}`},
	} {
		req := model.Request{
			Messages: []model.Message{model.Text(model.User, "Go.")},
			Tools:    []model.ToolSpec{{Name: "pay"}, {Name: "mail"}},
		}
		first := mustAsk(t, modeltest.New(test.named...), req)
		if again := mustAsk(t, modeltest.New(test.named...), req); !reflect.DeepEqual(first, again) {
			t.Errorf("the same request got %+v, then %+v", first, again)
		}
		var names []string
		for _, call := range first.Message.Calls() {
			names = append(names, call.Name)
		}
		if got := strings.Join(names, " "); got != test.calls {
			t.Errorf("called %q, want %q", got, test.calls)
		}
		req.Messages = append(req.Messages, first.Message, results(test.results...))
		if got := mustAsk(t, modeltest.New(test.named...), req).Message; !reflect.DeepEqual(got, modeltest.Say(test.answer)) {
			t.Errorf("answered %+v, want %s", got, test.answer)
		}
	}
}

func TestNewWithoutTools(t *testing.T) {
	if got := mustAsk(t, modeltest.New(), model.Request{}).Message.Text(); got != "I have no tools to call." {
		t.Errorf("answered %q", got)
	}
}

func TestNewRefusesBadRequests(t *testing.T) {
	_, err := ask(t.Context(), modeltest.New("pya"), model.Request{Tools: []model.ToolSpec{{Name: "pay"}}})
	wantPermanent(t, err, `cannot call "pya": the request's tools are ["pay"]`)
	_, err = ask(t.Context(), modeltest.New(), model.Request{Messages: []model.Message{results("stray")}})
	wantPermanent(t, err, "1 results for 0 calls")
}

func TestScript(t *testing.T) {
	m := modeltest.Script(modeltest.Calls(modeltest.Call("pay", `{"n":`), modeltest.Call("mail", `{}`)), modeltest.Say("Done."))
	var req model.Request
	mustAsk(t, m, req).Message.Parts[0].Call.ID = "changed by the caller"
	first := mustAsk(t, m, req).Message
	if want := []model.Call{{Name: "pay", Args: `{"n":`}, {Name: "mail", Args: `{}`}}; !reflect.DeepEqual(first.Calls(), want) {
		t.Errorf("turn 1 calls %+v, want %+v", first.Calls(), want)
	}
	req.Messages = []model.Message{first, results("paid", "sent")}
	second := mustAsk(t, m, req).Message
	if second.Text() != "Done." {
		t.Errorf("turn 2 is %+v", second)
	}
	req.Messages = append(req.Messages, second)
	_, err := ask(t.Context(), m, req)
	wantPermanent(t, err, "turn 3 but has only 2")
}

func TestCanceledContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ask(ctx, modeltest.New(), model.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestFunc(t *testing.T) {
	broken := errors.New("broken")
	m := modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
		if req.Instructions == "" {
			return model.Reply{}, broken
		}
		return model.Reply{CutOff: req.Instructions}, nil
	})
	if reply, err := ask(t.Context(), m, model.Request{Instructions: "length"}); err != nil || reply.CutOff != "length" {
		t.Errorf("got %+v, %v", reply, err)
	}
	if reply, err := ask(t.Context(), m, model.Request{}); reply != nil || !errors.Is(err, broken) {
		t.Errorf("got %+v, %v", reply, err)
	}
}
