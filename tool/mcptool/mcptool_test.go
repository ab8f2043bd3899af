package mcptool_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/mcptest"
	"github.com/signoff-go/signoff/tool/mcptool"
)

func TestAServerOffersItsToolsUntilItIsClosed(t *testing.T) {
	if _, err := mcptool.New(mcptool.Config{Label: "a"}); err == nil {
		t.Error("a server that is nowhere was made")
	}
	dir := t.TempDir()
	if err := mcptest.Write(dir, mcptest.Spec{Tools: []mcptest.Tool{{Name: "look"}}}); err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(mcptest.Handler(dir, false))
	defer front.Close()
	server, err := mcptool.New(mcptool.Config{Label: "a", URL: front.URL, Never: []string{"look"}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	tools, err := server.Tools(t.Context(), signoff.Scope{})
	if err != nil || len(tools) != 1 {
		t.Fatalf("got %v, %v", tools, err)
	}
	if _, err := new(signoff.Runner).Propose(t.Context(), tools[0], signoff.Proposal{}); err != nil || fmt.Sprint(mcptest.Calls(dir)) != "[look {}]" {
		t.Errorf("the server got %q: %v", mcptest.Calls(dir), err)
	}
	_ = server.Close()
	if _, err := server.Tools(t.Context(), signoff.Scope{}); err == nil {
		t.Error("a closed server gave its tools")
	}
}
