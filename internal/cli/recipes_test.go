//go:build unix

package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryRecipeGivesItsVerdicts(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/reference/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	yaml, row := regexp.MustCompile("(?s)```yaml\n(.*?)```"), regexp.MustCompile("(?m)^\\| `(\\w+) (\\{.*\\})(.*)` \\| (\\w+) \\|$")
	sections := strings.Split(string(page), "\n## ")
	for _, recipe := range sections[1:] {
		title, _, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			dir, rows := t.TempDir(), row.FindAllStringSubmatch(recipe, -1)
			if len(rows) == 0 || len(rows) != strings.Count(recipe, "\n| ")-1 {
				t.Fatalf("only %d rows can be read", len(rows))
			}
			file := filepath.Join(dir, "signoff.yaml")
			if err := os.WriteFile(file, []byte(yaml.FindStringSubmatch(sections[0])[1]+yaml.FindStringSubmatch(recipe)[1]), 0o600); err != nil {
				t.Fatal(err)
			}
			for _, r := range rows {
				args := slices.Concat([]string{"policy", "explain", r[1], r[2], "--json", "--config", file, "--db", filepath.Join(dir, "db")}, strings.Fields(r[3]))
				out, _ := exec.CommandContext(t.Context(), "signoff", args...).CombinedOutput()
				var got struct{ Verdict string }
				if json.Unmarshal(out, &got) != nil || got.Verdict != r[4] {
					t.Errorf("%s gives %s", r[0], out)
				}
			}
		})
	}
}
