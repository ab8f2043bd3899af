package main

import (
	"context"
	"log"

	"github.com/signoff-go/signoff/notify"
)

// A console is a channel that prints one person's notices. One for a pager or for text messages
// would make a request in Send, and return [notify.ResponseError].
type console struct {
	person string
	out    *log.Logger
}

// ID names the channel's queue in the ledger, so it must not change between restarts.
func (c console) ID() string { return "console of " + c.person }

// Send is called again later if it returns an error.
func (c console) Send(_ context.Context, n notify.Notice) error {
	// A model wrote the arguments, and could hide a terminal's commands in them.
	call := notify.Visible(n.Data.Tool + " " + string(n.Data.Args))
	return c.out.Output(1, "for "+c.person+": "+n.Type+" "+call+" "+n.URL)
}
