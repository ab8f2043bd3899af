package redact

import (
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var (
	urlInText = lazy.Regexp(`://[^\s"<>]+`)
	// The password runs to the last @ of the authority, since people leave @ unescaped.
	urlUser      = lazy.Regexp(`://([^/:@?#]*):([^/]*)@`)
	urlLoneUser  = lazy.Regexp(`^://([^/:@?#]+)@`)
	urlParameter = lazy.Regexp(`[?&;#]([^=?&;#/]+)=([^&;#'\\)]+)`)
)

// URLs returns an error's text without the passwords of the URLs in it, and without the
// values of their query parameters that are named like secrets.
func URLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlInText().ReplaceAllStringFunc(text, hideInURL)
}

// hideInURL takes a URL from its "://" on.
func hideInURL(address string) string {
	address = urlUser().ReplaceAllString(address, "://$1:"+Mark+"@")
	if user := urlLoneUser().FindStringSubmatch(address); user != nil && isToken(user[1]) {
		address = "://" + Mark + "@" + address[len(user[0]):]
	}
	return urlParameter().ReplaceAllStringFunc(address, func(parameter string) string {
		name, value, _ := strings.Cut(parameter, "=")
		if !isSecret(unescape(name[1:]), value) && !vendorToken().MatchString(value) {
			return parameter
		}
		// Punctuation at the end belongs to the sentence around the URL.
		return name + "=" + Mark + value[len(strings.TrimRight(value, ".,:")):]
	})
}

func isToken(value string) bool { return looksRandom(value) || vendorToken().MatchString(value) }
