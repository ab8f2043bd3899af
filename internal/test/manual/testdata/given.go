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
	Refund   struct{ Cents int64 }
	Payment  struct{ Amount int }
	Question struct{}
	Film     struct{}
)

var (
	ctx                            context.Context
	err                            error
	runner                         signoff.Runner
	agent, buyer, triage, billing  *signoff.Agent
	run                            *signoff.Run
	call                           signoff.Call
	decisions                      []signoff.Decision
	refund, pay                    *signoff.Tool
	db                             *ledger.Ledger
	m                              model.Model
	id, key, token, accountVersion string
	balance                        int
	png                            []byte
	toolCall                       struct {
		ID        string
		Arguments []byte
	}

	reply        func(string)
	toolsFoundIn func([]model.Message) []*signoff.Tool
	signedIn     func(*http.Request) (struct{ email, tenant string }, bool)
	payBack      func(context.Context, any, string) (string, error)
	submit       func(context.Context, Film) (string, error)
	look         func(context.Context, string) (struct {
		Ready   bool
		URL     string
		Failure error
	}, error)
)
