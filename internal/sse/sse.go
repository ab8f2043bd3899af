// Package sse reads server-sent events, by the rules of the WHATWG HTML standard:
// https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
//
// It departs from a browser's reading in three ways:
//   - The clean end of a stream also ends its last event, since some servers leave
//     out the blank line. The caller must check that the data is whole.
//   - Bytes that are not UTF-8 are kept, not replaced.
//   - It never reconnects. So "id" and "retry" are handed to the caller with the
//     event that holds them, even if that event has no data.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge means that an event or a line has passed the reader's limit.
var ErrTooLarge = errors.New("an event of the stream is too large")

const byteOrderMark = "\uFEFF"

// An Event is the fields between two blank lines.
type Event struct {
	// Type is empty if the event names none, which stands for "message".
	Type string
	// Data is the "data" lines, joined by "\n", or nil if there are none. It belongs
	// to the caller.
	Data []byte
	// ID is where a client may ask to resume the stream.
	ID string
	// Retry is how many milliseconds a client should wait before it does, in digits.
	Retry string
}

func (e *Event) size() int { return len(e.Type) + len(e.Data) + len(e.ID) + len(e.Retry) }

// isEmpty reports whether there is nothing to hand on. A type alone is no event.
func (e *Event) isEmpty() bool { return e.Data == nil && e.ID == "" && e.Retry == "" }

// A Reader splits a stream into events.
type Reader struct {
	// OnUnknownLine, if set, gets each line that is neither a comment nor a known
	// field, without its line break. Otherwise such lines are ignored.
	OnUnknownLine func(line []byte)

	stream  *bufio.Reader
	limit   int
	started bool  // a line has been read, so no byte order mark can follow
	afterCR bool  // the last line ended with CR, so a LF that follows belongs to it
	err     error // what ended the stream
}

// NewReader returns a reader that refuses an event or a line of more than limit bytes.
func NewReader(stream io.Reader, limit int) *Reader {
	return &Reader{stream: bufio.NewReader(stream), limit: limit}
}

// Next returns an event as soon as its blank line has arrived. After the last
// one it returns [io.EOF]. An event that any other error interrupts is dropped.
func (r *Reader) Next() (Event, error) {
	var event Event
	for r.err == nil {
		var line []byte
		line, r.err = r.readLine(r.limit - event.size())
		atEnd := errors.Is(r.err, io.EOF)
		if r.err != nil && !atEnd {
			break
		}
		if len(line) > 0 {
			r.addLine(&event, line)
		}
		if len(line) == 0 || atEnd {
			if !event.isEmpty() {
				return event, nil
			}
			event = Event{}
		}
	}
	return Event{}, r.err
}

// addLine takes a line that is not blank. The event may keep its bytes.
func (r *Reader) addLine(event *Event, line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "": // a comment
	case "event":
		event.Type = string(value)
	case "data":
		switch {
		case event.Data != nil:
			event.Data = append(append(event.Data, '\n'), value...)
		case value == nil: // a line with no colon is data too, though empty
			event.Data = []byte{}
		default:
			event.Data = value
		}
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			event.ID = string(value)
		}
	case "retry":
		if isNumber(value) {
			event.Retry = string(value)
		}
	default:
		if r.OnUnknownLine != nil {
			r.OnUnknownLine(line)
		}
	}
}

func isNumber(text []byte) bool {
	return len(text) > 0 && len(bytes.TrimLeft(text, "0123456789")) == 0
}

// readLine returns a line of at most limit bytes, without its CR, LF or CRLF.
// With an error, it returns what came before that error.
func (r *Reader) readLine(limit int) ([]byte, error) {
	// A line can be a message of many megabytes. Joining its pieces at the end copies
	// it twice in all, whereas a slice that grows would copy it five times.
	var pieces [][]byte
	size := 0
	for {
		piece, endsLine, err := r.readPiece()
		size += len(piece)
		if size > limit {
			return nil, ErrTooLarge
		}
		if !endsLine && err == nil {
			pieces = append(pieces, bytes.Clone(piece))
			continue
		}
		line := bytes.Join(append(pieces, piece), nil)
		if !r.started {
			r.started = true
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		return line, err
	}
}

// readPiece returns what has arrived of the current line, which is valid until the
// next call. It waits only if nothing has: to look for a LF after a CR would hold
// an event back until the next one came.
func (r *Reader) readPiece() (piece []byte, endsLine bool, err error) {
	if _, err := r.stream.Peek(1); err != nil {
		return nil, false, err
	}
	// Neither Peek nor Discard can fail within what is buffered.
	arrived, _ := r.stream.Peek(r.stream.Buffered())
	endsCRLF := r.afterCR && arrived[0] == '\n'
	r.afterCR = false
	if endsCRLF {
		_, _ = r.stream.Discard(1)
		return nil, false, nil
	}
	end := bytes.IndexAny(arrived, "\r\n")
	if end < 0 {
		_, _ = r.stream.Discard(len(arrived))
		return arrived, false, nil
	}
	r.afterCR = arrived[end] == '\r'
	_, _ = r.stream.Discard(end + 1)
	return arrived[:end], true, nil
}
