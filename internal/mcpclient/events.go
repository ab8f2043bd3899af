package mcpclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	eventStream = "text/event-stream"
	// listenDelay is how long the handshake waits for the stream of notifications,
	// and the first pause before a stream that has ended is asked for again.
	listenDelay    = time.Second
	maxListenDelay = 30 * time.Second
)

// An event is one server-sent event.
type event struct {
	data   []byte
	fields []byte // its other lines, such as its id, each with its line break
	other  bool   // it is not a message
}

// message returns the event's data, or nil if that is no message.
func (e event) message() []byte {
	if e.other || len(bytes.TrimSpace(e.data)) == 0 {
		return nil
	}
	return e.data
}

// events is a writer that splits server-sent events, and hands on each.
type events struct {
	each func(event)
	line lineBuffer
	next event
}

func (e *events) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		e.line.add(piece)
		if e.line.size+len(e.next.data)+len(e.next.fields) > maxMessageBytes {
			return 0, errTooLarge
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			e.endLine()
		}
	}
	return len(p), nil
}

func (e *events) endLine() {
	line := bytes.TrimSpace(e.line.take())
	if len(line) == 0 {
		e.each(e.next)
		e.next = event{}
		return
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "data":
		if e.next.data == nil {
			e.next.data = value
		} else {
			// In JSON a space is as good as the line break that it stands for.
			e.next.data = append(append(e.next.data, ' '), value...)
		}
	case "event":
		name := string(bytes.TrimSpace(value))
		e.next.other = name != "" && name != "message"
	case "id", "retry":
		e.next.fields = append(append(e.next.fields, line...), '\n')
	}
}

// A tap is a stream whose messages pass through a function on their way to its reader.
type tap struct {
	io.ReadCloser
	events events
	ready  bytes.Buffer // whole events that have not been read yet
	err    error        // what follows them
}

func newTap(stream io.ReadCloser, see func(message []byte) []byte) *tap {
	t := &tap{ReadCloser: stream}
	t.events.each = func(e event) {
		t.ready.Write(e.fields)
		if message := e.message(); message != nil {
			t.ready.WriteString("data:")
			t.ready.Write(see(message))
			t.ready.WriteByte('\n')
		}
		t.ready.WriteByte('\n')
	}
	return t
}

func (t *tap) Read(p []byte) (int, error) {
	for t.ready.Len() == 0 && t.err == nil && len(p) > 0 {
		t.err = t.fill(p)
	}
	if t.ready.Len() == 0 {
		return 0, t.err
	}
	return t.ready.Read(p)
}

// fill reads from the stream once, by way of scratch.
func (t *tap) fill(scratch []byte) error {
	n, err := t.ReadCloser.Read(scratch)
	if _, err := t.events.Write(scratch[:n]); err != nil {
		return err
	}
	if err == io.EOF { // The last event may lack its blank line.
		t.events.endLine()
		t.events.endLine()
	}
	return err
}

// listen answers the SDK's request for the stream of notifications with one that
// never ends. Left to itself the SDK waits for that stream without bound, and
// gives up the session, with its running calls, if the stream keeps breaking.
func (e *endpoint) listen(req *http.Request) *http.Response {
	ctx, cancel := context.WithCancel(e.life)
	r, w := io.Pipe()
	context.AfterFunc(req.Context(), cancel)
	context.AfterFunc(ctx, func() { w.Close() })
	relay := func(next event) {
		data := next.message()
		if msg, err := jsonrpc.DecodeMessage(data); err == nil {
			e.hear(msg)
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
	}

	answered := make(chan struct{})
	answer := sync.OnceFunc(func() { close(answered) })
	e.listening.Go(func() {
		for delay := listenDelay; ; delay = min(2*delay, maxListenDelay) {
			res, err := e.send(req.WithContext(ctx))
			answer()
			if err == nil {
				if isStream(res) {
					_, _ = io.Copy(&events{each: relay}, res.Body)
				}
				res.Body.Close()
				if !isStream(res) && res.StatusCode < 500 {
					return
				}
			}
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				return
			}
		}
	})
	select {
	case <-answered:
	case <-time.After(listenDelay):
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: r, Request: req}
}
