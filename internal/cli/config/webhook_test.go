package config

import "testing"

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
