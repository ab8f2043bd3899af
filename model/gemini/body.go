package gemini

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
)

// maxResponse bounds a response's body, streamed or not.
const maxResponse = 64 << 20

// documents yields the data of each event in a body, and then whatever stood
// outside events. That is all of a plain response, and it is also how Gemini
// ends a stream that fails. The content type is not consulted.
func documents(res *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewReader(http.MaxBytesReader(nil, res.Body, maxResponse))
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

// unread explains an error from [documents].
func unread(ctx context.Context, server *provider.Server, err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return provider.Permanent("the response from %s is over the limit of %d MiB: ask for less output", server.Base.Host, maxResponse>>20)
	}
	return server.Unanswered(ctx, err)
}
