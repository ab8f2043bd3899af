package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/hooktool"
)

// checkResult is what check prints as JSON.
type checkResult struct {
	File     string   `json:"file"`
	App      string   `json:"app"`
	Agents   []string `json:"agents"`
	Warnings []string `json:"warnings"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate signoff.yaml, and show which tools ask",
		Long: `Validate signoff.yaml, and show which tools ask. It starts the MCP servers to list
their tools, and calls none. It fails if a server's tool cannot be offered.

It also tries the settings under signin and notify, and sends no notice. It signs in to a
mail server, but only reads a webhook's address. It warns of:

  - an unset variable, or a ${VAR} in a command that would get no value
  - an approver whom nobody knows, or a group that signin makes only viewers
  - an admin whom no role admits
  - a server's tool with a constraint that signoff cannot check
  - a shell that can have no sandbox here
  - a webhook with a secret and no format, whose address looks like a chat service's
  - a coding agent's settings that disable the hook`,
		Args: noArgs,
		RunE: runE(func(ctx context.Context, _ []string) error {
			if a.checkHooksAlone() {
				return nil
			}
			file, err := a.loadConfig(a.configPath())
			if err != nil {
				return err
			}
			if err := file.CheckNotEmpty(); err != nil {
				return &exitError{exitUsage, err}
			}
			found := checkResult{File: file.Path, App: file.App, Agents: append([]string{}, file.AgentNames()...), Warnings: []string{}}
			warn := func(err error) {
				if err != nil && !slices.Contains(found.Warnings, err.Error()) {
					found.Warnings = append(found.Warnings, err.Error())
					a.stderr.Say("warning: %s", escape.Block(err.Error()))
				}
			}
			if unread := a.openWith(ctx, readOnly); unread != nil { // the file can be checked without its ledger
				warn(unread)
				err = a.checkNamedOnPostgres(file, false)
			} else {
				err = a.checkApp(ctx, file, readOnly)
			}
			if err != nil {
				return err
			}
			served, err := a.connectAll(ctx, file)
			if err != nil {
				return err
			}
			for _, name := range found.Agents {
				warn(file.Missing(name))
			}
			for _, warning := range file.Warnings() {
				warn(warning)
			}
			warn(staleSchema(a.configPath()))
			for _, warning := range hookWarnings(file) {
				warn(warning)
			}
			if err := a.checkPeople(ctx, file, warn); err != nil {
				return &exitError{exitUsage, err}
			}
			if missing := file.MissingForChannels(); missing != nil {
				warn(missing)
			} else if err := a.checkChannels(ctx, file); err != nil {
				return &exitError{exitUsage, err}
			}
			if a.json {
				return a.printJSON(found)
			}
			a.stdout.Say("%s is valid.", escape.Line(a.configPath()))
			for _, name := range found.Agents {
				a.describeAgent(file, name, file.Describe(name))
			}
			served.Model = "the gateway, or HTTP"
			if len(served.Tools) > 0 {
				a.describeAgent(file, outsideHeading, served)
			}
			if file.HasHook() {
				a.describeAgent(file, hooktool.Agent, hookSummary())
			}
			if names := file.Approvers(); len(names) > 0 {
				a.stdout.Say("\nThe file names these approvers: %s", escape.Line(strings.Join(names, ", ")))
			}
			for _, b := range file.Runner(nil).Budgets {
				a.describeBudget(file, b)
			}
			return nil
		}),
	}
}

// connectAll starts every server of a file, and summarizes the tools for callers from outside.
// It fails if any tool is left out.
func (a *app) connectAll(ctx context.Context, file *config.File) (served config.Summary, err error) {
	for _, name := range file.AgentNames() {
		if err = a.connect(ctx, file, name); err != nil {
			break
		}
	}
	if err == nil {
		if served, err = file.DescribeOutside(ctx); err != nil {
			err = &exitError{exitUsage, err}
		}
	}
	// A tool that is left out may be why a name in the file matches nothing.
	if leftOut := file.LeftOut(); leftOut != nil {
		return served, &exitError{exitUsage, errors.Join(leftOut, err)}
	}
	return served, err
}

// outsideHeading stands in place of an agent's name, over the tools that no agent has.
const outsideHeading = "only from outside"

func (a *app) describeAgent(file *config.File, name string, agent config.Summary) {
	tools := map[bool][]string{}
	var ruled, confirmed, confined []string
	for _, tool := range agent.Tools {
		if file.HasRuleFor(tool.Name) {
			ruled = append(ruled, escape.Line(tool.Name))
		}
		if file.HasConfirmRuleFor(tool.Name) {
			confirmed = append(confirmed, escape.Line(tool.Name))
		}
		if file.Confines(tool.Name) {
			confined = append(confined, escape.Line(tool.Name))
		}
		tools[tool.Asks] = append(tools[tool.Asks], escape.Line(tool.Name))
	}
	a.stdout.Say("\n%s (%s)", a.stdout.Bold(escape.Line(name)), escape.Line(agent.Model))
	if price := file.ModelPrice(agent.Model); price != nil {
		a.stdout.Say("  pays:          %s for input, %s for output, %s for cache reads and %s for cache writes, per million tokens", price.Input.Times(1), price.Output.Times(1),
			cmp.Or(price.CacheRead, price.Input).Times(1), cmp.Or(price.CacheWrite, price.Input).Times(1))
	}
	a.stdout.Say("  asks before:   %s", cmp.Or(strings.Join(tools[true], ", "), "nothing"))
	a.stdout.Say("  runs unasked:  %s", cmp.Or(strings.Join(tools[false], ", "), "nothing"))
	if confined != nil {
		a.stdout.Say("  in a sandbox:  %s (recursive deletes, git reset, git clean and leaving it still ask)", strings.Join(confined, ", "))
	}
	if ruled != nil {
		a.stdout.Say("  unless a rule says otherwise, for: %s", strings.Join(ruled, ", "))
	}
	switch {
	case confirmed == nil:
	case name == outsideHeading:
		a.stdout.Say("  with no end user to confirm, an approver decides on: %s", strings.Join(confirmed, ", "))
	default:
		a.stdout.Say("  the requester may have to confirm: %s", strings.Join(confirmed, ", "))
	}
}
