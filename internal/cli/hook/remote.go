package hook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/ledger"
)

// Remote is the gate of a signoff serve.
type Remote struct{ address, token string }

const (
	// longPoll stays under the time after which proxies commonly cut a silent request off.
	longPoll   = 25 * time.Second
	retryEvery = 500 * time.Millisecond
	maxAnswer  = 16 << 20
)

// errAway means that the server did not answer, and may on another try.
var errAway = errors.New("the server is away")

// client follows no redirect, which could take the token or the call elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// NewRemote returns the gate at an address. Without a token, it takes the one that
// [Remote.SaveToken] stored for that address, or else SIGNOFF_TOKEN.
func NewRemote(address, token string) (*Remote, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("the server's URL is not valid; write it like https://signoff.example.com")
	}
	r := &Remote{address: strings.TrimSuffix(u.String(), "/")}
	var stored []byte
	if path, err := r.tokenFile(); err == nil {
		stored, _ = os.ReadFile(path)
	}
	r.token = strings.TrimSpace(cmp.Or(token, string(stored), os.Getenv("SIGNOFF_TOKEN")))
	if r.token == "" {
		return nil, fmt.Errorf("there is no token for %s; set SIGNOFF_TOKEN to an agent's, and run 'signoff hook install' with --url", r.address)
	}
	own.AddSecret(r.token)
	return r, nil
}

// Address returns the server's, with no slash at its end.
func (r *Remote) Address() string { return r.address }

func (r *Remote) tokenFile() (string, error) {
	folder, err := own.HookTokenFolder()
	return filepath.Join(folder, ids.Sum(r.address)), err
}

// SaveToken checks that the server takes the token as an agent's, and stores it for the user alone.
func (r *Remote) SaveToken(ctx context.Context) (path string, _ error) {
	// Only an agent gets as far as to learn that there is no such call.
	_, err := r.send(ctx, http.MethodPost, "/call_none/claim", "", struct{}{})
	if !errors.Is(err, ledger.ErrNotFound) {
		return "", fmt.Errorf("the token was not taken as an agent's: %w", cmp.Or(err, errors.New("that is no signoff server")))
	}
	if path, err = r.tokenFile(); err != nil {
		return "", err
	}
	return path, writeFile(path, []byte(r.token+"\n"))
}

func (r *Remote) send(ctx context.Context, method, path, key string, body any) (call ledger.Call, _ error) {
	var sent bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&sent)
		encoder.SetEscapeHTML(false) // which would change the arguments' text
		if err := encoder.Encode(body); err != nil {
			return call, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, r.address+"/v1/calls"+path, &sent)
	if err != nil {
		return call, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := client.Do(request)
	if err != nil {
		return call, fmt.Errorf("%w: %w", errAway, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return call, fmt.Errorf("%w: %w", errAway, err)
	}
	if response.StatusCode/100 != 2 {
		return call, r.refusal(response.StatusCode, objectOf(answer).text("detail"))
	}
	if json.Unmarshal(answer, &call) != nil || call.ID == "" {
		return call, fmt.Errorf("%s did not answer with a call; check that it is a signoff server", r.address)
	}
	return call, nil
}

func (r *Remote) refusal(status int, detail string) error {
	err := fmt.Errorf("%s answered %d: %.500s", r.address, status, cmp.Or(detail, http.StatusText(status)))
	switch {
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %w", errAway, err)
	case status == http.StatusConflict:
		return errkind.Errorf(ledger.ErrConflict, "%v", err)
	case status == http.StatusNotFound && detail != "":
		return errkind.Errorf(ledger.ErrNotFound, "%v", err)
	}
	return err
}

// post sends a request that is safe to repeat, and tries a few times more if the server is away.
func (r *Remote) post(ctx context.Context, path, key string, body any) (ledger.Call, error) {
	until := time.Now().Add(4 * retryEvery)
	for {
		call, err := r.send(ctx, http.MethodPost, path, key, body)
		if !errors.Is(err, errAway) || !pause(ctx, until, retryEvery) {
			return call, err
		}
	}
}

func (r *Remote) propose(ctx context.Context, p proposal) (ledger.Call, error) {
	return r.post(ctx, "", p.Key, p)
}

// await outlasts a restart of the server.
func (r *Remote) await(ctx context.Context, id string, until time.Time) (ledger.Call, error) {
	for {
		wait := min(max(time.Until(until), 0), longPoll).Round(time.Millisecond)
		call, err := r.send(ctx, http.MethodGet, "/"+url.PathEscape(id)+"?wait="+wait.String(), "", nil)
		goesOn := errors.Is(err, errAway) || err == nil && call.State == ledger.Pending
		if !goesOn || !pause(ctx, until, retryEvery) {
			return call, err
		}
	}
}

func (r *Remote) claim(ctx context.Context, c ledger.Call) (ledger.Call, error) {
	return r.post(ctx, "/"+url.PathEscape(c.ID)+"/claim", "", map[string]any{"hand_over": true, "key": rand.Text()})
}

func (r *Remote) report(ctx context.Context, id string, o outcome) error {
	body := map[string]string{"result": succeededText}
	if !o.succeeded {
		body = map[string]string{"error": o.failure}
	}
	_, err := r.post(ctx, "/"+url.PathEscape(id)+"/result", "", body)
	return err
}

func (r *Remote) withdraw(ctx context.Context, id string) error {
	_, err := r.post(ctx, "/"+url.PathEscape(id)+"/cancel", "", struct{}{})
	return err
}
