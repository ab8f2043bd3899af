package token

import (
	"context"
	"slices"

	"github.com/signoff-go/signoff/inbox"
)

// FindApprover returns the exact name of the approver who is meant by a name or an address, and who
// can cover for someone on all of the ring's calls. Otherwise the error is a [ledger.ErrInvalid].
func (r Ring) FindApprover(ctx context.Context, typed string) (string, error) {
	all, err := r.List(ctx)
	if err != nil {
		return "", err
	}
	at := indexOf(all, typed)
	switch {
	case at < 0:
		approvers := slices.DeleteFunc(all, func(t Token) bool { return t.Role != inbox.Approver })
		return "", invalidf("there is no approver named %.80q; %sthey must have a token, or have signed in once", typed, Guess(typed, approvers))
	case all[at].Role != inbox.Approver:
		return "", invalidf("%s is not an approver, and so cannot vote for anyone; name someone who is", all[at].Name)
	case !all[at].Covers(r.app): // another app may have someone else of that name
		return "", invalidf("%s keeps to the app %q, and this would be for every app; delegate in that app's inbox, or with --app", all[at].Name, all[at].App)
	}
	return all[at].Name, nil
}
