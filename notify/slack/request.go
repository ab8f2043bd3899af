package slack

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// maxSkew is how far a request's time may be from ours.
const maxSkew = 5 * time.Minute

// ServeHTTP takes clicks as signed requests. Mount it, outside your own login, at the app's Request
// URL. Without a SigningSecret it refuses everything.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this address takes only Slack's POST requests", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if err != nil {
		http.Error(w, "the request is cut off, or over 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if !a.isSigned(r.Header, body) {
		http.Error(w, "the signature is wrong, or over five minutes old; check the signing secret and the clock", http.StatusUnauthorized)
		return
	}
	form, _ := url.ParseQuery(string(body))
	a.handle(r.Context(), []byte(form.Get("payload")), func() {
		// The answer is complete before this handler returns, and no request waits behind it.
		w.Header().Set("Content-Length", "0")
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusOK)
		_ = http.NewResponseController(w).Flush()
	})
}

func (a *App) isSigned(header http.Header, body []byte) bool {
	timestamp := header.Get("X-Slack-Request-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if a.config.SigningSecret == "" || err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxSkew {
		return false
	}
	mac := hmac.New(sha256.New, []byte(a.config.SigningSecret))
	mac.Write([]byte("v0:" + timestamp + ":"))
	mac.Write(body)
	return hmac.Equal([]byte(header.Get("X-Slack-Signature")), []byte("v0="+hex.EncodeToString(mac.Sum(nil))))
}
