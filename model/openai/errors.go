package openai

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/signoff-go/signoff/model"
)

// maxQuote is how many characters of a server's text an error repeats.
const maxQuote = 500

func permanent(format string, args ...any) error {
	return &model.Error{Message: fmt.Sprintf(format, args...), Permanent: true}
}

// refused explains a response that held no usable turn.
func (s *server) refused(status int, cause error) error {
	f, ok := errors.AsType[*fault](cause)
	if !ok {
		f = &fault{}
	}
	wayOut, final := s.advice(status, f)
	return &model.Error{
		Status:    status,
		Message:   fmt.Sprintf("%s answered %d: %s; %s", s.base.Host, status, s.quote(cause), wayOut),
		Permanent: final,
	}
}

// advice returns the way out, and whether asking again is futile.
func (s *server) advice(status int, f *fault) (wayOut string, final bool) {
	if code, err := strconv.Atoi(string(f.Code)); err == nil && status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	is := func(code loose) bool { return f.Code == code || f.Type == code }
	switch {
	case is("insufficient_quota"), status == http.StatusPaymentRequired:
		return "add credit to the account or raise its limit", true
	case is("invalid_api_key"), status == http.StatusUnauthorized:
		return "check " + s.keyName, true
	case is("context_length_exceeded"), status == http.StatusRequestEntityTooLarge:
		return "shorten the conversation or choose a model that takes more", true
	case is(toolUseFailed):
		return "try again, or choose a model that is better with tools", false
	case is("rate_limit_exceeded"), status == http.StatusTooManyRequests:
		return "wait and try again", false
	case status == http.StatusForbidden:
		return "check that " + s.keyName + " may use this model", true
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return "check the model's name, the base URL, and whether the server offers Responses or only Chat Completions", true
	case is("server_error"), status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError:
		return "try again later", false
	case is("invalid_request_error"), is("invalid_prompt"), status >= http.StatusBadRequest:
		return "check the model's name, the tools and the messages", true
	}
	return "try again, and check the base URL if it persists", false
}

// quote makes one short, printable line of an error, with no secret in it.
func (s *server) quote(err error) string {
	words := strings.FieldsFunc(s.secrets.hide(err.Error()), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "…"
	}
	return strings.TrimSuffix(string(line), ".")
}
