package webhook

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Format is the shape of body that a receiver takes.
type Format string

// All but Standard are for a chat service's incoming webhooks, whose address is their key.
const (
	Standard   Format = "standard" // the notice's JSON, signed
	Discord    Format = "discord"
	GoogleChat Format = "google-chat"
	Mattermost Format = "mattermost"
	Slack      Format = "slack"
	Teams      Format = "teams" // an Adaptive Card, for the Workflows app
)

// Formats lists them all.
func Formats() []Format { return []Format{Standard, Discord, GoogleChat, Mattermost, Slack, Teams} }

// An addressPattern matches the host and path of a service's webhooks.
type addressPattern struct {
	*regexp.Regexp
	format Format
	// certain is false if a receiver of the standard body can have such an address too.
	certain bool
}

const (
	discordHost = `^((canary|ptb)\.)?discord(app)?\.com`
	discordHook = discordHost + `/api(/v\d+)?/webhooks/\d+/[^/]+`
)

var addressPatterns = []addressPattern{
	{regexp.MustCompile(discordHook + `/?$`), Discord, true},
	{regexp.MustCompile(discordHook + `/slack/?$`), Slack, true},
	{regexp.MustCompile(`^chat\.googleapis\.com/v1/spaces/[^/]+/messages$`), GoogleChat, true},
	{regexp.MustCompile(`^hooks\.slack(-gov)?\.com/services/`), Slack, true},
	{regexp.MustCompile(`^[^/]+\.webhook\.office\.com/`), Teams, true},
	// Any flow of Power Automate or Logic Apps has one of these, whatever it does with the body.
	{regexp.MustCompile(`^[^/]+\.(api\.powerplatform|logic\.azure)\.com/(.+/)?workflows/`), Teams, false},
	// Mattermost runs on its users' own hosts.
	{regexp.MustCompile(`/hooks/[a-z0-9]{26}$`), Mattermost, false},
}

func hostAndPath(address *url.URL) string { return strings.ToLower(address.Hostname()) + address.Path }

// FormatOf returns the format that an address looks to be for, and whether it can take no other.
// For one that tells nothing, it returns [Standard] and false.
func FormatOf(address string) (format Format, certain bool) {
	if u, err := url.Parse(address); err == nil {
		for _, pattern := range addressPatterns {
			if pattern.MatchString(hostAndPath(u)) {
				return pattern.format, pattern.certain
			}
		}
	}
	return Standard, false
}

// chooseFormat returns a webhook's format, as [Config.Format] describes.
func chooseFormat(config Config) (Format, error) {
	given := config.Format
	suggested, certain := FormatOf(config.URL)
	switch {
	case given == "" && (certain || len(config.Secrets) == 0):
		return suggested, nil
	case given == "":
		return Standard, nil
	case !slices.Contains(Formats(), given):
		return "", fmt.Errorf("a webhook's format cannot be %.40q; use one of %v", given, Formats())
	case certain && given != suggested:
		return "", fmt.Errorf("this webhook's address takes the format %s, and not %s; leave the format out", suggested, given)
	}
	return given, nil
}

var atDiscord = regexp.MustCompile(discordHost + `/`)

// checkAddress refuses one at a chat service that can take no message. Its error does not repeat
// the address, which may hold a key.
func checkAddress(address *url.URL) error {
	_, isWebhook := FormatOf(address.String())
	atGoogleChat := strings.EqualFold(address.Hostname(), "chat.googleapis.com")
	hasKeys := address.Query().Has("key") && address.Query().Has("token")
	switch {
	case atDiscord.MatchString(hostAndPath(address)) && !isWebhook:
		return errors.New("this address at Discord is not a webhook's; copy it from the channel's settings, under Integrations")
	case atGoogleChat && (!isWebhook || !hasKeys):
		return errors.New("a Google Chat webhook's address ends in /messages?key=…&token=…; copy all of it, and put it in quotes in a shell")
	}
	return nil
}
