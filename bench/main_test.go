package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsCommandsAreTaken(t *testing.T) {
	commands := regexp.MustCompile("go run \\.([^`#\n]*)").FindAllSubmatch(must(os.ReadFile("../docs/reference/performance.md")), -1)
	if len(commands) == 0 {
		t.Fatal("the page has none")
	}
	for _, command := range commands {
		if err := readFlags(strings.Fields(string(command[1]))); err != nil {
			t.Errorf("%s: %v", command[0], err)
		}
	}
}
