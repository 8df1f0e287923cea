package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/store"
)

func (e *env) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new file, even while the server runs",
		Long: `Copy the database of the settings to a new file, even while the server runs.

The file is a SQLite database, also when it comes from PostgreSQL. To restore it,
stop the server, move reprise.db* out of the data folder and put the file there
as reprise.db. The App's credentials and the settings are not in it.`,
		Example: "  bot backup reprise-$(date +%F).db",
		Args:    takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := e.installSettings()
			if err != nil {
				return err
			}
			source := "the PostgreSQL database"
			if cfg.DatabaseURL == "" {
				// Opening would make an empty database, and a worthless backup.
				source = store.SQLitePath(cfg.DataDir)
				if _, err := os.Stat(source); err != nil {
					return fmt.Errorf("looking for the database: %w; give this command the server's settings", err)
				}
			}
			db, err := store.Open(cmd.Context(), store.Options{URL: cfg.DatabaseURL, DataDir: cfg.DataDir})
			if err != nil {
				return err
			}
			defer db.Close()
			if err := db.Backup(cmd.Context(), args[0]); err != nil {
				return err
			}
			return e.printf("Backed up %s to %s.", source, args[0])
		},
	}
}

// installSettings loads the settings for a command that works on this machine's
// install, and not through the API.
func (e *env) installSettings() (config.Config, error) {
	if e.server != "" {
		return config.Config{}, wrongCallf("this command cannot use --server: run it on the server's machine, with its settings")
	}
	return e.settings(nil)
}
