package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var (
	// A setting within a value: password=x in a connection string, or "token": "x" in JSON.
	innerSetting = lazy.Regexp(`([\w.-]+)(?:"\s*:|\s*=)\s*("(?:[^"\\]|\\.)*"|'[^']*'|\{[^{}"]*\}|[^\s;&,"'{]+)`)
	// The user and password before an address that has no scheme, as MySQL's has.
	bareUser   = lazy.Regexp(`^[\w.-]+:([^/].*)@(?:tcp\(|unix\(|/|[\w.-]+[:/])`)
	withScheme = lazy.Regexp(`(?i)\b(?:bearer|basic|token) +(\S+)$`)
	privateKey = lazy.Regexp(`(?s)PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END|$)`)
	pathKey    = lazy.Regexp(`(?i)^[0-9a-f]{16,}$`)
	keyLine    = lazy.Regexp(`[A-Za-z0-9+/=]{16,}`)

	// A hexadecimal value under a name that ends in one of these is an identifier.
	identifiers = strings.Fields("id sha commit rev revision ref digest hash checksum version")
)

// Guess adds what is secret in a variable, a header or a query parameter: the whole value
// if its name or its look says so, and any password, token or private key within it.
func (r *Redactor) Guess(name, value string) {
	value = strings.TrimSpace(value)
	r.guessWhole(name, value)
	r.guessParts(value)
	for _, setting := range innerSetting().FindAllStringSubmatch(value, -1) {
		r.guessWhole(setting[1], unquote(setting[2]))
	}
}

// GuessArguments adds what is plainly secret on a command line: a URL's password, a
// vendor's token, and the value of a flag such as --token. It is slower to suspect than
// [Redactor.Guess], since an approver has to read the rest.
func (r *Redactor) GuessArguments(argv []string) {
	for i, arg := range argv {
		r.guessParts(arg)
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(argv) {
			value = argv[i+1]
		}
		isFlag := strings.HasPrefix(flag, "--") && !strings.HasPrefix(flag, "--no-") && flag != "--key"
		isValue := len(value) >= longSecret && !strings.HasPrefix(value, "-") && !filePath().MatchString(value)
		if isFlag && isValue && IsCredential(flag) {
			r.addGuessed(value)
		}
	}
}

// GuessURL adds a URL's password, and what is secret in its path and its query.
func (r *Redactor) GuessURL(u *url.URL) {
	if u.User != nil {
		password, hasPassword := u.User.Password()
		r.addPassword(u.User.Username(), password)
		if !hasPassword {
			r.addGuessed(u.User.Username()) // a token that stands in for both
		}
	}
	r.guessParts(u.String())
}

func (r *Redactor) guessWhole(name, value string) {
	if !isSecret(name, value) {
		return
	}
	r.addGuessed(value)
	_, afterScheme, _ := strings.Cut(value, " ") // as in "Bearer TOKEN"
	if len(afterScheme) >= longSecret || withScheme().MatchString(value) {
		r.addGuessed(afterScheme)
	}
}

// isSecret reports whether a value is secret as a whole.
func isSecret(name, value string) bool {
	switch meaningOf(name) {
	case credentialName:
		// GOOGLE_APPLICATION_CREDENTIALS and its like name a file.
		return !filePath().MatchString(value) || !strings.Contains(value, ".")
	case doubtfulName:
		return len(value) >= longSecret && !plainWord().MatchString(value) && !filePath().MatchString(value)
	}
	if namesIdentifier(name) && hexadecimal().MatchString(value) {
		return false
	}
	return looksRandom(value)
}

// namesIdentifier is true of PROJECT_ID and GIT_COMMIT, but not of SESSION_ID.
func namesIdentifier(name string) bool {
	all := words(name)
	if len(all) == 0 || slices.Contains(all, "session") || slices.Contains(all, "secret") {
		return false
	}
	return slices.Contains(identifiers, all[len(all)-1])
}

// guessParts adds the secrets that show by their form, whatever text they are in.
func (r *Redactor) guessParts(text string) {
	r.addGuessed(vendorToken().FindAllString(text, -1)...)
	for _, key := range privateKey().FindAllStringSubmatch(text, -1) {
		// Line by line, it is found however its line breaks are spelled.
		r.addGuessed(keyLine().FindAllString(strings.ReplaceAll(key[1], `\n`, "\n"), -1)...)
	}
	if token := withScheme().FindStringSubmatch(text); token != nil && looksRandom(token[1]) {
		r.addGuessed(token[1])
	}
	if user := bareUser().FindStringSubmatch(text); user != nil && !strings.Contains(text, "://") {
		r.addGuessed(user[1])
	}
	for _, address := range urlInText().FindAllString(text, -1) {
		r.guessAddress(address)
	}
}

// guessAddress does not use url.Parse, which refuses addresses that drivers accept.
func (r *Redactor) guessAddress(address string) {
	if user := urlUser().FindStringSubmatch(address); user != nil {
		if user[2] != user[1] {
			r.addGuessed(user[2])
		}
		r.addPassword(unescape(user[1]), unescape(user[2]))
	}
	for _, parameter := range urlParameter().FindAllStringSubmatch(address, -1) {
		decoded, _ := url.QueryUnescape(parameter[2])
		if isSecret(unescape(parameter[1]), decoded) || isSecret(parameter[1], parameter[2]) {
			r.addGuessed(parameter[2], decoded)
		}
	}
	// A webhook's key is a part of its path, and a token can stand in for the user.
	place, _, _ := strings.Cut(address, "?")
	for part := range strings.SplitSeq(place, "/") {
		part, _, _ = strings.Cut(part, "@")
		if pathKey().MatchString(part) || looksRandom(part) && !strings.Contains(part, ".") {
			r.addGuessed(part)
		}
	}
}

// addPassword adds a password, also as HTTP's basic authentication spells it.
func (r *Redactor) addPassword(user, password string) {
	if password == user {
		// The name is all over ordinary text, so only the pair gives it away.
		r.addGuessed(user + ":" + password)
	} else {
		r.addGuessed(password)
	}
	basic := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	if len(basic) >= longSecret {
		r.AddCredential(basic)
	}
}

// addGuessed passes over values such as "1" and "true", which are settings whatever they are named.
func (r *Redactor) addGuessed(values ...string) {
	for _, value := range values {
		if len(value) > 2 && !isPlaceholder(value) {
			r.AddCredential(value)
		}
	}
}

func unquote(value string) string {
	var decoded string
	if json.Unmarshal([]byte(value), &decoded) == nil {
		return decoded
	}
	return strings.Trim(value, `"'{}`)
}

func unescape(text string) string {
	decoded, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return decoded
}
