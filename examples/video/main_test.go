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

// openAI stands in for the Responses API: it asks for two videos, one after the
// other, and then repeats what it was told about them.
func openAI(w http.ResponseWriter, r *http.Request) {
	var req struct{ Input []struct{ Output string } }
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var told []string
	for _, in := range req.Input {
		if in.Output != "" {
			told = append(told, in.Output)
		}
	}
	item := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, strings.Join(told, " "))
	if n, prompts := len(told), []string{"a desk lamp", "a chair"}; n < len(prompts) {
		item = fmt.Sprintf(`{"type":"function_call","call_id":"c%d","name":"start_video","arguments":"{\"prompt\":\"%s\"}"}`, n, prompts[n])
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

	const (
		fits  = "Price in USD: 1.16, with 2.00 of 2.00 left.\n"
		over  = "Price in USD: 1.16, with 0.84 of 2.00 left.\n" + `Over budget: it costs 1.16, and the budget "videos" has 0.84 of 2.00 left.` + "\n"
		lamp  = `Approve start_video "{\"prompt\":\"a desk lamp\"}"? [y/N] `
		chair = `Approve start_video "{\"prompt\":\"a chair\"}"? [y/N] `
		no    = "Video was not started because approval was rejected."
	)
	for _, tt := range []struct {
		typed, want string
		jobs        int
	}{
		{"\n\n", fits + lamp + fits + chair + no + " " + no, 0},
		{"", fits + lamp + fits + chair + no + " " + no, 0},
		{"y\nn\n", fits + lamp + over + chair + "job_1 " + no, 1},
		{"Y\nn\n", fits + lamp + over + chair + "job_1 " + no, 1},
		{"y\ny\n", fits + lamp + over + chair + "job_1 job_2", 2},
	} {
		if out := play(t, tt.typed); out != tt.want+"\n" || len(service.Jobs()) != tt.jobs {
			t.Errorf("after %q there are %d jobs, and it printed\n%s\nwant %d and\n%s", tt.typed, len(service.Jobs()), out, tt.jobs, tt.want)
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
