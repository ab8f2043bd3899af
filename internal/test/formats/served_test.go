//go:build unix

package formats_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli"
	"github.com/signoff-go/signoff/internal/mcp/gateway"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/internal/testkit/mcptest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
	hook "github.com/signoff-go/signoff/notify/webhook"
)

// served is what servers left in a ledger beside its runs, for an app of their own.
type served struct {
	// Token is an approver's, for this ledger alone.
	Token string
	// Call waits behind the gateway, whose client has gone.
	Call string
	// Webhook tells of it, and has not been delivered.
	Webhook webhook
}

type webhook struct{ ID, Body string }

const (
	deskApp = "desk"
	address = "https://inbox.example"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv("MAIL_SERVER"); dir != "" {
		check(mcptest.ServeStdio(dir))
		return
	}
	if os.Getenv(asCommandLine) != "" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	m.Run()
}

// throughGateway makes one request of a new gateway, and returns its answer and the calls that
// the server got. An approval is bound to the server's command, so that is the same anywhere.
func throughGateway(t *testing.T, l *ledger.Ledger, hold time.Duration) (answer string, sent []string) {
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nMAIL_SERVER='%s' exec '%s'\n", dir, must(os.Executable()))
	check(os.WriteFile(filepath.Join(dir, "mail-server"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	check(mcptest.Write(dir, mcptest.Spec{Tools: []mcptest.Tool{{Name: "send", Schema: []byte(`{"type":"object"}`)}}}))
	server := must(mcpclient.New(mcpclient.Config{Label: "mail", Command: []string{"mail-server"}, Dir: "/", Approval: signoff.AlwaysAsk}))
	defer server.Close()

	ctx, stop := context.WithCancel(t.Context())
	runner := &signoff.Runner{Ledger: l, App: deskApp}
	g := gateway.New(ctx, gateway.Config{
		Runner: runner, Hold: hold, Inbox: func(context.Context) (string, error) { return "", nil },
		Upstreams: []gateway.Upstream{{Label: "mail", Server: server, Vet: func([]*signoff.Tool) error { return nil }}},
	})
	near, far := mcp.NewInMemoryTransports()
	var tasks sync.WaitGroup
	defer func() { stop(); g.Close(); tasks.Wait() }()
	tasks.Go(func() { check(g.Serve(ctx, far, gateway.Caller{Name: "bot"})) })
	tasks.Go(func() { check(runner.Work(ctx, signoff.WorkOptions{Agents: g.Agents(), Takes: g.Takes})) })

	client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, near, nil))
	defer client.Close()
	result := must(client.CallTool(ctx, &mcp.CallToolParams{Name: "mail__send", Arguments: map[string]any{"to": "<é>", "n": edited}}))
	return string(encode(result)), mcptest.Calls(dir)
}

// A receiver takes one webhook, and answers none.
type receiver chan webhook

func (to receiver) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case to <- webhook{r.Header.Get("webhook-id"), string(must(io.ReadAll(r.Body)))}:
	case <-r.Context().Done():
	}
	<-r.Context().Done()
	return nil, r.Context().Err()
}

// nextWebhook returns the first that a new notifier sends, and leaves it in the queue.
func nextWebhook(t *testing.T, l *ledger.Ledger) webhook {
	got := make(receiver)
	n := notify.Notifier{
		Ledger: l, App: deskApp, Routes: []notify.Route{{Channel: must(hook.New(hook.Config{URL: "https://hooks.example", Secrets: []string{"whsec_" + strings.Repeat("A", 32)}, Transport: got}))}}, GiveUpAfter: math.MaxInt64,
		Logger: slog.New(slog.DiscardHandler), InboxURL: address,
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer func() { stop(); running.Wait() }()
	running.Go(func() { _ = n.Run(ctx) })
	select {
	case sent := <-got:
		return sent
	case <-ctx.Done():
		t.Fatal("no webhook was sent")
		return webhook{}
	}
}

func serve(t *testing.T, l *ledger.Ledger) served {
	ctx, ring := t.Context(), token.In(l)
	must(ring.FirstLink(ctx))
	check(ring.Revoke(ctx, token.Owner))
	check(ring.SetAddress(ctx, deskApp, address))
	throughGateway(t, l, 0)
	return served{must(ring.Create(ctx, "finance", "approver")), must(l.Calls(ctx, ledger.Filter{App: deskApp}))[0].ID, nextWebhook(t, l)}
}

func (was served) finish(t *testing.T, l *ledger.Ledger) {
	ctx, ring := t.Context(), token.In(l)
	if holder := must(ring.Bearer(ctx, was.Token)); holder.Name != "finance" || holder.Role != "approver" {
		t.Errorf("the token is %+v", holder)
	}
	if must(ring.FirstLink(ctx)) != "" {
		t.Error("the revoked owner is back")
	}
	if got := must(ring.Address(ctx, deskApp)); got != address {
		t.Errorf("the inbox is at %q", got)
	}
	if got := nextWebhook(t, l); got != was.Webhook {
		t.Errorf("the webhook was %+v, and is %+v", was.Webhook, got)
	}
	if answer, _ := throughGateway(t, l, 0); !strings.Contains(answer, was.Call) {
		t.Fatalf("the client's retry did not find %s: %s", was.Call, answer)
	}
	check(l.Decide(ctx, must(l.Call(ctx, was.Call)).Approve()))
	if answer, sent := throughGateway(t, l, time.Minute); len(sent) != 1 || !strings.Contains(sent[0], fmt.Sprint(edited)) {
		t.Errorf("once approved, the server got %q, and the client %s", sent, answer)
	}
}
