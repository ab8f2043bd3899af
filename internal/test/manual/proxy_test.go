//go:build unix

package manual_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheProxyPassesDecisionsAndLiveEvents(t *testing.T) {
	eachSnippet(t, "nginx", func(t *testing.T, _, text string) {
		s := newShell(t)
		s.need("nginx")
		s.need("openssl")
		bearer := s.run(oneCallWaits + `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
			-subj /CN=approvals.example -addext subjectAltName=DNS:approvals.example
			signoff token create ops --role approver`)
		inbox := s.serve("signoff serve --public-url https://approvals.example")

		short := must(os.MkdirTemp("/tmp", "proxy")) //nolint:usetesting // a socket's path has little room
		t.Cleanup(func() { os.RemoveAll(short) })
		socket := filepath.Join(short, "socket")
		text = strings.NewReplacer("listen 443", "listen unix:"+socket, "/etc/signoff", s.dir, "127.0.0.1:7470", inbox).Replace(text)
		for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
			text += kind + "_temp_path tmp;"
		}
		check(os.WriteFile(s.dir+"/nginx.conf", []byte("daemon off; master_process off; pid pid; events {} http { access_log off; "+text+"}"), 0o600))
		s.start(s.command("exec nginx -p . -e stderr -c nginx.conf"))

		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM([]byte(read(s.dir + "/cert.pem")))
		client := http.Client{Timeout: time.Minute, Transport: &http.Transport{
			ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: trusted},
			DialContext: func(context.Context, string, string) (conn net.Conn, err error) {
				for range 3000 { // until nginx listens
					if conn, err = net.Dial("unix", socket); err == nil {
						break
					}
					time.Sleep(10 * time.Millisecond)
				}
				return conn, err
			},
		}}
		send := func(method, path string) *http.Response {
			r := must(http.NewRequestWithContext(t.Context(), method, "https://approvals.example"+path, nil))
			r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(bearer))
			r.Header.Set("Origin", "https://approvals.example")
			answer := must(client.Do(r))
			if answer.StatusCode != http.StatusOK || answer.ProtoMajor != 2 {
				t.Fatalf("%s gets %s %s", path, answer.Proto, answer.Status)
			}
			return answer
		}
		events := send(http.MethodGet, "/v1/events")
		defer events.Body.Close()
		send(http.MethodPost, "/v1/calls/"+strings.TrimSpace(s.run("waiting id"))+"/approve").Body.Close()
		for lines := bufio.NewScanner(events.Body); !strings.Contains(lines.Text(), "run.finished"); {
			if !lines.Scan() {
				t.Fatal("the stream ended early:", lines.Err())
			}
		}
	})
}
