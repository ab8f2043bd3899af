// Package oidctest runs a real OpenID provider, npm's oidc-provider, for tests.
package oidctest

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/signoff-go/signoff/internal/testkit/npm"
)

// The one client that a provider knows.
const (
	ClientID     = "signoff"
	ClientSecret = "the-test-client's secret/+%"
)

// Claims are an account's, or an ID token's.
type Claims = map[string]any

// A Provider requires PKCE, and replaces a refresh token each time that it is used. Its login page
// has the field #subject and the button #login.
type Provider struct {
	Issuer string

	t        testing.TB
	commands *json.Encoder
	answers  *json.Decoder
}

// Start starts one that lasts as long as the test, or skips the test where it is not installed. It
// answers 503 until [Provider.Register].
func Start(t testing.TB) *Provider {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	cmd := exec.Command("node", "provider.mjs")
	cmd.Dir, cmd.Stderr = npm.Project(t, filepath.Join(filepath.Dir(source), "provider"), "oidc-provider"), t.Output()
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	p := &Provider{t: t, commands: json.NewEncoder(in), answers: json.NewDecoder(out)}
	if err := p.answers.Decode(&p.Issuer); err != nil {
		t.Fatalf("starting the provider: %v", err)
	}
	return p
}

func (p *Provider) send(command map[string]any) (refreshTokens []string) {
	p.t.Helper()
	if err := errors.Join(p.commands.Encode(command), p.answers.Decode(&refreshTokens)); err != nil {
		p.t.Fatalf("the provider: %v", err)
	}
	return refreshTokens
}

// Register makes the client known, with the addresses that browsers may be sent back to.
func (p *Provider) Register(redirectURLs ...string) {
	p.send(map[string]any{"client": map[string]any{"client_id": ClientID, "client_secret": ClientSecret, "redirect_uris": redirectURLs}})
}

// SetAccount adds or changes an account. With nil claims, it deletes it.
func (p *Provider) SetAccount(subject string, claims Claims) {
	p.send(map[string]any{"subject": subject, "claims": claims})
}

// A Fault spoils ID tokens: it replaces claims, and signs again with the right key or another.
type Fault struct {
	Claims   Claims `json:"claims"`
	OtherKey bool   `json:"other_key"`
}

// SetFault applies a fault to every later ID token.
func (p *Provider) SetFault(fault Fault) { p.send(map[string]any{"fault": fault}) }

// RefreshTokens returns all that it has given out.
func (p *Provider) RefreshTokens() []string { return p.send(map[string]any{}) }
