package gateway

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// The gateway's own tools. None of them can approve anything.
const (
	waitTool   = "signoff_wait"
	cancelTool = "signoff_cancel"
	repeatTool = "signoff_repeat"
)

var ownTools = map[string]string{
	waitTool:   "Wait for a call that needed approval, and get its result. If it is still pending, call this again, or tell the user that it waits.",
	cancelTool: "Withdraw a call of yours that has not started, so that it never runs.",
	repeatTool: "Ask for a call that has ended to be made anew, with the same arguments. It needs a new approval. Use it when you were given a replay and want the call to run again.",
}

const idSchema = `{"type":"object","properties":{"id":{"type":"string","description":"The call's id, which starts with call_."}},"required":["id"],"additionalProperties":false}`

func describeOwnTools() (tools []object) {
	for _, name := range slices.Sorted(maps.Keys(ownTools)) {
		tools = append(tools, object{}.with("name", name).with("description", ownTools[name]).with("inputSchema", json.RawMessage(idSchema)).
			with("annotations", object{}.with("readOnlyHint", name == waitTool)))
	}
	return tools
}

func (g *Gateway) callOwnTool(w *watcher, name, id string) (object, error) {
	none := errkind.Errorf(ledger.ErrInvalid, "You have no call with the id %.80q. Give the id from the answer that said the call is pending.", id)
	if id == "" {
		return nil, errkind.Errorf(ledger.ErrInvalid, `%s takes the call's id as "id".`, name)
	}
	c, err := g.desk.Lookup(w.ctx, id)
	switch {
	case errors.Is(err, ledger.ErrNotFound), err == nil && (c.RequestedBy != w.caller.Name || !c.FromGateway):
		return nil, none
	case err != nil:
		return nil, err
	case name == waitTool:
		return g.follow(w, c, fetched)
	case name == cancelTool:
		if err := g.desk.Withdraw(w.ctx, id, w.caller.Name); err != nil && !errors.Is(err, ledger.ErrConflict) {
			return nil, err
		}
	}
	now, err := g.desk.OutsideCall(w.ctx, c.Run)
	switch {
	case err != nil:
		return nil, err
	case name == repeatTool && !now.Ended:
		return withCallMeta(textResult(true, "Nothing was repeated, since %s has not ended. %s", id, g.describeWait(w.ctx, now)), now, false), nil
	case name == repeatTool:
		return g.request(w, c.Tool, now.ProposedArgs, c.ID)
	case now.State != ledger.Canceled:
		return textResult(true, "It is too late to withdraw %s: its state is %s. Call %s for its outcome.", id, now.State, waitTool), nil
	}
	g.noteDelivery(w.ctx, now, true)
	return textResult(false, "%s is withdrawn, and will not run.", id), nil
}
