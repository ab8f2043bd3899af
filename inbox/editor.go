package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// An editor is the form for a call's arguments: its fields or, if Whole, all as JSON.
type editor struct {
	ledger.Call
	Fields []*field
	Whole  bool
	JSON   string
}

// newEditor returns nil if the call cannot be edited, which its card explains.
func newEditor(r *request) (*editor, error) {
	run, c, err := r.TranscriptOf(r.Context(), r.PathValue("id"))
	if err != nil || c.State != ledger.Pending || c.Hosted {
		return nil, err
	}
	schema, err := run.Schema(r.Context(), c)
	if err != nil {
		return nil, err
	}
	e := &editor{Call: c.Call}
	e.Fields, e.JSON = fieldsOf(e.Call, schema), cmp.Or(readable(jsontext.Value(e.Args)), escapeLines(e.RawArgs))
	e.Whole = r.Form.Has("json") || e.Args == nil || len(e.Fields) == 0 || len(e.Fields) > maxFields
	return e, nil
}

// maxFields is the number of arguments past which a form is of no use.
const maxFields = 200

// keptByConfirmation reports whether a call's need for confirmation leaves the visitor nothing to edit.
func (r *request) keptByConfirmation(c ledger.Call) bool {
	return c.Confirming || c.Confirmer != "" && !r.may(c, ledger.Approve)
}

func (r *request) editor() error {
	e, err := newEditor(r)
	if e != nil && !r.keptByConfirmation(e.Call) {
		return r.show("editor", "Edit "+e.Tool, e)
	}
	if err == nil {
		r.redirect(r.Place().address("/calls/"+r.PathValue("id"), nil))
	}
	return err
}

func (r *request) decideInEditor() error {
	e, err := newEditor(r)
	if err != nil {
		return err
	}
	d, err := r.decision(r.PathValue("id"), r.postedValue("digest"))
	d.Action = ledger.Approve
	switch {
	case err != nil:
	case e == nil || e.Digest != d.Digest:
		err = editConflict(r)
	case r.PostForm.Has("whole"):
		if err = e.switchToJSON(r); err == nil {
			return r.show("editor", "Edit "+e.Tool, e)
		}
	default:
		if d.Args, err = e.read(r); err == nil {
			err = r.inbox.decide(r.Context(), r.visitor, d)
		}
	}
	return r.conclude(err, r.cardAfter(d.Call, string(d.Action)), func() error {
		if e == nil || !errors.Is(err, ledger.ErrInvalid) {
			return r.card()
		}
		for _, f := range e.Fields {
			f.Invalid = strings.Contains(r.Problem, " "+f.key+": ") || strings.Contains(r.Problem, "'"+f.key+"'")
		}
		return r.show("editor", "Edit "+e.Tool, e)
	})
}

// editConflict says what became of a call while it was being edited.
func editConflict(r *request) error {
	c, err := r.Lookup(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	what := "the call has changed meanwhile, and is now as it is shown here"
	switch {
	case c.CanceledBy != "":
		what = c.CanceledBy + " canceled the call"
	case c.DecidedBy != "":
		what = fmt.Sprintf("the call was already %s %s, as it is shown here", verdictWord(c.Call), verdictSource(c.Call))
	case !c.Open:
		what = "the call no longer waits for approval"
	}
	return errkind.Errorf(ledger.ErrConflict, "this edit was not recorded: %s", what)
}

// switchToJSON turns to JSON with what has been typed, but for secrets, which are never sent back.
func (e *editor) switchToJSON(r *request) error {
	for _, f := range e.Fields {
		if f.Secret && r.postedValue(f.Name) != "" {
			r.PostForm.Del(f.Name)
			r.Problem = "the new value of " + f.Label + " was not carried over; type it in place of its mask"
		}
	}
	typed, err := e.read(r)
	e.Whole, e.JSON = err == nil, readable(typed)
	return err
}

// read returns the arguments that were posted, and keeps them in the form.
func (e *editor) read(r *request) ([]byte, error) {
	if e.Whole {
		e.JSON = r.postedValue("json")
		return e.Edit(e.JSON).Args, nil
	}
	var entries []string
	var failure error
	for _, f := range e.Fields {
		value := f.was
		if r.PostForm.Has(f.Name) {
			var err error
			if value, err = f.parse(r.postedValue(f.Name)); err != nil && failure == nil {
				failure = errkind.Errorf(ledger.ErrInvalid, "cannot edit %s: %s: %v", e.ID, f.key, err)
			}
		}
		if value != nil {
			entries = append(entries, string(quote(f.key))+":"+string(value))
		}
	}
	return []byte("{" + strings.Join(entries, ",") + "}"), failure
}
