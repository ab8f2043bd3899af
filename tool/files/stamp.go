package files

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/signoff-go/signoff"
)

// maxHashBytes bounds the files whose content is part of their fingerprint.
const maxHashBytes = 16 << 20

// Fingerprints of what is not a file.
const (
	absent = "absent"
	unseen = "unseen" // looking failed, so whatever is found later is a change
)

// changing is held from looking at files to changing them. The calls of a turn run
// in parallel, and one must not undo another's change.
var changing sync.Mutex

// A snapshot is what was at a path, a final link not followed.
type snapshot struct {
	info        fs.FileInfo // nil if nothing was
	target      string      // of a link
	fingerprint string
	// content is that of a regular file, unless unread says why not.
	content []byte
	unread  error
}

// look takes a snapshot. Even beside an error, it has a fingerprint.
func look(root *os.Root, path string) (snapshot, error) {
	info, err := root.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot{fingerprint: absent}, nil
	}
	s := snapshot{info: info}
	switch {
	case err != nil:
	case info.Mode().Type() == fs.ModeSymlink:
		s.target, err = root.Readlink(path)
	case info.Size() > maxHashBytes:
		s.unread = errTooLarge
	case info.Mode().IsRegular():
		s.content, s.unread = content(root, path)
	}
	if err != nil {
		return snapshot{fingerprint: unseen}, cause(err)
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %d %d %q ", info.Mode(), info.Size(), info.ModTime().UnixNano(), s.target)
	hash.Write(s.content)
	s.fingerprint = fmt.Sprintf("%x", hash.Sum(nil))
	return s, nil
}

func content(root *os.Root, path string) ([]byte, error) {
	f, err := open(root, path, 0)
	if err != nil {
		return nil, cause(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxHashBytes))
	return data, cause(err)
}

// A stamp holds the fingerprints of the files that a preview looked at, by path.
type stamp map[string]string

func stampKey(path string) string { return filepath.ToSlash(filepath.Clean(path)) }

func (s stamp) String() string {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false) // which could lengthen it past the gate's limit
	_ = enc.Encode(s)        // strings always encode
	return strings.TrimSpace(text.String())
}

// stampOf returns the stamp of the running call: none, if it had no preview.
func stampOf(ctx context.Context) (s stamp, err error) {
	if text := signoff.CallFrom(ctx).Stamp; text != "" && json.Unmarshal([]byte(text), &s) != nil {
		return nil, errors.New("the record of what the call's preview looked at cannot be read")
	}
	return s, nil
}

// check fails if the preview saw something else at the path. An approver's edit
// can bring in a path that it did not look at.
func (s stamp) check(path string, now snapshot) error {
	if then, ok := s[stampKey(path)]; ok && then != now.fingerprint {
		return errors.New("it has changed since the approver's preview was made; look at it again, and make a new call if that is still right")
	}
	return nil
}
