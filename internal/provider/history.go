package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"slices"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/model"
)

// derivedIDLength is the only length that some Mistral models accept.
const derivedIDLength = 9

// portableID matches the call ids that every API accepts.
var portableID = lazy.Regexp(`^[a-zA-Z0-9_-]{1,40}$`)

// A Turn is a message made ready for the wire: the ProviderID of each call and
// the CallID of each result are the ids to send, and the API takes each call's
// name and each file.
type Turn struct {
	model.Message
	// Received is the provider's JSON, or nil if the turn is to be rebuilt.
	Received []byte
	// ReceivedCalls has, for each call in Received, the call to send, or nil if it
	// is to be left out.
	ReceivedCalls []*model.Call
	// Hosted has the hosted calls as the model made them, by their ids to send.
	// In Parts they have the names of ordinary calls.
	Hosted map[string]model.Call
}

// A Wire describes an API to [History].
type Wire struct {
	// Format is the [model.Native] format of the turns that it takes back.
	Format string
	// Model is the name of the model that is asked.
	Model string
	// Parts reads such a turn.
	Parts func(native []byte) ([]model.Part, error)
	// ForeignID, if set, matches the only ids that it takes in a rebuilt turn.
	ForeignID *regexp.Regexp
	Files     FileRules
	// Hosts means that it takes servers to call, and approvals of those calls.
	Hosts bool
}

// History prepares a request's messages for an API.
func History(req model.Request, w Wire, files *FileFilter) ([]Turn, error) {
	var turns []Turn
	used := map[string]bool{}
	byID, byProviderID := map[string]string{}, map[string]string{}
	for i, m := range req.Messages {
		if !slices.Contains([]model.Role{model.User, model.Assistant, model.Tool}, m.Role) {
			return nil, fmt.Errorf("message %d has the unknown role %q", i+1, m.Role)
		}
		t := Turn{Message: m.Clone(), Hosted: map[string]model.Call{}}
		if m.Role == model.Assistant && m.Native.Format == w.Format {
			t.adoptNative(w)
		}
		for _, p := range t.Parts {
			switch {
			case p.Call != nil:
				id := wireID(*p.Call, t.Received != nil && !p.Call.Hosted, cmp.Or(w.ForeignID, portableID()), used)
				used[id], byID[p.Call.ID], byProviderID[p.Call.ProviderID] = true, id, id
				if p.Call.Hosted {
					t.Hosted[id] = *p.Call
				}
				p.Call.ProviderID, p.Call.Name = id, wireName(functionName(*p.Call), req.Tools)
			case p.Result != nil:
				id := cmp.Or(byID[p.Result.CallID], byProviderID[p.Result.CallID])
				if id == "" {
					return nil, fmt.Errorf("message %d answers the call %q, which no earlier message made", i+1, p.Result.CallID)
				}
				p.Result.CallID = id
			}
		}
		turns = append(turns, t)
	}
	files.begin(req.Messages, w)
	w.Files.fit(turns, files)
	return turns, w.checkHosted(req, turns)
}

// adoptNative pairs the calls of the provider's JSON with those of Parts, in
// order. It leaves Received nil if Parts say anything that the JSON does not, as
// they do in a history that was edited.
func (t *Turn) adoptNative(w Wire) {
	native := []byte(t.Native.JSON)
	parts, err := w.Parts(native)
	received := model.Message{Parts: parts}
	if err != nil || received.Text() != t.Text() {
		return
	}
	unpaired := slices.DeleteFunc(slices.Clone(t.Parts), func(p model.Part) bool { return p.Call == nil })
	paired := make([]*model.Call, len(received.Calls()))
	for i, call := range received.Calls() {
		if len(unpaired) == 0 {
			break
		}
		if c := unpaired[0].Call; call.ProviderID == c.ProviderID && call.Name == c.Name && call.Args == c.Args &&
			call.Hosted == c.Hosted && call.Server == c.Server {
			paired[i], unpaired = unpaired[0].Call, unpaired[1:]
		}
	}
	if len(unpaired) == 0 {
		t.Received, t.ReceivedCalls = native, paired
	}
}

// wireID returns the provider's id if it will do, and else one derived from
// signoff's. It depends on earlier calls only, so it is the same in every
// request of a conversation.
func wireID(call model.Call, native bool, foreign *regexp.Regexp, used map[string]bool) string {
	id := call.ProviderID
	if !native && !foreign.MatchString(id) {
		id = ""
	}
	for id == "" || used[id] {
		sum := sha256.Sum256([]byte(call.ID + id))
		id = base32.StdEncoding.EncodeToString(sum[:])[:derivedIDLength]
	}
	return id
}
