// Package openid is signoff as the client of an OpenID provider. Its errors repeat nothing that
// the provider answered but a status or an error's code, since an answer can hold a token.
package openid

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/server/company"
)

// requestTimeout bounds each request to the provider.
const requestTimeout = 10 * time.Second

// google asks for refresh tokens in a way of its own, and has accounts for addresses that it does not run.
const google = "https://accounts.google.com"

// A Client signs people in at one provider. It first reaches the provider when it has to, so a
// server can start while that is down.
type Client struct {
	settings company.OIDC
	http     *http.Client
	found    atomic.Pointer[provider]
}

// A provider is what discovery found.
type provider struct {
	*oidc.Provider
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
}

// New returns a client.
func New(settings company.OIDC) *Client {
	// A redirect would take the client's secret, or a token, to an address that nobody has checked.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	// A code cannot be sent twice, so it must not be lost on a connection that the provider is closing.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	return &Client{settings: settings, http: &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: stay}}
}

// IsPrivate reports whether what is sent to an address is hidden from the network: by TLS, or
// by staying on this machine.
func IsPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	isLocal := ip.IsLoopback() || u.Hostname() == "localhost"
	return u.Scheme == "https" || u.Scheme == "http" && isLocal
}

func (c *Client) discover(ctx context.Context) (*provider, error) {
	known := c.found.Load()
	if known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, c.http), c.settings.Issuer)
	if err != nil {
		return nil, c.explainDiscovery(err)
	}
	var offers struct {
		Keys        string   `json:"jwks_uri"`
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := found.Claims(&offers); err != nil {
		return nil, c.explainDiscovery(err)
	}
	endpoint := found.Endpoint()
	addresses := []string{endpoint.AuthURL, endpoint.TokenURL, offers.Keys}
	if found.UserInfoEndpoint() != "" {
		addresses = append(addresses, found.UserInfoEndpoint())
	}
	for _, address := range addresses {
		if !IsPrivate(address) {
			return nil, fmt.Errorf("the issuer %s gives the endpoint %.200q, which is not an https address; correct the provider's own settings", c.settings.Issuer, address)
		}
	}
	// Left to guess, the library would send each refused code or refresh token a second time.
	endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if slices.Contains(offers.AuthMethods, "client_secret_post") && !slices.Contains(offers.AuthMethods, "client_secret_basic") {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	p := &provider{
		Provider: found,
		oauth:    oauth2.Config{ClientID: c.settings.ClientID, ClientSecret: c.settings.ClientSecret, Endpoint: endpoint, Scopes: c.scopes(offers.Scopes)},
		verifier: found.Verifier(&oidc.Config{ClientID: c.settings.ClientID}),
	}
	c.found.Store(p)
	return p, nil
}

// scopes returns those to ask for. Some providers refuse a request with one that they do not offer.
func (c *Client) scopes(offered []string) []string {
	scopes := slices.Clone(c.settings.Scopes)
	if scopes == nil {
		scopes = []string{oidc.ScopeEmail, oidc.ScopeProfile}
		for _, optional := range []string{"groups", oidc.ScopeOfflineAccess} {
			if slices.Contains(offered, optional) {
				scopes = append(scopes, optional)
			}
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Insert(scopes, 0, oidc.ScopeOpenID)
	}
	return scopes
}

func (c *Client) explainDiscovery(err error) error {
	issuer := c.settings.Issuer
	mismatch, isMismatch := errors.AsType[*oidc.IssuerMismatchError](err)
	unreached, isUnreached := errors.AsType[*url.Error](err)
	switch {
	case isMismatch && mismatch.Discovered != "":
		return fmt.Errorf("the issuer is written %s, but the provider there calls itself %.200q; write it exactly as the provider does", issuer, mismatch.Discovered)
	case isUnreached:
		return fmt.Errorf("the issuer %s cannot be reached: %w; check its address", issuer, unreached.Err)
	}
	return fmt.Errorf("the issuer %s has no discovery document at /.well-known/openid-configuration; give the address that the provider calls its issuer", issuer)
}

// Discover returns an error if the issuer is wrong, or cannot be reached.
func (c *Client) Discover(ctx context.Context) error {
	_, err := c.discover(ctx)
	return err
}

// Check returns an error if the issuer is wrong, or the provider does not know the client.
func (c *Client) Check(ctx context.Context) error {
	p, err := c.discover(ctx)
	if err != nil {
		return err
	}
	// A provider looks at the client before it looks at the code.
	_, err = p.oauth.Exchange(oidc.ClientContext(ctx, c.http), "signoff-check")
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		return nil
	case !isRefusal || refusal.Response.StatusCode >= http.StatusInternalServerError:
		return explain("token", err)
	case refusal.Response.StatusCode == http.StatusUnauthorized, slices.Contains([]string{"invalid_client", "unauthorized_client"}, errorCode(err)):
		return fmt.Errorf("the issuer %s does not take the client %q with this secret; check client_id and client_secret", c.settings.Issuer, c.settings.ClientID)
	}
	return nil
}

// plainCode matches the error codes of OAuth, and no token.
var plainCode = lazy.Regexp(`^[a-z_]{1,40}$`)

// errorCode returns the code with which the token endpoint refused a request, if it did.
func errorCode(err error) string {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || !plainCode().MatchString(refusal.ErrorCode) {
		return ""
	}
	return refusal.ErrorCode
}

// explain rewords the failure of a request to one of the provider's endpoints.
func explain(endpoint string, err error) error {
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	unreached, isUnreached := errors.AsType[*url.Error](err)
	switch {
	case errorCode(err) != "":
		return fmt.Errorf("the provider's %s endpoint answered %s", endpoint, errorCode(err))
	case isRefusal:
		return fmt.Errorf("the provider's %s endpoint answered with the status %d", endpoint, refusal.Response.StatusCode)
	case isUnreached:
		return fmt.Errorf("the provider's %s endpoint cannot be reached: %w", endpoint, unreached.Err)
	}
	return fmt.Errorf("the provider's %s endpoint gave no answer that can be used", endpoint)
}
