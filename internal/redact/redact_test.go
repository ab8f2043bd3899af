package redact_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/redact"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecretsAreGuessed(t *testing.T) {
	for _, tt := range []struct{ name, value, secret string }{
		{"GITHUB_PAT", "abcdefgh", "abcdefgh"},
		{"SHOP_TOKEN", "abcdefgh", "abcdefgh"},
		{"SHOP_API_KEY", "abcdefgh", "abcdefgh"},
		{"apiKey", "abcdefgh", "abcdefgh"},
		{"STRIPE_KEY", "abcd1234", "abcd1234"},
		{"SECRET_KEY_BASE", "abcd1234", "abcd1234"},
		{"PGPASSWORD", "hunter2", "hunter2"},
		{"PASSWORD_PROD", "sunshine", "sunshine"},
		{"Authorization", "Bearer abc123", "abc123"},
		{"DB", "postgres://me:hunter2@db/shop", "hunter2"},
		{"DB", "postgres://me:p%40ss%2F1@db1,db2/shop", "p@ss/1"},
		{"DB", "redis://:hunter2@db", "hunter2"},
		{"DB", "postgres://app:app@db", "app:app"},
		{"DB", "me:hunter2@tcp(db:3306)/shop", "hunter2"},
		{"DB", "host=db password='two words' user=me", "two words"},
		{"DB", "Server=db;Pwd=hunter2;", "hunter2"},
		{"DB", "jdbc:postgresql://db/shop?user=me&password=hunter2", "hunter2"},
		{"SETTINGS", `{"a": {"Authorization": "Bearer abc123"}}`, "abc123"},
		{"HOOK", "https://hooks.example/T01/aB3dE5fG7hJ9kL1mN2pQ4rS6", "aB3dE5fG7hJ9kL1mN2pQ4rS6"},
		{"PEM", "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG\n-----END PRIVATE KEY-----", "MIIEvQIBADANBgkqhkiG"},
		{"ANY", "ghp_12345678", "ghp_12345678"},
		{"ANY", "q7Zt2LmX9vB4nR8sK1wY6c", "q7Zt2LmX9vB4nR8sK1wY6c"},
		{"SESSION_ID", "0123456789abcdef0123456789abcdef", "0123456789abcdef0123456789abcdef"},
	} {
		var r redact.Redactor
		r.Guess(tt.name, tt.value)
		if got := r.Hide("<" + tt.secret + "> shop"); got != "<[redacted]> shop" {
			t.Errorf("%s=%s: got %q", tt.name, tt.value, got)
		}
	}
}

func TestPlainWordsAreLeftAlone(t *testing.T) {
	for name, value := range map[string]string{
		"KEYSPACE": "production", "OBJECT_KEY": "reports/a.csv", "X-Toolsets": "pull_requests", "features": "database",
		"DEPLOY_KEY": "production", "AUTH_REALM": "production", "GIT_AUTHOR_NAME": "Ann Smith", "GIT_CONFIG_KEY_0": "color.ui",
		"MAX_TOKENS": "4096", "TOKEN_FILE": "/run/token", "USE_AUTH": "true", "PWD": "/srv", "COMPAT": "bookworm",
		"GOOGLE_APPLICATION_CREDENTIALS": "/etc/shop/account.json", "MODEL": "claude-3-5-sonnet-20241022",
		"GIT_COMMIT": "0123456789abcdef0123456789abcdef01234567", "SITE": "https://me@shop.example:8080/@me?features=database",
		"HOST": "db.c9akciq32x7a.us-east-1.rds.amazonaws.com", "DB": "postgres://postgres@db/shop?sslmode=require",
	} {
		var r redact.Redactor
		r.Guess(name, value)
		expect(t, r.Hide(value), value)
	}
}

func TestACommandLineKeepsAllButItsSecrets(t *testing.T) {
	const line = "pay --token=abcdefgh --api-key ijklmnop --key reports_2 --no-password database --token-file secrets.txt pg://me:hunter2@db"
	var r redact.Redactor
	r.GuessArguments(strings.Fields(line))
	expect(t, r.Hide(line), strings.NewReplacer("abcdefgh", redact.Mark, "ijklmnop", redact.Mark, "hunter2", redact.Mark).Replace(line))
}

func TestEverySpellingIsHidden(t *testing.T) {
	r := redact.New(`é/"a <b`)
	for _, text := range []string{
		`é/"a <b`, `é/\"a <b`, `é/\"a \u003cb`, `\u00e9/\"a <b`, `é\/\"a <b`, `é/\\\"a <b`,
		"%C3%A9%2F%22a+%3Cb", "%C3%A9%2F%22a%20%3Cb", "%C3%A9/%22a%20%3Cb",
	} {
		expect(t, r.Hide(text), redact.Mark)
		expect(t, string(r.HideBytes([]byte(text))), redact.Mark)
	}
}

func TestAShortSecretIsAWordUnlessItIsDeclared(t *testing.T) {
	expect(t, redact.New("key").Hide("keys"), "[redacted]s")
	var r redact.Redactor
	r.AddCredential("key")
	expect(t, r.Hide(`keys, monkey, key, \nkey`), `keys, monkey, [redacted], \n[redacted]`)
}

func TestOwnSecretsAreHiddenAsTheyAreAtTheTimeOfUse(t *testing.T) {
	r := redact.New("other")
	expect(t, r.Hide("from-the-variable"), "from-the-variable")
	t.Setenv("OPENAI_API_KEY", "from-the-variable")
	for _, key := range []string{"added-later", "k", "ollama", "postgres"} {
		own.AddSecret(key)
	}
	const text, want = "from-the-variable added-later k ollama postgres", "[redacted] [redacted] k ollama postgres"
	expect(t, r.Hide(text), want)
	expect(t, redact.Own(text), want)
}

func TestURLsInAnError(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://me:p@ss@shop.example/a?api_key=abc&keyspace=live": EOF`: `Get "https://me:[redacted]@shop.example/a?api_key=[redacted]&keyspace=live": EOF`,
		"https://shop.example?token=abc: refused":                             "https://shop.example?token=[redacted]: refused",
		"https://ghp_12345678@git.example/a and ssh://git@git.example":        "https://[redacted]@git.example/a and ssh://git@git.example",
		"https://shop.example:8080/@me?features=database":                     "https://shop.example:8080/@me?features=database",
	} {
		expect(t, redact.URLs(text), want)
	}
}

func TestHidingCopiesAtMostOnce(t *testing.T) {
	own.AddSecret("a-key-of-our-own")
	r, text := redact.New("hunter2"), strings.Repeat("x", 4<<20)
	data := []byte(text)
	if n := testing.AllocsPerRun(3, func() { r.Hide(text); r.HideBytes(data); redact.Own(text) }); n > 0 {
		t.Errorf("%v allocations with nothing to hide", n)
	}
	text = strings.Repeat("hunter2 is in this line\n", 100_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	hidden := r.Hide(text)
	runtime.ReadMemStats(&after)
	if used := int(after.TotalAlloc - before.TotalAlloc); used > len(hidden)*11/10 {
		t.Errorf("%d bytes were allocated for a result of %d", used, len(hidden))
	}
}
