package terminal

import (
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// Cost words what a call costs, or returns "" if it has no price.
func Cost(call ledger.Call) string {
	switch {
	case call.Priced && call.Cost == "" && call.Edited && call.State == ledger.Approved:
		return "to be worked out for the edit"
	case call.Priced && call.Cost == "":
		return "NOT KNOWN"
	case call.Spent != "" && call.Spent != call.Cost:
		return fmt.Sprintf("%s, and %s is spent or reserved", call.Cost, call.Spent)
	}
	return string(call.Cost)
}

// Balance words how a budget stands for a call.
func Balance(b money.Balance, when string) string {
	text := b.Budget
	if b.Part != "" {
		text += " for " + b.Part
	}
	if strings.HasPrefix(b.Period, "run_") {
		b.Period = "this run"
	}
	if text += fmt.Sprintf(" (%s): %s of %s left%s", b.Period, b.Left, b.Limit, when); b.Over {
		text += ", NOT ENOUGH"
	}
	return text
}
