// Package hooktool defines the tools under whose names coding agents' calls pass the gate, and how
// rules read those calls. It looks at no file, since it may run on a server far from the agent.
package hooktool

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/patch"
	"github.com/signoff-go/signoff/internal/readonly"
	"github.com/signoff-go/signoff/internal/traits"
)

// Agent is the name that rules see as the agent of these calls.
const Agent = "hook"

// The tools that all coding agents share. Any other is named SERVER__TOOL.
const (
	Shell  = "shell"
	Read   = "read_file"
	List   = "list_files"
	Search = "search_files"
	Write  = "write_file"
	Edit   = "edit_file"
	Delete = "delete_file"
	Patch  = "patch_file"
	Fetch  = "fetch"
)

// Keys of a call's data.
const (
	// FolderKey holds the working folder, and ProjectKey the one in which the agent was started.
	FolderKey  = "folder"
	ProjectKey = "project"
	// MustAskKey holds a reason to ask, whatever rules allow and whatever an "always" covers. Data is
	// stored with a call and is part of what identifies it, so no repeat can shed this.
	MustAskKey = "must_ask"
	// UnsafeReadKey is set on a command whose words only read, if the files on its machine say otherwise.
	UnsafeReadKey = "unsafe_read"
)

// Life is how long a call waits for its decision, and then for its claim.
const Life = time.Hour

// FileArgs are those of the tools that name files. A path is where it really leads: from the
// project's folder if it is inside that, and otherwise absolute.
type FileArgs struct {
	Path      string `json:"path"`
	NewString string `json:"new_string"`
	Patch     string `json:"patch"`
	// Links holds, for each path that leads through a symbolic link, the path as it was written.
	Links map[string]string `json:"links"`
}

const (
	text     = `{"type":"string"}`
	fileKeys = `"path":` + text + `,` + linksKey
	linksKey = `"links":{"type":"object","additionalProperties":` + text + `}`
)

var schemas = map[string]string{
	Shell:  object(`"command":`+text, `"command"`),
	Read:   object(fileKeys, `"path"`),
	List:   object(fileKeys+`,"pattern":`+text, `"path"`),
	Search: object(fileKeys+`,"pattern":`+text, `"path"`),
	Write:  object(fileKeys+`,"content":`+text, `"path","content"`),
	Edit:   object(fileKeys+`,"old_string":`+text+`,"new_string":`+text+`,"replace_all":{"type":"boolean"}`, `"path"`),
	Delete: object(fileKeys, `"path"`),
	Patch:  object(linksKey+`,"patch":`+text, `"patch"`),
	Fetch:  object(`"url":`+text+`,"prompt":`+text, `"url"`),
}

func object(properties, required string) string {
	return `{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`
}

// Names lists the shared tools.
func Names() []string { return slices.Sorted(maps.Keys(schemas)) }

// Schema returns that of a shared tool, or nil.
func Schema(name string) json.RawMessage {
	if schema, shared := schemas[name]; shared {
		return json.RawMessage(schema)
	}
	return nil
}

// Has reports whether a name is that of a shared tool, or of a server's.
func Has(name string) bool { return schemas[name] != "" || strings.Contains(name, "__") }

// Reads reports whether a tool only looks at files.
func Reads(name string) bool { return name == Read || name == List || name == Search }

// Changes reports whether a tool changes the files that it names.
func Changes(name string) bool {
	return name == Write || name == Edit || name == Delete || name == Patch
}

// Find returns the tool of a name, or nil unless [Has] holds for it.
func Find(name string) *signoff.Tool {
	if !Has(name) {
		return nil
	}
	tool := signoff.NewRemoteTool(name, "", Schema(name), func(ctx context.Context, args json.RawMessage) (signoff.Verdict, error) {
		if why := signoff.CallFrom(ctx).Data[MustAskKey]; why != "" {
			return signoff.Verdict{}, signoff.AskFirst(why, nil)
		}
		return ownVerdict(name, args), nil
	})
	tool.Shell, tool.Expires = name == Shell, Life
	if server, _, served := strings.Cut(name, "__"); served {
		tool.Server = server
	}
	if name == Patch { // by which a policy knows to read its headers
		tool.Source = patch.SourceVerb + " in its caller's project"
	}
	if Reads(name) || Changes(name) {
		traits.Of(tool).Resolve = asWritten
	}
	traits.Of(tool).Place = PlaceOf
	traits.Of(tool).ReadsOnly = func(args []byte) bool { return Reads(name) && !slices.ContainsFunc(Paths(name, args), isOutside) }
	return tool
}

// PlaceOf returns where a command with this data runs. The hook has looked at the files there.
func PlaceOf(data map[string]string) readonly.Place {
	if data[UnsafeReadKey] != "" {
		return readonly.Place{Elsewhere: true} // with no root, nothing is inside
	}
	return readonly.Place{Root: data[ProjectKey], Dir: data[FolderKey], Elsewhere: true}
}

// ownVerdict is what becomes of a call that no rule matches.
func ownVerdict(tool string, args json.RawMessage) signoff.Verdict {
	switch {
	case (Reads(tool) || Changes(tool)) && slices.ContainsFunc(Paths(tool, args), isOutside):
		// Under a name of its own, an "always" that was given inside the project does not cover it.
		return signoff.Ask("it reaches outside the project's folder").Named("outside the project")
	case Reads(tool):
		return signoff.Allow()
	}
	return signoff.Ask("no rule allows it")
}

func isOutside(name string) bool {
	name = path.Clean(name)
	hasDrive := strings.Index(name, ":/") == 1
	return path.IsAbs(name) || hasDrive || name == ".." || strings.HasPrefix(name, "../")
}

// Paths returns the files that a call to a tool for files names.
func Paths(tool string, args json.RawMessage) (paths []string) {
	in := fileArgs(args)
	if tool != Patch {
		return []string{in.Path}
	}
	for _, h := range headersOf(in.Patch) {
		paths = append(paths, h.path)
	}
	return paths
}

func fileArgs(args json.RawMessage) (in FileArgs) {
	_ = json.Unmarshal(args, &in) // they have passed the tool's schema
	return in
}

// asWritten returns the arguments with their paths as they were written, which rules must pass too.
func asWritten(args string) (string, error) {
	in := fileArgs(json.RawMessage(args))
	if len(in.Links) == 0 {
		return args, nil
	}
	written := func(name string) string {
		if link, found := in.Links[name]; found {
			return link
		}
		return name
	}
	var all map[string]any
	if err := json.Unmarshal([]byte(args), &all); err != nil {
		return "", err
	}
	if in.Patch != "" {
		all["patch"] = RenameInPatch(in.Patch, written)
	} else {
		all["path"] = written(in.Path)
	}
	respelt, err := json.Marshal(all)
	return string(respelt), err
}
