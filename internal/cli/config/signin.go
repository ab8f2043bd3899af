package config

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/openid"
)

// signIn is the file's key signin.
type signIn struct {
	company.Settings
	missing missingVars
	admins  *node
}

// SignIn returns the file's company sign-in, or nil if it has none. Its error names the environment
// variables that are lacking.
func (f *File) SignIn() (*company.Settings, error) {
	if f.signIn == nil {
		return nil, nil
	}
	if err := f.signIn.missing.explain("signin"); err != nil {
		return nil, err
	}
	return &f.signIn.Settings, nil
}

func (l *loader) readSignIn(n *node) error {
	s := &signIn{Settings: company.Settings{ValidFor: company.DefaultValidFor}}
	l.file.signIn = s
	s.Mapping.Groups = map[string]company.Members{}
	needsGroups := false
	readMembers := func(n *node) (company.Members, error) {
		found, err := members(n)
		needsGroups = needsGroups || found.NeedGroups()
		return found, err
	}
	err := n.read(keys{
		"oidc":      into(&s.OIDC, l.readOIDC),
		"proxy":     into(&s.Proxy, l.readProxy),
		"approvers": into(&s.Mapping.Approvers, readMembers),
		"viewers":   into(&s.Mapping.Viewers, readMembers),
		"admins":    into(&s.Mapping.Admins, readMembers),
		"groups": each(func(n *node) (err error) {
			s.Mapping.Groups[n.key], err = readMembers(n)
			return err
		}),
		"valid_for": into(&s.ValidFor, (*node).duration),
	})
	s.admins = n.get("admins")
	s.Recheck = min(company.MaxRecheck, s.ValidFor/3) // so that one failed try ends nobody's access
	switch {
	case err != nil:
		return err
	case (s.OIDC == nil) == (s.Proxy == nil):
		return n.errorf("signin takes either oidc or proxy; give exactly one of them")
	case s.Mapping.Approvers == nil && s.Mapping.Viewers == nil:
		return n.errorf(`signin gives nobody a role; add approvers or viewers, as in approvers: ["group:finance"]`)
	case needsGroups && s.Proxy != nil && s.Proxy.GroupsHeader == "":
		return n.get("proxy").errorf("signin selects people by group, but the proxy names none; add groups_header")
	}
	return nil
}

func members(n *node) (found company.Members, _ error) {
	items, err := oneOrMore(`["group:finance", ann@example.com]`)(n)
	for _, item := range items {
		matcher, err := company.ParseMatcher(item.text)
		if err != nil {
			return nil, item.errorf("%.80q in %s selects nobody; %v", item.text, n.key, err)
		}
		found = append(found, matcher)
	}
	return found, err
}

func (l *loader) readOIDC(n *node) (*company.OIDC, error) {
	oidc := &company.OIDC{GroupsClaim: "groups", VerifiedClaim: "email_verified", AskConsent: true}
	err := n.read(keys{
		"issuer":         into(&oidc.Issuer, l.issuer),
		"client_id":      into(&oidc.ClientID, l.signInValue),
		"client_secret":  into(&oidc.ClientSecret, l.signInSecret),
		"scopes":         into(&oidc.Scopes, names("[openid, email, groups]")),
		"groups_claim":   into(&oidc.GroupsClaim, (*node).word),
		"verified_claim": into(&oidc.VerifiedClaim, (*node).word),
		"ask_consent":    into(&oidc.AskConsent, (*node).bool),
	})
	if err != nil {
		return nil, err
	}
	return oidc, n.requireKeys("issuer", "client_id", "client_secret")
}

func (l *loader) issuer(n *node) (string, error) {
	issuer, err := l.address(n, "https://login.example.com", &l.file.signIn.missing, n.key)
	if issuer != "" && !openid.IsPrivate(issuer) {
		return "", n.errorf("the issuer is on another machine, where http would send the client's secret in clear; give its https address")
	}
	return issuer, err
}

// minProxySecret keeps the secret from being guessed by a program at a trusted address.
const minProxySecret = 24

func (l *loader) readProxy(n *node) (*company.Proxy, error) {
	proxy := &company.Proxy{}
	err := n.read(keys{
		"trusted":        into(&proxy.Trusted, networks),
		"secret":         into(&proxy.Secret, l.signInSecret),
		"email_header":   into(&proxy.EmailHeader, signInHeader),
		"groups_header":  into(&proxy.GroupsHeader, signInHeader),
		"subject_header": into(&proxy.SubjectHeader, signInHeader),
		"signout_url":    into(&proxy.SignOutURL, (*node).word),
	})
	switch {
	case err != nil:
		return nil, err
	case proxy.Secret != "" && len(proxy.Secret) < minProxySecret:
		return nil, n.get("secret").errorf("the proxy's secret has fewer than %d characters; make one with: openssl rand -hex 32", minProxySecret)
	}
	return proxy, n.requireKeys("trusted", "secret", "email_header")
}

func networks(n *node) (found []netip.Prefix, _ error) {
	items, err := oneOrMore("[127.0.0.1, 10.0.4.0/24]")(n)
	for _, item := range items {
		network, err := netip.ParsePrefix(item.text)
		if ip, notOne := netip.ParseAddr(item.text); notOne == nil {
			network, err = ip.Unmap().Prefix(ip.Unmap().BitLen())
		}
		switch {
		case err != nil:
			return nil, item.errorf("%.80q is not an address that a proxy can connect from; write an IP address with no port, like 127.0.0.1, or a network, like 10.0.4.0/24", item.text)
		case network.Addr().IsUnspecified():
			return nil, item.errorf("%s does not single out a proxy; list the addresses that it connects from", item.text)
		}
		found = append(found, network)
	}
	return found, err
}

var plainHeader = lazy.Regexp(`^[A-Za-z][\w-]*$`)

func signInHeader(n *node) (string, error) {
	name, err := n.word()
	if err == nil && !plainHeader().MatchString(name) {
		err = n.errorf("%s is not a header's name; write it like X-Forwarded-Email", n.key)
	}
	return name, err
}

// signInValue returns a value of signin. If a variable in it is unset, it notes that and returns "".
func (l *loader) signInValue(n *node) (string, error) {
	value, variables, err := n.value()
	unset := slices.IndexFunc(variables, func(name string) bool { return trimmedEnv(name) == "" })
	switch {
	case err != nil:
		return "", err
	case unset >= 0:
		l.file.signIn.missing = append(l.file.signIn.missing, missingVar{variables[unset], n.key})
		return "", nil
	case strings.TrimSpace(value) == "":
		return "", n.errorf("%s is empty; give it a value", n.key)
	}
	return strings.TrimSpace(value), nil
}

// signInSecret also keeps the value from tools and logs.
func (l *loader) signInSecret(n *node) (string, error) {
	secret, err := l.signInValue(n)
	if secret != "" {
		l.secrets.addOwn(secret)
	}
	return secret, err
}

func (n *node) requireKeys(keys ...string) error {
	for _, key := range keys {
		if n.get(key) == nil {
			return n.errorf("%s has no %s; it needs all of %s", n.key, key, strings.Join(keys, ", "))
		}
	}
	return nil
}
