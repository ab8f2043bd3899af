package signin

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/chat"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// requesterHeader names the end user for whom an agent's token acts.
const requesterHeader = "Signoff-Requester"

// ChatUsers returns a [chat.Config.Authorize] that takes agents' tokens. Each token is a login of its
// own, so that it reaches no other's conversations, whomever it names.
func ChatUsers(tokens token.Ring) func(*http.Request) (chat.User, error) {
	return func(r *http.Request) (chat.User, error) {
		t, err := tokens.Bearer(r.Context(), bearerToken(r))
		switch {
		case errors.Is(err, token.ErrUnknown):
			return chat.User{}, nil
		case err != nil:
			return chat.User{}, err
		case t.Role != inbox.Agent:
			return chat.User{}, errkind.Errorf(ledger.ErrForbidden, "%s has the role %q, and a chat takes the role %s", t.Name, t.Role, inbox.Agent)
		}
		user := chat.User{Name: t.Name, Program: true, Login: "token " + t.Name, Owner: t.Owner}
		named := r.Header.Values(requesterHeader)
		if len(named) == 0 {
			return user, nil
		}
		// Taking an empty name for none would put all of a faulty backend's users in one conversation.
		if len(named) > 1 || strings.TrimSpace(named[0]) == "" {
			return chat.User{}, errkind.Errorf(ledger.ErrForbidden, "%s must name one end user, or be left out", requesterHeader)
		}
		user.Program = false
		if user.Name, err = tokens.RequesterName(r.Context(), named[0]); err != nil {
			return chat.User{}, err
		}

		// The API shows an agent the runs that were started in its name.
		namesakes, err := tokens.Named(r.Context(), user.Name)
		if slices.ContainsFunc(namesakes, func(t token.Token) bool { return t.Role == inbox.Agent }) {
			return chat.User{}, errkind.Errorf(ledger.ErrForbidden, "%s must name an end user, and %.80q is an agent's name", requesterHeader, user.Name)
		}
		return user, err
	}
}

// HasSession reports whether a request comes from a browser that has signed in at a site.
func HasSession(r *http.Request, site *origin.Site, tokens token.Ring) (bool, error) {
	_, err := tokens.Session(r.Context(), site.Cookie(r, sessionCookie))
	if errors.Is(err, token.ErrUnknown) {
		return false, nil
	}
	return err == nil, err
}
