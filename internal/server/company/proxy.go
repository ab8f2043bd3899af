package company

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/ids"
)

const (
	// ProxyIssuer is the [Identity.Issuer] of those whom a proxy names.
	ProxyIssuer = "proxy"
	// SecretHeader carries [Proxy.Secret], unless that comes as the password of Basic authentication.
	SecretHeader = "Signoff-Proxy-Secret"
)

// A Proxy signs people in, and names them in headers.
type Proxy struct {
	// Trusted are the addresses that it connects from.
	Trusted []netip.Prefix
	// Secret tells it from any other program at those addresses, such as an agent's shell.
	Secret string
	// EmailHeader is required, and the other two are optional.
	EmailHeader, GroupsHeader, SubjectHeader string
	// SignOutURL, if set, is where a browser ends its session with the proxy.
	SignOutURL string
}

// ErrNotFromProxy means that a request names nobody, or that its headers are not to be believed.
var ErrNotFromProxy = errors.New("the request was not signed in by the proxy")

// Identify returns whom the proxy says that a request is from. Its error is an [ErrNotFromProxy] or an [ErrRefused].
func (p *Proxy) Identify(r *http.Request) (Identity, error) {
	switch {
	case strings.Join(r.Header.Values(p.EmailHeader), "") == "":
		return Identity{}, ErrNotFromProxy
	case !p.trusts(r.RemoteAddr):
		return Identity{}, fmt.Errorf("%w: it came from %s, which signin.proxy.trusted does not list", ErrNotFromProxy, r.RemoteAddr)
	case !p.hasSecret(r):
		return Identity{}, fmt.Errorf("%w: it lacks the secret, in %s or as a Basic password", ErrNotFromProxy, SecretHeader)
	}
	for _, name := range []string{p.EmailHeader, p.GroupsHeader, p.SubjectHeader} {
		if len(r.Header.Values(name)) > 1 {
			return Identity{}, Refusef("The header %s came more than once. The proxy must replace a browser's own, and not add to it.", name)
		}
	}
	written := r.Header.Get(p.EmailHeader)
	email, isAddress := ParseAddress(written)
	if !isAddress {
		return Identity{}, Refusef("The header %s holds %.80q, which is not one e-mail address.", p.EmailHeader, written)
	}
	id := Identity{Issuer: ProxyIssuer, Subject: r.Header.Get(p.SubjectHeader), Email: email}
	if p.SubjectHeader != "" && id.Subject == "" {
		return Identity{}, Refusef("The proxy did not send the header %s.", p.SubjectHeader)
	}
	for group := range strings.SplitSeq(r.Header.Get(p.GroupsHeader), ",") {
		if strings.TrimSpace(group) != "" {
			id.Groups = append(id.Groups, strings.ToValidUTF8(strings.TrimSpace(group), "\uFFFD"))
		}
	}
	return id, nil
}

// trusts goes by the other end of the connection. X-Forwarded-For is anybody's to write.
func (p *Proxy) trusts(remote string) bool {
	peer, err := netip.ParseAddrPort(remote)
	ip := peer.Addr().Unmap().WithZone("")
	return err == nil && slices.ContainsFunc(p.Trusted, func(network netip.Prefix) bool { return network.Contains(ip) })
}

func (p *Proxy) hasSecret(r *http.Request) bool {
	isSecret := func(given string) bool {
		return given != "" && subtle.ConstantTimeCompare([]byte(ids.Sum(given)), []byte(ids.Sum(p.Secret))) == 1
	}
	_, password, _ := r.BasicAuth()
	return isSecret(r.Header.Get(SecretHeader)) || isSecret(password)
}
