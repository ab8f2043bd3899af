package hook

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/own"
)

// A note is what one run of the hook leaves for a later one, in a file of signoff's state folder.
// Nothing is let through the gate on a note's word, so one that is lost costs only an outcome, a
// rejection's reason or a prompt.
type note struct {
	Call string `json:"call"`
	Tool string `json:"tool,omitempty"`
	// Remark is for the model, once the call has run.
	Remark string `json:"remark,omitempty"`
}

// noteLife covers a call's wait for its decision, and then for its retry.
const noteLife = 2 * hooktool.Life

// runningKey names the note of a call that was handed over with this input. Gemini CLI has no
// ids for calls, so there it is the latest call with that input.
func runningKey(e *event, input object) string {
	if e.CallID != "" {
		return ids.Sum("running", e.Session, e.CallID)
	}
	return ids.Sum("running", e.Session, e.Tool, canonical(input))
}

// approvedKey names the note of a call about which the agent need not ask its user again.
func approvedKey(e *event, input object) string {
	if e.Tool == "apply_patch" { // Codex trims the patch between the two events
		input = object{"command": encode(strings.TrimSpace(input.text("command")))}
	}
	return ids.Sum("approved", e.Session, e.Turn, e.Folder, e.Tool, canonical(input))
}

// waitingKey names the note of a call that may outlast its hook.
func waitingKey(key string) string { return ids.Sum("waiting", key) }

func notesFolder() (string, error) {
	state, err := own.StateDir()
	return filepath.Join(state, "hook", "notes"), err
}

func (n note) leave(key string) {
	folder, err := notesFolder()
	if err != nil || os.MkdirAll(folder, 0o700) != nil {
		return
	}
	_ = os.WriteFile(filepath.Join(folder, key), encode(n), 0o600)
	if key[0] == 'a' { // keys are hashes, so this is one time in 32
		sweepNotes(folder)
	}
}

// takeNote returns a note and removes it. Of those who try at once, one gets it.
func takeNote(key string) (n note, found bool) {
	folder, err := notesFolder()
	if err != nil {
		return note{}, false
	}
	path := filepath.Join(folder, key)
	info, statErr := os.Stat(path)
	data, readErr := os.ReadFile(path)
	if cmp.Or(statErr, readErr, os.Remove(path)) != nil || time.Since(info.ModTime()) > noteLife {
		return note{}, false
	}
	err = json.Unmarshal(data, &n)
	return n, err == nil
}

func sweepNotes(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > noteLife {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// writeFile replaces a file whole or not at all, and keeps its mode and any link to it. A new one
// is for its owner alone.
func writeFile(path string, data []byte) error {
	path = resolve(path)
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".signoff-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
