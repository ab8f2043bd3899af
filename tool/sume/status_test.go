package sume_test

import (
	"testing"

	"github.com/signoff-go/signoff/internal/sumetest"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/sume"
)

func TestStatusNeverAsks(t *testing.T) {
	cfg := serve(t, new(sumetest.Service).ServeHTTP).config()
	id := tooltest.Approved(t, start(cfg), lamp).Result
	tool := sume.VideoStatus(cfg)
	if !tool.ReadOnly {
		t.Error("the tool is not read-only")
	}
	call, _ := tooltest.Propose(t, tool, `{"job_id":"`+id+`"}`)
	tooltest.Expect(t, call, ledger.Succeeded, `"status":"completed"`, id+".mp4")
	tooltest.Expect(t, tooltest.Approved(t, tool, `{"job_id":"other"}`), ledger.Failed, "no such job")
}

func TestStatusShapes(t *testing.T) {
	for body, want := range map[string]string{
		`{"id":"j","status":"queued"}`:                                  `{"job_id":"j","status":"queued"}`,
		`{"data":{"status":"IN_PROGRESS"}}`:                             `{"job_id":"j","status":"processing"}`,
		`{"status":"ok","data":{"sume_status":"failed"}}`:               `{"job_id":"j","status":"failed"}`,
		`{"status":"completed","result":{"artifacts":[{"url":"a&b"}]}}`: `{"job_id":"j","status":"completed","files":["a&b"]}`,
		`{}`: "the reply from Sume holds no status",
	} {
		if got := tooltest.Approved(t, sume.VideoStatus(serve(t, say(200, body)).config()), `{"job_id":"j"}`).Result; got != want {
			t.Errorf("%s gave %s, want %s", body, got, want)
		}
	}
}

func TestJobIDCannotChangeTheRoute(t *testing.T) {
	s := serve(t, say(200, `{"status":"queued"}`))
	tool := sume.VideoStatus(s.config())
	for _, id := range []string{"", ".", ".."} {
		tooltest.Expect(t, tooltest.Approved(t, tool, `{"job_id":"`+id+`"}`), ledger.Failed, "not a job id")
	}
	tooltest.Approved(t, tool, `{"job_id":"../a/cancel?b#c%2F"}`)
	if got, want := s.requests()[0].RequestURI, "/v1/jobs/..%2Fa%2Fcancel%3Fb%23c%252F"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
