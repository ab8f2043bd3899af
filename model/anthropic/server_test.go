package anthropic_test

import (
	"net/http"
	"testing"

	"github.com/signoff-go/signoff/model/anthropic"
)

func TestWhichKeyIsSent(t *testing.T) {
	s, other := serve(t, done), serve(t, done)
	t.Setenv("ANTHROPIC_BASE_URL", s.url)
	t.Setenv("ANTHROPIC_API_KEY", "key")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "token")
	t.Setenv("ANTHROPIC_PROFILE", "missing")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "Anthropic-Beta: novel")
	check := func(c anthropic.Config, at *server, want [3]string) {
		t.Helper()
		ask(t, c.New("m"), hello())
		h := at.last().header
		if got := [3]string{h.Get("X-Api-Key"), h.Get("Authorization"), h.Get("Anthropic-Beta")}; got != want {
			t.Errorf("%+v sent %q, want %q", c, got, want)
		}
	}
	check(anthropic.Config{}, s, [3]string{"key", "Bearer key", "novel"})
	check(anthropic.Config{APIKey: "own"}, s, [3]string{"own", "Bearer own", "novel"})
	check(anthropic.Config{BaseURL: other.url}, other, [3]string{})
	check(anthropic.Config{BaseURL: other.url + "/proxy?team=1", APIKey: "own"}, other, [3]string{"own", "Bearer own"})
	if got := other.last().url; got != "/proxy/v1/messages?team=1" {
		t.Errorf("asked for %s", got)
	}
	t.Setenv("ANTHROPIC_API_KEY", "")
	check(anthropic.Config{}, s, [3]string{"", "Bearer token", "novel"})
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "")
	wantError(t, anthropic.New("m"), hello(), true, "set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN")
}

func TestErrors(t *testing.T) {
	const key = "sk-ant-0123456789"
	for _, c := range []struct {
		answer   http.HandlerFunc
		words    string
		requests int
	}{
		{plain(401, fault("authentication_error", "bad key "+key)), "bad key [redacted] (authentication_error); check the API key", 1},
		{streamed(fault("authentication_error", "bad key "+key)), "bad key [redacted] (authentication_error); check the API key", 1},
		{plain(400, fault("invalid_request_error", "prompt is too long: 9 tokens")), "shorten the conversation", 1},
		{plain(400, fault("invalid_request_error", "Your credit balance is too low")), "add credit", 1},
		{plain(429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`), "add credit", 1},
		{plain(529, fault("overloaded_error", "Overloaded")), "answered 529: Overloaded", 3},
		{plain(502, "<h1>Bad gateway</h1>"), "Bad gateway", 3},
		{plain(200, "{}"), "no stop reason", 3},
		{whole("tool_use", `{"type":"tool_use","id":"a"}`), "names no tool", 3},
	} {
		s := serve(t, c.answer)
		wantError(t, anthropic.Config{BaseURL: s.url, APIKey: key}.New("m"), hello(), c.requests == 1, c.words)
		if s.count() != c.requests {
			t.Errorf("%s: %d requests, want %d", c.words, s.count(), c.requests)
		}
	}
}
