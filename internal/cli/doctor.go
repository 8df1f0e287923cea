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
	var repo string
	var yes bool
	cmd := e.withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check this install, and say how to fix each fault",
		Long: `Check the database, the GitHub App, the clock, git, the sandbox, the agents, rulesets
and .github/reprise.yml, and say how to fix each fault. It exits with 1 if there is one.

With --try it takes a scratch repository through the whole loop instead, with a scripted
agent and no model. It asks before it writes, and cleans up afterwards.

Run it as the server's user, with the server's settings.`,
		Example: "  bot doctor --config reprise.yml\n  bot doctor --try acme/scratch",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("try") {
				return e.tryRepository(cmd.Context(), repo, yes)
			} else if yes {
				return wrongCallf("--yes goes with --try")
			}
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
			if err := e.print(findings, func(s *sheet) { s.findings(findings) }); err != nil || doctor.Healthy(findings) {
				return err
			}
			return errors.New("this install has faults: apply the fixes, then run bot doctor again")
		},
	})
	cmd.Flags().StringVar(&repo, "try", "", "take the scratch repository `OWNER/REPO` through the whole loop")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "with --try: write to the repository without asking")
	return cmd
}

func (s *sheet) findings(findings []doctor.Finding) {
	for _, f := range findings {
		s.row(string(f.Status), f.Check, f.Detail)
		if f.Fix != "" {
			s.row("", "", "fix: "+f.Fix)
		}
	}
}
