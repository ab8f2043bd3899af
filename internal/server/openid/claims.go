package openid

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff/internal/server/company"
)

var errNoIDToken = errors.New("there is none")

// verify returns the ID token among tokens, if the issuer has signed it for this client and it is in date.
func (c *Client) verify(ctx context.Context, p *provider, tokens *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return nil, errNoIDToken
	}
	idToken, err := p.verifier.Verify(ctx, raw)
	if err != nil {
		return nil, explainVerification(err)
	}
	var party struct {
		Authorized string `json:"azp"`
	}
	if err := idToken.Claims(&party); err != nil || idToken.Subject == "" {
		return nil, errors.New("it names no subject")
	}
	isShared := len(idToken.Audience) > 1 || party.Authorized != ""
	if isShared && party.Authorized != c.settings.ClientID {
		return nil, errOtherAudience
	}
	return idToken, nil
}

var errOtherAudience = errors.New("its audience is another client")

// explainVerification rewords the library's errors, which may quote an answer. Most have no type.
func explainVerification(err error) error {
	_, expired := errors.AsType[*oidc.TokenExpiredError](err)
	switch {
	case expired:
		return errors.New("it has expired, by this server's clock")
	case strings.Contains(err.Error(), "(not before)"):
		return errors.New("it is not valid yet, by this server's clock")
	case strings.Contains(err.Error(), "expected audience"):
		return errOtherAudience
	case strings.Contains(err.Error(), "different provider"):
		return errors.New("it is from another issuer")
	}
	return errors.New("its signature could not be verified")
}

// claims are those of an ID token, or of the userinfo endpoint.
type claims map[string]any

// get returns a claim by its name or, failing that, by a path such as realm_access.roles.
func (c claims) get(name string) any {
	if c[name] != nil {
		return c[name]
	}
	first, rest, _ := strings.Cut(name, ".")
	inner, ok := c[first].(map[string]any)
	if !ok {
		return nil
	}
	return claims(inner).get(rest)
}

// names lists the claims as [claims.get] takes them, in no order.
func (c claims) names() (names []string) {
	for name, value := range c {
		inner, _ := value.(map[string]any)
		if len(inner) == 0 {
			names = append(names, name)
		}
		for _, rest := range claims(inner).names() {
			names = append(names, name+"."+rest)
		}
	}
	return names
}

func (c claims) text(name string) string {
	text, _ := c.get(name).(string)
	return text
}

// texts returns a list's texts, or a text as a list of one.
func (c claims) texts(name string) (texts []string) {
	items, isList := c.get(name).([]any)
	if !isList {
		items = []any{c.get(name)}
	}
	for _, item := range items {
		text, _ := item.(string)
		if text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// identify reads who a subject is from their ID token, which may be nil, and from the userinfo
// endpoint whatever that lacks.
func (c *Client) identify(ctx context.Context, p *provider, tokens *oauth2.Token, idToken *oidc.IDToken, subject string) (company.Identity, error) {
	var signed, info claims
	if idToken != nil {
		if err := idToken.Claims(&signed); err != nil || idToken.Subject != subject {
			return company.Identity{}, errOtherSubject
		}
	}
	hasAddress := signed.text("email") != "" && signed.get(c.settings.VerifiedClaim) != nil
	hasGroups := signed.get(c.settings.GroupsClaim) != nil
	isWhole := hasAddress && hasGroups
	if !isWhole && p.UserInfoEndpoint() != "" {
		answer, err := p.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return company.Identity{}, explain("userinfo", err)
		}
		if err := answer.Claims(&info); err != nil || answer.Subject != subject {
			return company.Identity{}, errOtherSubject
		}
	}
	if signed == nil && info == nil {
		return company.Identity{}, errors.New("the provider gave no ID token, and has no userinfo endpoint")
	}
	id := company.Identity{
		Issuer: c.settings.Issuer, Subject: subject,
		DisplayName: cmp.Or(signed.text("name"), info.text("name")), Groups: signed.texts(c.settings.GroupsClaim),
	}
	if !hasGroups {
		id.Groups = info.texts(c.settings.GroupsClaim)
	}
	if !hasGroups && info.get(c.settings.GroupsClaim) == nil {
		id.Claims = slices.Compact(slices.Sorted(slices.Values(append(signed.names(), info.names()...))))
	}
	// An address and the word that it is verified must come from one place.
	source := signed
	if !hasAddress && info.text("email") != "" {
		source = info
	}
	var err error
	id.Email, err = c.verifiedAddress(source)
	return id, err
}

var errOtherSubject = company.Refusef("The provider's answers are about two different subjects.")

func (c *Client) verifiedAddress(from claims) (string, error) {
	written := from.text("email")
	address, ok := company.ParseAddress(written)
	flag := from.get(c.settings.VerifiedClaim)
	// Google only knows that such an account's holder once had the address.
	isOutsideGoogle := c.settings.Issuer == google && from.text("hd") == "" && !strings.HasSuffix(address, "@gmail.com")
	switch {
	case written == "":
		return "", company.Refusef("The provider gave no e-mail address for you. It must send the claim email.")
	case !ok:
		return "", company.Refusef("The provider gave %.80q as your e-mail address, which signoff cannot take as one.", written)
	case flag != true && flag != "true":
		return "", company.Refusef("The provider has not verified your address, %s: its claim %s is not true. Verify the address there, and try again.", address, c.settings.VerifiedClaim)
	case isOutsideGoogle:
		return "", company.Refusef("%s is a personal Google account. Use your company's.", address)
	}
	return address, nil
}
