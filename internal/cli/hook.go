package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/cli/hook"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/own"
)

// hookCmd is the hook command, or one of those below it.
type hookCmd struct {
	*app
	hold, url string
	inProject bool
}

func (a *app) hookCommand() *cobra.Command {
	h := &hookCmd{app: a}
	cmd := h.forAgent(&cobra.Command{
		Use:   "hook AGENT",
		Short: "Gate a coding agent: Claude Code, Codex, Gemini CLI or Cursor",
		Long: `Answer one event of a coding agent's hook, on standard input. AGENT is claude, codex,
gemini or cursor. 'signoff hook install AGENT' has that agent run this for each call.

A call that needs approval is held for a while. Then the agent is told that it is
pending, and once it is approved, the agent's retry passes. Any failure blocks the call.

The hold is an hour at most. Exit status 2 blocks the call. SIGNOFF_URL stands for --url
only if you give neither --config nor --db.`,
	}, h.answer)
	h.gateFlags(cmd, hook.DefaultHold.String())

	in := &hookCmd{app: a}
	install := in.forAgent(&cobra.Command{
		Use:   "install AGENT",
		Short: "Add the hook to a coding agent's settings",
		Long: `Add the hook to your settings of claude, codex, gemini or cursor, and keep all else in them.

It uses this file and ledger or, with --url, that server and the agent's token in
SIGNOFF_TOKEN. The token is kept in your state folder, and not in the settings.`,
	}, in.install)
	in.gateFlags(install, "9m")
	uninstall := in.forAgent(&cobra.Command{Use: "uninstall AGENT", Short: "Remove the hook from a coding agent's settings"}, in.uninstall)
	for _, sub := range []*cobra.Command{install, uninstall} {
		sub.Flags().BoolVar(&in.inProject, "project", false, "edit the settings of the project in this folder, and not your own")
		cmd.AddCommand(sub)
	}
	return cmd
}

// forAgent completes a command whose one argument names an agent.
func (h *hookCmd) forAgent(cmd *cobra.Command, body func(context.Context, *hook.Agent) error) *cobra.Command {
	cmd.Args = wantArgs(1, 1, "one of "+strings.Join(hook.Names(), ", "))
	cmd.ValidArgsFunction = cobra.FixedCompletions(hook.Names(), cobra.ShellCompDirectiveNoFileComp)
	cmd.RunE = runE(func(ctx context.Context, args []string) error {
		agent, err := hook.Find(args[0])
		if err != nil {
			return &exitError{exitUsage, err}
		}
		return body(ctx, agent)
	})
	return cmd
}

func (h *hookCmd) gateFlags(cmd *cobra.Command, hold string) {
	cmd.Flags().StringVar(&h.hold, "hold", hold, "wait this `DURATION` for a decision, before telling the agent to retry")
	cmd.Flags().StringVar(&h.url, "url", "", "use the signoff serve at this `URL`, and no file or ledger here (default $SIGNOFF_URL)")
}

func (h *hookCmd) holdTime() (time.Duration, error) {
	hold, ok := config.ParseDuration(h.hold)
	if !ok || hold < 0 || hold > hooktool.Life {
		return 0, usageErrorf("--hold cannot be %q; write it like 45s or 10m, from 0s to 1h", h.hold)
	}
	return hold, nil
}

// server returns the URL of the gate, or "" for a local one. Flags come before the environment, so
// that no variable moves a hook that was installed with them.
func (h *hookCmd) server() string {
	if h.configFlag != "" || h.dbFlag != "" {
		return h.url
	}
	return cmp.Or(h.url, os.Getenv("SIGNOFF_URL"))
}

func (h *hookCmd) answer(ctx context.Context, agent *hook.Agent) error {
	hold, err := h.holdTime()
	if err != nil {
		return err
	}
	ctx, release := signal.NotifyContext(ctx, append(endSignals(), os.Interrupt)...)
	defer release()
	// The gate has an app of its own, which is never closed: that could wait for a stuck database, and
	// every commit is on disk already.
	gate := &hookCmd{app: &app{configFlag: h.configFlag, dbFlag: h.dbFlag, stdout: h.stderr, stderr: h.stderr}, url: h.url}
	answer := hook.Hook{Agent: agent, Hold: hold, Open: gate.openGate}.Answer(ctx, os.Stdin)
	_, _ = io.WriteString(os.Stderr, answer.Stderr)
	if _, err := io.WriteString(os.Stdout, answer.Stdout); err != nil {
		return usageErrorf("the answer could not be written: %v", err) // whose status blocks
	}
	if answer.Status != 0 {
		return &exitError{status: answer.Status}
	}
	return nil
}

func (h *hookCmd) openGate(ctx context.Context) (hook.Gate, error) {
	if address := h.server(); address != "" {
		return hook.NewRemote(address, "")
	}
	file, err := h.loadHookFile()
	if err != nil {
		return nil, err
	}
	if err := h.openKnown(ctx, file); err != nil {
		return nil, err
	}
	me, err := h.identity(ctx, file.App)
	if err != nil {
		return nil, err
	}
	if me.Role != "" && me.Role != inbox.Agent {
		return nil, fmt.Errorf("SIGNOFF_TOKEN has the role %s, and the coding agent can read it; start the agent without it, or with an agent's", me.Role)
	}
	runner := file.Runner(h.ledger)
	runner.Rulebooks = file.Watch.Rulebooks // so that a deny which is added during the wait holds
	return &hook.Local{Runner: runner, By: me.Name, Owner: me.Owner}, nil
}

func (h *hookCmd) loadHookFile() (*config.File, error) {
	file, err := h.loadConfig(h.configPath())
	if err == nil && !file.HasHook() {
		err = usageErrorf("%s does not take coding agents' calls; add the line hook: {} to it", file.Path)
	}
	return file, err
}

// openKnown is [app.openFor] without its write, for an app that the ledger has a note of.
func (h *hookCmd) openKnown(ctx context.Context, file *config.File) error {
	if err := h.openWith(ctx, existing); err != nil {
		return err
	}
	noted, err := h.readNote(ctx, appNotes, file.App, nil)
	if err != nil || noted {
		return cmp.Or(err, h.checkNamedOnPostgres(file, true))
	}
	return h.openFor(ctx, file)
}

// settingsFile returns the one that a person may edit with this command.
func (h *hookCmd) settingsFile(agent *hook.Agent) (string, error) {
	if err := refuseInTool("change a coding agent's hook"); err != nil {
		return "", err
	}
	if !h.inProject {
		return agent.SettingsFile("")
	}
	project, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return agent.SettingsFile(project)
}

// hookResult is what install and uninstall print as JSON.
type hookResult struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
}

func (h *hookCmd) install(ctx context.Context, agent *hook.Agent) error {
	path, err := h.settingsFile(agent)
	if err != nil {
		return err
	}
	var in hook.Installation
	if in.Hold, err = h.holdTime(); err != nil {
		return err
	}
	if in.Program, err = ownProgram(); err != nil {
		return err
	}
	if address := h.server(); address != "" {
		in.Flags, err = h.prepareRemote(ctx, address)
	} else {
		in.Flags, err = h.prepareLocal(ctx)
	}
	if err != nil {
		return err
	}
	changed, err := agent.Install(path, in)
	if err != nil {
		return err
	}
	if changed {
		h.stderr.Say("Installed the hook in %s.\n%s", escape.Line(path), agent.Needs())
	} else {
		h.stderr.Say("The hook is already in %s.", escape.Line(path))
	}
	project, _ := os.Getwd()
	for _, warning := range agent.Check(project) {
		h.stderr.Say("warning: %s", escape.Line(warning.Error()))
	}
	return h.printIfJSON(hookResult{path, changed})
}

// ownProgram returns the path by which signoff was started, with any link that an upgrade will move.
func ownProgram() (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", err
	}
	if started, err := exec.LookPath(os.Args[0]); err == nil && sameFile(started, running) {
		return filepath.Abs(started)
	}
	return running, nil
}

// prepareRemote stores the token, and returns the hook's flags.
func (h *hookCmd) prepareRemote(ctx context.Context, address string) ([]string, error) {
	remote, err := hook.NewRemote(address, os.Getenv("SIGNOFF_TOKEN"))
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	path, err := remote.SaveToken(ctx)
	if err != nil {
		return nil, err
	}
	h.stderr.Say("The token is kept in %s, so the agent needs no SIGNOFF_TOKEN.", escape.Line(path))
	return []string{"--url", remote.Address()}, nil
}

// prepareLocal checks the file, makes the ledger, and returns the hook's flags.
func (h *hookCmd) prepareLocal(ctx context.Context) ([]string, error) {
	file, err := h.loadHookFile()
	if err != nil {
		return nil, err
	}
	if err := h.openFor(ctx, file); err != nil {
		return nil, err
	}
	db, err := h.location()
	if isPostgres(db) {
		h.stderr.Say("The settings get no password for PostgreSQL. If it needs one, put that in ~/.pgpass.")
	}
	return []string{"--config", file.LinkPath, "--db", shareable(db)}, err
}

func (h *hookCmd) uninstall(_ context.Context, agent *hook.Agent) error {
	path, err := h.settingsFile(agent)
	if err != nil {
		return err
	}
	changed, err := agent.Uninstall(path)
	if err != nil {
		return err
	}
	if changed {
		h.stderr.Say("Removed the hook from %s.", escape.Line(path))
		folder, _ := own.HookTokenFolder()
		if tokens, _ := os.ReadDir(folder); len(tokens) > 0 {
			h.stderr.Say("Tokens stay in %s, for other hooks. Delete that folder if you have none.", escape.Line(folder))
		}
	} else {
		h.stderr.Say("There is no hook of signoff's in %s.", escape.Line(path))
	}
	return h.printIfJSON(hookResult{path, changed})
}

// hookWarnings returns what keeps coding agents' hooks from firing in this folder.
func hookWarnings(file *config.File) []error {
	if !file.HasHook() {
		return nil
	}
	project, _ := os.Getwd()
	warnings, installed := hook.Check(project)
	if !installed {
		return []error{errors.New("no coding agent has the hook here; run 'signoff hook install AGENT' wherever one is to be gated")}
	}
	return warnings
}

// checkHooksAlone serves a machine that has hooks for a server, and no file. It reports whether this is one.
func (a *app) checkHooksAlone() bool {
	folder, _ := own.HookTokenFolder()
	tokens, _ := os.ReadDir(folder)
	project, _ := os.Getwd()
	warnings, installed := hook.Check(project)
	if _, err := os.Stat(a.configPath()); err == nil || a.configFlag != "" || a.json || !installed || len(tokens) == 0 {
		return false
	}
	for _, warning := range warnings {
		a.stderr.Say("warning: %s", escape.Block(warning.Error()))
	}
	a.stdout.Say("There is no signoff.yaml here, so only the coding agents' hooks were checked.")
	return true
}

func hookSummary() config.Summary {
	summary := config.Summary{Model: "coding agents; a read outside the project asks"}
	for _, name := range append(hooktool.Names(), "*__*") {
		summary.Tools = append(summary.Tools, config.ToolSummary{Name: name, Asks: !hooktool.Reads(name)})
	}
	return summary
}
