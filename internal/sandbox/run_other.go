//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"io"

	"github.com/signoff-go/signoff/internal/process"
)

func (s *Sandbox) check() error {
	return errors.New("the sandbox needs Linux; run signoff in a Linux machine or container that has bubblewrap")
}

// Run runs nothing.
func (s *Sandbox) Run(context.Context, []string, io.Writer) (process.Ending, error) {
	return process.Ending{}, s.unavailable
}
