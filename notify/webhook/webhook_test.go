package webhook_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"pgregory.net/rapid"

	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/webhook"
)

const (
	secret = "whsec_c2lnbm9mZi10ZXN0LWtleS0yNC1ieXRl"
	card   = "https://inbox.example/calls/call_1"
)

// A receiver takes the place of the network, and keeps the last request.
type receiver struct {
	status  int
	request *http.Request
	body    []byte
}

func (r *receiver) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	r.request = req
	r.body, err = io.ReadAll(req.Body)
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(strings.NewReader(req.URL.String()))}, err
}

func send(t *testing.T, config webhook.Config, status int, n notify.Notice) (*receiver, error) {
	r := &receiver{status: status}
	config.Transport = r
	channel, err := webhook.New(config)
	if err == nil {
		err = channel.Send(t.Context(), n)
	}
	return r, err
}

// shown returns what a service shows of a notice that is sent to its address, with no other setting.
func (s service) shown(t *testing.T, n notify.Notice) (string, error) {
	r, err := send(t, webhook.Config{URL: s.address}, http.StatusOK, n)
	if err != nil {
		return "", err
	}
	text, err := s.read(r.request, r.body)
	if err != nil {
		return "", fmt.Errorf("%s refuses %s: %w", s.format, r.body, err)
	}
	return text, nil
}

func waiting(what, requester, agent, reason string) notify.Notice {
	data := notify.Summary{RequestedBy: requester, Agent: agent, Reason: reason}
	text := fmt.Sprintf("Needs approval: %s. Asked by %s.\n%s", notify.Code(what), data.Asker(notify.Code), card)
	return notify.Notice{ID: "msg_1", Type: notify.Waiting, Text: text, URL: card, Data: data}
}

func TestEachServiceShowsANotice(t *testing.T) {
	t.Parallel()
	for _, s := range services {
		const want = "Needs approval: pay {\"to\":\"＠everyone\"}. Asked by una, through the agent shop. Reason: over 20\n" + card
		if got, err := s.shown(t, waiting(`pay {"to":"@everyone"}`, "una", "shop", "over 20")); got != want {
			t.Errorf("%s shows %q, %v", s.format, got, err)
		}
		if got, err := s.shown(t, notify.TestNotice("")); got != notify.TestNotice("").Text {
			t.Errorf("%s shows %q, %v", s.format, got, err)
		}
		r, _ := send(t, webhook.Config{URL: "https://hooks.example", Secrets: []string{secret}}, http.StatusOK, waiting("pay", "", "", ""))
		if _, err := s.read(r.request, r.body); err == nil {
			t.Errorf("the stand-in for %s takes the standard body", s.format)
		}
	}
}

func TestNoTextPingsOrOverflowsOrLosesTheLink(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{
		"@everyone", "@channel", "<!channel>", "<users/all>", "<@U1>", "<at>ann</at>", "[a](https://evil.example)", "www.evil.example",
		"`", "``", "\\", "\n", "**", "{", "{{DATE(2026-01-01T00:00:00Z)}}", "😀", strings.Repeat("\U000E0041", 200), strings.Repeat("😀", 200),
	})
	texts := rapid.Map(rapid.SliceOfN(pieces, 1, 4), func(parts []string) string { return strings.Join(parts, "") })
	for seed := 0; seed < 160; seed += 4 {
		n := waiting(texts.Example(seed), texts.Example(seed+1), texts.Example(seed+2), texts.Example(seed+3))
		for _, s := range services {
			got, err := s.shown(t, n)
			if !strings.Contains(got, ". Asked by ") || !strings.HasSuffix(got, "\n"+card) {
				t.Fatalf("%s shows %q, %v", s.format, got, err)
			}
		}
	}
}

func TestTheStandardBodyIsTheNoticeSigned(t *testing.T) {
	t.Parallel()
	n := waiting("pay", "una", "shop", "over 20")
	want, _ := json.Marshal(n)
	verifier, _ := webhooks.NewWebhook(secret)
	// A secret shows that an address which only looks like a chat's is a receiver of one's own.
	for _, address := range []string{
		"https://hooks.example/signoff", "https://discord.com.example/api/webhooks/1/KEY", "https://hooks.slack.com/triggers/T0/1/KEY",
		"https://prod-1.westus.logic.azure.com:443/workflows/1/triggers/manual/paths/invoke", "https://my.example/hooks/abcdefghijklmnopqrstuvwxyz",
	} {
		r, err := send(t, webhook.Config{URL: address, Secrets: []string{secret}}, http.StatusOK, n)
		if err != nil || string(r.body) != string(want) || verifier.Verify(r.body, r.request.Header) != nil {
			t.Errorf("%s got %s, %v", address, r.body, err)
		}
	}
}

func TestTheFormatIsGivenOrCertainEvenBesideASecret(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		address string
		format  webhook.Format
		want    string
	}{
		{"https://Discord.com/api/v10/webhooks/1/KEY", "", `"content":`},
		{"https://discord.com/api/webhooks/1/KEY/slack", "", `"unfurl_links":`},
		{"https://acme.webhook.office.com/webhookb2/KEY", "", `"AdaptiveCard"`},
		{"https://proxy.example", webhook.Teams, `"AdaptiveCard"`},
	} {
		r, err := send(t, webhook.Config{URL: c.address, Format: c.format, Secrets: []string{secret}}, http.StatusOK, notify.TestNotice(""))
		if !strings.Contains(string(r.body), c.want) {
			t.Errorf("%s got %s, %v", c.address, r.body, err)
		}
	}
}

func TestErrorsNameTheCauseAndNotTheKey(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		config webhook.Config
		status int
		want   string
	}{
		{webhook.Config{URL: "https://hooks.example/KEY"}, 0, "no secret"},
		{webhook.Config{URL: "https://hooks.example/KEY", Format: "irc"}, 0, "use one of"},
		{webhook.Config{URL: services[0].address, Format: webhook.Teams}, 0, "takes the format discord"},
		{webhook.Config{URL: "https://discord.com/channels/1/KEY"}, 0, "not a webhook's"},
		{webhook.Config{URL: "https://chat.googleapis.com/v1/spaces/AAA/messages?key=KEY"}, 0, "copy all of it"},
		{webhook.Config{URL: services[0].address}, http.StatusNotFound, "404; check the address"},
		{webhook.Config{URL: "https://hooks.example/KEY", Secrets: []string{secret}}, http.StatusBadRequest, "takes the format standard"},
	} {
		_, err := send(t, c.config, c.status, notify.TestNotice(""))
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, "KEY") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
