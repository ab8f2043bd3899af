package cli

import (
	"context"
	"fmt"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/server/openid"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
)

// prepareSignIn readies the file's company sign-in, if it has one.
func (s *serveCmd) prepareSignIn(ctx context.Context) error {
	if s.file == nil {
		return nil
	}
	settings, err := s.file.SignIn()
	if err != nil {
		return &exitError{exitUsage, err}
	}
	if settings != nil {
		s.company, err = signin.NewCompany(ctx, token.In(s.ledger).Of(s.file.App), *settings)
	}
	return err
}

// checkPeople returns what is wrong with the file's provider or client. It warns of what else would
// keep people out, and of names in the file that stand for nobody.
func (a *app) checkPeople(ctx context.Context, file *config.File, warn func(error)) error {
	var people []token.Token
	if a.ledger != nil {
		var err error
		people, err = token.In(a.ledger).Of(file.App).List(ctx)
		warn(err)
	}
	for _, warning := range file.PeopleWarnings(people, a.commandLineWithConfig) {
		warn(warning)
	}
	settings, missing := file.SignIn()
	warn(missing)
	if settings == nil {
		return nil
	}
	for _, gap := range a.signInGaps(people) {
		warn(gap)
	}
	if settings.OIDC == nil {
		return nil
	}
	if err := openid.New(*settings.OIDC).Check(ctx); err != nil {
		return fmt.Errorf("signin: %w", err)
	}
	return nil
}

// signInGaps names the people because of whom company sign-in lists nobody new.
func (a *app) signInGaps(people []token.Token) (gaps []error) {
	for _, t := range people {
		if t.CouldBeAnyone(people) {
			gaps = append(gaps, fmt.Errorf("company sign-in lets nobody new in while %s has no address, since one person could then count twice; revoke them, or run: %s",
				t.Name, a.commandLineWithConfig("token", "change", t.Name, "--email", "ADDRESS")))
		}
	}
	return gaps
}
