package provider

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A Fault is a provider's own account of what went wrong. Its text may hold a
// key, so it reaches a caller only through [Server.Refused].
type Fault struct {
	Message Loose `json:"message"`
	Code    Loose `json:"code"` // OpenRouter's is an HTTP status
	Type    Loose `json:"type"`
	Status  Loose `json:"status"` // Gemini's name for the code
	// Details is Gemini's list of typed causes, or Anthropic's one, as JSON.
	Details  Loose `json:"details"`
	Metadata struct {
		Raw Loose `json:"raw"` // from the provider behind OpenRouter
	} `json:"metadata"`
	FailedGeneration Loose `json:"failed_generation"`
}

func (f *Fault) Error() string {
	text := string(f.Message)
	if f.Metadata.Raw != "" {
		text += ": " + string(f.Metadata.Raw)
	}
	if code := cmp.Or(f.Status, f.Code, f.Type); code != "" {
		text += " (" + string(code) + ")"
	}
	return cmp.Or(strings.TrimSpace(text), "no reason given")
}

func (f *Fault) is(code Loose) bool { return f.Code == code || f.Type == code }

// noCredit matches the vendors' codes and words for an empty account or a limit on
// spending. Most come with the status of a rate limit.
var noCredit = lazy.Regexp(`insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|usage_limit_exceeded|` +
	`credit balance is too low|specified (workspace )?API usage limits|credits are depleted|monthly spending cap`)

func (f *Fault) outOfCredit() bool {
	return noCredit().MatchString(string(f.Code + " " + f.Type + " " + f.Details + " " + f.Message))
}

// contextFull matches the vendors' codes and words for a conversation that does not fit the model.
var contextFull = lazy.Regexp(`(?i)context_length_exceeded|exceed_context_size|maximum (context|prompt) length|(prompt|input) is too long|` +
	`exceeds? (the )?(available )?context (limit|size|window|length)|input token count .*exceeds the maximum|reduce the length of the messages`)

// contentAdvice returns the way out if the fault is in what the conversation holds,
// and else nothing. OpenAI has a code for each of its policies and each flaw of an image.
func (f *Fault) contentAdvice() string {
	switch code := string(f.Code); {
	case contextFull().MatchString(string(f.Code + " " + f.Type + " " + f.Message + " " + f.Metadata.Raw)):
		return shorten
	case strings.HasPrefix(string(f.Message), "Request too large"): // for a whole minute's tokens
		return shorten
	case f.is("invalid_prompt"), f.is("content_filter"), strings.Contains(code, "_policy"):
		return "review the conversation, which the provider has flagged"
	case strings.Contains(code, "image"):
		return "start again without that image"
	}
	return ""
}

// FindFault returns nil for a successful response that is JSON and reports no
// error.
func FindFault(status int, body []byte) *Fault {
	body = bytes.TrimSpace(body)
	// Gemini wraps its errors in a list.
	var list []jsontext.Value
	if Decode(body, &list) == nil && len(list) == 1 {
		body = list[0]
	}
	var envelope struct {
		Error jsontext.Value `json:"error"`
	}
	err := Decode(body, &envelope)
	if f := ReadFault(envelope.Error); f != nil {
		return f
	}
	switch {
	case status >= http.StatusMultipleChoices:
		return cmp.Or(ReadFault(body), &Fault{})
	case err != nil:
		return &Fault{Message: Loose("the body is not a JSON object: " + cmp.Or(string(body), "it is empty"))}
	}
	return nil
}

// ReadFault reads an error object, or takes anything else as the message. It
// returns nil if there is nothing to read.
func ReadFault(value []byte) *Fault {
	var f Fault
	if Decode(value, &f) == nil && f != (Fault{}) {
		return &f
	}
	var message Loose
	if Decode(value, &message) != nil {
		message = Loose(value)
	}
	if message == "" || message == "{}" {
		return nil
	}
	return &Fault{Message: message}
}

// retryDelay returns the wait that Gemini puts in an error's details.
func (f *Fault) retryDelay() time.Duration {
	var details []struct {
		RetryDelay string `json:"retryDelay"`
	}
	_ = Decode([]byte(f.Details), &details)
	for _, detail := range details {
		if wait, err := time.ParseDuration(detail.RetryDelay); err == nil && wait > 0 {
			return wait
		}
	}
	return 0
}
