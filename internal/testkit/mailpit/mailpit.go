// Package mailpit runs a real SMTP server in tests, and reads the mail that it took.
package mailpit

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// requireVar, when set, makes a missing Mailpit fail tests, not skip them.
const requireVar = "SIGNOFF_REQUIRE_MAIL"

// The account on a server that has TLS.
const (
	Username = "postmaster"
	Password = "open-sesame-4711"
)

// Security is what a server demands of its clients.
type Security string

// All but Open demand the [Password] too.
const (
	Open     Security = ""
	StartTLS Security = "--smtp-require-starttls"
	TLS      Security = "--smtp-require-tls"
)

// A Server is a Mailpit on loopback. It takes mail for example.com, and refuses any other.
type Server struct {
	// Address is like "127.0.0.1:1234".
	Address string
	// CAFile and Roots each hold its certificate, which is for 127.0.0.1 and not for localhost.
	CAFile string
	Roots  *x509.CertPool

	t   testing.TB
	api string
}

// Start runs a server until the test ends, or skips the test where Mailpit is not installed.
func Start(t testing.TB, security Security) *Server {
	t.Helper()
	if _, err := exec.LookPath("mailpit"); err != nil && os.Getenv(requireVar) == "" {
		t.Skip("mailpit is not on the PATH; .ci/run installs it")
	}
	s, dir := &Server{t: t}, t.TempDir()
	s.Address, s.api = s.freeAddresses()
	args := []string{
		"--smtp", s.Address, "--listen", s.api, "--database", filepath.Join(dir, "mail.db"), "--quiet",
		"--disable-version-check", "--smtp-disable-rdns", "--smtp-strict-rfc-headers", "--smtp-allowed-recipients", `@example\.com$`,
	}
	if security != Open {
		s.writeCredentials(dir)
		args = append(args, string(security), "--smtp-tls-cert", "cert.pem", "--smtp-tls-key", "key.pem", "--smtp-auth-file", "accounts")
	}
	cmd := exec.Command("mailpit", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{}, t.Output(), t.Output()
	s.ok(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})
	for !isListening(s.Address) || !isListening(s.api) {
		select {
		case <-ended:
			t.Fatal("mailpit ended before it listened")
		case <-time.After(20 * time.Millisecond):
		}
	}
	return s
}

func (s *Server) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) freeAddresses() (string, string) {
	var addresses [2]string
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.ok(err)
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses[0], addresses[1]
}

func isListening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

// writeCredentials borrows the certificate of package httptest.
func (s *Server) writeCredentials(dir string) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	s.ok(err)
	s.CAFile, s.Roots = filepath.Join(dir, "cert.pem"), x509.NewCertPool()
	s.Roots.AddCert(lender.Certificate())
	s.ok(os.WriteFile(s.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	s.ok(os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	s.ok(os.WriteFile(filepath.Join(dir, "accounts"), []byte(Username+":"+Password+"\n"), 0o600))
}

// A Mail is as the server parsed it. Its Text has Unix line ends.
type Mail struct {
	ID, MessageID, Subject, Text, HTML string
	To, Cc, Bcc                        []struct{ Address string }
	// Raw is the whole message, as it was sent.
	Raw string
}

// Await returns all the mail, sorted by recipient and otherwise oldest first, once there are at least n.
func (s *Server) Await(n int) []Mail {
	s.t.Helper()
	var list struct{ Messages []Mail }
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		s.ok(json.Unmarshal(s.get("messages"), &list))
		if len(list.Messages) >= n {
			break
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("want %d mails, got %+v", n, list.Messages)
		}
	}
	mails := list.Messages
	for i := range mails {
		m := &mails[i]
		s.ok(json.Unmarshal(s.get("message/"+m.ID), m))
		m.Raw, m.Text = string(s.get("message/"+m.ID+"/raw")), strings.ReplaceAll(m.Text, "\r\n", "\n")
	}
	slices.Reverse(mails)
	slices.SortStableFunc(mails, func(a, b Mail) int { return strings.Compare(a.To[0].Address, b.To[0].Address) })
	return mails
}

func (s *Server) get(path string) []byte {
	resp, err := http.Get("http://" + s.api + "/api/v1/" + path)
	s.ok(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	s.ok(err)
	return body
}
