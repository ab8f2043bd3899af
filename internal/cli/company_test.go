//go:build unix

package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/testkit/browser"
	"github.com/signoff-go/signoff/internal/testkit/nginx"
	"github.com/signoff-go/signoff/internal/testkit/oidctest"
	"github.com/signoff-go/signoff/ledger"
)

const companyRoles = `
  approvers: ["group:finance"]
  viewers: ["group:audit"]
  admins: [ann@example.com]
rules: [{tool: pay, then: ask, approvers: ["group:finance"], quorum: 2}]
`

func newCompanyShop(t *testing.T, issuer, more string) *shop {
	s := newShop(t, "signin:\n  oidc: {issuer: '"+issuer+"', client_id: signoff, client_secret: '${OIDC_KEY}'}\n  "+more+companyRoles)
	s.env = append(s.env, "OIDC_KEY="+oidctest.ClientSecret)
	return s
}

// serveWithProvider starts the server first, as happens when a provider is down.
func serveWithProvider(t *testing.T, more string) (*served, *oidctest.Provider) {
	provider := oidctest.Start(t)
	server := newCompanyShop(t, provider.Issuer, more).serve()
	t.Cleanup(func() { t.Log(server.stop()) })
	provider.Register(server.URL + "/signin/callback")
	provider.SetAccount("1", employee("ann@example.com", "finance"))
	return server, provider
}

func employee(email string, groups ...string) oidctest.Claims {
	return oidctest.Claims{"email": email, "email_verified": true, "groups": groups}
}

// logInAs goes through company sign-in, from a page that needs it.
func logInAs(b *browser.Browser, page, subject string) {
	b.Go(page)
	b.Click("#company")
	b.Fill("#subject", subject)
	b.Click("#login")
}

func TestBrowserSignsInThroughAnOpenIDProviderAndCountsOnce(t *testing.T) {
	server, provider := serveWithProvider(t, "")
	if server.Link != "" {
		t.Errorf("the first start made an owner beside the company's people")
	}
	bobsToken := server.output("token", "create", "bob", "--role", "approver", "--group", "finance", "--email", "Bob@example.com")
	provider.SetAccount("2", employee("bob@example.com", "finance"))
	call := server.ask(`{"amount":40}`)
	card := server.URL + "/calls/" + call.ID
	server.want(200, "POST", "/v1/calls/"+call.ID+"/approve", `{"digest":"`+call.Digest+`"}`, "Authorization", "Bearer "+bobsToken, "Content-Type", "application/json")

	bob := browser.Open(t)
	logInAs(bob, card, "2")
	bob.Until(fmt.Sprintf("location.href == %q && document.querySelector('.who span').innerText == 'bob'", card))
	bob.Until("!document.getElementById('to-people')")
	bob.Eval(fmt.Sprintf(`fetch("/v1/calls/%s/approve", {method: "POST", headers: {"Content-Type": "application/json"}, body: '{"digest":"%s"}'}).then(r => window.voted = r.status)`, call.ID, call.Digest))
	bob.Until("window.voted == 200")
	if shown := server.output("show", call.ID, "--json"); !strings.Contains(shown, `"state":"pending"`) {
		t.Fatalf("one person met a quorum of two: %s", shown)
	}

	ann := browser.Open(t)
	logInAs(ann, card, "1")
	ann.Click("#approve")
	ann.Sees("The run has finished")
	ann.Click("#to-people")
	ann.Sees("bob@example.com")
	ann.Click(".who button")
	ann.Sees("Sign in with your company account")
	if server.paid() != `{"amount":40}` {
		t.Errorf("paid %q", server.paid())
	}
}

func TestBrowserIsRefusedForEachWrongAnswerOfTheProvider(t *testing.T) {
	server, provider := serveWithProvider(t, "")
	b := browser.Open(t)
	refused := func(why string) {
		t.Helper()
		b.Sees(why)
		b.Go(server.URL)
		b.Sees("Sign in with your company account")
	}

	// A sign-in that was started elsewhere has a good code, and a state that is not this browser's.
	header, _ := server.want(303, "POST", "/signin/oidc", "")
	b.Go(header.Get("Location"))
	b.Fill("#subject", "1")
	b.Click("#login")
	refused("started in another browser")
	// The state must also match where the attempt's cookie is there.
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	server.ok(err)
	started, err := url.Parse(header.Get("Location"))
	server.ok(err)
	_, page := server.want(403, "GET", "/signin/callback?code=c&state="+started.Query().Get("state"), "", "Cookie", cookie.Name+"=secret=other")
	if !strings.Contains(page, "started in another browser") {
		t.Errorf("a wrong state got %s", page)
	}

	for _, wrong := range []struct {
		fault oidctest.Fault
		why   string
	}{
		{oidctest.Fault{Claims: oidctest.Claims{"nonce": "other"}}, "its nonce is of another sign-in"},
		{oidctest.Fault{Claims: oidctest.Claims{"aud": "other"}}, "its audience is another client"},
		{oidctest.Fault{Claims: oidctest.Claims{"aud": []string{"signoff", "other"}, "azp": "other"}}, "its audience is another client"},
		{oidctest.Fault{Claims: oidctest.Claims{"exp": time.Now().Add(-time.Minute).Unix()}}, "it has expired"},
		{oidctest.Fault{Claims: oidctest.Claims{"iss": "https://other.example"}}, "from another issuer"},
		{oidctest.Fault{OtherKey: true}, "its signature could not be verified"},
		{oidctest.Fault{Claims: oidctest.Claims{"sub": "2"}}, "two different subjects"},
		{oidctest.Fault{Claims: oidctest.Claims{"email": "ann@example.com", "email_verified": false}}, "has not verified your address"},
		{oidctest.Fault{Claims: oidctest.Claims{"groups": []string{"sales"}}}, "gives you no role"},
	} {
		provider.SetFault(wrong.fault)
		logInAs(b, server.URL, "1")
		refused(wrong.why)
	}
	if listed := server.output("token", "list", "--json"); listed != "[]" {
		t.Errorf("someone was listed: %s", listed)
	}
	provider.SetFault(oidctest.Fault{}) // being signed again is not what spoilt them
	logInAs(b, server.URL, "1")
	b.Sees("Nothing is waiting")
}

func TestBrowserFollowsTheProviderAndIsShutOutOnLeaving(t *testing.T) {
	server, provider := serveWithProvider(t, "valid_for: 9s")
	b := browser.Open(t)
	logInAs(b, server.URL, "1")
	b.Sees("Nothing is waiting")
	agent := server.output("token", "create", "laptop", "--role", "agent", "--owner", "ann@example.com")
	server.want(200, "GET", "/v1/calls", "", "Authorization", "Bearer "+agent)
	untilListed := func(text string) {
		for !strings.Contains(server.output("token", "list", "--json"), text) {
			time.Sleep(200 * time.Millisecond)
		}
	}

	provider.SetAccount("1", employee("ann@example.com", "audit"))
	untilListed(`"role":"viewer"`)
	provider.SetAccount("1", nil)
	untilListed("refused the refresh token")
	b.Sees("You are no longer signed in")
	server.want(401, "GET", "/v1/calls", "", "Authorization", "Bearer "+agent)

	stored, err := exec.Command("sh", "-c", "cat "+server.dir+"/ledger.db*").Output()
	server.ok(err)
	kept, issued := string(stored)+server.stop(), provider.RefreshTokens()
	for _, secret := range append(issued, oidctest.ClientSecret) {
		if strings.Contains(kept, secret) || len(issued) < 2 {
			t.Errorf("%s, among %d refresh tokens, is in the ledger or the log", secret, len(issued))
		}
	}
}

func TestBrowserWithNoRoleLeavesItsClaimsInTheLog(t *testing.T) {
	provider := oidctest.Start(t)
	server := newCompanyShop(t, provider.Issuer+"', groups_claim: 'teams", "").serve()
	provider.Register(server.URL + "/signin/callback")
	provider.SetAccount("1", employee("ann@example.com", "finance"))
	b := browser.Open(t)
	logInAs(b, server.URL, "1")
	b.Sees("gives you no role")
	want := regexp.MustCompile(`address=ann@example.com groups=\[\] absent_groups_claim=teams claims=.* groups `)
	if log := server.stop(); !want.MatchString(log) {
		t.Errorf("the log is %s", log)
	}
}

func TestCheckNamesAWrongIssuerOrClient(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t)
	provider.Register("http://127.0.0.1/signin/callback")
	for _, c := range []struct{ issuer, secret, want string }{
		{provider.Issuer, oidctest.ClientSecret, "is valid"},
		{provider.Issuer, "", "signin needs OIDC_KEY (for client_secret)"},
		{provider.Issuer, "a-wrong-secret", `does not take the client "signoff"`},
		{provider.Issuer + "/", oidctest.ClientSecret, "calls itself"},
		{provider.Issuer + "/realms/none", oidctest.ClientSecret, "has no discovery document"},
	} {
		s := newCompanyShop(t, c.issuer, "")
		s.env = append(s.env, "OIDC_KEY="+c.secret)
		out, err := s.command("check").CombinedOutput()
		if !strings.Contains(string(out), c.want) || (err == nil) != strings.Contains(string(out), "is valid") {
			t.Errorf("want %q, got %v: %s", c.want, err, out)
		}
	}
}

const proxySecret = "0123456789abcdef0123456789abcdef"

func newProxyShop(t *testing.T, trusted string) *shop {
	s := newShop(t, "signin:\n  proxy: {trusted: "+trusted+", secret: '${PROXY_KEY}', email_header: X-Email, groups_header: X-Groups}"+companyRoles)
	s.env = append(s.env, "PROXY_KEY="+proxySecret)
	return s
}

func TestBrowserIsSignedInByAProxysHeader(t *testing.T) {
	proxy := nginx.New(t)
	server := newProxyShop(t, "127.0.0.1").serve("serve", "--public-url", proxy.URL)
	proxy.Start(nginx.BasicAuth + `location / { proxy_pass http://` + server.Listen + `; ` + passHost + `
		proxy_set_header X-Email $remote_user@example.com; proxy_set_header X-Groups "sales, finance";
		proxy_set_header Signoff-Proxy-Secret ` + proxySecret + `; }`)
	call := server.ask(`{"amount":40}`)
	b := (&proxied{server, proxy}).browser()
	b.Go(server.URL + "/calls/" + call.ID)
	b.Click("#approve")
	b.Until("!!document.getElementById('notice')")
	server.ok(json.Unmarshal([]byte(server.output("show", call.ID, "--json")), &call))
	if fmt.Sprint(call.Votes) != "[staff@example.com]" {
		t.Errorf("the votes are %q", call.Votes)
	}
}

func TestAProxysHeaderNeedsItsAddressAndItsSecret(t *testing.T) {
	t.Parallel()
	ask := func(server *served, status int, email, groups, secret string) {
		t.Helper()
		server.want(status, "GET", "/v1/calls", "", "X-Email", email, "X-Groups", groups, "Signoff-Proxy-Secret", secret, "X-Forwarded-For", "10.0.4.1")
	}
	server := newProxyShop(t, "127.0.0.1").serve()
	ask(server, 200, "ann@example.com", "finance", proxySecret)
	ask(server, 401, "ann@example.com", "finance", "")
	ask(server, 401, "ann@example.com", "finance", proxySecret+"0")
	ask(server, 401, "ann", "finance", proxySecret)
	ask(server, 401, "ann@example.com", "sales", proxySecret)
	if listed := server.output("token", "list"); !strings.Contains(listed, "no access") {
		t.Errorf("leaving the group left %s", listed)
	}
	if log := server.stop(); !strings.Contains(log, "no role") || !strings.Contains(log, "[sales]") {
		t.Errorf("the log is %s", log)
	}

	elsewhere := newProxyShop(t, "10.0.4.0/24").serve()
	ask(elsewhere, 401, "ann@example.com", "finance", proxySecret)
	elsewhere.want(200, "GET", "/signin", "", "X-Email", "ann@example.com")
	if log := elsewhere.stop(); !strings.Contains(log, "signin.proxy.trusted does not list") {
		t.Errorf("the log is %s", log)
	}
}

func TestAToolDoesNotGetTheProxysSecret(t *testing.T) {
	t.Parallel()
	s := newProxyShop(t, "127.0.0.1")
	path := filepath.Join(s.dir, "signoff.yaml")
	text, err := os.ReadFile(path)
	s.ok(err)
	file, _, _ := strings.Cut(strings.Replace(string(text), "cat >> paid", "env > paid", 1), "rules:")
	s.ok(os.WriteFile(path, []byte(file), 0o600))
	s.output("approve", s.ask(`{"amount":1}`).ID, "--resume")
	if env := s.paid(); !strings.Contains(env, "PATH=") || strings.Contains(env, proxySecret) {
		t.Errorf("the tool's environment is %s", env)
	}
}

func TestNeitherAnAgentsOwnerNorTheUserItNamesByAddressApprovesItsCalls(t *testing.T) {
	t.Parallel()
	s := newShop(t, `rules: [{tool: "*", then: ask, approvers: ["group:finance"]}]`)
	ann := s.output("token", "create", "ann", "--role", "approver", "--group", "finance", "--email", "ann@example.com")
	bob := s.output("token", "create", "bob", "--role", "approver", "--group", "finance")
	agent := s.output("token", "create", "laptop", "--role", "agent", "--owner", "Ann")
	backend := s.output("token", "create", "backend", "--role", "agent")
	server := s.serve()
	post := func(token string, status int, path, body string, headers ...string) {
		t.Helper()
		server.want(status, "POST", path, body, append(headers, "Authorization", "Bearer "+token, "Content-Type", "application/json")...)
	}
	post(agent, 201, "/v1/runs", `{"agent":"shop","input":"{\"amount\":1}"}`)
	const message = `{"id":"c","messages":[{"id":"m","role":"user","parts":[{"type":"text","text":"{\"amount\":2}"}]}]}`
	post(agent, 200, "/v1/chat/shop", message)
	post(backend, 200, "/v1/chat/shop", message, "Signoff-Requester", "Ann@example.com")
	post(backend, 201, "/v1/calls", `{"tool":"wire","args":{},"requester":"ann@example.com"}`)
	var waiting []ledger.Call
	for len(waiting) < 4 {
		s.ok(json.Unmarshal([]byte(s.output("pending", "--json")), &waiting))
	}
	for _, call := range waiting {
		post(ann, 403, "/v1/calls/"+call.ID+"/approve", `{"digest":"`+call.Digest+`"}`)
		post(bob, 200, "/v1/calls/"+call.ID+"/approve", `{"digest":"`+call.Digest+`"}`)
	}
}
