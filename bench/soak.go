//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/ledger"
)

var soakFor = flag.Duration("soak", 10*time.Minute, "how long the soak lasts")

// stallFor is longer than the minute after which the server drops a reader that takes nothing.
const stallFor = 90 * time.Second

// A reader follows the event stream, and checks that each run's events come once, in order.
type reader struct {
	events, resumed atomic.Int64
	// stalls makes it read nothing for [stallFor] after each 100 events.
	stalls atomic.Bool
}

// follow reads until a run is canceled, which is the last event of the soak.
func (r *reader) follow(s *server) {
	seen, at := map[string]int{}, "0"
	for ; ; r.resumed.Add(1) {
		body, id := s.send("GET", "/v1/events?after="+at), at
		for lines := bufio.NewScanner(body); lines.Scan(); {
			if text, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
				id = text
			}
			var e ledger.Event
			if text, ok := strings.CutPrefix(lines.Text(), "data: "); !ok || json.Unmarshal([]byte(text), &e) != nil {
				continue
			}
			seen[e.Run]++
			expect(e.Seq == seen[e.Run], "event %d of %s came as its %dth", e.Seq, e.Run, seen[e.Run])
			at = id
			for n, until := r.events.Add(1), time.Now().Add(stallFor); n%100 == 0 && r.stalls.Load() && time.Now().Before(until); {
				time.Sleep(100 * time.Millisecond)
			}
			if e.Type == "run.canceled" {
				check(body.Close())
				return
			}
		}
		_ = body.Close() // the server has dropped it
	}
}

func soak() {
	address, shop := newDatabase("SQLite"), newShop()
	s, runner, db, j := serveWith(shop.config, address), newRunner(address), direct(address), newJob()
	idle := s.metric("go_goroutines")
	readers := make([]reader, 200)
	readers[0].stalls.Store(true)
	var following sync.WaitGroup
	for i := range readers {
		following.Go(func() { readers[i].follow(s) })
	}
	chats := startChats(s, newToken(shop.config, address, "backend", "agent"))
	heading("Minute", "Events", "Event streams", "Chat streams so far", "Resident MiB", "Goroutines", "CPU seconds so far")
	began, tick := time.Now(), time.Tick(200*time.Millisecond)
	for part := range time.Duration(10) {
		for ; time.Since(began) < *soakFor*(part+1)/10; <-tick {
			s.text("POST", "/v1/calls/"+j.pause(runner, 1)[0].ID+"/reject")
		}
		row(time.Since(began).Minutes(), number(db, "SELECT count(*) FROM signoff_events"), s.metric("signoff_event_streams"), chats.streams.Load(), s.mebibytes("VmRSS"),
			s.metric("go_goroutines"), s.metric("process_cpu_seconds_total"))
	}
	chats.stop()
	for number(db, "SELECT count(*) FROM signoff_runs WHERE status <> 'done'") > 0 {
		time.Sleep(100 * time.Millisecond)
	}
	shop.checkRefunds(chats.approved)
	behind := readers[1].events.Load() - readers[0].events.Load()
	check(runner.Ledger.Cancel(ctx, j.start(runner, nil).ID(), ""))
	readers[0].stalls.Store(false)
	following.Wait()
	total := number(db, "SELECT count(*) FROM signoff_events")
	for i := range readers {
		expect(int(readers[i].events.Load()) == total, "reader %d got %d of %d events", i, readers[i].events.Load(), total)
	}
	fmt.Printf("\nEach of %d readers got all %d events. The slow one was %d behind at the end, and resumed %d times.\n", len(readers), total, behind, readers[0].resumed.Load())
	chats.report()
	http.DefaultClient.CloseIdleConnections()
	time.Sleep(time.Second) // for the server to see that they have gone
	fmt.Printf("With every client gone, the server has %.0f goroutines (%.0f before they came) and %.0f MiB (%.0f at most).\n",
		s.metric("go_goroutines"), idle, s.mebibytes("VmRSS"), s.mebibytes("VmHWM"))
	// These are not deferred, or the clients' errors would hide a check that has failed here.
	s.stop()
	shop.model.Close()
}
