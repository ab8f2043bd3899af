// Package company says what a company's own login means to signoff: who someone is, by an
// OpenID provider or a proxy's headers, and what the file's mapping gives them.
package company

import (
	"errors"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/lazy"
)

// Settings are the file's key signin. Exactly one of OIDC and Proxy is set.
type Settings struct {
	OIDC    *OIDC
	Proxy   *Proxy
	Mapping Mapping
	// ValidFor is how long access lasts after the company last vouched for someone.
	ValidFor time.Duration
	// Recheck is how often the provider is asked about each person who has a refresh token.
	Recheck time.Duration
}

const (
	// DefaultValidFor is [Settings.ValidFor] unless the file sets it.
	DefaultValidFor = 12 * time.Hour
	// MaxRecheck is [Settings.Recheck] unless access lasts too briefly for it.
	MaxRecheck = 10 * time.Minute
)

// OIDC describes an OpenID provider, and signoff as its client.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// Scopes, if set, are asked for in place of those that follow from what the provider offers.
	Scopes []string
	// GroupsClaim and VerifiedClaim name the claims that hold someone's groups, and whether
	// their address is verified.
	GroupsClaim, VerifiedClaim string
	// AskConsent sends prompt=consent with a request for a refresh token, as the standard has it.
	AskConsent bool
}

// An Identity is what the company says of someone.
type Identity struct {
	// Issuer is the provider's, or [ProxyIssuer]. Subject is its lasting id for them, which a proxy may not give.
	Issuer, Subject string
	// Email is verified, and in lower case.
	Email       string
	DisplayName string
	Groups      []string
	// Claims names those that a provider sent, if the one for groups was not among them.
	Claims []string
}

// ErrRefused is the kind of error which says why someone is not let in, in words for them to read.
var ErrRefused = errors.New("company sign-in was refused")

// ErrNoRole is the [ErrRefused] of someone to whom the mapping gives nothing.
var ErrNoRole = Refusef("no role")

// Refusef returns an [ErrRefused].
func Refusef(format string, a ...any) error { return errkind.Errorf(ErrRefused, format, a...) }

// address takes ASCII alone, since other letters can pass for it or turn into it in lower case.
// With no colon, an address is never read as a group.
var address = lazy.Regexp(`^\w[\w.%+'=#&-]*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$`)

const maxAddress = 254

// ParseAddress returns an e-mail address in lower case, and whether text is one.
func ParseAddress(text string) (string, bool) {
	if len(text) > maxAddress || !address().MatchString(text) {
		return "", false
	}
	return strings.ToLower(text), true
}
