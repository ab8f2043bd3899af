package mcpclient

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/redact"
)

const (
	// exitGrace is how long a server has to exit, each time that it is asked to.
	exitGrace = time.Second
	// pipeGrace is how long output is still read after a server has exited, if a
	// process that it left behind holds the pipes.
	pipeGrace = 250 * time.Millisecond
	tailBytes = 2 << 10
)

// A program is a server that runs here, in a process group of its own.
type program struct {
	cmd           *exec.Cmd
	tree          *process.Tree
	stdin, stdout *os.File
	stderr        *process.Output
	exited        chan struct{} // closed once the whole group has been ended
}

func startProcess(cfg *Config, env *process.Environment, secrets redact.Redactor) (*program, error) {
	entries, err := env.Entries(cfg.Dir)
	if err != nil {
		return nil, err
	}
	tree, err := process.NewTree()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(cfg.Command[0], cfg.Command[1:]...)
	cmd.Dir, cmd.Env = cfg.Dir, entries
	p := &program{cmd: cmd, tree: tree, stderr: process.NewOutput(0, tailBytes, secrets), exited: make(chan struct{})}
	if err := p.start(); err != nil {
		tree.Close()
		return nil, fmt.Errorf("in %s: %w", cfg.Dir, err)
	}
	go func() {
		_ = cmd.Wait() // ProcessState says more.
		tree.KillGroup()
		tree.Close()
		close(p.exited)
		time.AfterFunc(exitGrace, func() { p.stdout.Close() })
	}()
	return p, nil
}

func (p *program) start() error {
	// Wait would close the pipes of exec's making before the last answer is read.
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirIn.Close()
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return err
	}
	defer theirOut.Close()

	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = theirIn, theirOut, p.stderr
	p.cmd.WaitDelay = pipeGrace
	if err := p.tree.Start(p.cmd); err != nil {
		stdin.Close()
		stdout.Close()
		return err
	}
	p.stdin, p.stdout = stdin, stdout
	return nil
}

// stop ends the process: by closing its input, then by asking, then by force.
func (p *program) stop() {
	p.stdin.Close()
	if !p.exitsWithin(exitGrace) {
		p.tree.Terminate()
		if !p.exitsWithin(exitGrace) {
			p.tree.KillGroup()
			_ = p.cmd.Process.Kill() // It may have left its group.
			<-p.exited
		}
	}
	p.stdout.Close()
}

func (p *program) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// quoting adds the end of the process's standard error to err.
func (p *program) quoting(err error) error {
	text, omitted, end := p.stderr.Text()
	if omitted > 0 {
		text = "…" + end
	}
	if text = strings.TrimSpace(text); text != "" {
		return fmt.Errorf("%w; its last output was %q", err, text)
	}
	return err
}
