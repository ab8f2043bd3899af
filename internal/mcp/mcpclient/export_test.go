package mcpclient

import (
	"context"
	"net"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (s *Server) SetPatience(d time.Duration) { s.patience = d }

func (s *Server) SetDial(dial func(context.Context, string, string) (net.Conn, error)) { s.dial = dial }

// Call calls a tool that need not be listed, and lists nothing.
func (s *Server) Call(ctx context.Context, name string) error {
	l, _, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	defer s.release(l)
	_, err = l.session.CallTool(ctx, &mcp.CallToolParams{Name: name})
	return err
}
