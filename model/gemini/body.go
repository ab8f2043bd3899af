package gemini

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/internal/sse"
)

// documents yields the data of each event in a body, and then whatever stood
// outside events. That is all of a plain response, and it is also how Gemini
// ends a stream that fails. The content type is not consulted.
func documents(res *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		// A plain response may be one line, so only the limit of a whole response applies.
		events := sse.NewReader(res.Body, provider.MaxResponse)
		var outside []byte
		events.OnUnknownLine = func(line []byte) {
			outside = append(append(outside, line...), '\n')
		}
		for {
			event, err := events.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !blank(event.Data) && !yield(event.Data, nil) {
				return
			}
		}
		var list []jsontext.Value // a stream without alt=sse
		if provider.Decode(outside, &list) != nil || len(list) == 0 {
			list = []jsontext.Value{outside}
		}
		for _, document := range list {
			if (!blank(document) || res.StatusCode != http.StatusOK) && !yield(document, nil) {
				return
			}
		}
	}
}

func blank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
