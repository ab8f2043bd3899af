package sdks

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signoff-go/signoff/model"
)

// twoCalls has its arguments as encoding/json writes them, since Google's SDK keeps
// only their values.
var twoCalls = model.Message{Role: model.Assistant, Parts: []model.Part{
	{Text: "I will pay both."},
	{Call: &model.Call{ProviderID: "call_1", Name: "pay", Args: `{"amount":5,"to":"Zoë \"Z\"\n"}`}},
	{Call: &model.Call{ProviderID: "call_2", Name: "pay", Args: `{"amount":900,"lines":[{"id":1},null]}`}},
}}

func usage[N int32 | int64](input, output N) model.Usage {
	return model.Usage{InputTokens: int(input), OutputTokens: int(output)}
}

// framings are ways to write the same stream, whose lines end in LF.
var framings = map[string]*strings.Replacer{
	"LF":       strings.NewReplacer(),
	"CRLF":     strings.NewReplacer("\n", "\r\n"),
	"no space": strings.NewReplacer("data: {", "data:{", "event: ", "event:"),
	"comments": strings.NewReplacer("\n\n", "\n\n: ping\n\n"),
	"ids":      strings.NewReplacer("\n\n", "\nid: 1\nretry: 5\n\n"),
	"folded":   strings.NewReplacer("data: {", "data: {\r\ndata: "),
}

func TestAResponseIsReadAlike(t *testing.T) {
	t.Parallel()
	messages := map[string]model.Message{
		"text":      model.Text(model.Assistant, " Two\r\n\r\nlines: \"é\", \u2028 and 🙂 "),
		"long text": model.Text(model.Assistant, strings.Repeat("word", 2000)),
		"calls":     twoCalls,
	}
	eachAPI(t, func(t *testing.T, a api, stream bool) {
		for name, message := range messages {
			written := httptest.NewRecorder()
			a.answer(message, stream)(written)
			body := strings.ReplaceAll(written.Body.String(), "\r\n", "\n")
			for framing, replacer := range framings {
				if !stream && framing != "LF" {
					continue
				}
				if slices.Contains(a.unreadFramings, framing) {
					continue
				}
				t.Run(name+"/"+framing, func(t *testing.T) {
					s := serve(t, func(w http.ResponseWriter) {
						maps.Copy(w.Header(), written.Header())
						_, _ = io.WriteString(w, replacer.Replace(body))
					})
					compareTurns(t, a, config{model: a.models[0], key: "own-key", client: s.client}, stream, message)
				})
			}
		}
	})
}

func compareTurns(t *testing.T, a api, c config, stream bool, sent model.Message) {
	t.Helper()
	theirs, err := a.askSDK(t.Context(), c, stream)
	if err != nil {
		t.Fatalf("the SDK failed: %v", err)
	}
	// Two clients that read nothing would agree too.
	if diff := cmp.Diff(turn{Text: sent.Text(), Calls: sent.Calls(), Usage: usage[int64](10, 5)}, theirs); diff != "" {
		t.Fatalf("the SDK did not read what the server meant (-server +SDK):\n%s", diff)
	}
	reply := generate(t, a.adapter(c), hello(stream))
	ours := turn{Text: reply.Message.Text(), Calls: reply.Message.Calls(), Usage: reply.Usage}
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("the turns differ (-SDK +adapter):\n%s", diff)
	}
}
