package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/internal/traits"
)

// An entry is one of a server's tools.
type entry struct {
	name        string // the server's own
	description string
	schema      string          // the server's whole schema, in a stable spelling
	whole       json.RawMessage // its definition, without the secrets
	tool        *signoff.Tool   // nil if the schema cannot be checked
}

// entries makes tools of definitions, reusing those of the last listing, if any.
func (s *Server) entries(defs []definition, last *listing) ([]entry, error) {
	entries := make([]entry, len(defs))
	taken := make(map[string]string, len(defs))
	for i, def := range defs {
		name := mcpname.Of(s.cfg.Label, def.Name)
		if other, ok := taken[name]; ok && other == def.Name {
			return nil, fmt.Errorf("it has two tools named %q", def.Name)
		} else if ok {
			return nil, fmt.Errorf("its tools %q and %q would both be named %q", other, def.Name, name)
		}
		taken[name] = def.Name

		schema := decodeObject(def.Schema)
		e := entry{name: def.Name, description: def.Description, schema: string(encode(schema))}
		if s.listener != nil {
			e.whole = s.hide(def.whole)
		}
		if old := last.find(e.name); old.schema == e.schema && old.description == e.description {
			entries[i], entries[i].whole = old, e.whole
			continue
		}
		var err error
		if e.tool, err = s.newTool(name, e, schema); err != nil {
			slog.Warn("an MCP tool is left out", "server", s.cfg.Label, "tool", s.secrets.Hide(e.name), "error", s.secrets.Hide(err.Error()))
		}
		entries[i] = e
	}
	return entries, nil
}

func (s *Server) newTool(name string, e entry, schema map[string]any) (*signoff.Tool, error) {
	if e.name == "" {
		return nil, errors.New("it has no name")
	}
	keyed := s.cfg.FillIdempotencyKey && removeKey(schema)
	shown := encode(schema)
	if _, err := args.Compile(string(shown)); err != nil {
		return nil, err
	}
	run := func(ctx context.Context, arguments json.RawMessage) (result signoff.Result, err error) {
		if keyed {
			if arguments, err = withKey(arguments, signoff.CallFrom(ctx).IdempotencyKey); err != nil {
				return result, err
			}
		}
		return s.call(ctx, e, arguments)
	}

	var tool *signoff.Tool
	switch description := s.secrets.Hide(e.description); {
	case slices.Contains(s.cfg.Always, e.name):
		tool = signoff.NewRawTool(name, description, shown, signoff.AlwaysAsk, run)
	case slices.Contains(s.cfg.Never, e.name):
		tool = signoff.NewRawTool(name, description, shown, signoff.NeverAsk, run)
	case s.cfg.Rule != nil:
		tool = signoff.NewRawTool(name, description, shown, func(ctx context.Context, arguments json.RawMessage) (signoff.Verdict, error) {
			return s.cfg.Rule(ctx, e.name, arguments)
		}, run)
	default:
		tool = signoff.NewRawTool(name, description, shown, s.cfg.Approval, run)
	}
	tool.Source, tool.Timeout, tool.Expires = s.source, s.cfg.Timeout, s.cfg.Expires
	tool.Server = s.cfg.Label
	if name != s.cfg.Label+"__"+e.name {
		tool.ServerTool = s.secrets.Hide(e.name)
	}
	known := traits.Of(tool)
	known.Format1Source, known.ClassifiesErrors = s.format1Source, true
	if !s.cfg.Stateless {
		known.Connection = &s.history
	}
	tool.ReadOnly, tool.Idempotent = slices.Contains(s.cfg.ReadOnly, e.name), keyed
	return tool, nil
}
