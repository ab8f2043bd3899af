package main

import (
	"fmt"
	"log"
	"net/http"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
)

// signedIn stands for your own login.
func signedIn(r *http.Request) string { return r.Header.Get("X-Forwarded-User") }

func routes(runner *signoff.Runner, agent *signoff.Agent, publicURL string) (http.Handler, error) {
	approvals, err := inbox.New(runner, inbox.Config{
		URL: publicURL + "/approvals",
		Authorize: func(r *http.Request) (inbox.User, error) {
			if signedIn(r) == "" {
				return inbox.User{}, nil
			}
			return inbox.User{Name: signedIn(r), Role: inbox.Approver, AllRuns: true}, nil
		},
	})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/approvals/", approvals)
	mux.HandleFunc("POST /tickets/{id}", func(w http.ResponseWriter, r *http.Request) {
		if signedIn(r) == "" {
			http.Error(w, "sign in first", http.StatusUnauthorized)
			return
		}
		// By keeps this person from approving, and Key keeps a repeated post from starting a second run.
		run, err := runner.Submit(r.Context(), agent, signoff.Request{Prompt: r.FormValue("text"), By: signedIn(r), Key: r.PathValue("id")})
		if err != nil {
			log.Print(err)
			http.Error(w, "the ticket was not taken", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, run.ID())
	})
	return http.NewCrossOriginProtection().Handler(mux), nil
}
