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
	stdin, stdout *os.File
	stderr        *process.Output
	exited        chan struct{} // closed once the whole group has been ended
}

func startProcess(cfg *Config, known redact.Redactor) (*program, error) {
	// Wait would close the pipes of exec's making before the last answer is read.
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer theirOut.Close()

	cmd := exec.Command(cfg.Command[0], cfg.Command[1:]...)
	p := &program{cmd, stdin, stdout, process.NewOutput(0, tailBytes, known), make(chan struct{})}
	cmd.Dir = cfg.Dir
	cmd.Env = append(cmd.Environ(), cfg.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, p.stderr
	cmd.WaitDelay = pipeGrace
	process.OwnGroup(cmd)
	if err := cmd.Start(); err != nil {
		stdin.Close()
		stdout.Close()
		return nil, fmt.Errorf("in %s: %w", cfg.Dir, err)
	}
	go func() {
		_ = cmd.Wait() // ProcessState says more.
		process.Sweep(cmd.Process)
		close(p.exited)
		time.AfterFunc(exitGrace, func() { stdout.Close() })
	}()
	return p, nil
}

// stop ends the process: by closing its input, then by asking, then by force.
func (p *program) stop() {
	p.stdin.Close()
	if !p.exitsWithin(exitGrace) {
		_ = process.Terminate(p.cmd.Process)
		if !p.exitsWithin(exitGrace) {
			_ = process.Kill(p.cmd.Process)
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
