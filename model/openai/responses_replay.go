package openai

import (
	"slices"

	"github.com/signoff-go/signoff/internal/provider"
)

// replayItems returns a received turn's items as they are to be sent.
func replayItems(t provider.Turn, plan hostedPlan) []provider.Object {
	var items, standIns []provider.Object
	_ = provider.Decode(t.Received, &items) // adoptNative has read it
	calls := t.ReceivedCalls
	for i, item := range items {
		switch kind := itemType(item); kind {
		case mcpCall:
			delete(item, "approval_request_id") // that request is not sent again
		case "function_call", mcpApprovalRequest:
			send := calls[0]
			if calls = calls[1:]; send == nil {
				items[i] = nil
			} else if kind == "function_call" {
				item["call_id"], item["name"], item["arguments"] = send.ProviderID, send.Name, send.Args
			} else if asked, ok := plan.answered[send.ProviderID]; ok {
				item["arguments"] = asked.Args
			} else {
				items[i], standIns = nil, append(standIns, plan.callItems(*send)...)
			}
		}
	}
	dropOrphans(items)
	return append(slices.DeleteFunc(items, func(item provider.Object) bool { return item == nil }), standIns...)
}

// dropOrphans sets to nil the reasoning whose following item is nil or missing,
// which OpenAI refuses. It also refuses an item's id without the reasoning before
// it, so those ids go too. If an item cannot do without its id, the reasoning stays.
func dropOrphans(items []provider.Object) {
	end := len(items)
	for i, item := range slices.Backward(items) {
		if itemType(item) != "reasoning" {
			continue
		}
		led, followed := items[i+1:end], i+1 < len(items) && items[i+1] != nil
		if followed || slices.ContainsFunc(led, needsID) {
			end = i
			continue
		}
		for _, later := range led {
			delete(later, "id")
		}
		items[i] = nil
	}
}

func needsID(item provider.Object) bool {
	return item != nil && itemType(item) != "message" && itemType(item) != "function_call"
}

func itemType(item provider.Object) string { return provider.Member[string](item, "type") }
