package gemini

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"

	"google.golang.org/genai"

	"github.com/signoff-go/signoff/internal/provider"
)

var errRelayed = errors.New("the response was kept from the SDK")

// A relay is the SDK's transport for one request. The SDK passes bodies through
// map[string]any, which rounds integers and drops fields, and it logs when a
// stream breaks. So it decides the method, URL and headers, and sees no body.
type relay struct {
	server *provider.Server
	client *http.Client
	body   []byte

	res *http.Response
	err error
}

// post returns the response, whatever its status.
func (r *relay) post(ctx context.Context, name modelName, stream bool) (*http.Response, error) {
	config := &genai.ClientConfig{
		Backend:     genai.BackendGeminiAPI,
		APIKey:      cmp.Or(r.server.Key, "none"), // the SDK insists on one
		HTTPClient:  &http.Client{Transport: r},
		HTTPOptions: genai.HTTPOptions{BaseURL: r.server.Base.String(), APIVersion: "v1beta"},
	}
	hideEnvironment(config)
	sdk, err := genai.NewClient(ctx, config)
	if err != nil {
		return nil, err
	}
	once := &genai.GenerateContentConfig{AutomaticContinuation: new(false)}
	if stream {
		for _, err = range sdk.Models.GenerateContentStream(ctx, string(name), nil, once) {
			break
		}
	} else {
		_, err = sdk.Models.GenerateContent(ctx, string(name), nil, once)
	}
	if r.res == nil {
		return nil, cmp.Or(r.err, err, errRelayed)
	}
	return r.res, nil
}

func (r *relay) RoundTrip(draft *http.Request) (*http.Response, error) {
	if draft.Body != nil {
		defer draft.Body.Close()
	}
	req, err := http.NewRequestWithContext(draft.Context(), draft.Method, draft.URL.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header = draft.Header.Clone()
	// This is the context's deadline, and Gemini answers 400 to one under ten seconds.
	req.Header.Del("X-Server-Timeout")
	if r.server.Key == "" {
		req.Header.Del("X-Goog-Api-Key")
	}
	if r.res, r.err = r.client.Do(req); r.err != nil {
		r.res = nil
	}
	return nil, errRelayed
}

// hideEnvironment stops the SDK from logging a warning whenever both key
// variables are set, even if it uses neither. It has no exported way to do so.
// Should the field go, only the warning returns: post overrides every variable.
func hideEnvironment(config *genai.ClientConfig) {
	field := reflect.ValueOf(config).Elem().FieldByName("envVarProvider")
	none := reflect.ValueOf(func() map[string]string { return nil })
	if field.IsValid() && field.Type() == none.Type() {
		reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(none)
	}
}
