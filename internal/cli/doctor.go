package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/doctor"
)

func (e *env) doctorCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check this install, and say how to fix each fault",
		Long: `Check the database, the GitHub App, the clock, git, the sandbox, the agents and
.github/reprise.yml, and say how to fix each fault. It exits with 1 if there is one.

Run it as the server's user, with the server's settings.`,
		Example: "  bot doctor --config reprise.yml",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return fmt.Errorf("finding the current folder: %w", err)
			}
			var findings []doctor.Finding
			cfg, err := e.installSettings()
			if _, wrong := errors.AsType[wrongCall](err); wrong {
				return err
			}
			if err != nil {
				findings = []doctor.Finding{{
					Check: "settings", Status: doctor.Fault, Detail: err.Error(), Fix: "correct that setting; docs/settings.md lists them all",
				}}
			} else {
				findings = doctor.Examine(cmd.Context(), doctor.Options{
					Config: cfg, Environ: e.environ, Dir: dir, Credentials: app.Credentials, AdminTokenPlace: app.AdminTokenPlace(cfg),
				})
			}
			if err := e.printFindings(findings); err != nil || doctor.Healthy(findings) {
				return err
			}
			return errors.New("this install has faults: apply the fixes, then run bot doctor again")
		},
	})
}

func (e *env) printFindings(findings []doctor.Finding) error {
	return e.print(findings, func(s *sheet) {
		for _, f := range findings {
			s.row(string(f.Status), f.Check, f.Detail)
			if f.Fix != "" {
				s.row("", "", "fix: "+f.Fix)
			}
		}
	})
}
