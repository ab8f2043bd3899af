package mcpclient

import (
	"bufio"
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestALargeResultIsCopiedFewTimesAndKeptFromTheSDK(t *testing.T) {
	result := `{"content":[{"type":"text","text":"` + strings.Repeat("x", 8<<20) + `"}]}`
	answer := `{"jsonrpc":"2.0","id":1,"result":` + result + "}\n"
	event := "data: " + answer + "\n"
	id, _ := jsonrpc.MakeID(1.0)
	hear := func(jsonrpc.Message) {}

	// Each returns what the SDK reads.
	for name, receive := range map[string]func(*exchange) []byte{
		"pipe": func(x *exchange) []byte {
			p := &pipe{output: bufio.NewReader(strings.NewReader(answer)), hear: hear}
			p.waiting.Store(id, x)
			msg, _ := p.Read(t.Context())
			return msg.(*jsonrpc.Response).Result
		},
		"stream": func(x *exchange) []byte {
			e := &endpoint{hear: hear}
			text, _ := io.ReadAll(newTap(io.NopCloser(strings.NewReader(event)), func(text []byte) []byte { return e.see(text, x) }))
			return text
		},
	} {
		x := &exchange{method: "tools/call", id: id}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		passed := receive(x)
		runtime.ReadMemStats(&after)
		if copies := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(result)); copies > 3.5 {
			t.Errorf("%s: %.1f copies", name, copies)
		}
		if string(x.seen().result) != result || len(passed) > 100 {
			t.Errorf("%s: the call got %d bytes, and the SDK %d", name, len(x.seen().result), len(passed))
		}
	}
}

func TestATapKeepsWhatResumesAStream(t *testing.T) {
	const stream = "id: 1\r\nretry: 5\r\ndata:\r\n\r\n: ping\nevent: other\nid: 2\ndata: x\n\nevent: message\ndata: {\ndata: }"
	got, err := io.ReadAll(newTap(io.NopCloser(iotest.OneByteReader(strings.NewReader(stream))), bytes.Clone))
	if want := "id: 1\nretry: 5\n\nid: 2\n\ndata: { }\n\n"; err != nil || strings.TrimRight(string(got), "\n")+"\n\n" != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
