package inbox_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff/inbox"
	companies "github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/internal/testkit/browser"
)

// A staffRoom is an office's inbox behind the login of `signoff serve`, in which ann manages people.
type staffRoom struct {
	*office
	address string
	ring    token.Ring
	tokens  map[string]string
}

func newStaffRoom(t *testing.T) *staffRoom {
	o := newOffice(t)
	o.runner.App = "shop"
	s := &staffRoom{office: o, ring: token.In(o.runner.Ledger).Of("shop"), tokens: map[string]string{}}
	server := httptest.NewUnstartedServer(nil)
	s.address = "http://" + server.Listener.Addr().String()
	var err error
	server.Config.Handler, err = signin.Inbox(o.runner, inbox.Config{URL: s.address})
	o.ok(err)
	server.Start()
	t.Cleanup(server.Close)

	add := func(app, name string, details directory.Details) {
		s.tokens[name], err = s.ring.Of(app).Add(t.Context(), name, details)
		o.ok(err)
	}
	add("shop", "ann", directory.Details{Role: "approver", Admin: true, Email: "ann@example.com", Groups: []string{"finance"}})
	add("shop", "bob", directory.Details{Role: "approver", Email: "bob@example.com"})
	add("shop", "laptop", directory.Details{Role: "agent", Owner: "bob"})
	add("", "metrics", directory.Details{Role: "viewer"})
	add("toy", "tom", directory.Details{Role: "approver"})
	everyone, err := companies.ParseMatcher("domain:example.com")
	o.ok(err)
	accounts := s.ring.Accounts(companies.Settings{Mapping: companies.Mapping{Approvers: companies.Members{everyone}}, ValidFor: time.Hour})
	_, err = accounts.Admit(t.Context(), companies.Identity{
		Issuer: "https://login.example.com", Subject: "1", Email: "cy.o'neil#1@example.com", DisplayName: "Cy <img id=x src=x>", Groups: []string{"legal"},
	})
	o.ok(err)
	return s
}

func (s *staffRoom) asAdmin(t *testing.T) *browser.Browser {
	b := browser.Open(t)
	b.Go(s.address + "/people")
	b.Fill("#token", s.tokens["ann"])
	b.Click("#signin")
	b.Sees("Add a person")
	return b
}

func (s *staffRoom) send(t *testing.T, secret, method, path, form string) (int, string) {
	req, err := http.NewRequestWithContext(t.Context(), method, s.address+path, strings.NewReader(form))
	s.ok(err)
	req.Header.Set("Authorization", "Bearer "+secret)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultTransport.RoundTrip(req)
	s.ok(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	s.ok(err)
	return resp.StatusCode, string(body)
}

func TestOnlyThoseGivenTheRightManagePeopleAndOnlyInTheirApp(t *testing.T) {
	t.Parallel()
	s := newStaffRoom(t)
	want := func(who string, status int, method, path, form string) string {
		t.Helper()
		got, page := s.send(t, s.tokens[who], method, path, form)
		if got != status {
			t.Errorf("%s, %s %s: got %d, want %d", who, method, path, got, status)
		}
		return page
	}
	for _, who := range []string{"bob", "metrics", "laptop"} {
		want(who, 403, "GET", "/people", "")
		want(who, 403, "GET", "/people/ann?app=shop", "")
		want(who, 403, "POST", "/people", "name=eve&role=viewer")
		for _, action := range []string{"", "/link", "/token", "/unlink", "/revoke"} {
			want(who, 403, "POST", "/people/ann"+action+"?app=shop", "role=viewer")
		}
	}
	if strings.Contains(want("bob", 200, "GET", "/", ""), "/people") || strings.Contains(want("ann", 200, "GET", "/people", ""), "/people/tom") {
		t.Error("a page shows what its reader may not manage")
	}
	for _, action := range []string{"", "/link", "/token", "/revoke"} {
		want("ann", 404, "POST", "/people/tom"+action+"?app=toy", "role=viewer")
		want("ann", 403, "POST", "/people/metrics"+action, "role=viewer")
	}
	want("ann", 409, "POST", "/people/bob?app=shop", "role=viewer&revision=old")

	_, err := s.ring.Change(t.Context(), "ann", token.Update{Details: func(d *directory.Details) { d.Admin = false }})
	s.ok(err)
	want("ann", 403, "GET", "/people", "")
	s.get("ann", "/people").is(403) // behind another login
}

func TestBrowserAddsChangesAndRevokesPeople(t *testing.T) {
	s := newStaffRoom(t)
	b := s.asAdmin(t)
	b.Click("#adding-person summary")
	b.Fill("#person-name", "dee")
	b.Fill("#groups", "legal, finance")
	b.Fill("#email", "bob@example.com")
	b.Click("#add-person")
	b.Sees("already that of bob")
	b.Fill("#email", "dee@example.com")
	b.Click("#add-person")
	b.Sees("Send them this link")
	_, link, _ := strings.Cut(b.Eval("document.getElementById('secret').innerText"), s.address+"/signin?link=")
	session, err := s.ring.SignIn(t.Context(), link, "")
	s.ok(err)

	b.Fill("#groups", "legal")
	b.Click("#save")
	b.Sees("ann: groups: finance, legal → legal")
	if dee, err := s.ring.Session(t.Context(), session); err != nil || strings.Join(dee.Groups, " ") != "legal" || dee.Email != "dee@example.com" {
		t.Errorf("got %+v, %v", dee, err)
	}

	b.Click("#back")
	b.Click("#adding-agent summary")
	b.Fill("#agent-name", "helper")
	b.Fill("#owner", "dee")
	b.Click("#add-agent")
	b.Sees("Copy this token now")
	first := b.Eval("document.getElementById('secret').innerText")
	b.Click("#replacing summary")
	b.Click("#new-token")
	b.Sees("The old one no longer works")
	second := b.Eval("document.getElementById('secret').innerText")
	works := func(secret string) bool { _, err := s.ring.Bearer(t.Context(), secret); return err == nil }
	if works(first) || !works(second) {
		t.Error("the new token did not replace the old one")
	}

	b.Click("#back")
	b.Click("a[href^='/people/cy']")
	b.Sees("Cy <img id=x src=x>")
	b.Fill("#slack", "U012AB3CD")
	b.Click("#save")
	b.Sees("Slack user: none → U012AB3CD")
	b.Click("#unlinking summary")
	b.Click("#unlink")
	b.Sees("no access")

	b.Go(s.address + "/people/dee?app=shop")
	b.Click("#revoking summary")
	b.Click("#revoke")
	b.Until("document.getElementById('revoked').innerText.includes('dee by ann')")
	if _, err := s.ring.Session(t.Context(), session); err == nil || works(second) {
		t.Error("a revoked person's session, or their agent, still works")
	}
}

func TestBrowserAxeFindsNothingSeriousOnThePeoplePages(t *testing.T) {
	axe := browser.Axe(t)
	s := newStaffRoom(t)
	s.ok(s.ring.By("ann").Revoke(t.Context(), "bob"))
	b := s.asAdmin(t)
	check := func(name string) {
		b.FitsEachWidth(name)
		audit(t, b, axe)
	}
	check("people")
	for _, name := range []string{"cy", "laptop", "metrics", "ann"} {
		b.Go(s.address + "/people")
		b.Click("a[href^='/people/" + name + "']")
		b.Sees("Latest changes")
		check("person-" + name)
	}
	b.Click("#new-link")
	b.Sees("Send them this link")
	check("person-link")
}
