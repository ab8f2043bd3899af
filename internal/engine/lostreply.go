package engine

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/signoff-go/signoff/internal/lazy"
)

// mayHaveActed reports whether a tool's error leaves it open that the tool had its effect,
// though it does not say so: its request may have left and no reply came, or it crashed at
// some point that nobody chose.
func mayHaveActed(err error) bool {
	if errors.Is(err, ErrNoEffect) {
		return false
	}
	// A tool that retries may report both a lost reply and a later failure to connect.
	text := err.Error()
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		text = strings.ReplaceAll(text, lookup.Error(), "")
	}
	return brokeOff(err) || lostReplyText().MatchString(dialTimeoutText().ReplaceAllString(text, ""))
}

// brokeOff is [mayHaveActed] by an error's types alone.
func brokeOff(err error) bool {
	if errors.Is(err, ErrNoEffect) {
		return false
	}
	if joined, ok := errors.AsType[joinedError](err); ok {
		return slices.ContainsFunc(joined.Unwrap(), brokeOff)
	}
	if neverConnected(err) {
		return false
	}
	if _, crashed := errors.AsType[runtime.Error](err); crashed {
		return true
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return true
	}
	for _, sign := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE, net.ErrClosed, os.ErrDeadlineExceeded, context.DeadlineExceeded, context.Canceled} {
		if errors.Is(err, sign) {
			return true
		}
	}
	_, onTheWire := errors.AsType[*net.OpError](err)
	return onTheWire
}

type joinedError interface {
	error
	Unwrap() []error
}

func neverConnected(err error) bool {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "dial" || op.Op == "proxyconnect"
	}
	return strings.Contains(err.Error(), "TLS handshake timeout")
}

// Many errors reach us as text, through %v or a client library, and net/http has no exported
// types for some. These are the standard library's and gRPC's own words.
var (
	dialTimeoutText = lazy.Regexp(`\bdial( tcp| udp| unix|:)[^\n;,]*?(i/o timeout|connection timed out|context deadline exceeded)`)
	lostReplyText   = lazy.Regexp(`\bEOF\b|connection reset by peer|forcibly closed|broken pipe|i/o timeout|connection timed out|context deadline exceeded|` +
		`Client\.Timeout|timeout awaiting response headers|use of closed network connection|server closed idle connection|transport connection broken|` +
		`http2: (client connection lost|server sent GOAWAY)|stream error: stream ID|code = DeadlineExceeded|transport is closing`)
)
