package cli

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	webchat "github.com/signoff-go/signoff/chat"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

const defaultListen = "127.0.0.1:7470"

// serveCmd is the serve command.
type serveCmd struct {
	*service
	endpoint
	allApps bool
	// company is nil unless the file has signin.
	company *signin.Company
	// mounts are served beside the inbox. Chats are those among them that run tools.
	mounts []mount
	chats  []*webchat.Handler
}

func (a *app) serveCommand() *cobra.Command {
	s := &serveCmd{service: &service{app: a}}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the inbox and its API, with a worker",
		Long: `Serve the inbox, the HTTP API and chats for this file's app, advance its runs as they
are decided, and send its notices. People sign in as the file's signin says. Without that,
the first start prints a sign-in link; 'signoff token create --link' prints more. With no
file, it shows every app's calls and runs none.

It speaks plain HTTP: to reach it from elsewhere, put it behind a proxy with TLS, and
give that address as --public-url.

--json prints its url, listen and any first link.`,
		Args: noArgs,
		RunE: runE(notInTool("serve the inbox, which prints a sign-in link", s.start)),
	}
	cmd.Flags().StringVar(&s.listen, "listen", defaultListen, "the `ADDR` to listen on")
	cmd.Flags().StringVar(&s.publicURL, "public-url", "", "the `URL` at which people reach it, for links and as the accepted Host")
	cmd.Flags().BoolVar(&s.allApps, "all-apps", false, "also show the calls of other apps in the ledger, whose own workers run them, to the tokens that cover them")
	s.registerFlags(cmd)
	return cmd
}

func (s *serveCmd) start(ctx context.Context, _ []string) error {
	if s.hasNoFile() {
		s.allApps = true
	} else if err := s.load(ctx); err != nil {
		return err
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := s.prepareSignIn(ctx); err != nil {
		return err
	}
	if err := s.bind(ctx); err != nil {
		return err
	}
	if err := s.printStartup(ctx); err != nil {
		return err
	}
	return s.serve(ctx)
}

// printStartup says where the inbox is, how to get in, and what may surprise.
func (s *serveCmd) printStartup(ctx context.Context) error {
	link, err := s.firstLink(ctx)
	if err := cmp.Or(err, token.In(s.ledger).SetAddress(ctx, s.runner.App, s.url)); err != nil {
		return err
	}
	s.stderr.Say("The inbox is at %s (listening on %s).", s.url, s.listener.Addr())
	if s.file == nil {
		s.stderr.Say("There is no signoff.yaml here, so it shows every app's calls, and leaves running them to their own workers.")
	} else {
		s.announce()
	}
	s.warnIfInClear(s.stderr)
	if err := s.warnOfGaps(ctx); err != nil {
		return err
	}
	found := map[string]string{"url": s.url, "listen": s.listener.Addr().String()}
	if link != "" {
		found["link"] = signin.Link(s.url, link)
	}
	switch {
	case s.json:
		return s.printJSON(found)
	case s.company != nil:
		s.stderr.Say("%s", s.company.Describe(s.url))
	case link != "":
		s.stderr.Say("To sign in as %s, an approver, open this link. It works once:", token.Owner)
		s.stdout.Say("%s", found["link"])
	default:
		s.stderr.Say("For a sign-in link: %s", s.inviteCommand("NAME"))
	}
	return nil
}

// firstLink returns the secret of the owner's link, or "". With company sign-in, the file says who gets in.
func (s *serveCmd) firstLink(ctx context.Context) (string, error) {
	if s.company != nil {
		return "", nil
	}
	tokens := token.In(s.ledger)
	if !s.allApps {
		tokens = tokens.Of(s.runner.App)
	}
	return tokens.FirstLink(ctx)
}

// inviteCommand returns the command that prints a link for someone who is to see all that the inbox shows.
func (s *serveCmd) inviteCommand(name string) string {
	words := []string{"token", "create", name, "--role", "approver", "--link"}
	if s.allApps && s.file != nil {
		words = append(words, "--all-apps")
	}
	return s.commandLineWithConfig(words...)
}

// warnOfGaps warns of approvers who cannot sign in, and of calls that this inbox leaves out.
func (s *serveCmd) warnOfGaps(ctx context.Context) error {
	if s.file == nil {
		return nil
	}
	tokens, err := token.In(s.ledger).Of(s.file.App).List(ctx)
	if err != nil {
		return err
	}
	for _, warning := range s.file.PeopleWarnings(tokens, s.commandLineWithConfig) {
		s.stderr.Say("warning: %s", escape.Line(warning.Error()))
	}
	if s.company != nil {
		for _, gap := range s.signInGaps(tokens) {
			s.stderr.Say("warning: %s", escape.Line(gap.Error()))
		}
	}
	waiting, err := s.ledger.Pending(ctx, ledger.Filter{Limit: 1})
	if len(waiting) > 0 && !s.allApps {
		if run, _ := s.ledger.Run(ctx, waiting[0].Run); run.App != s.runner.App {
			s.stderr.Say("Calls of another app, %q, also wait in this ledger. To show them too, add --all-apps here and to 'signoff token create'.", run.App)
		}
	}
	return err
}

// serve answers requests and works, until a signal.
func (s *serveCmd) serve(ctx context.Context) error {
	config := inbox.Config{URL: s.url, Agents: s.opts.Agents, AllApps: s.allApps}
	s.address = s.url
	if s.file != nil {
		config.Tools, config.HookTool = s.file.RemoteTools(), s.file.HookTool
	}
	approvals, err := signin.CompanyInbox(s.runner, config, s.company)
	if err != nil {
		return err
	}
	if err := s.mountAgentsChat(); err != nil {
		return err
	}
	for path, handler := range s.channels.Handlers {
		s.mounts = append(s.mounts, mount{path, handler})
	}
	handler, err := s.router(approvals)
	if err != nil {
		return err
	}
	return s.run(ctx, func(running context.Context) task {
		return func(open context.Context) error {
			var upkeep sync.WaitGroup
			defer upkeep.Wait()
			open, shut := context.WithCancel(open)
			defer shut()
			if s.company != nil {
				upkeep.Go(func() { s.company.Keep(open, s.runner.Logger) })
			}
			err := s.serveHTTP(open, handler, s.runner.Logger)
			for _, c := range s.chats {
				_ = c.Shutdown(running) // run reports an end that interrupts tools
			}
			return err
		}
	})
}

// mountAgentsChat lets agents' tokens chat with the file's agents.
func (s *serveCmd) mountAgentsChat() error {
	if len(s.opts.Agents) == 0 {
		return nil
	}
	authorize := signin.ChatUsers(token.In(s.ledger).Of(s.runner.App))
	// The caller is a backend, which chooses whether to pass its users' edits on.
	handler, err := webchat.New(s.runner, webchat.Config{URL: s.url + "/v1", Agents: s.opts.Agents, Authorize: authorize, AllowEdits: true})
	if err != nil {
		return err
	}
	s.mounts = append(s.mounts, mount{"/v1/chat/", handler}, mount{"/v1/agui/", handler})
	s.chats = append(s.chats, handler)
	return nil
}

// A mount takes the requests whose path, below the public URL's, has a prefix. Its handler is given
// the whole path, even if a proxy has cut some off.
type mount struct {
	prefix  string
	handler http.Handler
}

// router returns a handler that leaves to the inbox what no mount takes.
func (s *serveCmd) router(approvals http.Handler) (http.Handler, error) {
	site, err := origin.Parse(s.url)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := site.RelativePath(r)
		at := slices.IndexFunc(s.mounts, func(m mount) bool { return strings.HasPrefix(path, m.prefix) })
		if at < 0 {
			approvals.ServeHTTP(w, r)
			return
		}
		inner := r.Clone(r.Context())
		inner.URL.Path, inner.URL.RawPath = site.Path+path, ""
		s.mounts[at].handler.ServeHTTP(w, inner)
	}), err
}
