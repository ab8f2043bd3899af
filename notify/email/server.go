package email

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// TLS is a way to encrypt the connection to a server.
type TLS string

// Under the first two, the server's certificate must be valid for its name.
const (
	StartTLS TLS = "starttls" // the server must offer to begin TLS after its greeting
	Implicit TLS = "implicit" // TLS from the first byte
	NoTLS    TLS = "none"     // plain text, which only a server on loopback can be sent

	ifOffered TLS = "if offered" // the default on loopback
)

// A server is where mail is handed in.
type server struct {
	host               string
	port               int
	tls                TLS
	tlsConfig          *tls.Config
	username, password string
}

// The ports on which servers take mail from programs.
const (
	startTLSPort = "587"
	implicitPort = "465"
)

func newServer(config Config) (s server, err error) {
	s = server{username: config.Username, password: config.Password}
	if s.host, s.port, err = splitServer(config.Server); err != nil {
		return s, err
	}
	if (s.username == "") != (s.password == "") {
		return s, errors.New("a mail server's username and password go together; give both, or neither")
	}
	s.tlsConfig = &tls.Config{ServerName: s.host, RootCAs: config.RootCAs, MinVersion: tls.VersionTLS12}
	s.tls, err = s.chooseTLS(config.TLS)
	return s, err
}

// splitServer does not repeat the text in its error, since that may be a URL with a password.
func splitServer(text string) (host string, port int, _ error) {
	wrong := errors.New("a mail server is a host and a port, and no URL; write it like smtp.example.com:587")
	u, err := url.Parse("//" + text)
	if err != nil || u.Host != text || u.Hostname() == "" {
		return "", 0, wrong
	}
	number, err := strconv.ParseUint(cmp.Or(u.Port(), startTLSPort), 10, 16)
	if err != nil || number == 0 {
		return "", 0, wrong
	}
	return strings.ToLower(u.Hostname()), int(number), nil
}

func (s server) chooseTLS(given TLS) (TLS, error) {
	switch {
	case given == NoTLS && !s.isLoopback():
		return "", fmt.Errorf("mail to %s needs TLS; only a server on localhost can go without", s.address())
	case given == NoTLS, given == StartTLS, given == Implicit:
		return given, nil
	case given != "":
		return "", fmt.Errorf("TLS cannot be %.40q; use %s, %s or %s", given, StartTLS, Implicit, NoTLS)
	case strconv.Itoa(s.port) == implicitPort:
		return Implicit, nil
	case s.isLoopback():
		return ifOffered, nil
	}
	return StartTLS, nil
}

func (s server) isLoopback() bool { return s.host == "localhost" || net.ParseIP(s.host).IsLoopback() }

func (s server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }
