package chat

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/lazy"
)

// A User is who made a request. Users who differ in any field but Owner have separate conversations,
// so those must be the same at every visit.
type User struct {
	// Name is the [signoff.Request.By] of their messages. No two people may share one within the same
	// Data, and that includes the staff.
	Name string
	// Data, such as a tenant, is the [signoff.Request.Data] of their conversations.
	Data map[string]string
	// Program means that Name is not a person's. It can confirm nothing, so staff are asked instead.
	Program bool
	// Login names who vouches for Name, if there are several that must not reach each other's users.
	Login string
	// Owner is the person who answers for the program that sends the messages: see [signoff.Request.AgentOwner].
	Owner string
}

// ConversationID returns the ledger's id of the conversation that the user's page calls id. Each
// user has ids of their own with each agent, so that nobody can take or probe another's.
func (u User) ConversationID(agent, id string) string {
	return id + "@" + ids.Sum(u.key(), agent)
}

// key is equal for equal users.
func (u User) key() string {
	fields := []string{u.Login, u.Name, strconv.FormatBool(u.Program)}
	for _, name := range slices.Sorted(maps.Keys(u.Data)) {
		fields = append(fields, name, u.Data[name])
	}
	return ids.Sum(fields...)
}

// hasUsableName reports whether the ledger would store the name as it is, and take it for a person's.
func (u User) hasUsableName() bool {
	reserved := strings.EqualFold(u.Name, desk.Anonymous) || strings.EqualFold(u.Name, desk.ByRule)
	return !reserved && plainName().MatchString(u.Name)
}

var (
	plainName = lazy.Regexp(`^[^\p{Cc}\x{FFFD}]{1,256}$`)
	// plainID matches the ids that are one segment of a path, however a proxy decodes that.
	plainID = lazy.Regexp(`^[\w~-][\w.~:@-]{0,127}$`)
)
