//go:build linux

package deploy_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const unitPath = checkout + "/deploy/signoff.service"

// readUnit returns the unit's text, and its settings by name.
func readUnit(t *testing.T) (string, map[string]string) {
	text, err := os.ReadFile(unitPath)
	check(t, err)
	settings := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^(\w+)=(.*)$`).FindAllStringSubmatch(string(text), -1) {
		settings[match[1]] = strings.TrimSpace(settings[match[1]] + " " + match[2])
	}
	return string(text), settings
}

func TestSystemdFindsNoFaultInTheUnit(t *testing.T) {
	analyze := need(t, "systemd-analyze")
	text, _ := readUnit(t)
	m := newMachine(t, 0)
	check(t, os.WriteFile(m.root+binary, nil, 0o755)) // it is only looked for
	check(t, os.WriteFile(m.root+"/signoff.service", []byte(m.moved(text)[0]), 0o644))
	// A misspelt setting is only a warning, and so are the faults of the machine's own units.
	said, err := exec.Command(analyze, "verify", m.root+"/signoff.service").CombinedOutput()
	if err != nil || strings.Contains(string(said), "signoff.service") {
		t.Errorf("%v\n%s", err, said)
	}
	// Its scale is from 0 to 100, on which a unit with no limits has 96.
	output(t, exec.Command(analyze, "security", "--offline=true", "--threshold=40", unitPath))
}

func TestTheUnitServesReloadsAndLetsACallFinish(t *testing.T) {
	t.Parallel()
	_, unit := readUnit(t)
	if unit["KillMode"] != "mixed" || unit["User"] != "signoff" || "/var/lib/"+unit["StateDirectory"] != home {
		t.Fatalf("this test does not run the service as systemd would: %v", unit)
	}
	const nobody = 65534
	m, address := newMachine(t, nobody), freeAddress(t)
	m.build("go build -o " + binary + " ./cmd/signoff")
	s := service{
		argv: strings.Fields(strings.Replace(unit["ExecStart"], "$SERVE_FLAGS", "--listen "+address, 1)),
		env:  append(strings.Fields(unit["Environment"]), "HOME="+home),
		dir:  unit["WorkingDirectory"], signal: unit["KillSignal"], address: address,
	}
	server := m.start(s)
	output(t, m.command(s, strings.Fields(unit["ExecReload"])...))
	m.stopDuringACall(s, server)

	if unit["StandardOutput"] != "null" || strings.Contains(m.log(), "sgl_") {
		t.Errorf("the journal would get the sign-in link:\n%s", m.log())
	}
}
