// Channel is a program that tells its own staff about calls. It mounts an inbox, and runs a notifier
// beside it with a channel of its own, in console.go. Each tenant's approver hears only of that
// tenant's calls, with links to this inbox.
//
// It needs no key. Run it, open a link that it prints, and sign in with the password that it shows.
package main

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/notify"
)

// staff holds each approver's tenant.
var staff = map[string]map[string]string{"ann": {"tenant": "acme"}, "bob": {"tenant": "globex"}}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, log.New(os.Stdout, "", 0))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	inboxURL, password := "http://"+listener.Addr().String()+"/approvals", rand.Text()
	out.Printf("Sign in as ann or bob, with the password %s", password)

	// With SQLite or PostgreSQL in place of memory, unsent notices outlast a restart.
	runner, agent := &signoff.Runner{Ledger: ledger.Memory(), App: "shop"}, newAgent(out)
	approvals, err := inbox.New(runner, inbox.Config{URL: inboxURL, Authorize: signedIn})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/approvals/", requirePassword(password, approvals))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}

	notifier := notify.Notifier{Ledger: runner.Ledger, App: runner.App, InboxURL: inboxURL}
	for name, tenant := range staff {
		notifier.Routes = append(notifier.Routes, notify.Route{Channel: console{name, out}, Data: tenant})
		// This stands for a customer who asks for a refund.
		if _, err := runner.Submit(ctx, agent, signoff.Request{Prompt: "Refund order 1.", Data: tenant}); err != nil {
			return err
		}
	}

	// The first of the three to end stops the others.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	ended := make(chan error)
	go func() { ended <- notifier.Run(ctx) }()
	go func() { ended <- runner.Work(ctx, signoff.WorkOptions{Agents: []*signoff.Agent{agent}}) }()
	go func() { ended <- server.Serve(listener) }()
	var failures error
	for range 3 {
		if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
			failures = errors.Join(failures, err)
		}
		stop()
	}
	return failures
}

func newAgent(out *log.Logger) *signoff.Agent {
	type refund struct{ Order, Cents int }
	tool := signoff.NewTool("refund", "Refund an order.", signoff.AlwaysAsk, func(_ context.Context, r refund) (string, error) {
		out.Printf("refunding order %d", r.Order)
		return fmt.Sprint("refunded ", r.Cents), nil
	})
	return &signoff.Agent{Name: "support", Model: modeltest.New(), Tools: []*signoff.Tool{tool}} // or openai.New("gpt-5")
}

// requirePassword and signedIn stand for your own login.

func requirePassword(password string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, given, _ := r.BasicAuth()
		if staff[name] == nil || subtle.ConstantTimeCompare([]byte(given), []byte(password)) != 1 {
			w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
			http.Error(w, "Sign in as ann or bob.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func signedIn(r *http.Request) (inbox.User, error) {
	name, _, _ := r.BasicAuth()
	return inbox.User{Name: name, Role: inbox.Approver, Data: staff[name]}, nil
}
