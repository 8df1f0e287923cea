package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/store"
)

func (e *env) migrateDBCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate-db URL",
		Short: "Copy this install's SQLite database into an empty PostgreSQL one",
		Long: `Copy this install's SQLite database into an empty PostgreSQL one, whole or not at all.

Stop the server first, and set database_url afterwards. The SQLite file keeps its data.`,
		Example: "  bot migrate-db postgres://reprise@db.example.com/reprise",
		Args:    takes("URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			target := strings.TrimSpace(args[0])
			if !strings.HasPrefix(target, "postgres://") && !strings.HasPrefix(target, "postgresql://") {
				return wrongCallf("URL must look like postgres://USER@HOST/DATABASE")
			}
			cfg, err := e.installSettings()
			if err != nil {
				return err
			}
			if cfg.DatabaseURL != "" && cfg.DatabaseURL != target {
				return errors.New("database_url already names another PostgreSQL database, so the SQLite one may be out of date: unset it to copy that one anyway")
			}
			copied, err := store.CopyToPostgres(cmd.Context(), cfg.DataDir, target)
			if err != nil {
				return err
			}
			return e.print(copied, func(s *sheet) {
				s.row("TABLE", "ROWS")
				for _, table := range copied {
					s.row(table.Table, strconv.FormatInt(table.Rows, 10))
				}
				s.lines("\nEverything is copied. Set database_url to that URL, then start the server.")
			})
		},
	}
}
