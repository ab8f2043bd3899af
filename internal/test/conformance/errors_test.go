package conformance

import (
	"io"
	"net/http"
	"testing"
)

func TestNoRedirectIsFollowed(t *testing.T) {
	eachAdapter(t, func(t *testing.T, a adapter) {
		willing := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return nil }}
		for _, status := range []int{301, 302, 303, 307, 308} {
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/moved" {
					t.Errorf("a %d was followed", status)
					return
				}
				http.Redirect(w, r, "/moved", status)
			})
			wantError(t, a.keyed(url, "secret", nil), true, "this is a redirect")
			wantError(t, a.keyed(url, "secret", willing), true, "this is a redirect")
		}
	})
}

func TestARefusalSaysWhatToDo(t *testing.T) {
	const noKey = "no key was sent: with a base URL, the key has to be given too (Config.APIKey, or api_key_env in signoff.yaml)"
	eachAdapter(t, func(t *testing.T, a adapter) {
		for _, c := range []struct {
			status    int
			key, want string
			permanent bool
		}{
			{401, "", noKey, true},
			{403, "", noKey, true},
			{401, "secret", "check the API key", true},
			{429, "", "wait 1m30s and try again", false},
			{503, "", "wait 1m30s and try again", false},
		} {
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "89.5")
				w.WriteHeader(c.status)
			})
			wantError(t, a.keyed(url, c.key, nil), c.permanent, c.want)
		}
	})
}

func TestAResponseIsBounded(t *testing.T) {
	comment := make([]byte, 1<<20)
	comment[0], comment[len(comment)-1] = ':', '\n'
	eachAdapter(t, func(t *testing.T, a adapter) {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "text/event-stream")
			for range 129 {
				_, _ = w.Write(comment)
			}
		})
		wantError(t, a.model(url, "m"), true, "more than 128 MiB")
	})
}
