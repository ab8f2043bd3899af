package files

import (
	"context"
	"fmt"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/patch"
	"github.com/signoff-go/signoff/internal/traits"
)

// PatchArgs are the arguments of [Patch].
type PatchArgs struct {
	// Patch is a unified diff, the output of git format-patch, or a patch in the
	// "*** Begin Patch" form of OpenAI's models.
	Patch string `json:"patch" jsonschema:"A unified diff, with paths relative to the tool's root folder."`
}

const patchDescription = `Create, change, move or delete text files with a unified diff. ` +
	`Start each file with the lines "--- a/path" and "+++ b/path"; /dev/null as the first creates the file, and as the second deletes it. ` +
	`Start each hunk with a line "@@", and each of its lines with " " (kept), "-" (removed) or "+" (added). ` +
	`Line numbers are ignored: a hunk's kept and removed lines must match the file exactly, and in only one place. ` +
	`Git's headers for renames, copies and modes work too, as does the "*** Begin Patch" form. ` +
	`If any hunk does not fit, no file is changed. Put changes that depend on each other in one call.`

// Patch returns patch_file, a tool that applies a patch to text files under root, and
// so creates, changes, moves, copies or deletes them. It places hunks by their context,
// and checks every file before it writes any. A file keeps its line endings, byte
// order mark and permissions.
//
// Its preview is the diff that would result. If one of the files changes after
// that, the call fails and writes nothing. A patch that does not apply goes back
// to the model, and nobody is asked.
//
// These forms are understood, also inside a code fence or a here-document:
//
//   - A unified diff. /dev/null as the old name creates a file and its folders. As the new name it
//     deletes the file, whose every line the patch must list.
//   - Git's diffs, with renames, copies and the modes 100644 and 100755, and series from git
//     format-patch. Nothing is committed.
//   - OpenAI's "*** Begin Patch". Text after "@@" puts a hunk at the first place that fits below
//     that line, and a last hunk with no context is appended.
//
// A hunk's kept and removed lines must match exactly, and in one place only. Errors never quote the
// file. It refuses symbolic links, paths with "..", text that is not UTF-8, a change of line
// endings, a file that would be overwritten, and a patch that changes nothing. The limits are 4 MiB
// a file, 16 MiB and 100 files a patch, and 1024 bytes a path. A preview is cut off at 256 KiB.
//
// Deny and ask rules on delete_file also judge each file that a patch deletes or moves away, and
// those on read_file each file that it moves or copies. A deny on read_file also holds for a file
// that it changes or deletes, since whether a patch fits would confirm guesses at the text. Rules
// on args.patch see each file's plain header, such as "+++ b/path", whatever the patch's form.
//
// All new texts are written to temporary files before the first is renamed into place, and a later
// failure takes the earlier changes back. A crash can leave some files changed, and temporary ones
// named .signoff-*. A change replaces even a read-only file, parts it from its other hard links,
// and drops its extended attributes and set-id bits.
//
// A file keeps its owner where this process may set it. It also keeps or goes on lacking its final
// newline, unless the patch says "\ No newline at end of file".
func Patch[R signoff.Rule[PatchArgs]](root string, rule R) *signoff.Tool {
	dir := newFolder(root)
	tool := signoff.NewTool("patch_file", patchDescription, rule, dir.patch)
	tool.Source = dir.source(patch.SourceVerb)
	*traits.Of(tool) = traits.Traits{ClassifiesErrors: true, Resolve: dir.resolvePatch, Stamp: dir.stampPatch}
	return signoff.WithPreview(tool, dir.previewPatch)
}

func (f folder) stampPatch(args string) string {
	p, _ := newPlan(f, decode[PatchArgs](args).Patch) // one that cannot be parsed changes nothing
	p.survey()
	return p.stamp().String()
}

func (f folder) previewPatch(ctx context.Context, in PatchArgs) (signoff.Preview, error) {
	p, err := newPlan(f, in.Patch)
	if err != nil {
		return signoff.Preview{}, traits.CannotRun{Err: fmt.Errorf("the patch cannot be read: %w", err)}
	}
	err = p.inspect(ctx)
	if ctx.Err() != nil {
		p.survey()
		return signoff.Preview{Text: p.detours() + traits.NoPreview + ctx.Err().Error(), Stamp: p.stamp().String()}, nil
	}
	if err != nil {
		return signoff.Preview{}, cannotRun(fmt.Errorf("the patch does not apply: %w", err))
	}
	text := p.detours() + strings.Join(p.diffs, "")
	if len(text) > signoff.MaxResultBytes {
		text = "The diff is too long to show whole. It is of these files: " + p.paths() + ".\n" + text
	}
	return signoff.Preview{Text: text, Stamp: p.stamp().String()}, nil
}

func (f folder) patch(ctx context.Context, in PatchArgs) (string, error) {
	p, err := newPlan(f, in.Patch)
	if err != nil {
		return "", stopped(nil, err)
	}
	seen, err := sightingOf(ctx)
	if err != nil {
		return "", stopped(nil, err)
	}
	root, err := f.open()
	if err != nil {
		return "", stopped(nil, err)
	}
	defer root.Close()

	changing.Lock()
	defer changing.Unlock()
	if err := p.prepare(ctx, root, seen); err != nil {
		return "", stopped(nil, withOrderHint(err))
	}
	changes := p.changes()
	if kept, err := writeAll(root, changes); err != nil {
		return "", stopped(kept, err)
	}
	return summary(changes), nil
}

func summary(changes []*target) string {
	var lines []string
	for _, t := range changes {
		verb := "Changed"
		switch {
		case t.now == nil:
			verb = "Deleted"
		case t.found.info == nil:
			verb = "Created"
		}
		lines = append(lines, verb+" "+t.path+".")
	}
	return strings.Join(lines, "\n")
}

// detours names the files that are not where they seem to be.
func (p *plan) detours() string {
	var lines strings.Builder
	for _, t := range p.targets {
		lines.WriteString(leadsElsewhere(t.path, t.found.resolved))
	}
	return lines.String()
}

func (p *plan) paths() string {
	var paths []string
	for _, t := range p.targets {
		paths = append(paths, t.path)
	}
	return strings.Join(paths, ", ")
}

// stopped words the failure of a patch, given the changes that could not be taken back.
func stopped(kept []*target, err error) error {
	if len(kept) == 0 {
		return fmt.Errorf("no file was changed: %w", err)
	}
	return fmt.Errorf("the patch was applied only in part: %w\nThis was done, and nothing else:\n%s", err, summary(kept))
}
