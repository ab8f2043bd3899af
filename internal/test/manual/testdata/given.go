// Package snippet declares what the manual's snippets take as given.
package snippet

import (
	"context"
	"net/http"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

type (
	Payment  struct{ Amount int }
	Question struct{}
	Film     struct{}
)

var (
	ctx                           context.Context
	err                           error
	runner                        signoff.Runner
	agent, buyer, triage, billing *signoff.Agent
	run                           *signoff.Run
	call                          signoff.Call
	decisions                     []signoff.Decision
	refund, pay                   *signoff.Tool
	db                            *ledger.Ledger
	m                             model.Model
	key, accountVersion           string
	balance                       int
	toolCall                      struct {
		ID        string
		Arguments []byte
	}

	reply    func(string)
	signedIn func(*http.Request) (struct{ email, tenant string }, bool)
	submit   func(context.Context, Film) (string, error)
	look     func(context.Context, string) (struct {
		Ready   bool
		URL     string
		Failure error
	}, error)
)
