//go:build linux

package main

import (
	"context"
	"fmt"
	"runtime"
	"syscall"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// These measure whether a step costs more for what came before it. Their models read only the
// last message, so that any growth is signoff's.

const payPrompt = "Pay the invoice."

// newChatJob returns a job whose model pays when it is told to, and otherwise chats.
func newChatJob() *job {
	j, answer := newJob(), earlier(2)[1]
	j.agent.Model = modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
		switch last := req.Messages[len(req.Messages)-1]; {
		case last.Role == model.Tool:
			return model.Reply{Message: modeltest.Say("done")}, nil
		case last.Text() == payPrompt:
			return model.Reply{Message: modeltest.Calls(payCall("c1", small))}, nil
		}
		return model.Reply{Message: answer}, nil
	})
	return j
}

// chat stores a conversation of this many messages, one exchange at a time, and returns its id.
func (j *job) chat(runner *signoff.Runner, messages int) string {
	id, prompt := ids.New("chat"), earlier(1)[0].Text()
	for range messages / 2 {
		must(runner.Do(ctx, j.agent, signoff.Request{Conversation: id, Prompt: prompt}))
	}
	return id
}

// cycleIn is cycleOn in a conversation, to which it adds four messages.
func (j *job) cycleIn(runner *signoff.Runner, conversation string) {
	paused := must(runner.Do(ctx, j.agent, signoff.Request{Conversation: conversation, Prompt: payPrompt}))
	j.finish(runner, must(runner.Get(ctx, paused.ID())))
}

// conversationCycles returns the µs of a cycle that begins a conversation, and of one after 1,000 messages.
func conversationCycles() (empty, long float64) {
	runner, j := newRunner(newDatabase("SQLite")), newChatJob()
	defer runner.Ledger.Close()
	var times [2]samples
	for range 4 {
		conversation := j.chat(runner, 1000)
		for range 25 {
			times[0] = append(times[0], timed(1, func() { j.cycleIn(runner, ids.New("chat")) })...)
			times[1] = append(times[1], timed(1, func() { j.cycleIn(runner, conversation) })...)
		}
	}
	return times[0].median(), times[1].median()
}

// A resumer goes on with a run that waits on one call.
type resumer func(*signoff.Runner, *signoff.Agent, *signoff.Run) *signoff.Run

func resumeInHand(runner *signoff.Runner, agent *signoff.Agent, run *signoff.Run) *signoff.Run {
	return must(runner.Resume(ctx, agent, run, run.Pending()[0].Approve()))
}

// resumeByID decides in the ledger and then reads the run anew, as an inbox and a worker do.
func resumeByID(runner *signoff.Runner, agent *signoff.Agent, run *signoff.Run) *signoff.Run {
	check(runner.Ledger.Decide(ctx, run.Pending()[0].Approve()))
	return must(runner.Resume(ctx, agent, must(runner.Get(ctx, run.ID()))))
}

// resumedRun takes a run through this many turns, each of which pauses.
func resumedRun(runner *signoff.Runner, resume resumer, turns int) {
	j := newJob()
	j.agent.MaxTurns = turns + 1
	j.agent.Model = modeltest.Func(func(context.Context, model.Request) (model.Reply, error) {
		if len(j.paid) == turns {
			return model.Reply{Message: modeltest.Say("done")}, nil
		}
		return model.Reply{Message: modeltest.Calls(payCall("c1", fmt.Sprintf(`{"to":"alice","amount":%d}`, len(j.paid))))}, nil
	})
	run, pauses := j.start(runner, nil), 0
	for ; run.Waiting(); pauses++ {
		run = resume(runner, j.agent, run)
	}
	expect(must(run.Output()) == "done" && pauses == turns && len(j.paid) == turns, "%d pauses and %d payments in %d turns", pauses, len(j.paid), turns)
}

// cpuMillis returns the processor time that each of n calls of f takes, in all threads.
func cpuMillis(n int, f func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	before := used()
	timed(n, f)
	return micros(used()-before) / 1000 / float64(n)
}

func lengths() {
	var empty, long samples
	for range *rounds {
		e, l := conversationCycles()
		empty, long = append(empty, e), append(long, l)
	}
	heading("µs a cycle on SQLite, in a conversation", "That it begins", "Of 1,000 messages", "Ratio")
	row("", empty, long, long.median()/empty.median())

	fmt.Println()
	heading("ms of CPU for a run that is resumed at each turn", "50 turns", "500 turns", "Ratio")
	for _, way := range []struct {
		name     string
		onLedger bool
		resume   resumer
	}{{"No ledger", false, resumeInHand}, {"SQLite", true, resumeInHand}, {"SQLite, by its id", true, resumeByID}} {
		cpu := func(runs, turns int) float64 {
			runner := new(signoff.Runner)
			if way.onLedger {
				runner = newRunner(newDatabase("SQLite"))
				defer runner.Ledger.Close()
			}
			return cpuMillis(runs, func() { resumedRun(runner, way.resume, turns) })
		}
		var short, long samples
		for range *rounds {
			short, long = append(short, cpu(20, 50)), append(long, cpu(2, 500))
		}
		row(way.name, short, long, long.median()/short.median())
	}
}
