package notify_test

import (
	"testing"

	"github.com/signoff-go/signoff/notify"
)

func TestCodeChangesOnlyWhatAChatWouldActOn(t *testing.T) {
	for text, want := range map[string]string{
		"a > 5 && b < 6 && c <= 7":   "a > 5 && b < 6 && c <= 7",
		"fay@example.com":            "fay@example.com",
		"@ann x.@ann.lee a@here.com": "＠ann x.＠ann.lee a＠here.com",
		"<<!here> <@U1> <users/all>": "‹‹!here> ‹＠U1> ‹users/all>",
		"`[a](https://b.example)":    "ˋ[a] (https꞉//b.example)",
	} {
		if got := notify.Code(text); got != "`"+want+"`" {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestQuoteKeepsTrueCharactersInsideItsMarks(t *testing.T) {
	if got := notify.Quote("https://a.example` <b>\n\u202e"); got != "`` https://a.example` <b>\\n\\u202e ``" {
		t.Errorf("got %s", got)
	}
}
