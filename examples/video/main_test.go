package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/sumetest"
)

// openAI stands in for the Responses API: it asks for one video, and then
// repeats what it was told about it.
func openAI(w http.ResponseWriter, r *http.Request) {
	var req struct{ Input []struct{ Output string } }
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	item := `{"type":"function_call","call_id":"c1","name":"start_video","arguments":"{\"prompt\":\"a desk lamp\"}"}`
	if told := req.Input[len(req.Input)-1].Output; told != "" {
		item = fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, told)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"status":"completed","output":[%s]}`, item)
}

func TestAJobStartsOnlyOnYesAndOncePerPrompt(t *testing.T) {
	var service sumetest.Service
	for name, handler := range map[string]http.Handler{"OPENAI": http.HandlerFunc(openAI), "SUME_API": &service} {
		server := httptest.NewServer(handler)
		defer server.Close()
		t.Setenv(name+"_BASE_URL", server.URL+"/v1")
	}
	t.Setenv("OPENAI_API_KEY", "test-key")
	t.Setenv("SUME_API_KEY", "test-key")

	for _, tt := range []struct {
		typed, says string
		jobs        int
	}{{"\n", "approval was rejected", 0}, {"", "approval was rejected", 0}, {"y\n", "job_1", 1}, {"Y\n", "job_1", 1}} {
		out := play(t, tt.typed)
		if !strings.HasPrefix(out, "Approve start_video") || !strings.Contains(out, tt.says) || len(service.Jobs()) != tt.jobs {
			t.Errorf("after %q it printed %q and there are %d jobs, want %q and %d", tt.typed, out, len(service.Jobs()), tt.says, tt.jobs)
		}
	}
}

func play(t *testing.T, typed string) string {
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(in, []byte(typed), 0o600); err != nil {
		t.Fatal(err)
	}
	defer func(stdin, stdout *os.File) { os.Stdin, os.Stdout = stdin, stdout }(os.Stdin, os.Stdout)
	os.Stdin, _ = os.Open(in)
	os.Stdout, _ = os.Create(out)
	defer os.Stdin.Close()
	defer os.Stdout.Close()
	main()
	printed, _ := os.ReadFile(out)
	return string(printed)
}
