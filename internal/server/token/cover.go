package token

import (
	"context"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/spelling"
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
		var names []string
		for _, t := range all {
			if t.Role == inbox.Approver {
				names = append(names, t.Name)
			}
		}
		return "", invalidf("there is no approver named %.80q; %sthey must have a token, or have signed in once", typed, spelling.Guess(typed, names))
	case all[at].Role != inbox.Approver:
		return "", invalidf("%s is not an approver, and so cannot vote for anyone; name someone who is", all[at].Name)
	case !all[at].Covers(r.app): // another app may have someone else of that name
		return "", invalidf("%s keeps to the app %q, and this would be for every app; delegate in that app's inbox, or with --app", all[at].Name, all[at].App)
	}
	return all[at].Name, nil
}
