//go:build unix

package pgtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Pooler is a PgBouncer in front of a [Server]. It too listens only on a socket.
type Pooler struct {
	server *Server
	dir    string
}

var poolerNotice = sync.OnceFunc(func() {
	fmt.Fprintln(os.Stderr, "NOTICE: skipping the tests through a pooler: pgbouncer is not installed")
})

// Pooler starts a PgBouncer that lasts as long as the test, or skips the test where
// that is not installed. The settings, such as "pool_mode = transaction", change
// its default configuration.
func (s *Server) Pooler(t testing.TB, settings ...string) *Pooler {
	t.Helper()
	binary, err := exec.LookPath("pgbouncer")
	if err != nil {
		binary, err = exec.LookPath("/usr/sbin/pgbouncer") // which is on only root's PATH
	}
	if err != nil && os.Getenv(requireVar) == "" {
		poolerNotice()
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := &Pooler{server: s}
	if err := p.configure(settings); err != nil {
		t.Fatal(err)
	}
	process := exec.Command(binary, "pgbouncer.ini")
	process.Dir, process.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: s.owner}
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	if err := p.awaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *Pooler) configure(settings []string) (err error) {
	if p.dir, err = os.MkdirTemp(p.server.dir, "pooler-"); err != nil {
		return err
	}
	if owner := p.server.owner; owner != nil {
		if err := os.Chown(p.dir, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	lines := append([]string{
		"[databases]", "* = port=5432 user=signoff host=" + p.server.dir,
		"[pgbouncer]", "listen_port = 5432", "unix_socket_dir = " + p.dir, "auth_type = any", "logfile = log",
	}, settings...)
	return os.WriteFile(filepath.Join(p.dir, "pgbouncer.ini"), []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func (p *Pooler) awaitReady(ctx context.Context) error {
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(ctx, p.Address(p.server.address("postgres")))
		if err == nil {
			return conn.Close(ctx)
		}
		if time.Now().After(giveUp) {
			log, _ := os.ReadFile(filepath.Join(p.dir, "log"))
			return fmt.Errorf("PgBouncer did not start: %w\n%s", err, log)
		}
	}
}

// Address returns the address, through the pooler, of one of the server's databases.
func (p *Pooler) Address(direct string) string {
	return strings.Replace(direct, url.QueryEscape(p.server.dir), url.QueryEscape(p.dir), 1)
}
