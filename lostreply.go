package signoff

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"runtime"
	"syscall"
)

// mayHaveActed reports whether a tool's error leaves it open that the tool had its effect,
// though it does not say so: its request may have left and no reply came, or it crashed at
// some point that nobody chose.
func mayHaveActed(err error) bool {
	return brokeOff(err) || !errors.Is(err, ErrNoEffect) && !neverConnected(err) && lostReplyText.MatchString(err.Error())
}

// brokeOff is [mayHaveActed] by an error's types alone.
func brokeOff(err error) bool {
	if errors.Is(err, ErrNoEffect) || neverConnected(err) {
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

func neverConnected(err error) bool {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "dial" || op.Op == "proxyconnect"
	}
	return unsentText.MatchString(err.Error())
}

// Many errors reach us as text, through %v or a client library, and net/http has no exported
// types for some. These are the standard library's and gRPC's own words.
var (
	unsentText    = regexp.MustCompile(`\bdial (tcp|udp|unix)\b|TLS handshake timeout`)
	lostReplyText = regexp.MustCompile(`\bEOF\b|connection reset by peer|forcibly closed|broken pipe|i/o timeout|connection timed out|context deadline exceeded|` +
		`Client\.Timeout|timeout awaiting response headers|use of closed network connection|server closed idle connection|transport connection broken|` +
		`http2: (client connection lost|server sent GOAWAY)|stream error: stream ID|code = DeadlineExceeded|transport is closing`)
)
