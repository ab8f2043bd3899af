package mcpclient

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A pipe is the wire to a process: one message on each line.
type pipe struct {
	process *program
	output  *bufio.Reader
	writing chan struct{} // full while a line is being written
	waiting sync.Map      // jsonrpc.ID to *exchange
	stop    func()
	hear    func(jsonrpc.Message)

	closing  atomic.Bool
	hungUp   atomic.Bool // the process closed its end first
	tooLarge atomic.Bool
}

func newPipe(p *program, hear func(jsonrpc.Message)) *pipe {
	output := bufio.NewReaderSize(p.stdout, 64<<10)
	return &pipe{process: p, hear: hear, output: output, writing: make(chan struct{}, 1), stop: sync.OnceFunc(p.stop)}
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }

func (p *pipe) SessionID() string { return "" }

func (p *pipe) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := p.readLine()
		if err != nil {
			p.tooLarge.Store(errors.Is(err, errTooLarge))
			p.broke()
			return nil, io.EOF
		}
		msg, err := jsonrpc.DecodeMessage(line)
		if err == nil {
			return p.see(msg), nil
		}
		// Some servers log to the wrong stream.
		_, _ = p.process.stderr.Write(line)
	}
}

// readLine returns the next line. The last may lack its line break.
func (p *pipe) readLine() ([]byte, error) {
	var line lineBuffer
	for {
		piece, err := p.output.ReadSlice('\n')
		line.add(piece)
		switch {
		case line.size > maxMessageBytes:
			return nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
		case line.size > 0:
			return line.take(), nil
		default:
			return nil, err
		}
	}
}

// see takes in a message, and returns what the SDK is to read of it.
func (p *pipe) see(msg jsonrpc.Message) jsonrpc.Message {
	p.hear(msg)
	res, isAnswer := msg.(*jsonrpc.Response)
	if !isAnswer {
		return msg
	}
	waiting, isAwaited := p.waiting.LoadAndDelete(res.ID)
	if !isAwaited {
		return msg
	}
	x := waiting.(*exchange)
	x.offer(res)
	return cmp.Or(standIn(x, res), res)
}

func (p *pipe) Write(ctx context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if ctx.Err() != nil {
		<-p.writing
		return ctx.Err()
	}
	x := exchangeOf(ctx)
	watched := x.claim(msg)
	if watched {
		id := msg.(*jsonrpc.Request).ID
		p.waiting.Store(id, x)
		context.AfterFunc(ctx, func() { p.waiting.Delete(id) })
		x.noteSent()
	}
	// A server that does not read must not hold the caller, nor get half a line.
	written := make(chan error, 1)
	go func() {
		n, err := p.process.stdin.Write(append(line, '\n'))
		if err != nil {
			p.broke()
		}
		if n == 0 && watched {
			x.note(func(o *outcome) { o.sent = false })
		}
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pipe) broke() {
	if !p.closing.Load() {
		p.hungUp.Store(true)
	}
}

func (p *pipe) Close() error {
	p.closing.Store(true)
	p.stop()
	return nil
}

func (p *pipe) close(session *mcp.ClientSession) {
	_ = p.Close()
	if session != nil {
		_ = session.Close() // The process is gone either way.
	}
}

func (p *pipe) explain(err error) error {
	switch {
	case p.tooLarge.Load():
		return errTooLarge
	case p.hungUp.Load() && p.process.exitsWithin(exitGrace):
		err = fmt.Errorf("it exited (%s)", p.process.cmd.ProcessState)
	}
	return p.process.quoting(err)
}
