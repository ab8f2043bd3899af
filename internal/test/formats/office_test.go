//go:build unix

package formats_test

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
)

// An office is a second ledger, with what format 1 did not have. Its fields are what the version
// that wrote it handed out, or read from it.
type office struct {
	// Written is when the last of it was.
	Written time.Time
	People  people
	Work    work
	Slack   slackMessage
	// River is as in [contents].
	River int `json:",omitempty"`
}

const officeApp = "office"

func fillOffice(t *testing.T, l *ledger.Ledger) office {
	o := office{Slack: postToSlack(t, l), People: enrol(t, l), Work: leaveWork(t, l)}
	o.Written = time.Now()
	return o
}

// useWhatLasts uses all that does not lapse.
func (was office) useWhatLasts(t *testing.T, db *database) {
	must(db.readOnly().VerifyAll(t.Context()))
	l := db.open()
	was.People.checkDirectory(t, l)
	was.Work.checkRecords(t, l)
	finishConversation(t, l)
	was.Slack.update(t, l)
	must(l.VerifyAll(t.Context()))
}

// eachOffice is [eachVersion] from format 2 on.
func eachOffice(t *testing.T, test func(t *testing.T, dir string)) {
	eachVersion(t, func(t *testing.T, dir string) {
		if filepath.Base(dir) != "v1" {
			test(t, dir)
		}
	})
}

// backThen runs a test on a clock that starts at a time.
func backThen(t *testing.T, written time.Time, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(written))
		test(t)
	})
}

func TestASQLiteOfficeOpensAndGoesOn(t *testing.T) {
	eachOffice(t, func(t *testing.T, dir string) {
		db := restoreSQLite(t, read(dir, "office.sqlite"))
		decode[office](read(dir, "office.sqlite.json")).useWhatLasts(t, db)
		checkAppNote(t, db.address)
	})
}

func TestAPostgresOfficeOpensAndGoesOn(t *testing.T) {
	server := pgtest.For(t)
	eachOffice(t, func(t *testing.T, dir string) {
		was := decode[office](read(dir, "office.postgres.json"))
		was.useWhatLasts(t, restorePostgres(t, server, read(dir, "office.sql"), was.River))
	})
}

// PostgreSQL stores the same items and events, but goes by its own clock, which no test can set back.
func TestWhatLapsesServesUntilItDoes(t *testing.T) {
	eachOffice(t, func(t *testing.T, dir string) {
		was := decode[office](read(dir, "office.sqlite.json"))
		for name, use := range map[string]func(*testing.T, *ledger.Ledger){
			"sessions and links": was.People.signIn,
			"company sign-in":    was.People.recheck,
			"a draft":            was.People.findDraft,
			"a delegation":       was.Work.voteAsCover,
			"a grant":            drawOnGrant,
		} {
			t.Run(name, func(t *testing.T) {
				backThen(t, was.Written, func(t *testing.T) { use(t, restoreSQLite(t, read(dir, "office.sqlite")).open()) })
			})
		}
	})
}
