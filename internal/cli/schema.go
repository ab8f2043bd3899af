package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of signoff.yaml, which describes every key",
		Long: `Print the JSON Schema of signoff.yaml, which describes every key. To have an editor
complete, explain and check the keys, save it beside the file, and again after an upgrade:

  signoff schema > ` + config.SchemaName + `

Then start the file with this line, as 'signoff init' does:

  ` + config.SchemaComment,
		Args: noArgs,
		RunE: runE(func(context.Context, []string) error {
			schema, err := config.FileSchema()
			if err != nil {
				return err
			}
			_, err = a.stdout.Write(schema)
			return err
		}),
	}
}

func schemaBeside(configPath string) string {
	return filepath.Join(filepath.Dir(configPath), config.SchemaName)
}

// staleSchema returns a warning if editors would hold a file to another version's schema.
func staleSchema(configPath string) error {
	path := schemaBeside(configPath)
	if config.InspectSchemaCopy(path) != config.OtherSchema {
		return nil
	}
	return fmt.Errorf("%s is not the schema of this version, so editors may mark the wrong keys; replace it with what `signoff schema` prints", path)
}
