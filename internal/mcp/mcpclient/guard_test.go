//go:build unix

package mcpclient

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff/internal/traits"
)

// openLink returns a link to the test server.
func openLink(t *testing.T) (*Server, *link) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(Config{Label: "a", Command: []string{self}, Dir: t.TempDir(), Env: []string{"MCPTEST_SERVE=1", "GORACE=atexit_sleep_ms=0"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	l, _, err := s.acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s, l
}

// guarded starts a call on l. It returns what ends the call, and what records it after that.
func guarded(t *testing.T, l *link) (done func(), record func(settled bool)) {
	var recorded func(bool)
	done, err := l.guard(traits.WithRecording(context.Background(), func(f func(bool)) { recorded = f }))
	if err != nil {
		t.Fatal(err)
	}
	return done, func(settled bool) { recorded(settled) }
}

func TestASettledCallKeepsItsServer(t *testing.T) {
	_, l := openLink(t)
	done, record := guarded(t, l)
	done()
	record(true)
	if _, err := l.definitions(t.Context()); err != nil || l.sessionless() {
		t.Errorf("got %v; sessionless is %v", err, l.sessionless())
	}
}

func TestAnUnsettledCallEndsItsServerOnceTheOthersHaveEnded(t *testing.T) {
	s, l := openLink(t)
	otherDone, recordOther := guarded(t, l)
	done, record := guarded(t, l)
	done()
	recorded := make(chan struct{})
	go func() {
		record(false)
		close(recorded)
	}()
	for l.changes.Load() == 0 { // until it is retired
		time.Sleep(time.Millisecond)
	}
	if _, err := l.definitions(t.Context()); err != nil {
		t.Errorf("the other call lost its server: %v", err)
	}
	otherDone()
	recordOther(true)
	<-recorded

	if !l.wire.(*pipe).process.exitsWithin(20 * time.Second) {
		t.Error("the server still runs")
	}
	if _, err := l.guard(t.Context()); err == nil {
		t.Error("the ended link took another call")
	}
	if next, _, err := s.acquire(t.Context()); err != nil || next == l {
		t.Errorf("the retry got no new link: %v", err)
	}
}

func TestDrainWaitsForEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := newCallCount()
		calls.begin()
		go calls.drain()
		synctest.Wait()
		if !calls.begin() {
			t.Fatal("it was drained with a call in flight")
		}
		calls.end()
		calls.end()
		synctest.Wait()
		if calls.begin() {
			t.Error("it was never drained")
		}
	})
}
