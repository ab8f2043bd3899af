package openid

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/server/company"
)

// An Attempt is one sign-in under way. Its state, nonce and PKCE verifier all follow from a
// secret that only the browser keeps, so any server can finish it, and no other browser can.
type Attempt struct{ Secret, RedirectURL string }

// State returns what the provider is to send back.
func (a Attempt) State() string { return ids.Sum("state", a.Secret) }

func (a Attempt) nonce() string { return ids.Sum("nonce", a.Secret) }

// verifier has two sums, since PKCE takes at least 43 characters.
func (a Attempt) verifier() string {
	return ids.Sum("verifier 1", a.Secret) + ids.Sum("verifier 2", a.Secret)
}

// AuthURL returns where the browser signs in.
func (c *Client) AuthURL(ctx context.Context, attempt Attempt) (string, error) {
	p, err := c.discover(ctx)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{attempt.redirect(), oidc.Nonce(attempt.nonce()), oauth2.S256ChallengeOption(attempt.verifier())}
	wantsRefresh := slices.Contains(p.oauth.Scopes, oidc.ScopeOfflineAccess)
	if c.settings.Issuer == google {
		options, wantsRefresh = append(options, oauth2.AccessTypeOffline), true
	}
	if wantsRefresh && c.settings.AskConsent {
		options = append(options, oauth2.ApprovalForce)
	}
	return p.oauth.AuthCodeURL(attempt.State(), options...), nil
}

func (a Attempt) redirect() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", a.RedirectURL)
}

// ErrOtherAttempt means that a browser has come back from a sign-in that it did not start.
var ErrOtherAttempt = company.Refusef("That sign-in was started in another browser, or too long ago, or has been used. Try again.")

// Finish takes the query with which the provider has sent the browser back. It returns who signed
// in, and their sealed refresh token if the provider gave one.
func (c *Client) Finish(ctx context.Context, attempt Attempt, query url.Values) (id company.Identity, sealed []byte, err error) {
	switch {
	case attempt.Secret == "" || query.Get("state") != attempt.State():
		return id, nil, ErrOtherAttempt
	case query.Has("iss") && query.Get("iss") != c.settings.Issuer:
		return id, nil, company.Refusef("The answer came from another issuer than this inbox's.")
	case plainCode().MatchString(query.Get("error")):
		return id, nil, company.Refusef("Your company's sign-in did not let you through: it answered %s.", query.Get("error"))
	case query.Get("code") == "":
		return id, nil, company.Refusef("Your company's sign-in did not let you through.")
	}
	p, err := c.discover(ctx)
	if err != nil {
		return id, nil, err
	}
	ctx = oidc.ClientContext(ctx, c.http)
	tokens, err := p.oauth.Exchange(ctx, query.Get("code"), attempt.redirect(), oauth2.VerifierOption(attempt.verifier()))
	if errorCode(err) == "invalid_grant" {
		return id, nil, company.Refusef("The provider refused that sign-in's code, which is used up or out of date. Try again.")
	}
	if err != nil {
		return id, nil, explain("token", err)
	}
	idToken, err := c.verify(ctx, p, tokens)
	if err != nil {
		return id, nil, company.Refusef("The provider's ID token was refused: %v.", err)
	}
	if idToken.Nonce != attempt.nonce() {
		return id, nil, company.Refusef("The provider's ID token was refused: its nonce is of another sign-in.")
	}
	id, err = c.identify(ctx, p, tokens, idToken, idToken.Subject)
	if err != nil || tokens.RefreshToken == "" {
		return id, nil, err
	}
	return id, c.seal(tokens.RefreshToken, id.Subject), nil
}

// Refresh asks the provider who a subject is now. A [company.ErrRefused] means that it no longer
// vouches for them, and any other error that it could not tell. Either way, the caller must keep
// the token that is returned in place of its own, which may now be spent.
func (c *Client) Refresh(ctx context.Context, subject string, sealed []byte) (id company.Identity, next []byte, err error) {
	refreshToken, err := c.unseal(sealed, subject)
	if err != nil {
		return id, sealed, err
	}
	p, err := c.discover(ctx)
	if err != nil {
		return id, sealed, err
	}
	ctx = oidc.ClientContext(ctx, c.http)
	tokens, err := p.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if slices.Contains([]string{"invalid_grant", "access_denied"}, errorCode(err)) {
		return id, sealed, company.Refusef("The provider refused the refresh token.")
	}
	if err != nil {
		return id, sealed, explain("token", err)
	}
	next = c.seal(tokens.RefreshToken, subject) // which the library fills in if there is no new one
	idToken, err := c.verify(ctx, p, tokens)
	if err != nil && !errors.Is(err, errNoIDToken) { // a refresh need not bring one
		return id, next, errors.New("the provider's ID token was refused: " + err.Error())
	}
	id, err = c.identify(ctx, p, tokens, idToken, subject)
	return id, next, err
}
