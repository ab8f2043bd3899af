package config

import (
	"fmt"
	"testing"
)

func TestAChatsWebhookNeedsNoSecret(t *testing.T) {
	const flow = "webhook: 'https://prod-1.westus.logic.azure.com/workflows/1/triggers/manual/paths/invoke'"
	const secret = ", secret: whsec_c2lnbm9mZi10ZXN0LWtleS0yNC1ieXRl"
	for item, warnings := range map[string]int{
		"webhook: 'https://discord.com/api/webhooks/1/key'":     0,
		"webhook: 'https://chat.example/a', format: mattermost": 0,
		flow:                                 0,
		flow + secret + ", format: standard": 0,
		flow + secret:                        1, // Teams would report success, and show nothing
	} {
		f := load(t, "notify: [{"+item+"}]")
		_, err := f.Channels(ChannelHost{})
		must(t, err)
		equal(t, "the warnings about "+item, len(f.Warnings()), warnings)
	}
}

func TestWebhooksOnOneHostAreToldApartByLine(t *testing.T) {
	all, err := load(t, "notify:\n- webhook: https://discord.com/api/webhooks/1/a\n- webhook: https://discord.com/api/webhooks/2/b").Channels(ChannelHost{})
	must(t, err)
	equal(t, "their names", fmt.Sprint(all.Routes[0].Channel, all.Routes[1].Channel), "the webhook at discord.com (line 2) the webhook at discord.com (line 3)")
}
