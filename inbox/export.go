package inbox

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// export sends every call that the history's filters select, a page at a time.
func (r *request) export(name, mediaType, start string, write func(ledger.Call) error) error {
	s, err := r.search(nil)
	if err != nil {
		return err
	}
	s.Newest, s.After = true, ""
	calls, next, err := r.find(r.Context(), s, pageSize)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", mediaType)
	r.w.Header().Set("Content-Disposition", "attachment; filename="+name)
	for _, err = io.WriteString(r.w, start); err == nil; calls, next, err = r.find(r.Context(), s, pageSize) {
		_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(writeTimeout))
		for _, call := range calls {
			err = cmp.Or(err, write(call.Call))
		}
		s.After = next
		if next == "" || err != nil {
			break
		}
	}
	if err != nil {
		r.inbox.statusOf(r.Context(), err) // which logs it
		panic(http.ErrAbortHandler)        // so that a part cannot pass for the whole
	}
	return nil
}

func (r *request) exportLines() error {
	enc := json.NewEncoder(r.w)
	return r.export("signoff-history.jsonl", "application/jsonl", "", func(c ledger.Call) error { return enc.Encode(c) })
}

func (r *request) exportCSV() error {
	return r.export("signoff-history.csv", csvMediaType, csvHeader(callColumns), func(c ledger.Call) error {
		return writeCSVRow(r.w, callColumns, &c)
	})
}

// callColumns are those of the history's CSV. Programs go by their order, so add new ones at the end.
var callColumns = []column[*ledger.Call]{
	{"id", func(c *ledger.Call) cell { return textCell(c.ID) }},
	{"run", func(c *ledger.Call) cell { return textCell(c.Run) }},
	{"agent", func(c *ledger.Call) cell { return textCell(c.Agent) }},
	{"tool", func(c *ledger.Call) cell { return textCell(c.Tool) }},
	{"state", func(c *ledger.Call) cell { return cell(c.State) }},
	{"args", func(c *ledger.Call) cell { return textCell(cmp.Or(textOf(jsontext.Value(c.Args)), c.RawArgs)) }},
	{"edited", func(c *ledger.Call) cell { return cell(strconv.FormatBool(c.Edited)) }},
	{"cost", func(c *ledger.Call) cell { return amountCell(c.Cost) }},
	{"spent", func(c *ledger.Call) cell { return amountCell(c.Spent) }},
	{"reason", func(c *ledger.Call) cell { return textCell(c.Reason) }},
	{"rule", func(c *ledger.Call) cell { return textCell(c.Rule) }},
	{"requested_by", func(c *ledger.Call) cell { return textCell(c.RequestedBy) }},
	{"requested_at", func(c *ledger.Call) cell { return timeCell(c.RequestedAt) }},
	{"votes", func(c *ledger.Call) cell { return textCell(strings.Join(c.Votes, " ")) }},
	{"decided_by", func(c *ledger.Call) cell { return textCell(c.DecidedBy) }},
	{"decided_at", func(c *ledger.Call) cell { return timeCell(c.DecidedAt) }},
	{"resolved_by", func(c *ledger.Call) cell { return textCell(c.ResolvedBy) }},
	{"message", func(c *ledger.Call) cell { return textCell(c.Message) }},
	{"note", func(c *ledger.Call) cell { return textCell(c.Note) }},
	{"result", func(c *ledger.Call) cell { return textCell(c.Result) }},
	{"tenant", func(c *ledger.Call) cell { return textCell(c.Data[ledger.TenantKey]) }},
	{"data", func(c *ledger.Call) cell { return jsonCell(c.Data) }},
	{"via", func(c *ledger.Call) cell { return textCell(c.Via) }},
	{"grant", func(c *ledger.Call) cell { return textCell(c.Grant) }},
	{"conflict", func(c *ledger.Call) cell { return textCell(c.Conflict) }},
	{"acknowledged_by", func(c *ledger.Call) cell { return textCell(c.AcknowledgedBy) }},
	{"canceled_by", func(c *ledger.Call) cell { return textCell(c.CanceledBy) }},
	{"canceled_at", func(c *ledger.Call) cell { return timeCell(lastActAt(c, ledger.Cancel, ledger.Withdraw)) }},
	{"resolved_at", func(c *ledger.Call) cell { return timeCell(c.ResolvedAt) }},
	{"settled_by", func(c *ledger.Call) cell { return textCell(strings.Join(desk.WhoDid(*c, settling...), ", ")) }},
	{"settled_at", func(c *ledger.Call) cell { return timeCell(lastActAt(c, settling...)) }},
	{"reserved", func(c *ledger.Call) cell { return amountCell(sumCharges(c, ledger.ChargeReserved)) }},
	{"unsettled", func(c *ledger.Call) cell { return amountCell(sumCharges(c, ledger.ChargeUnsettled)) }},
	{"notes", func(c *ledger.Call) cell { return jsonCell(actsWithWords(c)) }},
	{"agent_owner", func(c *ledger.Call) cell { return textCell(c.AgentOwner) }},
	{"decided_for", func(c *ledger.Call) cell { return textCell(desk.DecidedFor(*c)) }},
	{"needs", func(c *ledger.Call) cell { return textCell(desk.DescribeQuorums(c.Quorums)) }},
	{"ballots", func(c *ledger.Call) cell { return jsonCell(c.Ballots) }},
	{"escalated_to", func(c *ledger.Call) cell { return textCell(strings.Join(desk.EscalatedTo(*c), ", ")) }},
}

// settling holds the actions that say what became of an attempt.
var settling = []ledger.Action{ledger.Settle, ledger.Succeed, ledger.Fail}

// lastActAt returns when someone last took an action on a call, or zero.
func lastActAt(c *ledger.Call, actions ...ledger.Action) time.Time {
	for _, act := range slices.Backward(c.Trail) {
		if slices.Contains(actions, act.Action) {
			return act.At
		}
	}
	return time.Time{}
}

// sumCharges adds up a call's charges in one state. It returns "" if the call has no charges, or if
// the cost of one in that state is not known.
func sumCharges(c *ledger.Call, state ledger.ChargeState) money.Amount {
	if len(c.Charges) == 0 {
		return ""
	}
	var sum int64
	for _, charge := range c.Charges {
		if charge.State != state {
			continue
		}
		if charge.Cost == "" {
			return ""
		}
		sum += micros(charge.Cost)
	}
	return money.FromMicros(sum)
}

// actsWithWords returns the part of a call's trail in which someone left a note or a reason, or
// refused a retry, which no other column shows.
func actsWithWords(c *ledger.Call) (acts []ledger.Act) {
	for _, act := range c.Trail {
		refusesRetry := act.Action == ledger.Reject && act.Attempts > 0
		if act.Note != "" || act.Message != "" || refusesRetry {
			acts = append(acts, act)
		}
	}
	return acts
}
