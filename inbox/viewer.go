package inbox

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/ledger"
)

// A browser's tabs share one sign-in, so a page that is left open may outlast the person to whom it
// was shown. Each page therefore knows its viewer. Its forms are taken from nobody else, and its
// script puts it away once anybody else, or nobody, is signed in.

// The hidden fields that every posted form gets. viewer.js knows the first two.
const (
	viewerField = "_viewer"
	pageField   = "_page"
	// secretField names each of the page's password inputs, whose values no draft keeps.
	secretField = "_secret"
)

// fingerprint stands for a user, with all that decides what they may see. It is no secret, and
// proves nothing: it only says for whom a page was made.
func fingerprint(user User) string {
	data, _ := json.Marshal(user.Data) // of strings, in the order of their keys
	if len(user.Data) == 0 {
		data = nil
	}
	return ids.Sum(user.Name, string(user.Role), user.App, fmt.Sprint(user.AllRuns), string(data))
}

// These match tags and attributes. They cannot match text, in which templates escape <, > and quotes.
var (
	postedForm    = lazy.Regexp(`<form\s(?:[^>]*\s)?(?i:method=["']?post)\b[^>]*>`)
	passwordInput = lazy.Regexp(`<input\s(?:[^>]*\s)?type="password"[^>]*>`)
	nameAttribute = lazy.Regexp(`\sname="([^"]*)"`)
)

// bindForms adds the hidden fields to each form of a page that is posted.
func (r *request) bindForms(page []byte) []byte {
	fields := hiddenField(viewerField, r.Viewer) + hiddenField(pageField, r.Address())
	for _, input := range passwordInput().FindAll(page, -1) {
		name := nameAttribute().FindSubmatch(input)
		if name != nil {
			fields += hiddenField(secretField, html.UnescapeString(string(name[1])))
		}
	}
	return postedForm().ReplaceAllFunc(page, func(tag []byte) []byte { return slices.Concat(tag, []byte(fields)) })
}

func hiddenField(name, value string) string {
	return `<input type="hidden" name="` + name + `" value="` + html.EscapeString(value) + `">`
}

// Address returns the path and query at which the page can be opened again. For a posted form,
// that is where the form was shown.
func (r *request) Address() string {
	shownAt := r.PostForm.Get(pageField)
	if r.inbox.site.HasPage(shownAt) {
		return shownAt
	}
	return r.inbox.site.Path + r.URL.RequestURI()
}

// checkSender refuses a posted form unless it comes from the user to whom it was shown, and then
// keeps what it holds for them. It takes the results of [inbox.identify].
func (r *request) checkSender(user User, unidentified error) error {
	shownTo := r.PostForm.Get(viewerField)
	switch {
	case unidentified != nil:
		r.keepDraft(r.inbox.site.Path + r.URL.Path)
		return unidentified
	case shownTo == r.Viewer:
		r.forgetDraft()
		return nil
	case shownTo != "":
		r.keepDraft(r.inbox.site.Path + r.URL.Path)
		return errkind.Errorf(ledger.ErrForbidden, "the page was shown under another name or role, and you are now signed in as %s, so nothing was recorded", user.Name)
	case origin.WantsPage(r.Request):
		return errkind.Errorf(ledger.ErrForbidden, "the form does not say to whom it was shown, so nothing was recorded; load its page again")
	}
	return nil // a program was shown no page
}

// routeOpenPages adds what an open page calls. These routes are for anyone.
func (b *inbox) routeOpenPages() {
	b.mux.HandleFunc("GET /viewer", b.serveViewer)
	b.mux.HandleFunc("GET /shown", b.markShown)
	b.mux.HandleFunc("POST /draft", b.takeDraft)
	b.mux.HandleFunc("POST /draft/forget", b.dropDraft)
}

// serveViewer answers with the fingerprint of whoever is signed in, or with nothing. It never sends
// 401, on which a browser forgets the password of a proxy in front.
func (b *inbox) serveViewer(w http.ResponseWriter, r *http.Request) {
	user, err := b.identify(r.Context())
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, fingerprint(user))
	case errors.Is(err, errSignIn):
		w.WriteHeader(http.StatusNoContent)
	default:
		status, text := b.statusOf(r.Context(), err)
		writeProblem(w, status, text)
	}
}

// markShown answers the image that a page loads when it has no script to check its viewer. Chromium
// keeps even a no-store page for Back, unless a cookie has changed since the page was loaded.
func (b *inbox) markShown(w http.ResponseWriter, _ *http.Request) {
	b.site.SetCookie(w, "shown", rand.Text(), time.Minute)
	w.WriteHeader(http.StatusNoContent)
}
