package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// A selection holds the flags that narrow a list or a report. The zero value selects all.
type selection struct {
	appName, agent, tenant string
	data                   pairs
	// These select among calls alone.
	run, tool, decider string
	limit              int
	newest             bool
	// mine, if set, says which calls wait for the person at the command line.
	mine func(ledger.Call) bool
}

func (s *selection) registerRunFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.appName, "app", "", "only the app with this `NAME`")
	cmd.Flags().StringVar(&s.agent, "agent", "", "only the agent with this `NAME`")
	cmd.Flags().StringVar(&s.tenant, "tenant", "", "only runs that were started with --data tenant=`NAME`")
	cmd.Flags().Var(&s.data, "data", "only runs that were started with this pair; may be repeated")
}

func (s *selection) registerToolFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.tool, "tool", "", "only calls to the tool with this `NAME`")
}

func (s *selection) registerCallFlags(cmd *cobra.Command) {
	s.registerRunFlags(cmd)
	s.registerToolFlag(cmd)
	cmd.Flags().StringVar(&s.decider, "decider", "", "only calls that the person of this `NAME` voted on, decided, settled or canceled")
}

func (s *selection) registerLimitFlags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.limit, "limit", 0, "at most `N`")
	cmd.Flags().BoolVar(&s.newest, "newest", false, "list the newest first")
}

// addTenant turns --tenant into the pair of data that it stands for.
func (s *selection) addTenant() error {
	if s.tenant == "" {
		return nil
	}
	if err := s.data.Set(ledger.TenantKey + "=" + s.tenant); err != nil {
		return usageErrorf("--tenant and --data both name the tenant; leave one out")
	}
	return nil
}

// openFiltered opens the ledger for a command that has a selection.
func (a *app) openFiltered(ctx context.Context, s *selection) error {
	if err := s.addTenant(); err != nil {
		return err
	}
	return a.openCurrent(ctx)
}

func (s *selection) filter() ledger.Filter {
	return ledger.Filter{App: s.appName, Agent: s.agent, Data: s.data, Limit: s.limit, Newest: s.newest}
}

// matches applies the flags that the ledger has no filter for.
func (s *selection) matches(call ledger.Call) bool {
	if s.tool != "" && call.Tool != s.tool {
		return false
	}
	if s.mine != nil && !s.mine(call) {
		return false
	}
	return s.decider == "" || desk.TookPart(call, s.decider)
}

func (s *selection) truncate(calls []ledger.Call) []ledger.Call {
	if s.limit > 0 && len(calls) > s.limit {
		return calls[:s.limit]
	}
	return calls
}

// listCommand returns the command line that lists the selected calls in a state.
func (a *app) listCommand(s selection, state string) string {
	words := []string{"calls", "--state", state}
	for _, flag := range [][]string{{"--app", s.appName}, {"--run", s.run}, {"--agent", s.agent}, {"--tool", s.tool}, {"--decider", s.decider}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.data)) {
		words = append(words, "--data", key+"="+s.data[key])
	}
	return a.commandLine(words...)
}

// deskFor shows the app of this name or, if that is empty, the whole ledger.
func (a *app) deskFor(appName string) *desk.Desk {
	if appName == "" {
		return a.desk()
	}
	return desk.New(a.ledger, ledger.Scope{App: appName, AllRuns: true, Reveal: a.reveal}, desk.Options{})
}

// These can stand in place of a call's state, to select calls by.
const (
	confirming   = string(desk.Confirming)
	contradicted = string(desk.Contradicted)
	unsettled    = string(desk.Unsettled)
)

func isUnsettled(charge ledger.Charge) bool { return charge.State == ledger.ChargeUnsettled }

// isInState reports whether a call has a state, or is confirming, contradicted or unsettled.
func isInState(call ledger.Call, state string) bool {
	switch state {
	case confirming:
		return call.Confirming
	case contradicted:
		return call.Conflict != "" && call.AcknowledgedBy == ""
	case unsettled:
		return slices.ContainsFunc(call.Charges, isUnsettled)
	}
	return string(call.State) == state
}

// searchesFor returns searches that, between them, find every call in a state.
func searchesFor(state string) []desk.Search {
	switch state {
	case "":
		return []desk.Search{{}}
	case confirming, contradicted:
		return []desk.Search{{Flag: desk.Flag(state)}}
	case unsettled:
		// Only a call that has ended gets that flag, and only if it is not contradicted too.
		open := []ledger.State{ledger.Pending, ledger.Approved, ledger.Running, ledger.External, ledger.Unknown}
		return []desk.Search{{Flag: desk.Unsettled}, {Flag: desk.Contradicted}, {States: open}}
	}
	return []desk.Search{{States: []ledger.State{ledger.State(state)}}}
}

// findCalls returns the selected calls that are in any of the states or, given none, all.
func (a *app) findCalls(ctx context.Context, s selection, states ...string) ([]ledger.Call, error) {
	if len(states) == 0 {
		states = []string{""}
	}
	calls, seen := []ledger.Call{}, map[string]bool{}
	for _, state := range states {
		for _, search := range searchesFor(state) {
			found, err := a.searchCalls(ctx, s, search, state)
			if err != nil {
				return nil, err
			}
			for _, call := range found {
				if !seen[call.ID] {
					calls = append(calls, call)
				}
				seen[call.ID] = true
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b ledger.Call) int {
		if s.newest {
			return b.RequestedAt.Compare(a.RequestedAt)
		}
		return a.RequestedAt.Compare(b.RequestedAt)
	})
	return s.truncate(calls), nil
}

// searchCalls returns the selected calls in a state that one search finds.
func (a *app) searchCalls(ctx context.Context, s selection, search desk.Search, state string) (found []ledger.Call, _ error) {
	const batch = 200
	search.Run, search.Agent, search.Data, search.Newest = s.run, s.agent, s.data, s.newest
	for call, err := range a.deskFor(s.appName).Scan(ctx, search, batch) {
		if err != nil {
			return nil, err
		}
		inState := state == "" || isInState(call.Call, state)
		if !inState || !s.matches(call.Call) {
			continue
		}
		found = append(found, call.Call)
		if len(found) == s.limit {
			break
		}
	}
	return found, nil
}
