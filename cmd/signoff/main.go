// Signoff runs AI agents whose tool calls wait for approval, and records the
// decisions. Run "signoff demo" for a tour.
package main

import (
	"os"

	"github.com/signoff-go/signoff/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
