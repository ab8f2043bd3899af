package journal

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/signoff-go/signoff/model"
)

// CallView is ledger.Call, which converts from it and describes the fields.
type CallView struct {
	ID, Run, Agent, Tool, Source string
	State                        State
	Args                         json.RawMessage
	RawArgs                      string
	Edited                       bool
	Digest, Reason, ProviderID   string
	Data                         map[string]string
	RequestedBy                  string
	RequestedAt, ExpiresAt       time.Time
	DecidedBy                    string
	DecidedAt                    time.Time
	Message, Note                string
	Attempts                     int
	IdempotencyKey               string
	Result, ResolvedBy, Conflict string
}

// View returns the call as callers see it. It shares nothing with c.
func (c *Call) View() CallView {
	v := CallView{
		ID: c.ID, Run: c.Run, Agent: c.Agent, Tool: c.Tool, Source: c.Source, State: c.State,
		Args: json.RawMessage(c.Args), Edited: c.Edited, Digest: c.Digest, Reason: c.Reason,
		ProviderID: c.ProviderID, Data: maps.Clone(c.Data),
		RequestedBy: c.RequestedBy, RequestedAt: c.RequestedAt, ExpiresAt: c.ExpiresAt,
		DecidedBy: c.DecidedBy, DecidedAt: c.DecidedAt, Message: c.Message, Note: c.Note,
		Attempts: len(c.Attempts), ResolvedBy: c.Resolution.By, Conflict: c.Conflict,
	}
	if c.Flaw != "" {
		v.Args, v.RawArgs = nil, c.Args
	}
	if len(c.Attempts) > 0 {
		v.IdempotencyKey = c.IdempotencyKey()
	}
	switch c.State {
	case Succeeded, Failed:
		v.Result = c.Result
	case Unknown:
		v.Reason = c.Doubt
	}
	if c.Damage != nil {
		v.Args, v.Reason = nil, c.Damage.Error()
	}
	return v
}

// EventView is ledger.Event, which converts from it and describes the fields.
type EventView struct {
	Run        string
	Seq        int
	At         time.Time
	Type       string
	By, Via    string
	Call, Tool string
	Args       json.RawMessage
	RawArgs    string
	Digest     string
	Attempt    string
	Action     Action
	Text, Note string
	Messages   []model.Message
	Files      []model.File
	Hash       string
}

// View returns the record as callers see it. It shares only files' data with r.
func (r *Record) View() (EventView, error) {
	e, err := r.Event()
	if err != nil {
		return EventView{}, err
	}
	v := EventView{
		Run: r.Run, Seq: r.Seq, At: e.At, Type: string(e.Type), By: e.By, Via: string(e.Via), Call: e.Call,
		Digest: e.Digest, Attempt: e.Attempt, Action: e.Action, Text: e.Text, Note: e.Note, Files: slices.Clone(e.Files), Hash: r.Hash,
	}
	for _, m := range e.Messages {
		v.Messages = append(v.Messages, m.Clone())
	}
	text := e.Args
	switch {
	case e.Request != nil:
		v.Tool, v.Text, text = e.Request.Tool, e.Request.Reason, e.Request.Args
	case e.Tool != nil:
		v.Tool, v.Text = e.Tool.Name, e.Tool.Source
	case e.Standing != nil:
		v.Tool, v.Action, v.Text = e.Standing.Tool, e.Standing.Action, e.Standing.Message
	}
	if e.Request != nil && e.Request.Flaw != "" {
		v.RawArgs = text
	} else if text != "" {
		v.Args = json.RawMessage(text)
	}
	return v, nil
}
