package slack_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/signoff-go/signoff/internal/testkit/fakeslack"
	"github.com/signoff-go/signoff/internal/testkit/npm"
	"github.com/signoff-go/signoff/notify/slack"
)

// scenarios are one test's, so that all that they send is type-checked at once.
var scenarios = map[string]func(*scene){
	"approving by socket":         approving,
	"approving by request":        func(s *scene) { s.bySignedRequests(); approving(s) },
	"rejecting by socket":         rejecting,
	"rejecting by request":        func(s *scene) { s.bySignedRequests(); rejecting(s) },
	"a repeated click":            repeatedClick,
	"a stale digest":              staleDigest,
	"a race with the inbox":       raceWithInbox,
	"strangers":                   strangers,
	"another tenant":              anotherTenant,
	"quorum and cover":            quorumAndCover,
	"a twin that ran meanwhile":   twinThatRanMeanwhile,
	"a failing lookup":            failingLookup,
	"a slow lookup by socket":     slowLookup,
	"a slow lookup by request":    func(s *scene) { s.bySignedRequests(); slowLookup(s) },
	"bad signatures":              badSignatures,
	"lost sockets":                lostSockets,
	"a socket that cannot open":   socketThatCannotOpen,
	"hostile text":                hostileText,
	"what cannot be shown whole":  cannotBeShownWhole,
	"the longest message":         longestMessage,
	"a reworded retry":            rewordedRetry,
	"asking again":                askingAgain,
	"a confirmation first":        confirmationFirst,
	"a pruned call":               prunedCall,
	"no way to click":             noWayToClick,
	"reminders and escalation":    remindersAndEscalation,
	"an unknown outcome":          unknownOutcome,
	"direct messages":             directMessages,
	"a deleted message":           deletedMessage,
	"rate limits and other upset": upsets,
	"checking":                    checking,
}

func TestAgainstTheStandIn(t *testing.T) {
	t.Parallel()
	var requests []fakeslack.Request
	var scopes []string
	ran := 0
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene(t)
				scenario(s)
				requests, scopes = append(requests, s.slack.Requests()...), append(scopes, s.slack.UsedScopes()...)
				ran++
			})
		})
	}
	if ran < len(scenarios) {
		return
	}
	t.Run("the manifest has the scopes in use", func(t *testing.T) {
		slices.Sort(scopes)
		if used, listed := slices.Compact(scopes), manifestScopes(t); !slices.Equal(used, listed) {
			t.Errorf("it lists %q, and %q are used", listed, used)
		}
	})
	t.Run("the payloads have Slack's types", func(t *testing.T) { typeCheck(t, requests) })
}

func typeCheck(t *testing.T, requests []fakeslack.Request) {
	dir := npm.Project(t, "testdata/types", "@slack/types", "@slack/web-api")
	manifest, err := os.ReadFile("manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{`import { sent } from "./methods.js";`, fmt.Sprintf(`sent("apps.manifest.create", {manifest: %s});`, manifest)}
	for _, r := range requests {
		args, _ := json.Marshal(r.Args)
		lines = append(lines, fmt.Sprintf("sent(%q, %s);", r.Method, args))
	}
	if err := os.WriteFile(filepath.Join(dir, "recorded.ts"), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	npm.Run(t, dir, "tsc")
}

func TestNewNamesAMistakeWithoutTheToken(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]slack.Config{
		"must start with xoxb-": {BotToken: "xapp-hunter2"},
		"must start with xapp-": {BotToken: "xoxb-1", AppToken: "xoxb-hunter2"},
		"needs an Identify":     {BotToken: "xoxb-1", SigningSecret: "hunter2"},
	} {
		if _, err := slack.New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
