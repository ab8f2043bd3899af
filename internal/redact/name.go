package redact

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var (
	// A word of a name, as in GITHUB_PAT, X-Api-Key, apiKey and APIKey.
	wordBreak = lazy.Regexp(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
	nameWord  = lazy.Regexp(`[a-z]+`)

	// The open-ended branches take words that are run together, as in PGPASSWORD.
	credentialWord = lazy.Regexp(`^(\w*(password|passwd|passphrase|secret|token)|` +
		`(api|access|secret|private|app|auth|license)key|(ssh|db)pass|` +
		`pass|pwd|pw|pat|auth|authorization|authentication|bearer|jwt|cookies?|credentials?|creds|secrets|sig|signature)$`)

	// credentialKeys and plainKeys hold words that come before "key".
	credentialKeys = strings.Fields("api access secret private app application auth client license licence " +
		"signing encryption master admin service session subscription account functions")
	plainKeys = strings.Fields("object partition sort primary foreign hash range row shard cache idempotency " +
		"public publishable project issue space routing config s bucket")

	// A name that ends in one of these says something about a credential, as TOKEN_FILE does.
	descriptions = strings.Fields("file path dir folder sock socket url uri endpoint host port domain name user username " +
		"id arn type kind mode method scheme provider helper command prefix region scope scopes audience issuer " +
		"limit count length size ttl timeout expiry expires days seconds version enabled disabled required env stdin")
)

func words(name string) []string {
	spaced := wordBreak().ReplaceAllString(name, "$1$3 $2$4")
	return nameWord().FindAllString(strings.ToLower(spaced), -1)
}

// A meaning is what a name says of its value.
type meaning int

const (
	plainName      meaning = iota
	doubtfulName           // such as SHOP_KEY or AUTH_REALM, whose value may open a door or only name one
	credentialName         // such as SHOP_TOKEN
)

func meaningOf(name string) meaning {
	all := words(name)
	if len(all) == 0 || name == "PWD" || slices.Contains(descriptions, all[len(all)-1]) {
		return plainName
	}
	// The last word says what a value is: AUTH_TOKEN is a token, and TOKEN_NETWORK a network.
	if meaningOfLast(all) == credentialName || slices.Contains(all, "password") {
		return credentialName
	}
	for i := range all {
		if meaningOfLast(all[:i+1]) != plainName {
			return doubtfulName
		}
	}
	return plainName
}

// meaningOfLast returns what the last of a name's words says.
func meaningOfLast(words []string) meaning {
	last := len(words) - 1
	switch {
	case credentialWord().MatchString(words[last]):
		return credentialName
	case words[last] != "key" && words[last] != "keys":
		return plainName
	case last == 0 || slices.Contains(credentialKeys, words[last-1]):
		return credentialName
	case slices.Contains(plainKeys, words[last-1]):
		return plainName
	}
	return doubtfulName
}

// IsCredential reports whether the name of a variable, a header or a query parameter
// leaves no doubt that its value is a credential. It goes by whole words: KEYSPACE,
// OBJECT_KEY and author are not credentials.
func IsCredential(name string) bool { return meaningOf(name) == credentialName }
