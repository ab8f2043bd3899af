package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/signoff-go/signoff/internal/server/origin"
)

// A reply is an answer's JSON body, as huma takes it.
type reply[T any] struct{ Body T }

type visitorKey struct{}

// route adds an operation that only these roles may use. The role is checked before the
// body is read.
func route[In, Out any](b *inbox, api huma.API, roles []Role, op huma.Operation, handle func(context.Context, *visitor, *In) (*Out, error)) {
	var names []string
	for _, role := range roles {
		names = append(names, string(role))
	}
	op.Description = strings.TrimSpace(op.Description + " Roles: " + strings.Join(names, ", ") + ".")
	op.Security = []map[string][]string{{"token": {}}}
	op.MaxBodyBytes, op.BodyReadTimeout = origin.MaxBody, time.Minute
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		v, err := b.authenticate(ctx.Context(), roles)
		if err != nil {
			status, text := b.statusOf(ctx.Context(), err)
			writeProblem(w, status, text)
			return
		}
		r.Header.Set("Content-Type", "application/json") // whatever curl -d calls it
		next(huma.WithValue(ctx, visitorKey{}, v))
	}}
	huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
		v, _ := ctx.Value(visitorKey{}).(*visitor)
		out, err := handle(ctx, v, in)
		if err != nil {
			return nil, huma.NewError(b.statusOf(ctx, err))
		}
		return out, nil
	})
}

// writeProblem answers as huma does, in the form of RFC 9457.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: detail})
}

// flattenErrors moves huma's list of validation errors into the detail, so that every error has
// the same form.
func flattenErrors(_ huma.Context, _ string, body any) (any, error) {
	if problem, ok := body.(*huma.ErrorModel); ok && len(problem.Errors) > 0 {
		var causes []string
		for _, e := range problem.Errors[:min(len(problem.Errors), 5)] {
			causes = append(causes, fmt.Sprintf("%.200s: %.300s", e.Location, e.Message))
		}
		problem.Detail, problem.Errors = strings.Join(causes, "; "), nil
	}
	return body, nil
}

func get(id, path, summary string) huma.Operation {
	return huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Summary: summary}
}

func post(id, path, summary string, status int) huma.Operation {
	return huma.Operation{OperationID: id, Method: http.MethodPost, Path: path, Summary: summary, DefaultStatus: status}
}

// responseOf describes a successful answer that is not JSON.
func responseOf(description, mediaType string, schema *huma.Schema) map[string]*huma.Response {
	return map[string]*huma.Response{"200": {Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}}
}

func (b *inbox) routeAPI() {
	config := huma.DefaultConfig("signoff", "1")
	// No documentation page, which would load from another host, and no links in answers.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Servers = []*huma.Server{{URL: b.site.Path + "/"}}
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{flattenErrors}
	api := humago.New(b.mux, config)

	huma.Register(api, get("health", "/healthz", "Check that the ledger answers"), b.health)
	route(b, api, everyone, get("listCalls", "/v1/calls", "List calls, oldest first"), listCalls)
	route(b, api, everyone, get("getCall", "/v1/calls/{id}", "Get a call, or wait for its decision"), b.getCall)
	route(b, api, deciders, post("approve", "/v1/calls/{id}/approve", "Approve a call, or vote for it", http.StatusOK), b.approve)
	route(b, api, deciders, post("previewGrant", "/v1/calls/{id}/grant-preview", "See what an approval with grant_to would cover, and record nothing", http.StatusOK), previewGrant)
	route(b, api, deciders, post("reject", "/v1/calls/{id}/reject", "Reject a call", http.StatusOK), b.reject)
	route(b, api, deciders, post("resolve", "/v1/calls/{id}/resolve", "Settle a call that is unknown or external", http.StatusOK), b.resolve)
	route(b, api, deciders, post("settle", "/v1/calls/{id}/settle", "Say what one of a call's charges really cost", http.StatusOK), b.settle)
	route(b, api, deciders, post("acknowledge", "/v1/calls/{id}/acknowledge", "Say that a call's conflict has been seen to", http.StatusOK), b.acknowledge)
	route(b, api, deciders, post("revoke", "/v1/calls/{id}/revoke", "End the standing decision that was given on a call", http.StatusOK), b.revoke)
	route(b, api, agents, post("propose", "/v1/calls", "Propose a call that you will run yourself", http.StatusCreated), b.propose)
	route(b, api, agents, post("claim", "/v1/calls/{id}/claim", "Take an approved call, once", http.StatusOK), b.claim)
	route(b, api, agents, post("heartbeat", "/v1/calls/{id}/heartbeat", "Keep a claim", http.StatusOK), b.heartbeat)
	route(b, api, agents, post("report", "/v1/calls/{id}/result", "Say what came of a claimed call", http.StatusOK), b.report)
	route(b, api, []Role{Approver, Agent}, post("cancel", "/v1/calls/{id}/cancel", "End a call from outside that has not started", http.StatusOK), b.withdraw)
	route(b, api, agents, post("startRun", "/v1/runs", "Start a run", http.StatusCreated), b.startRun)
	route(b, api, everyone, get("getRun", "/v1/runs/{id}", "Get a run"), b.getRun)
	route(b, api, everyone, get("listRuns", "/v1/runs", "List runs, newest first"), listRuns)
	route(b, api, []Role{Approver, Agent}, post("cancelRun", "/v1/runs/{id}/cancel", "End a run for good", http.StatusOK), b.cancelRun)
	route(b, api, deciders, post("resumeRun", "/v1/runs/{id}/resume", "Have a worker go on at once with a run that met an error", http.StatusOK), b.resumeRun)
	route(b, api, readers, get("listBudgets", "/v1/budgets", "List how the budgets stand now"), listBudgets)
	route(b, api, readers, get("getSpending", "/v1/spend", "Add up what tools and models have cost"), getSpending)
	route(b, api, readers, get("getStats", "/v1/stats", "Count what people are asked about, and how they answer"), getStats)
	route(b, api, readers, get("listStanding", "/v1/standing", "List the standing decisions in force, oldest first"), listStanding)
	route(b, api, deciders, get("listDelegations", "/v1/delegations", "List the delegations from you and to you"), listDelegations)
	route(b, api, deciders, post("delegate", "/v1/delegations", "Have someone cover for you, in place of anyone who does", http.StatusOK), b.postDelegation)
	route(b, api, deciders, post("endDelegation", "/v1/delegations/end", "End the delegation that you have given", http.StatusOK), endDelegation)

	events := get("followEvents", "/v1/events", "Follow events")
	events.Description = "Server-sent events, each with an id to resume from, and an Event as its data."
	events.Responses = responseOf("The stream", "text/event-stream", config.Components.Schemas.Schema(reflect.TypeFor[event](), true, ""))
	route(b, api, everyone, events, b.stream)

	metrics := get("metrics", "/metrics", "Read Prometheus metrics")
	metrics.Responses = responseOf("The metrics", "text/plain", nil)
	route(b, api, readers, metrics, b.serveMetrics)

	schemas := config.Components.Schemas.Map()
	for name, fields := range map[string][]string{"Call": {"cost", "expires_at", "decided_by", "result"}, "Run": {"output", "error"}} {
		for _, field := range fields { // as their MarshalJSON writes them
			schemas[name].Properties[field].Nullable = true
		}
	}
	for _, answer := range []string{
		"Act", "Balance", "BalanceList", "Call", "CallList", "Charge", "Delegation", "DelegationList", "ErrorDetail", "ErrorModel", "Event", "Health",
		"Quorum", "Run", "RunList", "Spending", "SpendingGroup", "Standing", "StandingList", "Sums", "Usage", "Vote",
		"GrantPreview", "Span", "Stats", "StatsGroup", "Tally",
	} {
		schemas[answer].AdditionalProperties = true // so that a later version can add to it
	}
	b.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(api.OpenAPI())
	})
}

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (b *inbox) health(ctx context.Context, _ *struct{}) (*reply[health], error) {
	probe, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := b.runner.Ledger.End(probe); err != nil {
		return nil, huma.NewError(b.statusOf(ctx, err))
	}
	return &reply[health]{health{"ok"}}, nil
}
