package company

import (
	"errors"
	"maps"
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

// RoleOf returns the role that everyone whom a matcher selects is sure to get, or "".
func (m Mapping) RoleOf(people Matcher) inbox.Role {
	switch {
	case m.Approvers.cover(people):
		return inbox.Approver
	case m.Viewers.cover(people):
		return inbox.Viewer
	}
	return ""
}

// MakesOnlyViewers reports whether the mapping has a group's members as viewers, and gives no sign
// that any of them is an approver.
func (m Mapping) MakesOnlyViewers(group string) bool {
	members := m.Groups[group]
	if members == nil {
		members = Members{{byGroup, group}}
	}
	approvesByDomain := len(m.Approvers.values(byDomain)) > 0
	mayApprove := func(people Matcher) bool {
		return m.RoleOf(people) != inbox.Viewer || people.kind == byGroup && approvesByDomain
	}
	return !slices.ContainsFunc(members, mayApprove)
}

// GroupNames returns the groups that the mapping defines or names.
func (m Mapping) GroupNames() []string {
	return append(slices.Sorted(maps.Keys(m.Groups)), m.all().values(byGroup)...)
}

// Addresses returns those that the mapping names.
func (m Mapping) Addresses() []string { return m.all().values(byAddress) }

func (m Mapping) all() Members {
	all := slices.Concat(m.Approvers, m.Viewers, m.Admins)
	for _, name := range slices.Sorted(maps.Keys(m.Groups)) {
		all = append(all, m.Groups[name]...)
	}
	return all
}

// Members are the people whom any of the matchers selects.
type Members []Matcher

func (members Members) include(email string, groups []string) bool {
	return slices.ContainsFunc(members, func(m Matcher) bool { return m.Selects(email, groups) })
}

// cover reports whether the members are sure to include everyone whom a matcher selects.
func (members Members) cover(m Matcher) bool {
	return slices.Contains(members, m) || m.kind == byAddress && members.include(m.value, nil)
}

func (members Members) values(kind string) (values []string) {
	for _, m := range members {
		if m.kind == kind {
			values = append(values, m.value)
		}
	}
	return values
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

// Selects reports whether the matcher takes someone who has an address, and is in these of the company's groups.
func (m Matcher) Selects(email string, groups []string) bool {
	_, domain, _ := strings.Cut(email, "@")
	switch m.kind {
	case byGroup:
		return slices.Contains(groups, m.value)
	case byDomain:
		return m.value == domain
	}
	return m.value == email
}

// String writes the matcher as [ParseMatcher] reads it.
func (m Matcher) String() string {
	if m.kind == byAddress {
		return m.value
	}
	return m.kind + ":" + m.value
}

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
