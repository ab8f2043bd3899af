package terminal

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
)

// An Input reads answers, a line each. It is not safe for concurrent use.
type Input struct {
	file    *os.File
	live    bool
	scanner *bufio.Scanner
	// reading is the read that is under way. One cannot be called off, so it
	// outlives a question that ends unanswered.
	reading chan line
	// asked is when the current question appeared.
	asked time.Time
}

type line struct {
	text string
	at   time.Time
	err  error
}

// NewInput returns an input on file. It reads only while it is asked to.
func NewInput(file *os.File) *Input {
	scanner := bufio.NewScanner(file)
	scanner.Buffer(nil, 2*args.MaxBytes)
	return &Input{file: file, live: IsTerminal(file), scanner: scanner}
}

// Live reports whether a person types the input.
func (in *Input) Live() bool { return in.live }

// forget drops what a person has typed so far, so that it answers nothing.
func (in *Input) forget() error {
	if !in.live {
		return nil
	}
	in.asked = time.Now()
	return flushInput(in.file)
}

// readLine returns the next line, trimmed, or io.EOF, unless ctx ends first.
func (in *Input) readLine(ctx context.Context) (string, error) {
	text, err := in.readRaw(ctx)
	return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), err
}

func (in *Input) readRaw(ctx context.Context) (string, error) {
	for {
		if in.reading == nil {
			in.reading = make(chan line, 1)
			go in.scan(in.reading)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case got := <-in.reading:
			if in.reading = nil; got.err != nil || !got.at.Before(in.asked) {
				return got.text, got.err
			}
		}
	}
}

func (in *Input) scan(to chan<- line) {
	if in.scanner.Scan() {
		to <- line{text: in.scanner.Text(), at: time.Now()}
		return
	}
	to <- line{err: cmp.Or(in.scanner.Err(), io.EOF)}
}
