// Package origin knows the address at which the inbox is served, and keeps out the requests
// that are not meant for it.
package origin

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// MaxBody bounds a request's body. It leaves room for the largest arguments in a form,
// which can spell a byte in three.
const MaxBody = 4 << 20

// contentPolicy has no form-action. Browsers hold every redirect after a form to that list, and a
// login, or a proxy in front, sends them through origins that cannot be known here.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'"

// A Site is an address: an origin, which may be unknown, and a path under it.
type Site struct {
	// Origin is like "https://example.com", or empty. Path is like "/inbox", or empty.
	Origin, Path string

	host    string
	origins *http.CrossOriginProtection
}

var plainPath = lazy.Regexp(`^(/[\w~-][\w.~-]*)*$`)

// Parse reads a URL, or a path alone for a site that is only reached on this machine.
func Parse(address string) (*Site, error) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || u.RawQuery != "" || u.Fragment != "" || u.Opaque != "" || !plainPath().MatchString(strings.TrimRight(u.Path, "/")) ||
		(u.Scheme != "" || u.Host != "") && (u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("it must be like https://approvals.example.com or https://example.com/inbox, with no user, query or fragment")
	}
	s := &Site{Path: strings.TrimRight(u.Path, "/"), host: strings.ToLower(u.Hostname()), origins: http.NewCrossOriginProtection()}
	if u.Host == "" {
		return s, nil
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme] // which browsers leave out
	s.Origin = u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
	return s, s.origins.AddTrustedOrigin(s.Origin)
}

func (s *Site) String() string { return s.Origin + s.Path }

// Secure reports whether browsers reach the site over TLS.
func (s *Site) Secure() bool { return strings.HasPrefix(s.Origin, "https:") }

// RelativePath returns a request's path below the site's, whether or not a proxy has cut that off.
func (s *Site) RelativePath(r *http.Request) string {
	path := r.URL.Path
	if rest, ok := strings.CutPrefix(path, s.Path); ok && (rest == "" || rest[0] == '/') {
		path = rest
	}
	return "/" + strings.TrimPrefix(path, "/")
}

// A Door is what is served at a site.
type Door struct {
	// Name is that of its package, and what refusals call it.
	Name    string
	MaxBody int64
}

// Guard is [Site.GuardDoor] for the inbox.
func (s *Site) Guard(w http.ResponseWriter, r *http.Request) (status int, err error) {
	return s.GuardDoor(w, r, Door{Name: "inbox", MaxBody: MaxBody})
}

// GuardDoor sets the headers of every answer, and bounds the body. If the request is to be
// refused, it returns why, and with which status.
func (s *Site) GuardDoor(w http.ResponseWriter, r *http.Request, door Door) (status int, err error) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "strict-origin-when-cross-origin") // a login elsewhere checks the Origin of Sign out
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	switch {
	case !s.acceptsHost(r):
		return http.StatusMisdirectedRequest, fmt.Errorf("this %s does not answer to the name %.100q; if it should, make that its public URL (--public-url, or %[1]s.Config.URL)", door.Name, r.Host)
	case s.origins.Check(r) != nil:
		return http.StatusForbidden, fmt.Errorf("the request came from another site; open the %s itself, and try again there", door.Name)
	case r.ContentLength > door.MaxBody:
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the request is larger than the limit of %.3g MiB", float64(door.MaxBody)/(1<<20))
	}
	r.Body = http.MaxBytesReader(w, r.Body, door.MaxBody)
	return http.StatusOK, nil
}

// acceptsHost accepts the site's own host, and those that no stranger's DNS can stand behind:
// this machine's name for itself, and the very address that the request came in on.
func (s *Site) acceptsHost(r *http.Request) bool {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	ip, err := netip.ParseAddr(host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return host != "" && host == s.host || host == "localhost" || err == nil && (ip.IsLoopback() || ip == local.AddrPort().Addr().Unmap())
}
