package sume_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/sumetest"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/sume"
)

const lamp = `{"prompt":"A desk lamp."}`

func start(cfg sume.Config) *signoff.Tool { return sume.StartVideo(cfg, signoff.AlwaysAsk) }

func TestEachApprovalMakesOneJob(t *testing.T) {
	var service sumetest.Service
	tool := start(serve(t, service.ServeHTTP).config())
	for n := range 2 {
		_, approve := tooltest.Propose(t, tool, lamp)
		if len(service.Jobs()) != n {
			t.Fatal("a job was made before its approval")
		}
		approve(t.Context(), tool)
		call := approve(t.Context(), tool)
		want := sumetest.Job{ID: call.Result, Prompt: "A desk lamp.", Key: call.IdempotencyKey}
		if jobs := service.Jobs(); len(jobs) != n+1 || jobs[n] != want {
			t.Fatalf("the jobs are %v, want %d that end in %v", jobs, n+1, want)
		}
	}
}

func TestDedupePrefix(t *testing.T) {
	var service sumetest.Service
	cfg := serve(t, service.ServeHTTP).config()
	cfg.DedupePrefix = "shop-"
	first, again := tooltest.Approved(t, start(cfg), lamp), tooltest.Approved(t, start(cfg), lamp)
	tooltest.Approved(t, start(cfg), `{"prompt":"A chair."}`)
	cfg.Model = "kling-4"
	tooltest.Approved(t, start(cfg), lamp)
	if jobs := service.Jobs(); len(jobs) != 3 || again.Result != first.Result || !strings.HasPrefix(jobs[0].Key, "shop-") {
		t.Errorf("the same prompt gave %s and %s, and the jobs are %v", first.Result, again.Result, jobs)
	}
}

func TestRequestFromTheEnvironment(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := fmt.Sprintln(r.Method, r.URL, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), string(body))
		if want := `POST /v1/videos?team=7 Bearer from-env application/json {"model":"sume/auto","prompt":"A desk lamp."}` + "\n"; got != want {
			t.Errorf("got %swant %s", got, want)
		}
		fmt.Fprint(w, `{"id":"job_1"}`)
	})
	t.Setenv("SUME_API_KEY", "from-env\n")
	t.Setenv("SUME_API_BASE_URL", s.URL+"/v1/?team=7")
	tooltest.Expect(t, tooltest.Approved(t, start(sume.Config{}), lamp), ledger.Succeeded, "job_1")
}

func TestSource(t *testing.T) {
	t.Setenv("SUME_API_BASE_URL", "")
	for want, cfg := range map[string]sume.Config{
		`https://api.sume.com/v1, model "sume/auto"`:            {APIKey: apiKey},
		`https://sume.example/v1, model "m", dedupe prefix "p"`: {BaseURL: "https://me:pw@sume.example/v1/?token=t#f", Model: "m", DedupePrefix: "p"},
	} {
		if got := start(cfg).Source; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLostReplyIsReplayed(t *testing.T) {
	var service sumetest.Service
	lose := func(w http.ResponseWriter, r *http.Request) {
		service.ServeHTTP(httptest.NewRecorder(), r)
		hangUp(w, r)
	}
	call := tooltest.Approved(t, start(serve(t, lose, service.ServeHTTP).config()), lamp)
	if jobs := service.Jobs(); len(jobs) != 1 || call.Result != jobs[0].ID || call.Attempts != 2 {
		t.Errorf("%d attempts gave %q, and the jobs are %v", call.Attempts, call.Result, jobs)
	}
}

func TestAnswers(t *testing.T) {
	type answers = []http.HandlerFunc
	ok, broke := say(202, `{"id":"job_1"}`), refuse(402, "insufficient_funds", false)
	limited, full := refuse(429, "rate_limited", true), refuse(503, "provider_capacity_exceeded", true)
	slow := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3600")
		limited(w, r)
	}
	for name, tc := range map[string]struct {
		answers answers
		state   ledger.State
		sends   int
		text    string
	}{
		"nested id":      {answers{say(200, `{"data":{"job":{"id":"job_1"}}}`)}, ledger.Succeeded, 1, "job_1"},
		"odd fields":     {answers{say(200, `{"status":7,"error":"","data":[],"id":"job_1"}`)}, ledger.Succeeded, 1, "job_1"},
		"resent":         {answers{limited, full, ok}, ledger.Succeeded, 3, "job_1"},
		"doubt, then id": {answers{refuse(500, "internal", true), ok}, ledger.Succeeded, 2, "job_1"},

		"400":           {answers{refuse(400, "invalid_request", false)}, ledger.Failed, 1, "400 invalid_request: Not for [redacted] (request req_7); correct"},
		"401":           {answers{refuse(401, "unauthorized", false)}, ledger.Failed, 1, "check SUME_API_KEY"},
		"402":           {answers{broke}, ledger.Failed, 1, "add funds"},
		"403":           {answers{refuse(403, "api_key_spend_limit_exceeded", false)}, ledger.Failed, 1, "spending limit"},
		"404":           {answers{say(404, "<html>"+apiKey)}, ledger.Failed, 1, "404 Not Found; check SUME_API_BASE_URL"},
		"409":           {answers{refuse(409, "idempotency_conflict", false)}, ledger.Failed, 1, "idempotency_conflict"},
		"429 for ever":  {answers{limited}, ledger.Failed, 3, "try again later"},
		"429 for long":  {answers{slow}, ledger.Failed, 1, "try again in 1h"},
		"explained 502": {answers{refuse(502, "provider_submission_failed", false)}, ledger.Failed, 1, "provider_submission_failed"},
		"explained 503": {answers{full}, ledger.Failed, 3, "provider_capacity_exceeded"},

		"lost":                {answers{hangUp}, ledger.Unknown, 1, "no answer"},
		"no id":               {answers{say(200, `{"status":"queued"}`)}, ledger.Unknown, 1, "no job id"},
		"half a reply":        {answers{say(200, `{"id":"job_`)}, ledger.Unknown, 1, "no job id"},
		"huge reply":          {answers{say(200, `{"pad":"`+strings.Repeat("x", 2<<20)+`","id":"job_1"}`)}, ledger.Unknown, 1, "no job id"},
		"bare 504":            {answers{say(504, "timeout")}, ledger.Unknown, 1, "504 Gateway Timeout"},
		"408":                 {answers{say(408, "")}, ledger.Unknown, 1, "408 Request Timeout"},
		"499":                 {answers{say(499, "")}, ledger.Unknown, 1, "answered 499"},
		"another 409":         {answers{refuse(409, "in_progress", false)}, ledger.Unknown, 1, "409 in_progress"},
		"doubt, then refusal": {answers{refuse(500, "internal", true), limited, broke}, ledger.Unknown, 3, "insufficient_funds"},
		"lost when reused":    {answers{limited, hangUp, broke}, ledger.Unknown, 2, "no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, tc.answers...)
			tool := start(s.config())
			tool.Idempotent = false // one attempt, without the gate's retries
			call := tooltest.Approved(t, tool, lamp)
			tooltest.Expect(t, call, tc.state, tc.text)
			if strings.Contains(call.Result+call.Reason, apiKey) {
				t.Errorf("the key shows: %s%s", call.Result, call.Reason)
			}
			if got := len(s.requests()); got != tc.sends {
				t.Errorf("%d requests, want %d", got, tc.sends)
			}
			for _, r := range s.requests() {
				if key := r.Header.Get("Idempotency-Key"); key != call.IdempotencyKey {
					t.Errorf("a request had the key %q, want %q", key, call.IdempotencyKey)
				}
			}
		})
	}
}

func TestRefusedRetryLeavesTheCallUnknown(t *testing.T) {
	s := serve(t, hangUp, refuse(401, "unauthorized", false))
	tooltest.Expect(t, tooltest.Approved(t, start(s.config()), lamp), ledger.Unknown, "no answer")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	for status, state := range map[int]ledger.State{301: ledger.Failed, 303: ledger.Unknown, 307: ledger.Failed} {
		elsewhere := serve(t, say(200, `{"id":"job_1"}`))
		s := serve(t, http.RedirectHandler(elsewhere.URL, status).ServeHTTP)
		tooltest.Expect(t, tooltest.Approved(t, start(s.config()), lamp), state, "redirects are not followed")
		if len(elsewhere.requests()) > 0 {
			t.Errorf("a %d was followed", status)
		}
	}
}

func TestNoConnectionIsASureFailure(t *testing.T) {
	s := serve(t, hangUp)
	cfg := s.config()
	cfg.BaseURL += "?token=QUERY"
	s.Close()
	call := tooltest.Approved(t, start(cfg), lamp)
	tooltest.Expect(t, call, ledger.Failed, "nothing was sent")
	if strings.Contains(call.Result, "QUERY") {
		t.Errorf("the query shows: %s", call.Result)
	}
}

type failingTransport struct{}

func (failingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return nil, fmt.Errorf("gave up on %s", r.Header.Get("Authorization"))
}

func TestOpaqueTransportErrorIsUnknown(t *testing.T) {
	cfg := serve(t, hangUp).config()
	cfg.HTTPClient = &http.Client{Transport: failingTransport{}}
	tooltest.Expect(t, tooltest.Approved(t, start(cfg), lamp), ledger.Unknown, "gave up on Bearer [redacted]")
}

func TestMistakesSendNothing(t *testing.T) {
	t.Setenv("SUME_API_KEY", "")
	s := serve(t, hangUp)
	for want, cfg := range map[string]sume.Config{
		"set SUME_API_KEY":      {BaseURL: s.URL},
		"check SUME_API_KEY":    {BaseURL: s.URL, APIKey: "a\nb"},
		"set SUME_API_BASE_URL": {BaseURL: strings.TrimPrefix(s.URL, "http://"), APIKey: apiKey},
		"dedupe prefix":         {BaseURL: s.URL, APIKey: apiKey, DedupePrefix: strings.Repeat("x", 192)},
	} {
		tooltest.Expect(t, tooltest.Approved(t, start(cfg), lamp), ledger.Failed, want)
	}
	tooltest.Expect(t, tooltest.Approved(t, start(s.config()), `{"prompt":" "}`), ledger.Failed, "prompt is empty")
	if len(s.requests()) > 0 {
		t.Error("a request was sent")
	}
}
