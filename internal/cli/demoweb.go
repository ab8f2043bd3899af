package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	webchat "github.com/signoff-go/signoff/chat"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/server/demochat"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/policy"
	"github.com/signoff-go/signoff/tool/files"
)

// demoWeb serves an inbox on a few waiting calls, and a customer's chat, until a signal.
func (a *app) demoWeb(ctx context.Context, dir, listen string) error {
	s := &serveCmd{service: &service{app: a}, endpoint: endpoint{listen: listen}}
	err := s.bind(ctx)
	if err != nil {
		return err
	}
	s.runner = &signoff.Runner{
		Ledger: a.ledger, App: "demo", Logger: a.newLogger(),
		Budgets: []signoff.Budget{{Name: "refunds", Tools: []string{"refund"}, Limit: "1000", Per: signoff.PerDay}},
	}
	if s.opts.Agents, err = seedInbox(ctx, s.runner, dir); err != nil {
		return err
	}
	if err := s.mountDemoChat(); err != nil {
		return err
	}
	secret, err := token.In(a.ledger).FirstLink(ctx)
	if err != nil {
		return err
	}
	link := signin.Link(s.url, secret)
	toChat := link + "&next=" + demochat.Path
	a.stderr.Say("The gate, the ledger, the chat and the inbox are real, in a temporary folder. The model and\nthe shop are stand-ins: no key, no network, no cost. Open this link; Ctrl-C ends the demo.")
	if a.json {
		err = a.printJSON(map[string]string{"url": s.url, "link": link, "chat": toChat})
	} else {
		a.stdout.Say("%s", toChat)
	}
	if a.atTerminal() {
		go openBrowser(toChat)
	}
	return cmp.Or(err, s.serve(ctx))
}

// mountDemoChat lets whoever has signed in to the inbox also play a customer.
func (s *serveCmd) mountDemoChat() error {
	site, err := origin.Parse(s.url)
	if err != nil {
		return err
	}
	authorize := func(r *http.Request) (webchat.User, error) {
		signedIn, err := signin.HasSession(r, site, token.In(s.ledger))
		if !signedIn {
			return webchat.User{}, err
		}
		return webchat.User{Name: "customer"}, nil
	}
	handler, err := webchat.New(s.runner, webchat.Config{URL: s.url + demochat.APIPath, Agents: s.opts.Agents, Authorize: authorize})
	if err != nil {
		return err
	}
	s.mounts = append(s.mounts, mount{demochat.APIPath, handler}, mount{demochat.Path, demochat.Page(site)})
	s.chats = append(s.chats, handler)
	return nil
}

// openBrowser does its best. The link has been printed in any case.
func openBrowser(link string) {
	switch runtime.GOOS {
	case "darwin":
		_ = exec.Command("open", link).Run()
	case "windows":
		_ = exec.Command("rundll32", "url.dll,FileProtocolHandler", link).Run()
	default:
		_ = exec.Command("xdg-open", link).Run()
	}
}

type demoRefund struct {
	Order  int64       `json:"order" jsonschema:"The order's number."`
	Amount json.Number `json:"amount" jsonschema:"How much to pay back."`
	Reason string      `json:"reason"`
}

type demoMail struct {
	To      string `json:"to"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

const demoPatch = `--- a/shop.conf
+++ b/shop.conf
@@ -1,4 +1,4 @@
 [checkout]
 currency = EUR
-free_shipping_from = 50
+free_shipping_from = 35
 gift_wrap = on
`

// demoCalls pairs each prompt with the call that the stand-in model makes of it.
var demoCalls = []struct {
	agent, prompt, tool, args string
	// approver has already approved it.
	approver string
}{
	{"support", "The mug in order 48190 came chipped.", "refund", `{"order":48190,"amount":12.5,"reason":"Chipped mug"}`, ""},
	{"support", "Order 48211 never arrived. Please refund it.", "refund", `{"order":48211,"amount":86.9,"reason":"Parcel lost in transit"}`, "finance"},
	{"support", "The lamp in order 48377 flickers, and the customer has sent it back.", "refund", `{"order":48377,"amount":149,"reason":"Returned: the lamp flickers"}`, ""},
	{"webmaster", "Lower the threshold for free shipping to 35.", "patch_file", fmt.Sprintf(`{"patch":%q}`, demoPatch), ""},
	{"support", "Order 48402, the oak desk, was canceled before dispatch.", "refund", `{"order":48402,"amount":640,"reason":"Canceled before dispatch"}`, "finance"},
	{"support", "A second message about order 48211: where is the refund?", "refund", `{"order":48211,"amount":86.9,"reason":"Parcel lost in transit"}`, ""},
	{"support", "Tell the customer of order 48305 that it is late.", "send_email",
		`{"to":"customer@example.com","subject":"Your order 48305 is on its way","body":"Hello,\n\nYour order left us a day late, and should reach you on Friday.\n\nThe shop"}`, "finance"},
}

// seedInbox makes the demo's agents, and takes their runs to where they wait.
func seedInbox(ctx context.Context, runner *signoff.Runner, dir string) ([]*signoff.Agent, error) {
	root := filepath.Join(dir, "site")
	err := errors.Join(os.Mkdir(root, 0o700), os.WriteFile(filepath.Join(root, "shop.conf"), []byte("[checkout]\ncurrency = EUR\nfree_shipping_from = 50\ngift_wrap = on\n"), 0o600))
	if err != nil {
		return nil, err
	}
	refund := signoff.WithPrice(signoff.NewTool("refund", "Refund an order.", signoff.AlwaysAsk, func(_ context.Context, in demoRefund) (string, error) {
		return fmt.Sprintf("refunded %s on order %d", in.Amount, in.Order), nil
	}), func(_ context.Context, in demoRefund) (signoff.Money, error) { return signoff.Money(in.Amount), nil })
	refund.Expires = 24 * time.Hour
	mail := signoff.NewTool("send_email", "Send an email.", signoff.AlwaysAsk, func(ctx context.Context, in demoMail) (string, error) {
		if signoff.CallFrom(ctx).Attempts == 1 {
			return "", fmt.Errorf("the mail server hung up before it answered, so %w", signoff.ErrUnknownOutcome)
		}
		return "sent to " + in.To, nil
	})
	runner.Policy, err = policy.New([]*signoff.Tool{refund},
		policy.Rule{Name: "small refund", Tools: []string{"refund"}, When: "args.amount <= 20", Then: policy.Allow},
		policy.Rule{Name: "own refund", Tools: []string{"refund"}, When: "args.amount <= 20 && requester == 'customer'", Then: policy.Confirm, Reason: "Refund this to your card?"},
		policy.Rule{Name: "refund", Tools: []string{"refund"}, When: "args.amount > 20", Then: policy.Ask, Reason: "Refunds over 20 need approval."},
		policy.Rule{Name: "large refund", Tools: []string{"refund"}, When: "args.amount > 500", Then: policy.Ask, Reason: "Refunds over 500 need two people.", Approvers: []string{"finance", token.Owner}, Quorum: 2},
	)
	agents := map[string]*signoff.Agent{
		"support":   {Name: "support", Tools: []*signoff.Tool{refund, mail}, Model: modeltest.Func(demoModel)},
		"webmaster": {Name: "webmaster", Tools: []*signoff.Tool{files.Patch(root, signoff.AlwaysAsk)}, Model: modeltest.Func(demoModel)},
	}
	for i := 0; i < len(demoCalls) && err == nil; i++ {
		var run *signoff.Run
		scene := demoCalls[i]
		if run, err = runner.Do(ctx, agents[scene.agent], signoff.Request{Prompt: scene.prompt, By: "helpdesk"}); err == nil && scene.approver != "" {
			_, err = runner.Resume(ctx, agents[scene.agent], run, run.Pending()[0].Approve().As(scene.approver))
		}
	}
	return slices.Collect(maps.Values(agents)), err
}

// demoRequest matches what a customer can ask of the stand-in model.
var demoRequest = lazy.Regexp(`(?i)refund \D{0,3}([1-9]\d{0,5}(?:\.\d\d?)?)\b.*order ([1-9]\d{0,8})`)

func demoModel(_ context.Context, req model.Request) (model.Reply, error) {
	last := req.Messages[len(req.Messages)-1]
	if results := last.Results(); len(results) > 0 {
		return demoReport(results[0]), nil
	}
	if strings.HasPrefix(last.Text(), "This is a notice") {
		return model.Reply{Message: modeltest.Say("There is news of a refund that was waiting: see above.")}, nil
	}
	for _, scene := range demoCalls {
		if scene.prompt == last.Text() {
			return model.Reply{Message: modeltest.Calls(modeltest.Call(scene.tool, scene.args))}, nil
		}
	}
	if asked := demoRequest().FindStringSubmatch(last.Text()); asked != nil {
		args := fmt.Sprintf(`{"order":%s,"amount":%s,"reason":"Asked for in the chat"}`, asked[2], asked[1])
		return model.Reply{Message: modeltest.Calls(modeltest.Call("refund", args))}, nil
	}
	return model.Reply{Message: modeltest.Say(`I am a stand-in, and know only requests such as "Refund 15 on order 48500".`)}, nil
}

func demoReport(result model.Result) model.Reply {
	lines := strings.Split(strings.TrimSpace(result.Text), "\n")
	if result.Outcome == model.Succeeded {
		return model.Reply{Message: modeltest.Say("Done: " + lines[len(lines)-1])}
	}
	return model.Reply{Message: modeltest.Say("That was not done. " + result.Text)}
}
