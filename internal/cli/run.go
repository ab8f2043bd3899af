package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/ledger"
)

// runCmd is the run command.
type runCmd struct {
	*app
	agent, continues string
	data             pairs
	attached         []string
	ask              askFlags
	req              signoff.Request
}

func (a *app) runCommand() *cobra.Command {
	s := &runCmd{app: a}
	cmd := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Start a run, or a chat",
		Long: `Start a run, and ask at the terminal about each call that needs approval.
A prompt of - is read from standard input. With no prompt, chat at the terminal.

Answer each card with:

  y          approve
  n, Enter   reject; "n too dear" gives the model that reason
  e          edit the arguments, as one line of JSON or in $VISUAL or $EDITOR
  a          approve, and calls like it for this run; "a 5 $10 1h" sets bounds
  l, Ctrl-C  leave it waiting

Keys that were typed before a card appeared decide nothing. With no terminal, calls are
left waiting, and the command that continues the run is printed.

A chat goes on while a call waits. Before each prompt it runs the calls that were
approved elsewhere, so it needs no worker. Its keys are:

  Enter       send the message
  Up, Down    recall this chat's earlier messages
  Left, Right, Home, End, Ctrl-W, Ctrl-U, Ctrl-K
              edit the message
  Ctrl-C      drop the message, or stop the run, which the next message resumes
  Ctrl-D      at an empty prompt, end the chat, as Ctrl-C, "exit" and "quit" do there

A paste joins the message, with its line breaks and control characters. In a terminal
without bracketed paste, one short pasted line with its line break is sent at once. What
you type during a run waits at the next prompt, unsent, unless a card comes first. A
canceled run ends the chat.

--continue keeps the data and the last agent. In someone else's conversation, you are a
guest. It begins a new conversation with the same messages if you give it a finished run
that is not its conversation's latest, other data, another app, or an --agent that undoes
a handoff. With --key, a conversation takes the message only once. A prefix serves only
for the conversation ids that signoff made, which start with conv_.

A prompt from standard input may be 8 MiB, and a line of --answers 2 MiB. --attach takes
PNG, JPEG, GIF, WebP, PDF and UTF-8 text, 20 MiB in all.`,
		Args: wantArgs(0, 1, "one prompt, in quotes"),
		RunE: runE(s.start),
	}
	cmd.Flags().StringVar(&s.agent, "agent", "", "the `NAME` of the agent, if the file has several")
	cmd.Flags().StringVar(&s.continues, "continue", "", "go on from the run or the conversation with this `ID`")
	cmd.Flags().StringVar(&s.req.Conversation, "conversation", "", "speak in the conversation with this `ID` of your own, and begin it if it is new")
	cmd.MarkFlagsMutuallyExclusive("continue", "conversation")
	cmd.Flags().StringArrayVar(&s.attached, "attach", nil, "send this image or document `FILE` with the prompt; may be repeated")
	cmd.Flags().StringVar(&s.req.Key, "key", "", "start at most one run under this `KEY`, however often the command is repeated")
	cmd.Flags().Var(&s.data, "data", "save a pair of your own with the run; may be repeated")
	s.ask.register(cmd)
	_ = cmd.RegisterFlagCompletionFunc("continue", a.completeIDs(ledger.Filter{Statuses: []ledger.Status{ledger.StatusDone}}, runID))
	_ = cmd.RegisterFlagCompletionFunc("agent", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		file, err := config.Load(a.configPath())
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return file.AgentNames(), cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func (s *runCmd) start(ctx context.Context, args []string) (err error) {
	canChat := s.atTerminal() && s.ask == (askFlags{}) && s.req.Key == ""
	if len(args) > 0 {
		if s.req.Prompt, err = readPrompt(args[0], s.ask); err != nil {
			return err
		}
	} else if !canChat {
		return usageErrorf("run takes one prompt, in quotes, or - to read it from standard input; a chat needs a terminal, and none of --json, --detach, --answers and --key")
	}
	if s.req.Files, err = readFiles(s.attached); err != nil {
		return err
	}
	file, err := s.loadFile(ctx)
	if err != nil {
		return err
	}
	// In this order, so that a moved file starts no server, and a missing key creates no ledger.
	if err := s.checkApp(ctx, file, existing); err != nil {
		return err
	}
	if s.continues == "" && s.req.Conversation != "" {
		if err := s.checkConversation(ctx, file); err != nil {
			return err
		}
	}
	agent, err := s.readyAgent(ctx, file, s.agent)
	if err != nil {
		return err
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := s.noteApp(ctx, file); err != nil {
		return err
	}
	if len(args) == 0 {
		return s.chat(ctx, file, agent)
	}
	_, err = s.advance(ctx, file, file.App, s.agent, s.req, s.ask)
	return err
}

func (s *runCmd) loadFile(ctx context.Context) (*config.File, error) {
	s.req.Data = s.data
	if s.continues != "" {
		return s.loadFileToContinue(ctx)
	}
	return s.loadConfig(s.configPath())
}
