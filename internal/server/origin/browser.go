package origin

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/lazy"
)

// WantsPage reports whether a request is a browser's, from following a link or sending a form.
func WantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// cookieName returns the site's name for a cookie. Browsers share a host's cookies among its ports,
// so each address has names of its own.
func (s *Site) cookieName(purpose string) string {
	return strings.TrimSuffix("signoff_"+ids.Sum(s.String())[:8]+"_"+purpose, "_")
}

// Cookie returns the value of the site's cookie for a purpose, or "" if the request has none.
func (s *Site) Cookie(r *http.Request, purpose string) string {
	cookie, err := r.Cookie(s.cookieName(purpose))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetCookie sets a cookie that scripts cannot read.
func (s *Site) SetCookie(w http.ResponseWriter, purpose, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(purpose), Value: value, Path: s.Path + "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: s.Secure(), SameSite: http.SameSiteLaxMode, // a link from a chat must arrive signed in
	})
}

// ClearCookie deletes a cookie, if the request has it.
func (s *Site) ClearCookie(w http.ResponseWriter, r *http.Request, purpose string) {
	if s.Cookie(r, purpose) != "" {
		s.SetCookie(w, purpose, "", -time.Second)
	}
}

// localAddress matches the addresses that cannot lead to another site.
var localAddress = lazy.Regexp(`^(/[\w~-][\w.~-]*)*/?(\?[!-~]*)?$`)

// HasPage reports whether an address with no origin is that of one of the site's pages, and so
// is safe to send a browser to.
func (s *Site) HasPage(address string) bool {
	return strings.HasPrefix(address, s.Path+"/") && localAddress().MatchString(address)
}

const (
	wantedCookie = "wanted"
	// wantedLife leaves time to ask someone for a sign-in link.
	wantedLife = 24 * time.Hour
	// maxWanted keeps the cookie within what browsers and proxies take.
	maxWanted = 3000
)

// RememberPage has a browser keep the page that it wants, for a sign-in that cannot carry the
// address along, such as one by a link.
func (s *Site) RememberPage(w http.ResponseWriter, page string) {
	value := url.QueryEscape(page)
	if s.HasPage(page) && len(value) <= maxWanted {
		s.SetCookie(w, wantedCookie, value, wantedLife)
	}
}

// TakeRememberedPage returns the page of [Site.RememberPage], or else the site's first, and has
// the browser forget it.
func (s *Site) TakeRememberedPage(w http.ResponseWriter, r *http.Request) string {
	s.ClearCookie(w, r, wantedCookie)
	page, _ := url.QueryUnescape(s.Cookie(r, wantedCookie))
	if !s.HasPage(page) {
		return s.Path + "/"
	}
	return page
}
