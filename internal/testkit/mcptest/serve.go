package mcptest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves the folder dir on standard input and output until the input
// ends. A tool that dies exits the process with status 3.
func ServeStdio(dir string) error {
	return newServer(dir).Run(context.Background(), &mcp.StdioTransport{})
}

// Handler serves the folder dir over streamable HTTP. A stateless server speaks
// the newest protocol, and any other the last one that has sessions.
func Handler(dir string, stateless bool) http.Handler {
	server := newServer(dir)
	inner := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: stateless})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(text))
		var msg struct{ Params mcp.CallToolParamsRaw }
		_ = json.Unmarshal(text, &msg)
		spec, _ := read(dir)
		tool, _ := spec.find(msg.Params.Name)
		if !tool.Dies && tool.Status == 0 {
			inner.ServeHTTP(w, r)
			return
		}
		if err := record(dir, tool.Name, msg.Params.Arguments); err != nil || tool.Dies {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", r.URL.String())
		http.Error(w, "not today", tool.Status)
	})
}

func newServer(dir string) *mcp.Server {
	first, _ := read(dir)
	server := mcp.NewServer(&mcp.Implementation{Name: "mcptest", Version: "1"}, &mcp.ServerOptions{
		Capabilities:              &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		SupportedProtocolVersions: first.Versions,
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			spec, err := read(dir)
			if err != nil {
				return nil, err
			}
			switch params := req.GetParams().(type) {
			case *mcp.ListToolsParams:
				return spec.page(params)
			case *mcp.CallToolParamsRaw:
				if err := record(dir, params.Name, params.Arguments); err != nil {
					return nil, err
				}
				return spec.call(ctx, server, params)
			}
			return next(ctx, method, req)
		}
	})
	return server
}

func (s Spec) page(params *mcp.ListToolsParams) (mcp.Result, error) {
	// A client that trusts this lifetime will miss changes.
	page, tools := map[string]any{"ttlMs": 3_600_000}, s.Tools
	if len(s.Cursors) > 0 {
		n := 0
		if params != nil && params.Cursor != "" {
			n = slices.Index(s.Cursors, params.Cursor) + 1
		}
		if tools = tools[min(n, len(tools)):min(n+1, len(tools))]; n < len(s.Cursors) {
			page["nextCursor"] = s.Cursors[n]
		}
	}
	listed := []Tool{}
	for _, t := range tools {
		if t.Schema == nil {
			t.Schema = json.RawMessage(`{"type":"object"}`)
		}
		listed = append(listed, Tool{Name: t.Name, Description: t.Description, Schema: t.Schema, Annotations: t.Annotations})
	}
	page["tools"] = listed
	text, err := json.Marshal(page)
	return &rawResult{text: text}, err
}

func (s Spec) call(ctx context.Context, server *mcp.Server, params *mcp.CallToolParamsRaw) (mcp.Result, error) {
	tool, ok := s.find(params.Name)
	select {
	case <-time.After(time.Duration(tool.Seconds) * time.Second):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case params.Name == Announce:
		// The SDK notifies only of changes to its own list, which is never shown.
		server.AddTool(&mcp.Tool{Name: "unseen", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	case !ok:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such tool"}
	case tool.Dies:
		fmt.Fprintln(os.Stderr, "mcptest: dying in", tool.Name)
		os.Exit(3)
	case tool.Code != 0:
		return nil, &jsonrpc.Error{Code: tool.Code, Message: "not today"}
	case tool.Result != nil:
		return &rawResult{text: tool.Result}, nil
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: tool.Name + " " + string(params.Arguments)}}}, nil
}

// A rawResult is sent as it is.
type rawResult struct {
	mcp.ResultBase
	text json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.text, nil }
