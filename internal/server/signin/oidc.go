package signin

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/openid"
)

const (
	startPath    = "/signin/oidc"
	callbackPath = "/signin/callback"
	// attemptLife is how long someone may spend at the provider.
	attemptLife = 15 * time.Minute
	// maxNext keeps the cookies of several attempts within what proxies take. A longer address is
	// still reached, as the page that the browser last wanted.
	maxNext = 500
)

// RedirectURL returns the address to register with the provider, for an inbox at an address.
func RedirectURL(address string) string { return address + callbackPath }

// attemptCookie names the cookie of one attempt, so that each of a browser's tabs can have its own.
func attemptCookie(state string) string { return "oidc_" + ids.Sum(state)[:8] }

// startOIDC sends a browser to the provider.
func (h *handler) startOIDC(w http.ResponseWriter, r *http.Request) {
	attempt := openid.Attempt{Secret: rand.Text(), RedirectURL: RedirectURL(h.site.String())}
	address, err := h.company.provider.AuthURL(r.Context(), attempt)
	if err != nil {
		h.companyFailed(w, r, err)
		return
	}
	kept := url.Values{"secret": {attempt.Secret}}
	next := r.PostFormValue("next")
	if len(url.QueryEscape(next)) <= maxNext {
		kept.Set("next", next)
	}
	h.site.SetCookie(w, attemptCookie(attempt.State()), kept.Encode(), attemptLife)
	http.Redirect(w, r, address, http.StatusSeeOther)
}

// finishOIDC takes a browser back from the provider.
func (h *handler) finishOIDC(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	cookie := attemptCookie(query.Get("state"))
	kept, _ := url.ParseQuery(h.site.Cookie(r, cookie)) // what is not there is refused below
	h.site.ClearCookie(w, r, cookie)
	r.Form = url.Values{"next": kept["next"]} // for the form that a refusal shows

	attempt := openid.Attempt{Secret: kept.Get("secret"), RedirectURL: RedirectURL(h.site.String())}
	id, sealed, err := h.company.provider.Finish(r.Context(), attempt, query)
	if errors.Is(err, openid.ErrOtherAttempt) && h.isSignedIn(r) { // they went back, after signing in
		h.sendOn(w, r, "")
		return
	}
	if err != nil {
		h.companyFailed(w, r, err)
		return
	}
	session, err := h.company.accounts.StartSession(r.Context(), id, sealed)
	if err != nil {
		h.logIfNoRole(r, id, err)
		h.companyFailed(w, r, err)
		return
	}
	h.enter(w, r, session, kept.Get("next"))
}

// companyFailed shows the form again, with why company sign-in did not let someone in.
func (h *handler) companyFailed(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, company.ErrRefused) {
		h.show(w, r, http.StatusForbidden, form{Problem: err.Error()})
		return
	}
	h.logger.ErrorContext(r.Context(), "company sign-in failed", "error", err)
	h.show(w, r, http.StatusServiceUnavailable, form{Problem: "Company sign-in does not work just now, and the server's log says why. Try again."})
}
