package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/signoff-go/signoff/internal/process"
)

// patience bounds a trial of bubblewrap, and the wait for killed processes to be gone.
const patience = 10 * time.Second

// bubblewrap returns the system's bwrap, once it has been seen to work.
var bubblewrap = sync.OnceValues(func() (string, error) {
	program := process.SystemProgram("bwrap")
	if program == "" {
		return "", errors.New("there is no bwrap in the system's own folders, such as /usr/bin; install the package bubblewrap")
	}
	return program, try(program)
})

// try runs an empty command, with every option that a real one needs.
func try(program string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	c := newCommandLine(program)
	defer c.close()
	c.bind("--ro-bind-fd", "/", "/")
	c.add("--proc", "/proc", "--dev", "/dev")
	c.file("/dev/trial", "")
	if c.err != nil {
		return c.err
	}
	var output bytes.Buffer
	end, err := c.run(ctx, process.Sh().Argv(":"), &output)
	said := strings.TrimSpace(output.String())
	switch {
	case end.Succeeded:
		return nil
	case strings.Contains(said, "Unknown option"):
		return fmt.Errorf("%s is too old (%s); install bubblewrap 0.10 or later", program, said)
	case said == "" && err != nil:
		return err
	}
	return fmt.Errorf("%s does not work here (%s); allow it user namespaces: see the sysctls user.max_user_namespaces and "+
		"kernel.apparmor_restrict_unprivileged_userns or, in a container, its seccomp profile", program, said)
}

// check finds what would keep every command from being confined. It does not search the root.
func (s *Sandbox) check() error {
	if _, err := bubblewrap(); err != nil {
		return err
	}
	_, err := s.newLayout()
	return err
}

// Run is [process.Run] for a confined command. An error means that it did not start. All of its
// processes end with it.
func (s *Sandbox) Run(ctx context.Context, argv []string, output io.Writer) (process.Ending, error) {
	end, err := s.run(ctx, argv, output)
	if err != nil {
		return process.Ending{}, fmt.Errorf("the sandbox could not be set up, so the command did not run: %w", err)
	}
	return end, nil
}

func (s *Sandbox) run(ctx context.Context, argv []string, output io.Writer) (none process.Ending, _ error) {
	if s.unavailable != nil {
		return none, s.unavailable
	}
	l, err := s.newLayout()
	if err != nil {
		return none, err
	}
	before := l.search()
	l.protectFound(ctx, before)
	if os.Geteuid() == 0 {
		l.hideSystemSecrets()
	}
	l.showToolchains()
	l.setUpGit(ctx)
	if l.err != nil {
		return none, l.err
	}

	held, err := holdPlaceholders(l.placeholders)
	if err != nil {
		return none, err
	}
	defer held.release()
	program, _ := bubblewrap() // it is available
	c := newCommandLine(program)
	defer c.close()
	c.lay(l)
	if held.lifeline != nil {
		c.add("--sync-fd", c.lend(held.lifeline))
	}
	end, err := c.run(ctx, argv, output)
	if err == nil {
		l.disarmNewRepositories(context.WithoutCancel(ctx), before, output)
	}
	return end, err
}

// run returns when the command's last process is gone.
func (c *commandLine) run(ctx context.Context, argv []string, output io.Writer) (process.Ending, error) {
	report := c.memoryFile("")
	c.add("--json-status-fd", c.pass(report))
	// The options hold the command's variables, which other users must not see. Nor does bwrap get
	// them itself, since LD_PRELOAD and the like would act outside the sandbox.
	options := c.pass(c.memoryFile(strings.Join(c.options, "\x00") + "\x00"))
	if c.err != nil {
		return process.Ending{}, c.err
	}
	end, err := runFromOwnThread(ctx, process.Program{
		Argv: append([]string{c.program, "--args", options, "--"}, argv...), Dir: "/", Files: closingInherited(c.files),
		Stdout: output, Stderr: output,
	})
	if err != nil {
		return end, err
	}
	status := readStatus(report)
	awaitExit(status.Init)
	if end.Exited && status.ExitCode == nil {
		return process.Ending{}, errors.New("bwrap failed")
	}
	return end, nil
}

// runFromOwnThread starts bwrap from a thread that ends with it. To --die-with-parent, that thread is the parent.
func runFromOwnThread(ctx context.Context, p process.Program) (end process.Ending, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if os.Geteuid() == 0 {
			freezeDevices()
		}
		end, err = process.Run(ctx, p)
	}()
	<-done
	return end, err
}

// freezeDevices mounts /dev read-only, for this thread alone. Root owns the host's /dev/null, and
// so could change its mode from the sandbox. In a container that may not mount, /dev is not the host's.
func freezeDevices() {
	if unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "") == nil {
		_ = unix.Mount("", "/dev", "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NOSUID, "")
	}
}

// closingInherited pads a child's files with nil, which closes the descriptors that this process
// was itself started with. Any of those could lead out of the sandbox.
func closingInherited(files []*os.File) []*os.File {
	open, _ := os.ReadDir("/proc/self/fd") // without /proc, bwrap fails
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if lacking := fd - 2 - len(files); err == nil && flags&unix.FD_CLOEXEC == 0 && lacking > 0 {
			files = append(files, make([]*os.File, lacking)...)
		}
	}
	return files
}

// A status is what bwrap reports, out of the command's reach.
type status struct {
	// Init is the sandbox's first process, which outlasts all the others.
	Init int `json:"child-pid"`
	// ExitCode is absent unless the command was started.
	ExitCode *int `json:"exit-code"`
}

func readStatus(report *os.File) (s status) {
	objects := json.NewDecoder(io.NewSectionReader(report, 0, 1<<20))
	for {
		if objects.Decode(&s) != nil {
			return s
		}
	}
}

// awaitExit waits for a process that is being killed, and is not a child of this one.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil { // it is gone
		return
	}
	defer unix.Close(fd)
	for {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(patience.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
