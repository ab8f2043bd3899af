package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/escape"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a starter signoff.yaml that runs as it is, with no key",
		Long: `Write a starter signoff.yaml that runs as it is, with no key. Beside it goes
signoff.schema.json, from which editors complete and explain its keys. A file that
exists is never overwritten.`,
		Args: noArgs,
		RunE: runE(func(context.Context, []string) error {
			path := a.configPath()
			folder, err := filepath.Abs(filepath.Dir(path))
			if err != nil {
				return err
			}
			file, err := createNew(path)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s already exists, and was left as it is; name another file with --config", path)
			}
			if err != nil {
				return err
			}
			starter := config.StarterIn(folder)
			if a.provideSchema(path) {
				starter = config.SchemaComment + starter
			}
			if err := writeAndClose(file, []byte(starter)); err != nil {
				return err
			}
			a.stderr.Say("Wrote %s. Try it with: %s", escape.Line(path), a.commandLineWithConfig("run", "Refund order 1."))
			return a.printIfJSON(map[string]string{"file": path})
		}),
	}
}

// provideSchema writes the schema beside a file, unless its name is taken, and reports whether
// an editor will find one there. The file works without it, so a failure is only a warning.
func (a *app) provideSchema(configPath string) bool {
	path := schemaBeside(configPath)
	err := writeSchema(path)
	switch {
	case err == nil:
		a.stderr.Say("Wrote %s, for editors.", escape.Line(path))
		return true
	case config.InspectSchemaCopy(path) == config.NoSchema:
		a.stderr.Say("warning: editors get no schema for the file: %s", escape.Line(err.Error()))
		return false
	}
	if stale := staleSchema(configPath); stale != nil {
		a.stderr.Say("warning: %s", escape.Line(stale.Error()))
	}
	return true
}

func writeSchema(path string) error {
	schema, err := config.FileSchema()
	if err != nil {
		return err
	}
	file, err := createNew(path)
	if err != nil {
		return err
	}
	return writeAndClose(file, schema)
}

// createNew fails if anything has the name, even a symbolic link that leads nowhere.
func createNew(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
}

func writeAndClose(file *os.File, content []byte) error {
	_, err := file.Write(content)
	return errors.Join(err, file.Close())
}
