package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/notify"
)

// maxPayload bounds what is read from Slack at once, in bytes.
const maxPayload = 1 << 20

// An apiError is an answer with "ok": false.
type apiError struct {
	method string
	Code   string `json:"error"`
	// Needed is the scope that a token lacks.
	Needed string `json:"needed"`
}

// What to do about the usual codes.
var advice = map[string]string{
	"channel_not_found": "check the channel's id, and invite the app to it",
	"not_in_channel":    "invite the app to the channel",
	"is_archived":       "unarchive the channel, or choose another",
	"user_not_found":    "check the member's id",
}

var badTokenCodes = []string{"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"}

func (e *apiError) Error() string {
	text := fmt.Sprintf("Slack answered %s with %.60q", e.method, e.Code)
	token := "bot token"
	if e.method == openConnection {
		token = "app token"
	}
	switch {
	case slices.Contains(badTokenCodes, e.Code):
		return fmt.Sprintf("%s; the %s is wrong, or no longer valid", text, token)
	case e.Code == "missing_scope":
		return fmt.Sprintf("%s; the %s needs the scope %.100q", text, token, e.Needed)
	case advice[e.Code] != "":
		return text + "; " + advice[e.Code]
	}
	return text
}

// hasCode reports whether Slack refused with one of these codes.
func hasCode(err error, codes ...string) bool {
	refused, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, refused.Code)
}

// openConnection is the one method that takes the app token.
const openConnection = "apps.connections.open"

// call calls a method of the Web API, and reads its answer into result unless that is nil. Args are
// sent as JSON, or as a form if they are [url.Values]: the methods that only read take no JSON.
func (a *App) call(ctx context.Context, method string, args, result any) error {
	_, err := a.callForHeader(ctx, method, args, result)
	return err
}

func (a *App) callForHeader(ctx context.Context, method string, args, result any) (http.Header, error) {
	req, err := a.newRequest(ctx, method, args)
	if err != nil {
		return nil, withoutURL(err)
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Slack for %s: %w", method, withoutURL(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxPayload))
	if err := errors.Join(notify.ResponseError(resp), err); err != nil {
		return nil, fmt.Errorf("the call of Slack's %s failed: %w", method, err)
	}
	return resp.Header, readAnswer(method, body, result)
}

func (a *App) newRequest(ctx context.Context, method string, args any) (*http.Request, error) {
	contentType, body, err := encodeArgs(args)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(a.config.BaseURL, "/")+"/"+method, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	token := a.config.BotToken
	if method == openConnection {
		token = a.config.AppToken
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "signoff")
	return req, nil
}

func encodeArgs(args any) (contentType string, body []byte, err error) {
	if form, ok := args.(url.Values); ok {
		return "application/x-www-form-urlencoded", []byte(form.Encode()), nil
	}
	body, err = json.Marshal(args)
	return "application/json; charset=utf-8", body, err
}

func readAnswer(method string, body []byte, result any) error {
	answer := struct {
		OK bool `json:"ok"`
		apiError
	}{apiError: apiError{method: method}}
	switch err := json.Unmarshal(body, &answer); {
	case err != nil:
		return fmt.Errorf("the answer to %s is not Slack's JSON; check the base URL", method)
	case answer.Code == "ratelimited", answer.Code == "rate_limited":
		return &notify.BusyError{Err: &answer.apiError}
	case !answer.OK:
		return &answer.apiError
	case result == nil:
		return nil
	}
	return json.Unmarshal(body, result)
}

// withoutURL leaves out the address of a failed request. That of a socket holds a key.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
