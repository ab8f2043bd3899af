//go:build unix

package cli_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/signoff-go/signoff/internal/testkit/fakeprovider"
	"github.com/signoff-go/signoff/ledger"
)

// A shop is a folder with a signoff.yaml, whose model calls pay with the prompt as its
// arguments, and then says so.
type shop struct {
	*testing.T
	dir string
	env []string
}

func newShop(t *testing.T, more string) *shop {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		req, err := fakeprovider.Chat{}.Read(r.URL.Path, body)
		switch {
		case err != nil:
			fakeprovider.Chat{}.Refuse(w, err)
		case len(req.Messages) == 1:
			fakeprovider.Chat{}.Write(w, req, turnOf(1, "Paying.\tpay="+req.Messages[0].Text()))
		default:
			fakeprovider.Chat{}.Write(w, req, turnOf(2, "That is settled."))
		}
	}))
	t.Cleanup(model.Close)
	s := &shop{T: t, dir: t.TempDir()}
	s.env = []string{"SIGNOFF_DB=" + filepath.Join(s.dir, "ledger.db"), "SIGNOFF_CONFIG=", "SIGNOFF_TOKEN="}
	s.ok(os.WriteFile(filepath.Join(s.dir, "signoff.yaml"), []byte(`
app: shop
agents: {shop: {model: "openai-chat:m", base_url: "`+model.URL+`", tools: [pay]}}
tools:
  pay:
    command: [sh, -c, "cat >> paid; echo paid"]
    parameters: {type: object, properties: {order: {type: integer}, amount: {type: number}, memo: {type: string}, pin: {type: string}}}
    secret_args: [pin]
    cost: args.amount
`+more), 0o600))
	return s
}

func (s *shop) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) command(args ...string) *exec.Cmd {
	cmd := exec.Command("signoff", args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	return cmd
}

func (s *shop) output(args ...string) string {
	s.Helper()
	out, err := s.command(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 3 {
		s.Fatalf("%q: %s", args, exit.Stderr)
	}
	return strings.TrimSpace(string(out))
}

// ask starts a run in a process of its own, and returns the call that waits.
func (s *shop) ask(args string) ledger.Call {
	s.Helper()
	var run ledger.Run
	s.ok(json.Unmarshal([]byte(s.output("run", "--json", args)), &run))
	return run.Pending[0]
}

func (s *shop) paid() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "paid"))
	return strings.TrimSpace(string(text))
}

// A served is a running `signoff serve`.
type served struct {
	*shop
	URL, Listen, Link string
	// stop ends it as Ctrl-C does, and returns its log.
	stop func() string
}

func (s *shop) serve(args ...string) *served {
	s.Helper()
	if len(args) == 0 {
		args = []string{"serve"}
	}
	cmd, log := s.command(append(args, "--json", "--listen", "127.0.0.1:0")...), new(strings.Builder)
	out, err := cmd.StdoutPipe()
	cmd.Stderr = log
	s.ok(errors.Join(err, cmd.Start()))
	server := &served{shop: s, stop: sync.OnceValue(func() string {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGINT), cmd.Wait()); err != nil {
			s.Errorf("the server ended with %v: %s", err, log)
		}
		return log.String()
	})}
	s.Cleanup(func() { server.stop() })
	s.ok(json.NewDecoder(bufio.NewReader(out)).Decode(server))
	server.Listen = cmp.Or(server.Listen, strings.TrimPrefix(server.URL, "http://"))
	server.want(0, "GET", "/healthz", "")
	return server
}

// want sends a request, follows no redirect, and checks the status, unless that is 0.
func (s *served) want(status int, method, path, body string, headers ...string) (http.Header, string) {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), method, "http://"+s.Listen+path, strings.NewReader(body))
	s.ok(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for ; len(headers) > 0; headers = headers[2:] {
		req.Header.Set(headers[0], headers[1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	resp, err := http.DefaultTransport.RoundTrip(req)
	s.ok(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if s.ok(err); status != 0 && resp.StatusCode != status {
		s.Fatalf("%s %s: got %d, want %d: %s", method, path, resp.StatusCode, status, text)
	}
	return resp.Header, string(text)
}

func secretOf(link string) string { return link[strings.Index(link, "=")+1:] }

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	lost := s.serve()
	lost.stop()
	server := s.serve("serve", "--public-url", "https://Approvals.example:443/inbox/")
	if !strings.HasPrefix(server.Link, "https://approvals.example/inbox/signin?link=") {
		t.Fatalf("the link is %q", server.Link)
	}
	link := "/inbox/signin?link=" + secretOf(server.Link)
	server.want(200, "HEAD", link, "")
	server.want(200, "GET", link, "", "Host", "approvals.example") // as a chat's preview does
	server.want(421, "GET", link, "", "Host", "evil.example")
	server.want(403, "POST", "/inbox/signin", "token="+secretOf(server.Link), "Origin", "https://evil.example")
	header, _ := server.want(303, "GET", "/inbox/history?q=a", "")
	to, _ := url.Parse(header.Get("Location"))

	header, _ = server.want(303, "POST", to.Path, to.RawQuery+"&token="+secretOf(server.Link))
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if s.ok(err); header.Get("Location") != "/inbox/history?q=a" || !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("got %v", header)
	}
	session := cookie.Name + "=" + cookie.Value
	server.want(200, "GET", "/inbox/", "", "Cookie", session)
	server.want(401, "POST", "/inbox/signin", "token="+secretOf(server.Link))
	server.want(401, "POST", "/inbox/signin", "token="+secretOf(lost.Link)) // the owner is claimed
	server.want(401, "GET", "/inbox/v1/calls", "", "Authorization", "Bearer "+cookie.Value)
	server.want(303, "POST", "/inbox/signout", "", "Cookie", session)
	server.want(303, "GET", "/inbox/", "", "Cookie", session)

	again := s.output("token", "create", "owner", "--link")
	if !strings.HasPrefix(again, server.URL+"/signin?link=") || s.serve().Link != "" {
		t.Errorf("the next link is %q, or a later start printed one", again)
	}
	stored, err := exec.Command("sh", "-c", "cat "+s.dir+"/ledger.db*").Output()
	s.ok(err)
	for _, secret := range []string{secretOf(again), secretOf(server.Link), cookie.Value} {
		if strings.Contains(string(stored)+server.stop(), secret[4:]) {
			t.Errorf("%s is in the ledger or the log", secret)
		}
	}
}

func TestTokensHaveRolesAndEndAtOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	server := s.serve()
	ann, bot := s.output("token", "create", "ann", "--role", "approver"), s.output("token", "create", "bot", "--role", "agent")
	as := func(token string, status int, method, path, body string) string {
		t.Helper()
		_, text := server.want(status, method, path, body, "Authorization", "Bearer "+token)
		return text
	}
	var run ledger.Run
	s.ok(json.Unmarshal([]byte(as(bot, 201, "POST", "/v1/runs", `{"agent":"shop","input":"{\"amount\":1}"}`)), &run))
	for len(run.Pending) == 0 {
		s.ok(json.Unmarshal([]byte(as(bot, 200, "GET", "/v1/runs/"+run.ID, "")), &run))
	}
	as(bot, 403, "POST", "/v1/calls/"+run.Pending[0].ID+"/approve", "")
	server.want(403, "POST", "/signin", "token="+bot)
	as(ann, 200, "POST", "/v1/calls/"+run.Pending[0].ID+"/approve", "")
	for run.Status != ledger.StatusDone {
		s.ok(json.Unmarshal([]byte(as(bot, 200, "GET", "/v1/runs/"+run.ID, "")), &run))
	}

	var session string
	for _, next := range []string{"//evil.example", "https://evil.example/", `/\evil.example`, "/\t/evil.example"} {
		header, _ := server.want(303, "POST", "/signin", url.Values{"token": {" " + ann + "\n"}, "next": {next}}.Encode())
		if session, _, _ = strings.Cut(header.Get("Set-Cookie"), ";"); header.Get("Location") != "/" {
			t.Errorf("signing in led to %s", header.Get("Location"))
		}
	}
	s.output("token", "revoke", "ann")
	s.output("token", "create", "ann", "--role", "approver")
	as(ann, 401, "GET", "/v1/calls", "")
	server.want(401, "GET", "/v1/calls", "", "Cookie", session)

	for range 9 { // the agent's token was the first failure
		server.want(401, "POST", "/signin", "token="+ann)
	}
	server.want(429, "POST", "/signin", "token="+ann)
	server.want(429, "GET", "/signin?link=guess", "")
	server.want(303, "POST", "/signin", "token="+secretOf(server.Link))
	if s.paid() != `{"amount":1}` {
		t.Errorf("paid %q", s.paid())
	}
}

func TestWebhooksOutlastARestartAndTheirLinksChangeNothing(t *testing.T) {
	t.Parallel()
	const secret = "whsec_c2lnbm9mZi10ZXN0LWtleS0yNC1ieXRl"
	type hook struct{ ID, Type, URL string }
	hooks, up := make(chan hook, 100), make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h := hook{ID: r.Header.Get("webhook-id")}
		verifier, _ := webhooks.NewWebhook(secret)
		if err := errors.Join(verifier.Verify(body, r.Header), json.Unmarshal(body, &h)); err != nil || strings.Contains(string(body), "hunter2") {
			t.Errorf("%v: %s", err, body)
		}
		select {
		case <-up:
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
		hooks <- h
	}))
	defer receiver.Close()
	s := newShop(t, `notify: [{webhook: "${HOOK_URL}", secret: "${HOOK_SECRET}"}]`)
	if out, _ := s.command("serve").CombinedOutput(); !strings.Contains(string(out), "notify needs HOOK_URL") {
		t.Fatalf("got %s", out)
	}
	s.env = append(s.env, "HOOK_URL="+receiver.URL, "HOOK_SECRET="+secret)
	server := s.serve()
	call := s.ask(`{"amount":1,"pin":"hunter2"}`)
	first := <-hooks
	server.stop()
	for len(hooks) > 0 {
		<-hooks
	}
	close(up)
	restarted := s.serve()
	if again := <-hooks; again != first || first.URL != server.URL+"/calls/"+call.ID {
		t.Errorf("got %+v and %+v", first, again)
	}
	ann, before := s.output("token", "create", "ann", "--role", "approver"), s.output("log")
	for _, method := range []string{"GET", "HEAD"} {
		restarted.want(303, method, "/calls/"+call.ID, "")
		restarted.want(200, method, "/calls/"+call.ID, "", "Authorization", "Bearer "+ann)
	}
	if after := s.output("log"); after != before {
		t.Errorf("the log became %s", after)
	}
	s.output("reject", call.ID)
	if h := <-hooks; h.Type != "call.decided" {
		t.Errorf("got %+v", h)
	}
}

func TestAServerGivesWaitingRemoteCallsTheirNewApprovers(t *testing.T) {
	t.Parallel()
	s := newShop(t, "  wire: {remote: true}\nrules: [{tool: wire, then: ask, approvers: [anne]}]\n")
	server := s.serve()
	server.want(201, "POST", "/v1/calls", `{"tool":"wire"}`, "Content-Type", "application/json", "Authorization", "Bearer "+s.output("token", "create", "bot", "--role", "agent"))
	server.stop()
	file := filepath.Join(s.dir, "signoff.yaml")
	text, err := os.ReadFile(file)
	s.ok(errors.Join(err, os.WriteFile(file, []byte(strings.Replace(string(text), "anne", "ann", 1)), 0o600)))
	s.serve()
	for tries := 0; !strings.Contains(s.output("pending", "--json"), `"approvers":["ann"]`); tries++ {
		if tries == 300 {
			t.Fatal(s.output("pending"))
		}
		time.Sleep(100 * time.Millisecond)
	}
}
