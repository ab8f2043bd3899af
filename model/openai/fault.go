package openai

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A fault is a provider's own account of what went wrong. Its text may hold a
// key, so it leaves the package only through [server.refused].
type fault struct {
	Message  loose `json:"message"`
	Code     loose `json:"code"` // OpenRouter's is an HTTP status
	Type     loose `json:"type"`
	Metadata struct {
		Raw loose `json:"raw"` // from the provider behind OpenRouter
	} `json:"metadata"`
	FailedGeneration loose `json:"failed_generation"`
}

func (f *fault) Error() string {
	text := string(f.Message)
	if f.Metadata.Raw != "" {
		text += ": " + string(f.Metadata.Raw)
	}
	if code := cmp.Or(f.Code, f.Type); code != "" {
		text += " (" + string(code) + ")"
	}
	return cmp.Or(strings.TrimSpace(text), "no reason given")
}

// findFault returns nil for a successful response that is JSON and reports no
// error.
func findFault(status int, body []byte) *fault {
	body = bytes.TrimSpace(body)
	// Gemini wraps its errors in a list.
	var list []jsontext.Value
	if decode(body, &list) == nil && len(list) == 1 {
		body = list[0]
	}
	var envelope struct {
		Error jsontext.Value `json:"error"`
	}
	err := decode(body, &envelope)
	if f := readFault(envelope.Error); f != nil {
		return f
	}
	switch {
	case status >= http.StatusMultipleChoices:
		return cmp.Or(readFault(body), &fault{})
	case err != nil:
		return &fault{Message: loose("the body is not a JSON object: " + cmp.Or(string(body), "it is empty"))}
	}
	return nil
}

// readFault reads an error object, or takes anything else as the message. It
// returns nil if there is nothing to read.
func readFault(value []byte) *fault {
	var f fault
	if decode(value, &f) == nil && f != (fault{}) {
		return &f
	}
	var message loose
	if decode(value, &message) != nil {
		message = loose(value)
	}
	if message == "" || message == "{}" {
		return nil
	}
	return &fault{Message: message}
}
