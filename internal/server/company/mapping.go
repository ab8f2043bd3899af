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

// Within returns as much of a as the limit gives too.
func (a Access) Within(limit Access) Access {
	if a.Role == "" || limit.Role == "" {
		return Access{}
	}
	both := Access{Role: a.Role, Admin: a.Admin && limit.Admin}
	if limit.Role == inbox.Viewer {
		both.Role = inbox.Viewer
	}
	for _, group := range a.Groups {
		if slices.Contains(limit.Groups, group) {
			both.Groups = append(both.Groups, group)
		}
	}
	return both
}

// A Mapping says who gets what.
type Mapping struct {
	Approvers, Viewers, Admins Members
	// Groups defines groups by their members. Any other group is the company's of the same name.
	Groups map[string]Members
}

// Access returns what the mapping gives someone who has a login, and is in these of the company's groups.
func (m Mapping) Access(login string, groups []string) Access {
	var access Access
	switch {
	case m.Approvers.include(login, groups):
		access.Role = inbox.Approver
	case m.Viewers.include(login, groups):
		access.Role = inbox.Viewer
	default:
		return Access{}
	}
	access.Admin = m.Admins.include(login, groups)
	for _, name := range groups {
		if m.Groups[name] == nil {
			access.Groups = append(access.Groups, name)
		}
	}
	for name, members := range m.Groups {
		if members.include(login, groups) {
			access.Groups = append(access.Groups, name)
		}
	}
	slices.Sort(access.Groups)
	access.Groups = slices.Compact(access.Groups)
	return access
}

// Members are the people whom any of the matchers selects.
type Members []Matcher

func (members Members) include(login string, groups []string) bool {
	_, domain, _ := strings.Cut(login, "@")
	return slices.ContainsFunc(members, func(m Matcher) bool {
		switch m.kind {
		case byGroup:
			return slices.Contains(groups, m.value)
		case byDomain:
			return m.value == domain
		}
		return m.value == login
	})
}

// A Matcher selects people by one of the company's groups, their address's domain, or their login.
type Matcher struct{ kind, value string }

const (
	byGroup  = "group"
	byDomain = "domain"
	byUser   = "user"
)

// NeedsGroups reports whether the matcher selects by group.
func (m Matcher) NeedsGroups() bool { return m.kind == byGroup }

// ParseMatcher reads "group:NAME", "domain:NAME", "user:NAME" or an address.
func ParseMatcher(text string) (Matcher, error) {
	kind, value, hasKind := strings.Cut(text, ":")
	if !hasKind {
		value = text
	}
	login, isAddress := ParseAddress(value)
	_, isDomain := ParseAddress("someone@" + value)
	isName := value != "" && value == strings.TrimSpace(value)
	switch {
	case !hasKind && isAddress:
		return Matcher{byUser, login}, nil
	case kind == byGroup && hasKind && isName:
		return Matcher{byGroup, value}, nil
	case kind == byDomain && hasKind && isDomain, kind == byUser && hasKind && isName:
		return Matcher{kind, strings.ToLower(value)}, nil
	}
	return Matcher{}, errors.New(`write it like "group:finance", "domain:example.com" or ann@example.com`)
}
