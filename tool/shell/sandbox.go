package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/sandbox"
	"github.com/signoff-go/signoff/internal/traits"
)

// A Sandbox confines commands with bubblewrap, on Linux. They can write only in the shell's folder
// and a private /tmp, reach no network, and read neither the home folder nor the ledger. The zero
// value suits most projects.
//
// Where no sandbox can be had, every command waits for a person, who is told that it will run
// unconfined. See [CheckSandbox].
//
// Each path is absolute, or starts at the shell's folder or with "~/".
//
// A file that is hidden inside the folder, such as the ledger, shows only a notice, and git takes
// it for unchanged.
type Sandbox struct {
	// Read and Write are further files and folders, which must exist. An approval binds them.
	Read, Write []string
	// Protect names what commands can neither change nor create, such as the scripts that other
	// tools run. Git's hooks and config and agents' settings are always protected.
	Protect []string
}

// CheckSandbox returns an error if the tool is a shell with a [Sandbox] that cannot be had. It
// says why, and how to get one.
func CheckSandbox(tool *signoff.Tool) error {
	if box := traits.Of(tool).Sandbox; box != nil {
		return box.Unavailable
	}
	return nil
}

// request holds the arguments of a shell that has a sandbox.
type request struct {
	Command    string `json:"command" jsonschema:"The command line."`
	Unconfined string `json:"unconfined,omitempty" jsonschema:"Leave this out, unless the command cannot work in the sandbox. Then say why: a person reads it, and decides whether the command runs outside."`
}

const (
	sandboxDescription = " Commands run in a sandbox: they can write only in that folder and in /tmp, which is emptied after each call, " +
		"and have no network, Unix sockets or home folder. Git's hooks and config and agents' settings are read-only, " +
		"and background jobs end with the call. For a command that needs more, give the reason in the argument unconfined, and a person will be asked."
	failureHint = "[This ran in the sandbox. If it failed for want of the network or of files outside its folder, " +
		"call again with the reason in the argument unconfined, and a person will be asked.]"
	unconfinedWarning = "This command will run UNCONFINED, with the network and all of this user's files."
)

type ruleFunc = func(context.Context, Command) (signoff.Verdict, error)

func asFunction[R signoff.Rule[Command]](rule R) (f ruleFunc) {
	fixed, isFixed := any(rule).(signoff.Approval)
	if !isFixed {
		reflect.ValueOf(&f).Elem().Set(reflect.ValueOf(rule)) // the rule may be of a named type
		return f
	}
	return func(context.Context, Command) (signoff.Verdict, error) {
		if fixed == signoff.NeverAsk {
			return signoff.Allow().Named("the sandbox"), nil
		}
		return signoff.Ask("this tool always asks"), nil
	}
}

type sandboxed struct {
	*shell
	box  *sandbox.Sandbox
	rule ruleFunc
}

func newSandboxed(s *shell, cfg Sandbox, description string, rule ruleFunc) *signoff.Tool {
	box := sandbox.New(sandbox.Config{Root: s.root, Read: cfg.Read, Write: cfg.Write, Protect: cfg.Protect, Env: s.env})
	b := &sandboxed{shell: s, box: box, rule: rule}
	if box.Unavailable() == nil {
		description += sandboxDescription
	}
	tool := signoff.WithPreview(signoff.NewTool("shell", description, b.judge, b.run), b.preview)
	tool.Source = process.DescribeShell(s.root, s.env.Binding()) + box.Describe()
	traits.Of(tool).Sandbox = &traits.Sandbox{Source: box.Describe(), Unavailable: box.Unavailable(), Confines: func(args []byte) bool {
		var in request
		return json.Unmarshal(args, &in) == nil && b.confines(in)
	}}
	return tool
}

// confines depends only on what an approval binds: the arguments, and the tool's Source.
func (b *sandboxed) confines(in request) bool {
	return b.box.Unavailable() == nil && strings.TrimSpace(in.Unconfined) == ""
}

func (b *sandboxed) judge(ctx context.Context, in request) (signoff.Verdict, error) {
	v, err := b.rule(ctx, Command{in.Command})
	switch {
	case err != nil || v.Denies():
		return v, err
	case b.box.Unavailable() != nil:
		return v, signoff.AskFirst("it will run unconfined, since there is no sandbox: "+b.box.Unavailable().Error(), nil)
	case !b.confines(in):
		return v, signoff.AskFirst("it will run unconfined, outside the sandbox, at the model's request", nil)
	case v.IsZero() || v.Asks() && !v.Confirms():
		return v, nil
	}
	asks, found := askIfDestructive(in.Command)
	switch {
	case !found || len(v.Quorums()) > 0:
		return v, nil
	case v.Confirms():
		return asks.AndConfirm(v.Reason()), nil
	}
	return asks, nil
}

// preview is on the card whatever the reason for asking, as when a call asks again.
func (b *sandboxed) preview(_ context.Context, in request) (signoff.Preview, error) {
	if b.confines(in) {
		return signoff.Preview{}, nil
	}
	return signoff.Preview{Text: unconfinedWarning}, nil
}

func (b *sandboxed) run(ctx context.Context, in request) (string, error) {
	if !b.confines(in) {
		return b.shell.run(ctx, Command{in.Command})
	}
	result, err := b.runWith(ctx, Command{in.Command}, b.box.Run)
	if err != nil && !errors.Is(err, signoff.ErrUnknownOutcome) {
		err = fmt.Errorf("%w\n%s", err, failureHint)
	}
	return result, err
}
