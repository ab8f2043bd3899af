package signin

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/server/token"
)

//go:embed signin.html
var pageText string

var page = template.Must(template.New("").Parse(pageText))

// browserCookie holds a secret by which a browser that has used a link is known again, even if the
// answer never reached it. It is set with the form, before any link is used.
const (
	browserCookie     = "browser"
	browserCookieLife = 24 * time.Hour
)

// Link returns the address at which a link's secret signs in.
func Link(address, secret string) string { return address + "/signin?link=" + secret }

// A form is what the page to sign in shows.
type form struct {
	Base, Next, Link, Name, Problem string
	// OIDC offers company sign-in. ByProxy means that a proxy has named someone, and offers nothing.
	OIDC, ByProxy bool
	// TypedToken means that the problem is with a token.
	TypedToken bool
}

func (h *handler) show(w http.ResponseWriter, r *http.Request, status int, f form) {
	f.Base, f.Next, f.OIDC = h.site.Path, r.FormValue("next"), h.hasOIDC()
	h.site.SetCookie(w, browserCookie, cmp.Or(h.site.Cookie(r, browserCookie), rand.Text()), browserCookieLife)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = page.Execute(w, f)
}

func (h *handler) showForm(w http.ResponseWriter, r *http.Request) {
	if h.showProxy(w, r) {
		return
	}
	link, next := r.FormValue("link"), r.FormValue("next")
	if link != "" {
		h.showLink(w, r, link)
		return
	}
	// The session's cookie is not sent to a sub-path that lacks its last slash, but is sent here.
	if next != "" && h.isSignedIn(r) {
		h.sendOn(w, r, next)
		return
	}
	h.site.RememberPage(w, next)
	var f form
	if r.Form.Has("unrecorded") {
		f.Problem = "You were signed out, so your decision was not recorded. Sign in to go back to it."
	}
	h.show(w, r, http.StatusOK, f)
}

// showLink shows a link's button. It does not use the link up, since chat and mail tools fetch those.
func (h *handler) showLink(w http.ResponseWriter, r *http.Request, link string) {
	t, err := h.tokens.PeekLink(r.Context(), link, h.site.Cookie(r, browserCookie))
	switch {
	case err == nil:
		h.show(w, r, http.StatusOK, form{Link: link, Name: t.Name})
	case errors.Is(err, token.ErrUnknown) && h.isSignedIn(r): // they came back by the link that they used
		h.sendOn(w, r, "")
	default:
		h.refuse(w, r, err)
	}
}

func (h *handler) takeForm(w http.ResponseWriter, r *http.Request) {
	typed := r.PostFormValue("token")
	secret := typed[strings.LastIndex(typed, "=")+1:] // it may be a whole link
	session, err := h.tokens.SignIn(r.Context(), secret, h.site.Cookie(r, browserCookie))
	if err != nil {
		h.refuse(w, r, err)
		return
	}
	h.enter(w, r, session, r.PostFormValue("next"))
}

// refuse shows the form again, with why a secret did not sign in.
func (h *handler) refuse(w http.ResponseWriter, r *http.Request, err error) {
	status, problem := http.StatusForbidden, ""
	switch {
	case errors.Is(err, token.ErrOtherApp):
		problem = "That token or link is of another app. Use it at that app's inbox."
	case errors.Is(err, token.ErrLapsed):
		problem = "The access of the person behind that token or link has ended, or waits for them to use company sign-in again."
	case errors.Is(err, token.ErrAgent):
		problem = "That token is an agent's, and only for the API."
	case errors.Is(err, token.ErrUnknown):
		problem = "That token or link is mistyped, used up, out of date or revoked."
		// On a 401, a browser forgets the password of a proxy in front.
		if !origin.WantsPage(r) {
			status = http.StatusUnauthorized
		}
	default:
		h.failed(w, r, err)
		return
	}
	if h.failures.fail(r.RemoteAddr) {
		w.Header().Set("Retry-After", "60")
		status = http.StatusTooManyRequests
	}
	h.show(w, r, status, form{Problem: problem, TypedToken: true})
}

func (h *handler) failed(w http.ResponseWriter, r *http.Request, err error) {
	h.logger.ErrorContext(r.Context(), "signing in or out failed", "error", err)
	h.show(w, r, http.StatusServiceUnavailable, form{Problem: "The server could not do that just now. Try again."})
}
