package mcpclient_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/testkit/mcptest"
	"github.com/signoff-go/signoff/ledger"
)

func TestOutcomes(t *testing.T) {
	result := func(text string) tool { return tool{Result: raw(text)} }
	cases := map[string]struct {
		tool  tool
		state ledger.State
		text  string
	}{
		"isError":         {result(`{"isError":true,"content":[{"type":"text","text":"no funds on hunter2"}]}`), ledger.Failed, "no funds on [redacted]"},
		"invalid params":  {tool{Code: -32602}, ledger.Unknown, "not today"},
		"header mismatch": {tool{Code: -32020}, ledger.Failed, "not today"},
		"internal error":  {tool{Code: -32603}, ledger.Unknown, "not today"},
		"wants input":     {result(`{"resultType":"input_required","inputRequests":{}}`), ledger.Failed, "more input"},
		"wants a repeat":  {result(`{"resultType":"input_required","requestState":"s"}`), ledger.Unknown, "unfinished"},
		"no result":       {result(`{"content":7}`), ledger.Unknown, "not a tool's result"},
		"dies":            {tool{Dies: true}, ledger.Unknown, "unknown"},
	}
	onEach(t, func(t *testing.T, transport string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				c.tool.Name = "send"
				f := newFixture(t, transport, c.tool)
				f.Secrets = []string{"hunter2"}
				expect(t, approved(t, f.open(), "a__send {}").Calls()[0], c.state, c.text)
				f.expectCalls("send {}")
			})
		}
	})
}

func TestContent(t *testing.T) {
	const image = `{"type":"image","mimeType":"image/png","data":"/w=="}`
	cases := []struct{ result, text, files string }{
		{`{"content":[{"type":"text","text":"one"},` + image + `,{"type":"audio","mimeType":"audio/wav","data":"/g=="},{"type":"text","text":"two"}]}`,
			"one\ntwo", "[{ image/png [255]} { audio/wav [254]}]"},
		{`{"content":[{"type":"resource","resource":{"uri":"x:a","text":"A"}},{"type":"resource","resource":{"uri":"x:b","blob":"/w=="}},{"type":"resource_link","uri":"x:c","name":"C"}]}`,
			"[Resource: x:a]\nA\n[Link: x:c, C]", "[{x:b application/octet-stream [255]}]"},
		{`{"content":[null,{"type":"hologram"},{"type":"image","data":"!"},` + image + `]}`,
			"[Content of type \"\" was left out.]\n[Content of type \"hologram\" was left out.]\n[A file of type \"\" was left out: it is empty or not valid.]", "[{ image/png [255]}]"},
		{`{"content":[{"type":"text","text":"ok"}],"structuredContent":{"id":9007199254740993,"key":"\"hunter2"}}`, "ok\n" + `{"id":9007199254740993,"key":"[redacted]"}`, "[]"},
		{`{"content":[{"type":"text","text":"{\"a\": 1, \"b\": 2}"}],"structuredContent":{"b":2,"a":1}}`, `{"a": 1, "b": 2}`, "[]"},
		{`{"content":[{"type":"text","text":"ok"}],"structuredContent":{"result":"ok"}}`, "ok", "[]"},
		{`{"content":[` + image + `],"structuredContent":{"content":[` + image + `]}}`, "", "[{ image/png [255]}]"},
	}
	onEach(t, func(t *testing.T, transport string) {
		f := newFixture(t, transport)
		f.Secrets = []string{`"hunter2`}
		s := f.open()
		for _, c := range cases {
			f.offer(tool{Name: "send", Result: raw(c.result)})
			run := approved(t, s, "a__send {}")
			expect(t, run.Calls()[0], ledger.Succeeded)
			result := run.Messages()[2].Results()[0]
			equal(t, run.Calls()[0].Result, c.text)
			equal(t, fmt.Sprint(result.Files), c.files)
		}
	})
}

func TestClosingMakesARunningCallUnknown(t *testing.T) {
	test := func(f *fixture, s *mcpclient.Server) {
		f.offer(tool{Name: "send", Seconds: 3600})
		go func() {
			for len(mcptest.Calls(f.dir)) == 0 && f.t.Context().Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			s.Close()
		}()
		expect(f.t, approved(f.t, s, "a__send {}").Calls()[0], ledger.Unknown)
		expectError(f.t, listError(f.t, s), "closed")
	}
	f := newFixture(t, "stdio")
	test(f, f.open())
	inFakeTime(t, false, nil, test)
	inFakeTime(t, true, nil, test)
}
