package inbox

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
)

// The People pages manage the directory of `signoff serve`. Behind any other login, nobody has that right.

func (b *inbox) routeDirectory() {
	route := func(pattern string, handle func(managing) error) {
		b.mux.HandleFunc(pattern, b.page(readers, func(r *request) error {
			manager, err := r.manager()
			if err != nil {
				return err
			}
			if manager == nil {
				return errkind.Errorf(ledger.ErrForbidden, "you have not been given the right to manage people")
			}
			return handle(managing{r, manager})
		}))
	}
	route("GET /people", func(m managing) error { return m.showPeople(personForm{}) })
	route("POST /people", managing.add)
	route("GET /people/{name}", func(m managing) error { return m.showPerson(m.key(), personView{}) })
	route("POST /people/{name}", managing.change)
	route("POST /people/{name}/link", managing.newLink)
	route("POST /people/{name}/token", managing.newToken)
	route("POST /people/{name}/unlink", managing.unlink)
	route("POST /people/{name}/revoke", managing.revoke)
}

func (r *request) manager() (directory.Manager, error) {
	return directory.From(r.Context()).Open(r.Context(), directory.Key{App: r.App, Name: r.Name})
}

// ManagesPeople reports whether the visitor is to be offered the People page.
func (r *request) ManagesPeople() bool {
	manager, _ := r.manager() // without the link, the page still serves
	return manager != nil
}

// managing is the request of someone who may manage people.
type managing struct {
	*request
	people directory.Manager
}

func (m managing) key() directory.Key {
	return directory.Key{App: m.Form.Get("app"), Name: m.PathValue("name")}
}

// A personForm is what the fields for someone's details hold.
type personForm struct {
	directory.Details
	Name, Revision string
}

func (m managing) typed() personForm {
	value := m.PostForm.Get
	form := personForm{Name: strings.TrimSpace(value("name")), Revision: value("revision"), Details: directory.Details{
		Role: value("role"), Admin: value("admin") != "", Owner: value("owner"),
		DisplayName: value("display_name"), Email: value("email"), Slack: value("slack"),
	}}
	for group := range strings.SplitSeq(value("groups"), ",") {
		if strings.TrimSpace(group) != "" {
			form.Groups = append(form.Groups, strings.TrimSpace(group))
		}
	}
	return form
}

// An entry is a person or an agent, for a template.
type entry struct{ directory.Entry }

// Path returns the path and query of their page or, with an action, of one of its forms.
func (e entry) Path(action string) string {
	return "/people/" + url.PathEscape(e.Name) + action + "?app=" + url.QueryEscape(e.App)
}

// IsAgent reports whether it is a program's.
func (e entry) IsAgent() bool { return e.Role == string(Agent) }

// LastChange returns the latest, or nil.
func (e entry) LastChange() *directory.Change {
	if len(e.Changes) == 0 {
		return nil
	}
	return &e.Changes[len(e.Changes)-1]
}

type peopleView struct {
	People, Agents, Revoked []entry
	// Form is for someone new. If IsRefused, it holds what was typed.
	Form      personForm
	IsRefused bool
}

func (m managing) showPeople(form personForm) error {
	current, revoked, err := m.people.List(m.Context())
	if err != nil {
		return err
	}
	slices.SortStableFunc(current, func(a, b directory.Entry) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	view := peopleView{Form: form, IsRefused: m.Problem != ""}
	for _, listed := range current {
		if e := (entry{listed}); e.IsAgent() {
			view.Agents = append(view.Agents, e)
		} else {
			view.People = append(view.People, e)
		}
	}
	for _, gone := range revoked {
		view.Revoked = append(view.Revoked, entry{gone})
	}
	return m.show("people", "People", view)
}

type personView struct {
	entry
	Form *personForm
	// Link and Token are secrets that have just been made, and are shown this once.
	Link, Token string
}

func (m managing) find(key directory.Key) (entry, error) {
	current, _, err := m.people.List(m.Context())
	if err != nil {
		return entry{}, err
	}
	at := slices.IndexFunc(current, func(e directory.Entry) bool { return e.Key == key })
	if at < 0 {
		return entry{}, errkind.Errorf(ledger.ErrNotFound, "there is nobody named %.80q here", key.Name)
	}
	return entry{current[at]}, nil
}

func (m managing) showPerson(key directory.Key, view personView) (err error) {
	if view.entry, err = m.find(key); err != nil {
		return err
	}
	// A form that is out of date gives way to what is stored now.
	if view.Form == nil || view.Form.Revision != view.Revision {
		view.Form = &personForm{Details: view.Details, Revision: view.Revision}
	}
	view.Changes = slices.Clone(view.Changes)
	slices.Reverse(view.Changes)
	return m.show("person", view.Name, view)
}

// report has the page say why a change was refused or, if err is nil, what was done.
func (m managing) report(err error, done string) {
	if err == nil {
		m.Notice = done
		return
	}
	m.status, m.Problem = m.inbox.statusOf(m.Context(), err)
}

func (m managing) add() error {
	form := m.typed()
	key, secret, err := m.people.Create(m.Context(), form.Name, form.Details)
	m.report(err, "Added "+form.Name+".")
	if err != nil {
		return m.showPeople(form)
	}
	m.status = http.StatusCreated
	if form.Role == string(Agent) {
		return m.showPerson(key, personView{Token: secret})
	}
	return m.showPerson(key, personView{Link: secret})
}

func (m managing) change() error {
	form := m.typed()
	current, err := m.find(m.key())
	if err != nil {
		return err
	}
	if current.Issuer != "" { // their form has only these fields
		typed := form.Details
		form.Details, form.Slack = current.Details, typed.Slack
		if !current.Linked {
			form.Email = typed.Email
		}
	}
	m.report(m.people.Change(m.Context(), m.key(), form.Revision, form.Details), "Saved.")
	return m.showPerson(m.key(), personView{Form: &form})
}

func (m managing) newLink() error {
	link, err := m.people.NewLink(m.Context(), m.key())
	m.report(err, "Made a sign-in link.")
	return m.showPerson(m.key(), personView{Link: link})
}

func (m managing) newToken() error {
	secret, err := m.people.NewToken(m.Context(), m.key(), m.PostForm.Get("revision"))
	m.report(err, "Made a new token. The old one no longer works.")
	return m.showPerson(m.key(), personView{Token: secret})
}

func (m managing) unlink() error {
	m.report(m.people.Unlink(m.Context(), m.key()), "Unlinked the company account.")
	return m.showPerson(m.key(), personView{})
}

func (m managing) revoke() error {
	if err := m.people.Revoke(m.Context(), m.key()); err != nil {
		return err
	}
	m.redirect("/people")
	return nil
}
