package openai

import (
	"cmp"
	"net/http"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// The types of the items of hosted MCP.
const (
	mcpListTools        = "mcp_list_tools"
	mcpApprovalRequest  = "mcp_approval_request"
	mcpApprovalResponse = "mcp_approval_response"
	mcpCall             = "mcp_call"
)

// hostedFields are what the items of hosted MCP have beyond a function call's.
type hostedFields struct {
	ID        provider.Loose  `json:"id"`
	Server    provider.Loose  `json:"server_label"`
	RequestID provider.Loose  `json:"approval_request_id"`
	Output    *provider.Loose `json:"output"`
	Error     provider.Loose  `json:"error"`
}

// hosted returns the calls that the provider ran, less those whose end it does not tell.
func (items outputItems) hosted() []model.HostedResult {
	var results []model.HostedResult
	for _, item := range items {
		unfinished := item.Status == "incomplete" || item.Status == "in_progress" || item.Status == "calling"
		silent := item.Output == nil && item.Error == "" && item.Status != "completed"
		if item.Type != mcpCall || unfinished || silent {
			continue
		}
		result := model.HostedResult{
			ProviderID: string(item.RequestID), Server: string(item.Server), Name: item.Name, Args: string(item.Arguments),
			Text: errorText(item.Error), Failed: item.Error != "" || item.Status == "failed",
		}
		result.Doubtful = doubtful(item.Error)
		if item.Error == "" && item.Output != nil {
			result.Text = string(*item.Output)
		}
		results = append(results, result)
	}
	return results
}

// doubtful reports whether an error is of the way to the tool and back, and no refusal.
func doubtful(failure provider.Loose) bool {
	var object struct {
		Type string `json:"type"`
		Code int    `json:"code"`
	}
	_ = provider.Decode([]byte(failure), &object) // text is the tool's own error
	refused := object.Code/100 == 4 && object.Code != http.StatusRequestTimeout && object.Code != 499
	return object.Type == "mcp_protocol_error" || object.Type == "http_error" && !refused
}

// errorText reads a call's error: text, or an object with a message or the tool's content.
func errorText(failure provider.Loose) string {
	var object struct {
		Message provider.Loose `json:"message"`
		Content content        `json:"content"`
	}
	_ = provider.Decode([]byte(failure), &object) // anything else is given whole
	return cmp.Or(string(object.Message), object.Content.text, string(failure))
}
