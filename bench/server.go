//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// A server is `signoff serve`, and an approver's token for it.
type server struct {
	URL   string
	token string
	cmd   *exec.Cmd
}

func newToken(config, db, name, role string) string {
	return strings.TrimSpace(string(must(cli(config, db, "token", "create", name, "--role", role).Output())))
}

func serve(db string) *server { return serveWith(cliConfig, db) }

func serveWith(config, db string) *server {
	s := &server{token: newToken(config, db, "bench", "approver")}
	s.cmd = cli(config, db, "serve", "--json", "--listen", "127.0.0.1:0")
	// A failed check in any goroutine ends the benchmark at once, and the server must not outlive it.
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out := must(s.cmd.StdoutPipe())
	check(errors.Join(s.cmd.Start(), json.NewDecoder(out).Decode(s)))
	return s
}

func (s *server) stop() { check(errors.Join(s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait())) }

func (s *server) send(method, path string) io.ReadCloser {
	req := must(http.NewRequestWithContext(ctx, method, s.URL+path, nil))
	req.Header.Set("Authorization", "Bearer "+s.token)
	resp, err := http.DefaultClient.Do(req)
	check(err)
	expect(resp.StatusCode == http.StatusOK, "%s answered %s", path, resp.Status)
	return resp.Body
}

func (s *server) text(method, path string) string {
	body := s.send(method, path)
	defer body.Close()
	return string(must(io.ReadAll(body)))
}

func find(text, name string) float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindStringSubmatch(text)[1], 64))
}

// mebibytes returns a figure of the process's memory: VmRSS now, or VmHWM at most.
func (s *server) mebibytes(name string) float64 {
	return find(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid)))), name+":") / 1024
}

func (s *server) metric(name string) float64 { return find(s.text("GET", "/metrics"), name) }
