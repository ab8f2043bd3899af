package main

import (
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// lines takes what a logger prints.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- strings.TrimSpace(string(line))
	return len(line), nil
}

// next returns some more lines, sorted.
func (l lines) next(n int) (got []string) {
	for range n {
		got = append(got, <-l)
	}
	slices.Sort(got)
	return got
}

func lastWord(line string) string { return line[strings.LastIndex(line, " ")+1:] }

func TestEachApproverIsLinkedToTheirOwnTenantsCall(t *testing.T) {
	out := make(lines, 100)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		defer close(out)
		if err := run(t.Context(), log.New(out, "", 0)); err != nil {
			t.Error(err)
		}
	})
	password, told := lastWord(<-out), out.next(2)
	if !strings.HasPrefix(told[0], "for ann: call.waiting refund {") || !strings.HasPrefix(told[1], "for bob: call.waiting refund {") {
		t.Fatalf("got %q", told)
	}
	want := func(status int, method, url, name, password string) {
		t.Helper()
		req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}"))
		req.Header.Set("Content-Type", "application/json")
		req.SetBasicAuth(name, password)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != status {
			t.Fatalf("%s %s as %s: got %d, want %d", method, url, name, resp.StatusCode, status)
		}
	}
	anns, bobs := lastWord(told[0]), lastWord(told[1])
	want(http.StatusUnauthorized, "GET", anns, "ann", "wrong")
	want(http.StatusNotFound, "GET", bobs, "ann", password)
	want(http.StatusOK, "GET", bobs, "bob", password)
	want(http.StatusOK, "GET", anns, "ann", password)
	want(http.StatusOK, "POST", strings.Replace(anns, "/calls/", "/v1/calls/", 1)+"/approve", "ann", password)
	if got := out.next(2); !strings.HasPrefix(got[0], "for ann: call.decided refund") || got[1] != "refunding order 1" {
		t.Errorf("got %q", got)
	}
}
