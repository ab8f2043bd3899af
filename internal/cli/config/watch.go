package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff"
)

// A Watch follows the file of a process that keeps running. Each version of the file that it
// sees adds a rulebook, and a call must pass them all. So an edit can only tighten, whoever
// made it, and so can an edit that undoes another. Only [Watch.Reload] drops rulebooks.
type Watch struct {
	started *File

	mu sync.Mutex
	// content is what the file last held. Latest is its last version that could be loaded,
	// and problem says why that is not the present one.
	content []byte
	latest  *File
	problem error
	books   []signoff.Rulebook
}

// maxRulebooks bounds the work that repeated edits can add to each call.
const maxRulebooks = 64

// Rulebooks is the [signoff.Runner.Rulebooks] of the file's runner. It reads the file each
// time, so that an edit holds from the very next call.
func (w *Watch) Rulebooks() []signoff.Rulebook {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refresh()
	return w.books
}

// refresh takes in any change to the file.
func (w *Watch) refresh() {
	resolved, content, err := read(w.started.LinkPath)
	if err == nil && bytes.Equal(content, w.content) {
		return
	}
	if err == nil {
		resolved, content, err = readSettled(w.started.LinkPath, content)
	}
	w.content = content
	if err != nil {
		w.problem = fmt.Errorf("%s: %w", w.started.givenPath, withoutPath(err))
		w.content = []byte{0} // which no file holds, so that it is read when it is back
		return
	}
	edited, err := loadContent(w.started.givenPath, resolved, content)
	if err == nil && len(edited.agents)+len(edited.tools)+len(edited.servers) == 0 && !edited.hasHook {
		err = errors.New(w.started.givenPath + " is empty")
	}
	w.problem = err
	if err == nil {
		w.latest = edited
		w.add(w.started.rulebookOf(edited))
	}
}

// readSettled waits for a file to stop changing, since half of one can be valid, and its
// rulebook would then stay in force.
func readSettled(path string, content []byte) (resolved string, settled []byte, err error) {
	for range 20 {
		time.Sleep(50 * time.Millisecond)
		resolved, settled, err = read(path)
		if err != nil || bytes.Equal(settled, content) {
			break
		}
		content = settled
	}
	return resolved, settled, err
}

func (w *Watch) add(book signoff.Rulebook) {
	if slices.ContainsFunc(w.books, func(b signoff.Rulebook) bool { return b.Version == book.Version }) {
		return
	}
	if len(w.books) < maxRulebooks {
		w.books = append(slices.Clip(w.books), book)
		return
	}
	// The versions between these and the latest are dropped, so every call has to ask.
	w.books = append(slices.Clone(w.books[:maxRulebooks]), askAlwaysRulebook, book)
}

// Reload puts in force the file's present rules and budgets alone, if its [File.Version] is
// this one and it passes the check, which may be nil.
func (w *Watch) Reload(version string, check func(*File) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refresh()
	if w.problem != nil {
		return w.problem
	}
	if w.latest.Version != version {
		return errors.New("it was asked for with another version of the file than this process sees")
	}
	if check != nil {
		if err := check(w.latest); err != nil {
			return err
		}
	}
	w.books = []signoff.Rulebook{w.started.rulebookOf(w.latest)}
	return nil
}

// Notice says what of the file is not in force, and what to do about it. It is empty if all is.
func (w *Watch) Notice() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refresh()
	name := w.started.LinkPath
	switch {
	case w.problem != nil:
		return fmt.Sprintf("The edited file cannot be loaded, so the earlier rules and budgets stay in force: %v", w.problem)
	case w.latest.setupVersion != w.started.setupVersion:
		return fmt.Sprintf("%s has changed, and a restart is due. Whatever the edit tightens in rules, approvals and budgets is in force; the rest is not yet.", name)
	case len(w.books) > 1 && w.latest.Version == w.books[0].Version:
		return fmt.Sprintf("%s was changed and changed back, and a reload is due. The version in between stays in force too, until you run 'signoff reload' or restart.", name)
	case len(w.books) > 1:
		return fmt.Sprintf("%s has changed, and a reload is due. Whatever the edit tightens is in force; to apply what it loosens, run 'signoff reload' or restart.", name)
	}
	return ""
}
