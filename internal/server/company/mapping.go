package company

import (
	"errors"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/inbox"
)

// Access is what someone may do. With no Role, it is nothing.
type Access struct {
	Role   inbox.Role `json:"role,omitempty"`
	Groups []string   `json:"groups,omitempty"`
	Admin  bool       `json:"admin,omitempty"`
}

// Equal reports whether both give the same.
func (a Access) Equal(b Access) bool {
	return a.Role == b.Role && a.Admin == b.Admin && slices.Equal(a.Groups, b.Groups)
}

// A Mapping says who gets what.
type Mapping struct {
	Approvers, Viewers, Admins Members
	// Groups defines groups by their members. Any other group is the company's of the same name.
	Groups map[string]Members
}

// Access returns what the mapping gives someone who has an address, and is in these of the company's groups.
func (m Mapping) Access(email string, groups []string) Access {
	var access Access
	switch {
	case m.Approvers.include(email, groups):
		access.Role = inbox.Approver
	case m.Viewers.include(email, groups):
		access.Role = inbox.Viewer
	default:
		return Access{}
	}
	access.Admin = m.Admins.include(email, groups)
	for _, name := range groups {
		if m.Groups[name] == nil {
			access.Groups = append(access.Groups, name)
		}
	}
	for name, members := range m.Groups {
		if members.include(email, groups) {
			access.Groups = append(access.Groups, name)
		}
	}
	slices.Sort(access.Groups)
	access.Groups = slices.Compact(access.Groups)
	return access
}

// Members are the people whom any of the matchers selects.
type Members []Matcher

func (members Members) include(email string, groups []string) bool {
	_, domain, _ := strings.Cut(email, "@")
	return slices.ContainsFunc(members, func(m Matcher) bool {
		switch m.kind {
		case byGroup:
			return slices.Contains(groups, m.value)
		case byDomain:
			return m.value == domain
		}
		return m.value == email
	})
}

// NeedGroups reports whether any of the members are selected by a group.
func (members Members) NeedGroups() bool {
	return slices.ContainsFunc(members, func(m Matcher) bool { return m.kind == byGroup })
}

// A Matcher selects people by one of the company's groups, their address, or its domain.
type Matcher struct{ kind, value string }

const (
	byGroup   = "group"
	byDomain  = "domain"
	byAddress = "address"
)

// ParseMatcher reads "group:NAME", "domain:NAME" or an address.
func ParseMatcher(text string) (Matcher, error) {
	email, isAddress := ParseAddress(text)
	kind, value, _ := strings.Cut(text, ":")
	_, isDomain := ParseAddress("someone@" + value)
	isName := value != "" && value == strings.TrimSpace(value)
	switch {
	case isAddress:
		return Matcher{byAddress, email}, nil
	case kind == byGroup && isName:
		return Matcher{byGroup, value}, nil
	case kind == byDomain && isDomain:
		return Matcher{byDomain, strings.ToLower(value)}, nil
	}
	return Matcher{}, errors.New(`write it like "group:finance", "domain:example.com" or ann@example.com`)
}
