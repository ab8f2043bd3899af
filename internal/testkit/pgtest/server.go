//go:build unix

// Package pgtest runs a throwaway PostgreSQL server from the installed binaries.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrNotInstalled means that there are no server binaries to run.
var ErrNotInstalled = errors.New("PostgreSQL's initdb is neither on PATH nor in a usual place")

// A Server listens on a socket in a temporary folder, and on no port.
type Server struct {
	bin, dir  string
	owner     *syscall.Credential
	process   *exec.Cmd
	databases atomic.Int64
}

// Start creates a cluster and starts its server, as the user "nobody" when run
// by root, whom PostgreSQL refuses.
func Start() (*Server, error) {
	bin, err := findBinaries()
	if err != nil {
		return nil, err
	}
	// A socket's path is short, which that of a user's own temporary folder may not be.
	dir, err := os.MkdirTemp("/tmp", "signoff-pg-")
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, dir: dir}
	if err := s.create(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func findBinaries() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/initdb", "/usr/pgsql-*/bin/initdb", "/opt/homebrew/opt/postgresql*/bin/initdb"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return filepath.Dir(found[len(found)-1]), nil
		}
	}
	return "", ErrNotInstalled
}

func (s *Server) create() error {
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := os.Chown(s.dir, uid, gid); err != nil {
			return err
		}
	}
	initdb := s.command("initdb", "-D", "data", "-U", "signoff", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return s.Up()
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

// Up starts the server, and returns once it takes connections.
func (s *Server) Up() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	s.process = s.command("postgres", "-D", "data", "-k", s.dir, "-p", "5432", "-c", "listen_addresses=", "-c", "max_connections=300")
	s.process.Stderr = log
	if err := s.process.Start(); err != nil {
		s.process = nil
		return err
	}
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = s.exec("SELECT 1"); err == nil {
			return nil
		}
		if time.Now().After(giveUp) {
			text, _ := os.ReadFile(log.Name())
			return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, text)
		}
	}
}

// Crash stops the server at once and without a checkpoint, so that Up has to
// recover it from its log.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Close stops the server and deletes its data.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}

// NewDatabase creates an empty database and returns its address.
func (s *Server) NewDatabase() (string, error) {
	name := fmt.Sprint("db", s.databases.Add(1))
	return s.address(name), s.exec("CREATE DATABASE " + name)
}

// Dump returns a database as plain SQL, with no comments and no commands of psql's.
func (s *Server) Dump(url string, flags ...string) (string, error) {
	out, err := s.command("pg_dump", append(flags, "--inserts", "--no-owner", "--no-privileges", url)...).Output()
	return regexp.MustCompile(`(?m)^(--.*|\\.*)?\n`).ReplaceAllString(string(out), ""), err
}

func (s *Server) address(database string) string {
	return "postgres://signoff@/" + database + "?port=5432&host=" + url.QueryEscape(s.dir)
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.address("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
