package inbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/server/draft"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/ledger"
)

// A request is one for a page. It is also what a template is given.
type request struct {
	*visitor
	*http.Request
	w     http.ResponseWriter
	inbox *inbox

	// Page names the template, and View is its own data.
	Page, Title string
	View        any
	// Problem says why a decision was refused, and Notice what one did.
	Problem, Notice string
	// Banners say what the processes of the visitor's apps need of an operator.
	Banners []string
	// Self is the address that a live page refreshes itself from, when the stream at Feed
	// has news.
	Self, Feed string
	Waiting    string
	SignOutURL string
	// Viewer is the fingerprint of the user to whom the page is shown.
	Viewer string
	// BackToForm is the address of the page whose form was refused, and kept as a draft.
	BackToForm string
	// Restored says what became of a draft that waited for this page.
	Restored string

	// me is the visitor, with those for whom they cover.
	me ledger.Person
	// draft is what the visitor had typed on this page before they had to sign in again.
	draft  *draft.Draft
	status int
	cursor ledger.Cursor
}

// page adapts the handler of a page that only these roles may use. If that returns an error, it
// must have written nothing.
func (b *inbox) page(roles []Role, handle func(*request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, hr *http.Request) {
		r := &request{Request: hr, w: w, inbox: b, status: http.StatusOK, SignOutURL: b.SignOutURL}
		err := r.prepare(roles)
		if err == nil {
			err = handle(r)
		}
		if err != nil {
			r.fail(err)
		}
	}
}

// fail answers with the page of an error, or sends a browser to sign in.
func (r *request) fail(err error) {
	// A browser's Authorization header is a proxy's. A program's is its own, and was wrong.
	isProgram := r.Header.Get("Authorization") != "" && !origin.WantsPage(r.Request)
	if errors.Is(err, errSignIn) && r.inbox.SignInURL != "" && !isProgram {
		r.sendToSignIn()
		return
	}
	r.status, r.Problem = r.inbox.statusOf(r.Context(), err)
	r.Self = ""
	if r.show("problem", cmp.Or(headlines[r.status], "That did not work"), nil) != nil {
		writeProblem(r.w, r.status, r.Problem)
	}
}

var headlines = map[int]string{http.StatusUnauthorized: "Sign in first", http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found"}

func (r *request) prepare(roles []Role) error {
	user, err := r.inbox.identify(r.Context())
	if err == nil {
		r.Viewer = fingerprint(user)
	}
	badForm := r.ParseForm()
	if r.Method == http.MethodPost && badForm == nil {
		err = r.checkSender(user, err)
	}
	if err != nil {
		return err
	}
	if r.visitor, err = r.inbox.admit(user, roles); err != nil {
		return err
	}
	if badForm != nil {
		return errkind.Errorf(ledger.ErrInvalid, "the form cannot be read: %v", badForm)
	}
	if r.Method == http.MethodGet && origin.WantsPage(r.Request) {
		r.givePass()
		r.findDraft()
	}
	// Before anything is read, so that the page misses nothing that happens after.
	r.cursor, err = r.End(r.Context())
	if err != nil {
		return err
	}
	r.me, err = r.person(r.Context())
	return err
}

func (r *request) sendToSignIn() {
	query := url.Values{"next": {r.Address()}}
	if r.Method == http.MethodPost {
		query.Set("unrecorded", "1")
	}
	separator := "?"
	if strings.Contains(r.inbox.SignInURL, "?") {
		separator = "&"
	}
	http.Redirect(r.w, r.Request, r.inbox.SignInURL+separator+query.Encode(), http.StatusSeeOther)
}

// refreshFrom makes the page live: it reloads from self when the run changes or, if run is empty,
// when any does.
func (r *request) refreshFrom(self, run string) {
	r.Self, r.Feed = self, fmt.Sprintf("/v1/events?after=%d&run=%s", r.cursor, url.QueryEscape(run))
}

// maxCounted is where the count of waiting calls stops, so that it stays quick.
const maxCounted = 999

// show answers with a page. It writes nothing if the template fails.
func (r *request) show(page, title string, view any) error {
	r.Page, r.Title, r.View = page, title, view
	if r.visitor != nil {
		n, _ := r.CountCalls(r.Context(), maxCounted+1, desk.WaitingStates...) // without it, the page still serves
		own, _ := r.AwaitingOwner(r.Context(), r.Name, maxCounted+1)
		n += len(own)
		if n > maxCounted {
			r.Waiting = fmt.Sprint(maxCounted, "+")
		} else if n > 0 {
			r.Waiting = fmt.Sprint(n)
		}
		r.Banners, _ = r.Notices(r.Context()) // likewise
	}
	html, err := r.render()
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(r.status)
	_, _ = r.w.Write(html) // the reader may have gone
	return nil
}

// render returns the page, with any draft filled in and its forms bound to the viewer.
func (r *request) render() ([]byte, error) {
	if r.draft != nil && r.Page != "problem" {
		return r.renderWithDraft()
	}
	var html bytes.Buffer
	if err := r.inbox.pages[r.Page].Execute(&html, r); err != nil {
		return nil, err
	}
	return r.bindForms(html.Bytes()), nil
}

// SignedIn reports whether the page has a visitor.
func (r *request) SignedIn() bool { return r.visitor != nil }

// Decides reports whether the visitor is to be offered decisions.
func (r *request) Decides() bool { return r.Role == Approver }

// may reports whether a call's approvers, and who asked for it, leave the visitor an action.
func (r *request) may(c ledger.Call, action ledger.Action) bool {
	_, err := c.MayDecideAs(r.me, action)
	return err == nil
}

// With returns the page's own query with a parameter set, or removed if it is empty.
func (r *request) With(name, value string) template.URL {
	query := r.URL.Query()
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return template.URL("?" + query.Encode())
}

// redirect sends the browser to one of the inbox's pages.
func (r *request) redirect(to string) {
	http.Redirect(r.w, r.Request, r.inbox.site.Path+to, http.StatusSeeOther)
}
