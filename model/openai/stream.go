package openai

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/signoff-go/signoff/internal/provider"
)

var errUnfinished = errors.New("the stream ended before the turn did")

// A collector turns a stream's events into the body that the same response
// would have had unstreamed, so that one reader serves both.
type collector interface {
	// add returns the text that an event brings, and whether it is the last.
	add(event ssestream.Event) (text string, last bool, err error)
	body() ([]byte, error)
}

// A readError is a failure of the connection, rather than of what it carried.
type readError struct{ error }

// receive returns a response's body.
func receive(res *http.Response, c collector, say func(string)) ([]byte, error) {
	if !provider.IsStream(res) {
		body, err := io.ReadAll(res.Body)
		if err != nil {
			return nil, readError{err}
		}
		return body, nil
	}
	provider.EndLastEvent(res)
	events := ssestream.NewDecoder(res)
	for events.Next() {
		event := events.Event()
		if strings.TrimSpace(string(event.Data)) == "" {
			continue
		}
		text, last, err := c.add(event)
		if err != nil {
			return nil, err
		}
		if say(text); last {
			return c.body()
		}
	}
	if err := events.Err(); err != nil {
		return nil, readError{err}
	}
	return nil, errUnfinished
}

// eventFault returns the error that an event reports, if any.
func eventFault(event ssestream.Event) error {
	status := http.StatusOK
	if event.Type == "error" {
		status = http.StatusInternalServerError // so that the whole event is the fault
	}
	if f := provider.FindFault(status, event.Data); f != nil {
		return f
	}
	return nil
}
