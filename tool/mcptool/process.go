package mcptool

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// exitGrace is how long a server has to exit, each time that it is asked to.
	exitGrace = time.Second
	// pipeGrace is how long output is still read after a server has exited, if a
	// process that it left behind holds the pipes.
	pipeGrace = 250 * time.Millisecond
	tailBytes = 2 << 10
)

// A process is a server's program, in a process group of its own.
type process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	stderr        *tail
	exited        chan struct{} // closed once the whole group has been ended
}

func startProcess(cfg *Config, known *secrets) (*process, error) {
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
	p := &process{cmd, stdin, stdout, &tail{secrets: known}, make(chan struct{})}
	cmd.Dir = cfg.Dir
	cmd.Env = append(cmd.Environ(), cfg.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, p.stderr
	cmd.WaitDelay = pipeGrace
	ownGroup(cmd)
	if err := cmd.Start(); err != nil {
		stdin.Close()
		stdout.Close()
		return nil, fmt.Errorf("in %s: %w", cfg.Dir, err)
	}
	go func() {
		_ = cmd.Wait() // ProcessState says more.
		killGroup(cmd.Process)
		close(p.exited)
		time.AfterFunc(exitGrace, func() { stdout.Close() })
	}()
	return p, nil
}

// stop ends the process: by closing its input, then by asking, then by force.
func (p *process) stop() {
	p.stdin.Close()
	if !p.exitsWithin(exitGrace) {
		terminateGroup(p.cmd.Process)
		if !p.exitsWithin(exitGrace) {
			killGroup(p.cmd.Process)
			_ = p.cmd.Process.Kill() // It may have left its group.
			<-p.exited
		}
	}
	p.stdout.Close()
}

func (p *process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// quoting adds the end of the process's standard error to err.
func (p *process) quoting(err error) error {
	if text := strings.TrimSpace(p.stderr.String()); text != "" {
		return fmt.Errorf("%w; its last output was %q", err, text)
	}
	return err
}

// A tail is a writer that keeps the end of what it is given, with enough before
// it to recognize a secret that lies across the cut.
type tail struct {
	secrets *secrets
	mu      sync.Mutex
	kept    []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	keep := tailBytes + 1 + t.secrets.longest
	t.kept = append(t.kept, p[max(0, len(p)-keep):]...)
	t.kept = t.kept[max(0, len(t.kept)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	from := max(0, len(t.kept)-tailBytes)
	text := t.secrets.hideFrom(string(t.kept), from)
	if from > 0 {
		text = strings.ToValidUTF8("…"+text, "")
	}
	return text
}
