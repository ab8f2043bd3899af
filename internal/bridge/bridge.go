// Package bridge converts between the journal's types and the public ones of package ledger.
package bridge

import (
	"context"

	"github.com/signoff-go/signoff/internal/bridge/hook"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// Package ledger is initialized before this one, so its hooks are set by now.
var (
	// Journal returns the journal behind a ledger, or nil for nil.
	Journal = hook.Journal.(func(*ledger.Ledger) *journal.Journal)
	// Ledger returns a ledger over a journal, or nil for nil.
	Ledger = hook.Ledger.(func(*journal.Journal) *ledger.Ledger)
	// Call returns a call as users see it. It shares nothing with the journal's.
	Call = hook.Call.(func(*journal.Call) ledger.Call)
	// Shown is [Call] for whoever is to decide on the call: it also sets [ledger.Call.Repeats].
	Shown = hook.Shown.(func(context.Context, *journal.Journal, *journal.Call) (ledger.Call, error))
	// Event returns a record as users see it.
	Event = hook.Event.(func(*journal.Record) (ledger.Event, error))
	// Decision returns a user's decision as the journal takes it.
	Decision = hook.Decision.(func(ledger.Decision) journal.Decision)
	// Quorums returns quorums as users see them. They share nothing with the journal's.
	Quorums = hook.Quorums.(func([]journal.Quorum) []ledger.Quorum)
	// Quorum returns a user's quorum as the journal takes it.
	Quorum = hook.Quorum.(func(ledger.Quorum) journal.Quorum)
	// Bounds returns the bounds that a view keeps to. Changing them changes the view.
	Bounds = hook.Bounds.(func(*ledger.View) *journal.View)
	// Mask returns a desk.Mask of the view that knows the secrets in some records of one run.
	Mask = hook.Mask.(func(*ledger.View, []journal.Record) any)
	// Masker returns a function that masks a stored call's public form with the secrets of its whole run.
	Masker = hook.Masker.(func(*ledger.View, context.Context) func(*journal.Call, ledger.Call) (ledger.Call, error))
)
