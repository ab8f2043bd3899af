package mcptool_test

import (
	"context"
	"fmt"
	"log"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/tool/mcptool"
)

func Example() {
	server, err := mcptool.New(mcptool.Config{Label: "fs", Command: []string{"mcp-server-filesystem", "."}, Never: []string{"read_text_file"}})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	agent := &signoff.Agent{Model: modeltest.New("fs__write_file"), Toolsets: []signoff.Toolset{server}}

	run, err := new(signoff.Runner).Run(context.Background(), agent, "Write a note.")
	fmt.Println(run.Pending(), err)
}
