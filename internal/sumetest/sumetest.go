// Package sumetest is a local stand-in for Sume's video API, for tests and
// demonstrations. It charges nothing and makes no video.
package sumetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/lazy"
)

const maxBodyBytes = 8 << 20

// The price of every video, which is made up.
const usd, usdMicros = "1.16", 1_160_000

var validKey = lazy.Regexp(`^[ -~]{0,255}$`)

// A Status is where a job stands.
type Status string

// The ways in which a job ends.
const (
	Completed Status = "completed"
	Failed    Status = "failed"
	Canceled  Status = "canceled"
)

// A Job is a video that the service was asked to make.
type Job struct {
	ID     string
	Prompt string
	// Key is the Idempotency-Key of the request, if it had one.
	Key string
}

// A Service serves POST /v1/videos and GET /v1/jobs/{id} to anyone with a
// Bearer key, and POST /v1/open/estimate to anyone. Every video costs 1.16.
// The zero value is ready to use, and safe for concurrent use.
type Service struct {
	// Hold keeps each job processing until [Service.End] ends it. Otherwise a job
	// is completed by the time it is looked up. Set it before the first request.
	Hold bool

	mu    sync.Mutex
	jobs  []Job
	byKey map[string]submission
	ended map[string]Status
}

type submission struct{ id, body string }

// Jobs returns the jobs so far, oldest first. A replayed request adds none.
func (s *Service) Jobs() []Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// End gives a job its last status.
func (s *Service) End(id string, status Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended == nil {
		s.ended = map[string]Status{}
	}
	s.ended[id] = status
}

// ServeHTTP answers one request, with JSON.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := s.route(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}

type object = map[string]any

func (s *Service) route(r *http.Request) (int, object) {
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	id, isJob := strings.CutPrefix(r.URL.Path, "/v1/jobs/")
	switch {
	case r.Method == http.MethodPost && r.URL.Path == "/v1/open/estimate":
		return estimate(r)
	case !bearer || token == "" || r.Header.Get("X-Api-Key") != "":
		return refuse(http.StatusUnauthorized, "unauthorized", "Send one API key, as a Bearer token.")
	case r.Method == http.MethodPost && r.URL.Path == "/v1/videos":
		return s.submit(r)
	case r.Method == http.MethodGet && isJob:
		return s.lookUp(id)
	}
	return refuse(http.StatusNotFound, "not_found", "There is no such route.")
}

// read returns a request's body, and whether it is JSON with only the fields of in.
func read(r *http.Request, in any) ([]byte, bool) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes))
	dec := json.NewDecoder(bytes.NewReader(body))
	dec.DisallowUnknownFields()
	return body, err == nil && json.Valid(body) && dec.Decode(in) == nil
}

func estimate(r *http.Request) (int, object) {
	var in struct {
		Model string
		Input struct{ Prompt string }
	}
	if _, ok := read(r, &in); !ok || in.Model == "" || in.Input.Prompt == "" {
		return refuse(http.StatusBadRequest, "invalid_request", "Send a JSON object with a model and an input that holds a prompt, and nothing else.")
	}
	return http.StatusOK, object{"data": object{"usd": usd, "usd_micros": usdMicros}}
}

func (s *Service) submit(r *http.Request) (int, object) {
	var in struct{ Model, Prompt string }
	body, ok := read(r, &in)
	if !ok || in.Model == "" || in.Prompt == "" {
		return refuse(http.StatusBadRequest, "invalid_request", "Send a JSON object with a model and a prompt, and nothing else.")
	}
	key := r.Header.Get("Idempotency-Key")
	if !validKey().MatchString(key) {
		return refuse(http.StatusBadRequest, "invalid_request", "An Idempotency-Key is 1 to 255 printable ASCII characters.")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	first, seen := s.byKey[key]
	switch {
	case !seen || key == "":
		first = submission{id: fmt.Sprintf("job_%d", len(s.jobs)+1), body: string(body)}
		s.jobs = append(s.jobs, Job{ID: first.id, Prompt: in.Prompt, Key: key})
		if s.byKey == nil {
			s.byKey = map[string]submission{}
		}
		s.byKey[key] = first
	case first.body != string(body):
		return refuse(http.StatusConflict, "idempotency_conflict", "This Idempotency-Key was used for another request.")
	}
	return http.StatusAccepted, object{"id": first.id, "status": "queued"}
}

func (s *Service) lookUp(id string) (int, object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.jobs, func(j Job) bool { return j.ID == id }) {
		return refuse(http.StatusNotFound, "not_found", "There is no such job.")
	}
	status, ended := s.ended[id]
	switch {
	case !ended && s.Hold:
		return http.StatusOK, object{"data": object{"job": object{"id": id}, "status": "IN_PROGRESS", "sume_status": "processing", "terminal": false}}
	case !ended:
		status = Completed
	}
	data := object{"job": object{"id": id}, "status": strings.ToUpper(string(status)), "sume_status": status, "terminal": true}
	if status == Completed {
		file := object{"type": "video", "content_type": "video/mp4", "url": "https://files.sume.example/" + id + ".mp4"}
		data["result"] = object{"artifacts": []object{file}}
		data["usage"] = object{"status": "captured", "currency": "USD", "billable_amount_usd_micros": usdMicros, "captured_amount_usd_micros": usdMicros}
	}
	return http.StatusOK, object{"data": data}
}

func refuse(status int, code, message string) (int, object) {
	return status, object{"error": object{"code": code, "message": message, "retryable": false}}
}
