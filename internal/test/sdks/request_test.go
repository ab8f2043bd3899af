package sdks

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signoff-go/signoff/model"
)

func TestTheEnvironmentGivesTheSameRequest(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api, stream bool) {
		for name, variables := range a.environments {
			t.Run(name, func(t *testing.T) {
				for variable, value := range variables {
					t.Setenv(variable, value)
				}
				compareRequests(t, a, config{model: a.models[0]}, stream)
				compareRequests(t, a, config{model: a.models[0], key: "own-key"}, stream)
			})
		}
	})
}

func TestABaseURLGivesTheSameRequest(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, a api, stream bool) {
		for _, baseURL := range []string{
			"https://proxy.example",
			"https://proxy.example/",
			"https://proxy.example:8443/team/v1",
			"https://proxy.example/team/v1/",
			"https://proxy.example/my%20team",
			"https://proxy.example/https://vendor.example/v1",
		} {
			for _, name := range a.models {
				compareRequests(t, a, config{model: name, baseURL: baseURL, key: "own-key"}, stream)
			}
		}
	})
}

// The SDKs drop a base URL's query, in which Azure takes its version. The adapters send it.
func TestABaseURLsQueryIsAllThatIsAdded(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, a api, stream bool) {
		ours, theirs := bothRequests(t, a, config{model: a.models[0], baseURL: "https://proxy.example/v1?api-version=1", key: "own-key"}, stream)
		path, query, _ := strings.Cut(theirs.url, "?")
		want := strings.TrimSuffix(path+"?api-version=1&"+query, "&")
		if ours.url != want {
			t.Errorf("the adapter asked for %s, want %s", ours.url, want)
		}
	})
}

func bothRequests(t *testing.T, a api, c config, stream bool) (ours, theirs request) {
	t.Helper()
	s := serve(t, a.answer(model.Text(model.Assistant, "Hi."), stream))
	c.client = s.client
	generate(t, a.adapter(c), hello(stream))
	ours = s.lastRequest()
	if _, err := a.askSDK(t.Context(), c, stream); err != nil {
		t.Fatalf("the SDK failed: %v", err)
	}
	return ours, s.lastRequest()
}

// compareRequests compares all headers, so that one which a newer SDK adds is noticed.
func compareRequests(t *testing.T, a api, c config, stream bool) {
	t.Helper()
	ours, theirs := bothRequests(t, a, c, stream)
	if ours.method != theirs.method || ours.url != theirs.url {
		t.Errorf("the adapter sent %s %s, and the SDK %s %s", ours.method, ours.url, theirs.method, theirs.url)
	}

	want := withoutTelemetry(theirs.header)
	want.Set("User-Agent", "signoff")
	want["Content-Length"] = ours.header["Content-Length"] // the bodies differ
	if a.adjustHeader != nil {
		a.adjustHeader(want, c)
	}
	if diff := cmp.Diff(want, ours.header); diff != "" {
		t.Errorf("the headers differ (-SDK +adapter):\n%s", diff)
	}
}

// withoutTelemetry leaves out the headers in which an SDK describes itself and the machine.
func withoutTelemetry(header http.Header) http.Header {
	rest := http.Header{}
	for name, values := range header {
		if !strings.HasPrefix(name, "X-Stainless-") && name != "X-Goog-Api-Client" {
			rest[name] = values
		}
	}
	return rest
}
