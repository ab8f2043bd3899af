// Package mcptool makes a [signoff.Toolset] of an MCP server, which it reaches
// over standard input and output or over streamable HTTP.
//
// Every call passes the gate, and nothing that a server says of its own tools
// loosens it. A call is sent once: if no answer comes, its outcome is unknown.
package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/process"
)

// defaultPatience bounds a start, which may include a download, and a listing.
const defaultPatience = 2 * time.Minute

var errClosed = errors.New("it has been closed")

// A Server is an MCP server's tools. It connects on first use, and again after
// the connection has ended. It is safe for concurrent use, and must be closed.
type Server struct {
	cfg      Config
	url      *url.URL // nil for a command
	source   string
	secrets  process.Secrets
	patience time.Duration
	dial     func(ctx context.Context, network, address string) (net.Conn, error)

	life    context.Context // ends with Close
	end     context.CancelFunc
	running sync.WaitGroup // each link's goroutine

	matched atomic.Bool             // a listing has held every name in cfg
	latest  atomic.Pointer[listing] // nil before the first

	mu   sync.Mutex
	link *link // for the next use, or nil
}

// New checks cfg and returns its server. It starts and connects to nothing.
func New(cfg Config) (*Server, error) {
	for _, list := range []*[]string{&cfg.Command, &cfg.Env, &cfg.Always, &cfg.Never, &cfg.ReadOnly} {
		*list = slices.Clone(*list)
	}
	cfg.Headers, cfg.Timeout = maps.Clone(cfg.Headers), cmp.Or(cfg.Timeout, defaultTimeout)
	s := &Server{cfg: cfg, patience: defaultPatience, dial: (&net.Dialer{Timeout: 30 * time.Second}).DialContext}
	err := cfg.check()
	if err == nil && cfg.URL != "" {
		s.url, err = parseURL(cfg.URL)
	} else if err == nil {
		s.cfg.Dir, err = filepath.Abs(cfg.Dir)
	}
	s.secrets = secretsOf(&s.cfg, s.url)
	if err != nil {
		return nil, s.fault(err)
	}
	s.source = sourceOf(&s.cfg, s.url)
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Tools returns the server's tools, which are the same for every scope. The list
// is kept until the server announces a change or the connection ends, and for a
// minute at most.
//
// A tool whose schema cannot be checked is left out, with a warning to
// [log/slog.Default].
func (s *Server) Tools(ctx context.Context, _ signoff.Scope) ([]*signoff.Tool, error) {
	list := s.latest.Load()
	if !list.fresh() || s.life.Err() != nil {
		var err error
		if list, err = s.list(ctx); err != nil {
			return nil, s.fault(err)
		}
		s.release(list.link)
	}
	var tools []*signoff.Tool
	for _, e := range list.entries {
		if e.tool != nil {
			own := *e.tool
			tools = append(tools, &own)
		}
	}
	return tools, nil
}

// Close ends the connection, and a command's whole process group. The outcome of
// a call that is under way is unknown, and any later use fails.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
	return nil
}

// acquire returns a link that is open, to be released after use, and reports
// whether it was open already.
func (s *Server) acquire(ctx context.Context) (l *link, old bool, err error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, false, errClosed
	}
	if s.link == nil || s.link.life.Err() != nil {
		s.link = s.newLink()
	}
	l = s.link
	l.users++
	s.mu.Unlock()

	select {
	case <-l.ready:
		old, err = true, l.err
	default:
		select {
		case <-l.ready:
			err = l.err
		case <-ctx.Done():
			err = fmt.Errorf("it was still starting: %w", context.Cause(ctx))
		}
	}
	if err != nil {
		s.release(l)
		return nil, false, err
	}
	return l, old, nil
}

func (s *Server) release(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.users--; l.users == 0 && s.link != l {
		l.end()
	}
}

// retire has later uses connect anew. The calls that l carries may still finish.
func (s *Server) retire(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.changes.Add(1)
	if s.link == l {
		s.link = nil
	}
}

func (s *Server) fault(err error) error {
	return redacted{s.secrets.Hide(fmt.Sprintf("MCP server %q: %v", s.cfg.Label, err)), err}
}
