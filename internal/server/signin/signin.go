// Package signin is the login of `signoff serve`: it puts the ledger's tokens in front of
// an inbox, as a host program would put its own users.
//
// This file has what any way of signing in shares: who a request is from, and how a browser's
// session starts and ends. A way of signing in, such as those in form.go and oidc.go, adds its
// routes in [CompanyInbox] and ends by calling enter.
package signin

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/server/token"
)

// sessionCookie holds a session's secret. It has the site's plain name.
const sessionCookie = ""

// maxForm bounds the body of a request to sign in or out.
const maxForm = 16 << 10

type handler struct {
	tokens token.Ring
	site   *origin.Site
	// company is nil without company sign-in.
	company   *Company
	directory directory.Directory
	// routes has the login's own pages, by method and path. All else goes to the inbox.
	routes   map[string]http.HandlerFunc
	inbox    http.Handler
	logger   *slog.Logger
	failures limiter
	// roleless bounds the log of people who have no role.
	roleless limiter
}

// Inbox returns an inbox that takes the ledger's tokens, with the pages to sign in and out.
func Inbox(runner *signoff.Runner, config inbox.Config) (http.Handler, error) {
	return CompanyInbox(runner, config, nil)
}

// CompanyInbox is [Inbox] with company sign-in too, unless c is nil.
func CompanyInbox(runner *signoff.Runner, config inbox.Config, c *Company) (http.Handler, error) {
	address, err := origin.Parse(config.URL)
	if err != nil {
		return nil, err
	}
	h := &handler{tokens: token.In(runner.Ledger), site: address, company: c, logger: cmp.Or(runner.Logger, slog.Default())}
	if !config.AllApps {
		h.tokens = h.tokens.Of(runner.App)
	}
	h.routes = map[string]http.HandlerFunc{
		"GET /signin":   h.showForm,
		"HEAD /signin":  h.showForm,
		"POST /signin":  h.takeForm,
		"POST /signout": h.signOut,
	}
	if h.hasOIDC() {
		h.routes["POST "+startPath], h.routes["GET "+callbackPath] = h.startOIDC, h.finishOIDC
	}
	h.directory = directory.Directory{
		Open:          h.tokens.Managers(func(secret string) string { return Link(address.String(), secret) }),
		RequesterName: h.tokens.Of(runner.App).RequesterName,
	}
	config.Authorize, config.SignInURL, config.SignOutURL = h.authorize, address.Path+"/signin", address.Path+"/signout"
	config.FindApprover = func(ctx context.Context, user inbox.User, typed string) (string, error) {
		if config.AllApps {
			return h.tokens.Of(user.App).FindApprover(ctx, typed)
		}
		return h.tokens.FindApprover(ctx, typed)
	}
	h.inbox, err = inbox.New(runner, config)
	return h, err
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handle := h.routes[r.Method+" "+h.site.RelativePath(r)]
	if handle == nil {
		h.inbox.ServeHTTP(w, r.WithContext(directory.NewContext(r.Context(), h.directory)))
		return
	}
	if status, err := h.site.Guard(w, r); err != nil {
		http.Error(w, err.Error(), status)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	handle(w, r)
}

func (h *handler) hasOIDC() bool { return h.company != nil && h.company.provider != nil }

// authorize says who made a request.
func (h *handler) authorize(r *http.Request) (inbox.User, error) {
	t, err := h.identify(r)
	if errors.Is(err, token.ErrUnknown) || errors.Is(err, company.ErrRefused) {
		return inbox.User{}, nil
	}
	return inbox.User{Name: t.Name, Role: t.Role, Groups: t.Groups, Owner: t.Owner, App: t.App, AllRuns: true}, err
}

// identify goes by the first of these that a request has: a bearer token, the word of a trusted
// proxy, and a session.
func (h *handler) identify(r *http.Request) (token.Token, error) {
	bearer := bearerToken(r)
	if bearer != "" {
		return h.tokens.Bearer(r.Context(), bearer)
	}
	person, err := h.namedByProxy(r)
	if !errors.Is(err, company.ErrNotFromProxy) {
		return person, err
	}
	session := h.site.Cookie(r, sessionCookie)
	if session == "" {
		return token.Token{}, token.ErrUnknown
	}
	return h.tokens.Session(r.Context(), session)
}

// bearerToken returns the token in a request's Authorization header. Whatever else is there
// belongs to a proxy in front, and is ignored.
func bearerToken(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || !token.LooksLikeBearer(secret) {
		return ""
	}
	return secret
}

func (h *handler) isSignedIn(r *http.Request) bool {
	user, err := h.authorize(r)
	return err == nil && user.Name != ""
}

// enter gives a browser a session in place of any that it has, and sends it on to the page
// next or, failing that, to the one that it last wanted.
func (h *handler) enter(w http.ResponseWriter, r *http.Request, session, next string) {
	former := h.site.Cookie(r, sessionCookie)
	if former != "" && former != session {
		// Otherwise the link that started it would still lead back into it.
		if err := h.tokens.SignOut(r.Context(), former); err != nil {
			h.failed(w, r, err)
			return
		}
	}
	h.site.SetCookie(w, sessionCookie, session, token.SessionLife)
	h.sendOn(w, r, next)
}

func (h *handler) sendOn(w http.ResponseWriter, r *http.Request, next string) {
	remembered := h.site.TakeRememberedPage(w, r)
	if !h.site.HasPage(next) {
		next = remembered
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (h *handler) signOut(w http.ResponseWriter, r *http.Request) {
	if err := h.tokens.SignOut(r.Context(), h.site.Cookie(r, sessionCookie)); err != nil {
		h.failed(w, r, err)
		return
	}
	h.site.ClearCookie(w, r, sessionCookie)
	next := h.site.Path + "/signin"
	if h.proxy() != nil {
		next = cmp.Or(h.proxy().SignOutURL, next)
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}
