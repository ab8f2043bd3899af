// Openapi prints the inbox's OpenAPI document, for .ci/compat.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
)

func main() {
	nobody := func(*http.Request) (inbox.User, error) { return inbox.User{}, nil }
	handler, err := inbox.New(&signoff.Runner{Ledger: ledger.Memory()}, inbox.Config{Authorize: nobody})
	if err != nil {
		log.Fatal(err)
	}
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/openapi.json", nil))
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	if err := out.Encode(json.RawMessage(answer.Body.Bytes())); err != nil {
		log.Fatal(err)
	}
}
