package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
)

// A Record is an event as it is stored.
type Record struct {
	Run string
	// Seq counts a run's events from 1.
	Seq int
	// Body is the event, as encode spells it.
	Body []byte
	// Hash covers Body and the Hash of the record before.
	Hash string

	// Pos and Became are for the feed, and no part of the chain. On a call's last
	// record of a commit, Became is its state if that or its digest is new.
	Pos    int64
	Became State

	event *Event // Body decoded, when this process has already done so
}

// Event decodes the record. A type or a field that this version lacks is [ErrNewer], which
// only the chain tells from damage. The caller must not change what it gets.
func (r *Record) Event() (*Event, error) {
	if r.event != nil {
		return r.event, nil
	}
	var e Event
	err := json.Unmarshal(r.Body, &e, strictly)
	// The type is stored first, so it is known even if a later field could not be read.
	unknownType := e.Type != "" && !slices.Contains(Types, e.Type)
	if unknownType || errors.Is(err, json.ErrUnknownName) {
		return nil, errkind.Errorf(ErrNewer, "event %d of run %s was written by a newer signoff; upgrade this one to read it", r.Seq, r.Run)
	}
	if err != nil {
		return nil, damaged(r.Run, r.Seq, "it cannot be read: %v", err)
	}
	r.event = &e
	return r.event, nil
}

// encode writes an event in its one spelling: compact, with fields in the order of their
// structs and keys sorted. The order of fields is thus part of the format.
func encode(e *Event) ([]byte, error) {
	if len(e.Messages) < 2 && e.Verbatim == "" {
		return json.Marshal(e, spelling)
	}
	// A buffer that grew would copy a history or a server's answer several times.
	size := len(e.Verbatim) + strings.Count(e.Verbatim, `"`) + strings.Count(e.Verbatim, `\`) + 2*len(e.Text) + 512
	for _, m := range e.Messages {
		for _, p := range m.Parts {
			size += len(p.Text) + 64
		}
	}
	// The encoder also doubles a buffer that it leaves more than four fifths full.
	body := bytes.NewBuffer(make([]byte, 0, size+size/3))
	err := json.MarshalWrite(body, e, spelling)
	return body.Bytes(), err
}

var (
	spelling = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	strictly = json.RejectUnknownMembers(true)
)

// chain returns the hash of a record, which covers its body and the hash of the one before.
func chain(previous string, body []byte) string {
	var sum [sha256.Size]byte
	var text [hashSize]byte
	h := sha256.New()
	h.Write(append(text[:0], previous...))
	h.Write(body)
	hex.Encode(text[:], h.Sum(sum[:0]))
	return string(text[:])
}

// DerivedID returns an id that every process derives alike from the fields.
func DerivedID(kind string, fields ...string) string {
	return kind + "_" + ids.Sum(fields...)[:ids.Length]
}

// Clean replaces bytes that are not UTF-8, so that text reads the same before
// and after it is stored.
func Clean(text string) string {
	if utf8.ValidString(text) { // which is several times quicker
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// CleanMap returns a copy of m with [Clean] keys and values, or nil if it is empty.
func CleanMap(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	clean := make(map[string]string, len(m))
	for key, value := range m {
		clean[Clean(key)] = Clean(value)
	}
	return clean
}

func damaged(run string, seq int, format string, a ...any) error {
	return fmt.Errorf("run %s is %w at event %d: %s", run, ErrDamaged, seq, fmt.Sprintf(format, a...))
}
