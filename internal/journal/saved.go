package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/model"
)

// savedVersion numbers the format of a saved run, events included. Version 2 only
// added fields to events, so one reader serves both.
const savedVersion = 2

// minKey is the least length of a sealing key, in bytes.
const minKey = 16

var errShortKey = fmt.Errorf("a sealing key must be at least %d random bytes", minKey)

// A header is all of a saved run but its events.
type header struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Hash ends the chain, and so covers every event.
	Hash string `json:"hash"`
	Seal string `json:"seal,omitzero"`
}

// Save puts the events last, between these.
const (
	eventsStart = `,"events":[`
	eventsEnd   = `]}`
)

// savedShape is the layout of a whole saved run.
var savedShape = sync.OnceValue(func() *shape {
	return shapeOf(reflect.TypeFor[struct {
		header
		Events []Event `json:"events"`
	}]())
})

func (s *header) seal(key []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("signoff run " + strconv.Itoa(s.Version) + " " + s.Hash))
	return hex.EncodeToString(mac.Sum(nil))
}

// Save returns a whole run as JSON, sealed if key is not nil.
func (s *Snapshot) Save(key []byte) ([]byte, error) {
	h := header{Version: savedVersion, ID: s.ID, Hash: s.Hash}
	if key != nil {
		if len(key) < minKey {
			return nil, errShortKey
		}
		h.Seal = h.seal(key)
	}
	start, err := json.Marshal(&h)
	if err != nil {
		return nil, err
	}
	// The events are JSON already, and an encoder would only read them all again.
	parts := append(make([][]byte, 0, 2*len(s.records)+2), start[:len(start)-1], []byte(eventsStart))
	for _, rec := range s.records {
		parts = append(parts, rec.Body, []byte(","))
	}
	parts[len(parts)-1] = []byte(eventsEnd)
	return bytes.Join(parts, nil), nil
}

// Load reads what [Snapshot.Save] wrote, with the same key. It checks the seal and the
// hash on the text, and decodes no event before both hold: decoding can take a
// hundred times the text's size.
func Load(data, key []byte) (*Run, error) {
	if key != nil && len(key) < minKey {
		return nil, errShortKey
	}
	text, err := checkSaved(data, key)
	if errors.Is(err, errLayout) || errors.Is(err, errHash) {
		// It may have been through an encoder with other habits.
		text, err = checkRespelled(data, key)
	}
	if err != nil {
		return nil, err
	}
	// Anyone can compute a hash, so without a seal the text may still be crafted.
	if key == nil && text.objects > spareObjects+len(text.events)/minObjectSize {
		return nil, errkind.Errorf(ErrDamaged, "the saved run is damaged: it is mostly empty objects; use an unchanged copy")
	}
	return text.decode()
}

// These bound how many events and objects a text of some length can honestly hold.
const (
	// minEventSize is the length of an event that has only the fields which all have.
	minEventSize = len(`{"type":"","at":"2006-01-02T15:04:05Z"}`)
	// minObjectSize is the length of the shortest part of a message that says anything.
	minObjectSize = len(`{"text":"a"}`)
	// spareObjects is how many more there may be, since a part can be empty.
	spareObjects = 4096
)

var (
	errLayout = errkind.Errorf(ErrDamaged, "the saved run is damaged: its header or its events are missing or malformed; use an unchanged copy")
	errHash   = errkind.Errorf(ErrDamaged, "the saved run is damaged: its events do not match its hash; use an unchanged copy")
)

// A savedText is a saved run whose seal and hash hold, with its events not yet decoded.
type savedText struct {
	header
	// events holds them all, with commas between. Each has a span, and hashSize
	// bytes of hashes.
	events []byte
	spans  []span
	hashes []byte
	// objects counts the objects and nulls in all of them.
	objects int
}

// A span says where an event ends, and how many objects and nulls it holds.
type span struct{ end, objects int }

// checkSaved checks a saved run that is spelled as Save spells it.
func checkSaved(data, key []byte) (*savedText, error) {
	start, rest, hasStart := bytes.Cut(bytes.TrimRight(data, " \t\r\n"), []byte(eventsStart))
	events, hasEnd := bytes.CutSuffix(rest, []byte(eventsEnd))
	if !hasStart || !hasEnd {
		return nil, errLayout
	}
	s := &savedText{events: events}
	if json.Unmarshal(slices.Concat(start, []byte("}")), &s.header, strictly) != nil {
		return nil, errLayout
	}
	if checkVersion(s.Version) != nil {
		return nil, errLayout
	}
	if err := s.checkSeal(key); err != nil {
		return nil, err
	}
	return s, s.checkChain()
}

func checkRespelled(data, key []byte) (*savedText, error) {
	var text *savedText
	respelled, err := respell(data, savedShape())
	if err == nil {
		text, err = checkSaved(respelled, key)
	} else {
		err = errkind.Errorf(ErrDamaged, "the saved run is damaged: %.200v; use an unchanged copy", err)
	}
	if err == nil {
		return text, nil
	}
	// Another version may be laid out otherwise; its number is the news.
	var v struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &v, jsontext.AllowDuplicateNames(true)) == nil {
		err = cmp.Or(checkVersion(v.Version), err)
	}
	return nil, err
}

func checkVersion(version int) error {
	switch {
	case version < 1:
		return errkind.Errorf(ErrDamaged, "this is not a saved run: it has no version")
	case version > savedVersion:
		return errkind.Errorf(ErrNewer, "the saved run has version %d, and the supported version is %d; upgrade signoff to open it", version, savedVersion)
	}
	return nil
}

func (s *header) checkSeal(key []byte) error {
	switch {
	case key == nil && s.Seal != "":
		return errors.New("the saved run is sealed; open it with Unseal and its key")
	case key != nil && !hmac.Equal([]byte(s.Seal), []byte(s.seal(key))):
		return errkind.Errorf(ErrDamaged, "the saved run's seal is missing or wrong: it was changed, or sealed with another key")
	}
	return nil
}

// checkChain finds the events, and checks that their chain ends in the header's hash.
func (s *savedText) checkChain() error {
	for from := 0; from <= len(s.events); {
		size, objects := scanItem(s.events[from:])
		if len(s.spans) > spareObjects+len(s.events)/minEventSize {
			return errHash
		}
		s.spans = append(s.spans, span{from + size, objects})
		s.objects += objects
		from += size + 1
	}
	// This is what chain computes, without its allocations for each event.
	s.hashes = make([]byte, 0, len(s.spans)*hashSize)
	var hash, sum []byte
	hasher, from := sha256.New(), 0
	for _, span := range s.spans {
		hasher.Reset()
		hasher.Write(hash)
		hasher.Write(s.events[from:span.end])
		sum = hasher.Sum(sum[:0])
		s.hashes = hex.AppendEncode(s.hashes, sum)
		hash, from = s.hashes[len(s.hashes)-hashSize:], span.end+1
	}
	if string(hash) != s.Hash {
		return errHash
	}
	return nil
}

const hashSize = 2 * sha256.Size

var inputStart = []byte(`{"type":"` + Input + `"`)

// decode folds the events one by one, so that it stops at the first that is wrong.
func (s *savedText) decode() (*Run, error) {
	events := bytes.Clone(s.events) // the run keeps them, and the caller may reuse its own
	hashes := string(s.hashes)
	run, from := newRun(Head{ID: s.ID}), 0
	run.Records = make([]Record, 0, min(len(s.spans), 1024))
	for i, span := range s.spans {
		rec := Record{Run: s.ID, Seq: i + 1, Body: events[from:span.end:span.end], Hash: hashes[i*hashSize:][:hashSize]}
		if bytes.HasPrefix(rec.Body, inputStart) {
			// A history is long, and a list that grew would be copied many times. A
			// message and its part are two objects.
			rec.event = &Event{Messages: make([]model.Message, 0, span.objects/2)}
			if json.Unmarshal(rec.Body, rec.event, strictly) != nil {
				rec.event = nil // push decodes it again, and tells damage from a newer version
			}
		}
		if err := run.push(rec); err != nil {
			return nil, err
		}
		from = span.end + 1
	}
	return run, nil
}

// Adopt is [Journal.Import] for a run that nobody else has, which it turns into a snapshot.
func (j *Journal) Adopt(ctx context.Context, run *Run) (*Snapshot, error) {
	if err := j.Import(ctx, run); err != nil {
		return nil, err
	}
	return (&Log{Run: run, journal: j}).Snapshot(), nil
}

// Import stores a whole run that the journal lacks. If a process held it when
// it was saved, that lease counts as lapsed.
func (j *Journal) Import(ctx context.Context, run *Run) error {
	change := Change{Head: run.Head, Added: make([]Call, 0, len(run.Calls))}
	change.Head.Due = run.UpdatedAt // the end of its lease, if it is held
	change.Head.Due = change.Head.due()
	for _, c := range run.Calls {
		change.Added = append(change.Added, *c)
	}
	change.Charges, change.Records = run.charges(), slices.Clone(run.Records)
	// The feed learns each call's present state from its last record, and none of the earlier ones.
	marked := map[string]bool{}
	for i, rec := range slices.Backward(run.Records) {
		change.Records[i].Became = ""
		c := run.Call(rec.event.Call)
		if c != nil && !marked[c.ID] {
			change.Records[i].Became, marked[c.ID] = c.State, true
		}
	}
	return j.commit(ctx, change)
}
