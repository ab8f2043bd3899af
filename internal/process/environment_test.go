//go:build unix

package process_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/process"
)

func TestADescriptionBindsAllButDeclaredSecrets(t *testing.T) {
	describe := func(entries string) string {
		env := process.NewEnvironment(strings.Split(entries, "|"), nil, []string{"hunter2", "hunter3"})
		return process.Describe([]string{"pay"}, "/srv", env.Binding(), env.Redactor(nil))
	}
	own.AddSecret("own-key-one")
	own.AddSecret("own-key-two")
	for _, tc := range []struct {
		before, after string
		same          bool
	}{
		{"MODE=test", "MODE=live", false},
		{"MODE=test", "MODE=test|MODE=live", false},
		{"KEYSPACE=staging", "KEYSPACE=production", false},
		{"SHOP_TOKEN=old", "SHOP_TOKEN=new", false},
		{"LLM=own-key-one", "LLM=own-key-two", false},
		{"DB=postgres://me:old@live/shop", "DB=postgres://me:new@live/shop", false},
		{"DB=postgres://me:hunter2@test/shop", "DB=postgres://me:hunter2@live/shop", false},
		{"A=1|B=2", "B=2|A=1", true},
		{"LOGIN=hunter2", "LOGIN=hunter3", true},
		{"DB=postgres://me:hunter2@live/shop", "DB=postgres://me:hunter3@live/shop", true},
	} {
		if before, after := describe(tc.before), describe(tc.after); (before == after) != tc.same {
			t.Errorf("%s gives %s, and %s gives %s", tc.before, before, tc.after, after)
		}
	}
}

func entries(t *testing.T, env *process.Environment) []string {
	t.Helper()
	all, err := env.Entries("/srv")
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestWhichVariablesPass(t *testing.T) {
	own.AddSecret("ledger-password")
	own.AddDatabase("postgres://db/flag")
	const always, ifInherited, never = "always", "if inherited", "never"
	for entry, want := range map[string]string{
		"HOME=/home/me": always, "LC_TIME=C": always, "HTTPS_PROXY=http://proxy:3128": always,
		"https_proxy=http://me:pw@proxy": ifInherited, "KUBECONFIG=/k": ifInherited, "AWS_SECRET_ACCESS_KEY=abc": ifInherited,
		"SIGNOFF_TOKEN=t": never, "SIGNOFF_CONFIG=c": never, "ANTHROPIC_API_KEY=k": never,
		"DB=postgres://me:ledger-password@db": never, "FLAG=postgres://db/flag": never,
	} {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
		got := never
		if slices.Contains(entries(t, process.NewEnvironment(nil, []string{"*"}, nil)), entry) {
			got = ifInherited
		}
		if slices.Contains(entries(t, process.NewEnvironment(nil, nil, nil)), entry) {
			got = always
		}
		if got != want {
			t.Errorf("%s passes %s, want %s", entry, got, want)
		}
	}
}

func TestAProcessGetsTheValuesThatWereBound(t *testing.T) {
	t.Setenv("TARGET", "staging")
	env := process.NewEnvironment(nil, []string{"TARGET*", "LC_PAPER"}, nil)
	for _, name := range []string{"TARGET", "TARGET_2", "LC_PAPER"} {
		t.Setenv(name, "production")
	}
	got := strings.Join(entries(t, env), "\n")
	if !strings.Contains(got, "TARGET=staging") || strings.Contains(got, "=production") {
		t.Errorf("got %s", got)
	}
}

func TestAKeyThatBecomesSignoffsOwnIsNoLongerInherited(t *testing.T) {
	t.Setenv("LATE", "a-late-key")
	byGlob, byName := process.NewEnvironment(nil, []string{"LAT*"}, nil), process.NewEnvironment(nil, []string{"LATE"}, nil)
	own.AddSecret("a-late-key")
	if slices.Contains(entries(t, byGlob), "LATE=a-late-key") {
		t.Error("a glob passed it")
	}
	if _, err := byName.Entries("/srv"); err == nil {
		t.Error("naming it is no mistake")
	}
}
