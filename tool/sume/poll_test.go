package sume_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/sumetest"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/tool/sume"
)

const finished = `{"job_id":"job_1","status":"completed","files":["https://files.sume.example/job_1.mp4"]}`

func waiting(cfg sume.Config) func() *signoff.Tool {
	cfg.Wait = true
	return func() *signoff.Tool { return start(cfg) }
}

func TestResumeFindsHowTheJobEnded(t *testing.T) {
	for status, want := range map[sumetest.Status]signoff.Call{
		sumetest.Completed: {State: ledger.Succeeded, Result: finished},
		sumetest.Failed:    {State: ledger.Failed, Result: "job_1 failed"},
		sumetest.Canceled:  {State: ledger.Failed, Result: "job_1 was canceled"},
	} {
		tooltest.BothWays(t, func(t *testing.T, g *tooltest.Gate) {
			service := &sumetest.Service{Hold: true}
			call := g.Propose(waiting(serve(t, service.ServeHTTP).config()), lamp)
			if call = g.Resume(call.Approve()); call.Job != "job_1" {
				t.Fatalf("the call is %s, with the job %q", call.State, call.Job)
			}
			tooltest.Expect(t, g.Resume(), ledger.External)
			service.End(call.Job, status)
			tooltest.Expect(t, g.Resume(), want.State, want.Result)
			if jobs := service.Jobs(); len(jobs) != 1 || g.Run.Status() != ledger.StatusDone {
				t.Errorf("the run is %s, with the jobs %v", g.Run.Status(), jobs)
			}
		})
	}
}

func TestTurningWaitOffStrandsNoCall(t *testing.T) {
	tooltest.BothWays(t, func(t *testing.T, g *tooltest.Gate) {
		service := &sumetest.Service{Hold: true}
		cfg := serve(t, service.ServeHTTP).config()
		cfg.Wait = true
		call := g.Resume(g.Propose(func() *signoff.Tool { return start(cfg) }, lamp).Approve())
		cfg.Wait = false
		service.End(call.Job, sumetest.Completed)
		tooltest.Expect(t, g.Resume(), ledger.Succeeded, finished)
	})
}

func TestPollThatCannotLookEndsNothing(t *testing.T) {
	for _, answer := range []http.HandlerFunc{refuse(429, "rate_limited", true), refuse(404, "not_found", false), say(200, `{}`), hangUp} {
		s := serve(t, answer)
		status, err := waiting(s.config())().Poll(t.Context(), "j")
		if err == nil || strings.Contains(err.Error(), apiKey) || status.Done || status.Err != nil || len(s.requests()) != 1 {
			t.Errorf("got %+v and %v after %d requests", status, err, len(s.requests()))
		}
	}
}

func TestPollKeepsURLsAsTheyAre(t *testing.T) {
	s := serve(t, say(200, `{"status":"COMPLETED","result":{"artifacts":[{"url":"a&b"}]}}`))
	status, err := waiting(s.config())().Poll(t.Context(), "j")
	if want := `{"job_id":"j","status":"completed","files":["a&b"]}`; err != nil || status.Result.Text != want {
		t.Errorf("got %+v and %v, want %s", status, err, want)
	}
}

func TestDescriptionSaysWhatComesBack(t *testing.T) {
	if strings.Contains(start(sume.Config{}).Description, "URLs") || !strings.Contains(waiting(sume.Config{})().Description, "URLs") {
		t.Error("only a tool that waits must promise URLs")
	}
}

// direct reaches a handler without a socket, which would stop a fake clock.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), nil
}

func TestWorkerFinishesTheVideoWithoutModelTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := &sumetest.Service{Hold: true}
		build := waiting(sume.Config{APIKey: apiKey, BaseURL: "http://sume.example/v1", HTTPClient: &http.Client{Transport: direct{service}}})
		// A third turn would fail the run.
		script := modeltest.Script(modeltest.Calls(modeltest.Call("start_video", lamp)), modeltest.Say("Done."))
		agent := func() *signoff.Agent {
			return &signoff.Agent{Name: "test", Model: script, Tools: []*signoff.Tool{build()}}
		}
		runner := &signoff.Runner{Ledger: ledger.Memory()}
		run, err := runner.Run(t.Context(), agent(), "Go.")
		if err == nil {
			err = run.Decide(t.Context(), run.ApproveAll()...)
		}
		if err != nil {
			t.Fatal(err)
		}
		work := func() signoff.Call {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			if err = runner.Work(ctx, signoff.WorkOptions{Agents: []*signoff.Agent{agent()}}); err == nil {
				run, err = runner.Get(t.Context(), run.ID())
			}
			if err != nil {
				t.Fatal(err)
			}
			return run.Calls()[0]
		}
		tooltest.Expect(t, work(), ledger.External)
		service.End("job_1", sumetest.Completed)
		tooltest.Expect(t, work(), ledger.Succeeded, finished)
		if output, err := run.Output(); output != "Done." || len(service.Jobs()) != 1 {
			t.Errorf("got %q and %v, with the jobs %v", output, err, service.Jobs())
		}
	})
}
