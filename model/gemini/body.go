package gemini

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
)

// documents yields the data of each event in a body, and then whatever stood
// outside events. That is all of a plain response, and it is also how Gemini
// ends a stream that fails. The content type is not consulted.
func documents(res *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewReader(res.Body)
		var event, outside []byte
		for ended := false; !ended; {
			line, err := lines.ReadBytes('\n')
			if ended = errors.Is(err, io.EOF); err != nil && !ended {
				yield(nil, err)
				return
			}
			field, value, isField := bytes.Cut(line, []byte(":"))
			switch name := string(field); {
			case isField && name == "data":
				event = append(event, value...)
			case isField && (name == "" || name == "event" || name == "id" || name == "retry"):
			default:
				outside = append(outside, line...)
			}
			if ended || blank(line) {
				if !blank(event) && !yield(event, nil) {
					return
				}
				event = nil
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
