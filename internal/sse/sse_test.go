package sse_test

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/signoff-go/signoff/internal/sse"
)

// readAll returns the events, and the error that follows them unless it is io.EOF.
func readAll(r *sse.Reader) ([]sse.Event, error) {
	var events []sse.Event
	for {
		event, err := r.Next()
		if errors.Is(err, io.EOF) {
			return events, nil
		}
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func messages(data ...string) []sse.Event {
	var events []sse.Event
	for _, text := range data {
		events = append(events, sse.Event{Data: []byte(text)})
	}
	return events
}

func TestEventsAreReadHoweverTheyArrive(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("0123456789", 2000)
	for name, c := range map[string]struct {
		stream string
		want   []sse.Event
	}{
		"nothing":                 {"", nil},
		"several data lines":      {"data: a\ndata\ndata: b\n\n", messages("a\n\nb")},
		"every line break":        {"data: a\r\ndata: b\rdata: c\n\r\ndata: d\r\rdata: e\r\n\n", messages("a\nb\nc", "d", "e")},
		"only one space goes":     {"data:a\n\ndata:  b \n\ndata:\tc\n\n", messages("a", " b ", "\tc")},
		"colons in a value":       {"data: a: b\n\n", messages("a: b")},
		"empty data":              {"data\n\ndata:\n\ndata\ndata\n\n", messages("", "", "\n")},
		"comments":                {": ping\n\ndata: a\n:data: x\ndata: b\n\n", messages("a\nb")},
		"names match exactly":     {"Data: x\n data: x\ndata : x\ndata: a\n\n", messages("a")},
		"one byte order mark":     {"\uFEFFdata: a\n\n\uFEFFdata: x\n\n", messages("a")},
		"a type alone is nothing": {"event: x\n\ndata: a\n\n", messages("a")},
		"bytes that are not text": {"data: \xff\x00\n\n", messages("\xff\x00")},
		"long lines":              {"data: " + long + "\n\ndata: b" + long + "\n\n", messages(long, "b"+long)},
		"no last blank line":      {"data: a\n", messages("a")},
		"no last line break":      {"data: a\n\ndata: b", messages("a", "b")},
		"the last type counts": {
			"event: x\ndata: a\nevent: y\n\ndata: b\n\n",
			[]sse.Event{{Type: "y", Data: []byte("a")}, {Data: []byte("b")}},
		},
		"id and retry": {
			"id: 1\nid: 2\x00\n\nretry: 50\nretry: 1s\nretry: -1\nretry\n\n",
			[]sse.Event{{ID: "1"}, {Retry: "50"}},
		},
	} {
		for _, arrive := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader, iotest.HalfReader} {
			got, err := readAll(sse.NewReader(arrive(strings.NewReader(c.stream)), 1<<20))
			if err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s: got %.80q and %v, want %.80q", name, got, err, c.want)
			}
		}
	}
}

// A tripwire fails the test if it is read.
type tripwire struct{ t *testing.T }

func (w tripwire) Read([]byte) (int, error) {
	w.t.Error("the reader waited for more than the event")
	return 0, io.EOF
}

func TestAnEventIsNotHeldBack(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"data: a\n\n", "data: a\r\r", "data: a\r\n\r\n"} {
		got, err := sse.NewReader(io.MultiReader(strings.NewReader(event), tripwire{t}), 100).Next()
		if err != nil || string(got.Data) != "a" {
			t.Errorf("%q: got %q and %v", event, got, err)
		}
	}
}

func TestAnInterruptedEventIsDropped(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{"data: b", "data: b\n"} {
		stream := io.MultiReader(strings.NewReader("data: a\n\n"+rest), iotest.ErrReader(io.ErrUnexpectedEOF))
		got, err := readAll(sse.NewReader(stream, 100))
		if !errors.Is(err, io.ErrUnexpectedEOF) || !reflect.DeepEqual(got, messages("a")) {
			t.Errorf("%q: got %q and %v", rest, got, err)
		}
	}
}

func TestTheLimitIsForOneEvent(t *testing.T) {
	t.Parallel()
	for stream, want := range map[string]error{
		strings.Repeat("data: 1234\r\n\r\n", 9): nil,
		strings.Repeat(": ping\n", 9):           nil,
		"data: 12345\n\n":                       sse.ErrTooLarge,
		"data: 12345":                           sse.ErrTooLarge,
		": a long comment\n":                    sse.ErrTooLarge,
		strings.Repeat("data\n", 20):            sse.ErrTooLarge,
	} {
		r := sse.NewReader(strings.NewReader(stream), 10)
		if _, err := readAll(r); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", stream, err, want)
		}
		// The rest of a refused line must never be read as an event.
		if event, err := r.Next(); err == nil {
			t.Errorf("%q: got %q after the end", stream, event)
		}
	}
}

func TestUnknownLinesCanBeKept(t *testing.T) {
	t.Parallel()
	r := sse.NewReader(strings.NewReader(": ping\nid: 1\ndata: a\n\n{\r\n  \"error\": 1}"), 100)
	var got []string
	r.OnUnknownLine = func(line []byte) { got = append(got, string(line)) }
	if _, err := readAll(r); err != nil || !slices.Equal(got, []string{"{", `  "error": 1}`}) {
		t.Errorf("got %q and %v", got, err)
	}
}
