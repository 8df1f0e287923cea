package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reprise-bot/reprise/internal/doctor"
	"github.com/reprise-bot/reprise/internal/trial"
)

// tryRepository is bot doctor --try. The steps go to standard error as they end, and the report to standard output.
func (e *env) tryRepository(ctx context.Context, repo string, agreed bool) error {
	name, err := trial.ParseName(repo)
	if err != nil {
		return wrongCallf("%v", err)
	}
	cfg, err := e.installSettings()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	report, err := trial.Run(ctx, trial.Options{
		Config: cfg, Environ: e.environ, Repo: name, Agent: []string{self, "demo", "agent"}, Version: version(),
		Confirm: func(plan string) bool {
			e.notef("\n%s\n", plan)
			return agreed || e.confirm(ctx, "Go on?")
		},
		Show: func(f doctor.Finding) {
			e.notef("%-8s %-13s %s", f.Status, f.Check, f.Detail)
			if f.Fix != "" {
				e.notef("%22s fix: %s", "", f.Fix)
			}
		},
	})
	if errors.Is(err, trial.ErrDeclined) {
		return fmt.Errorf("%w: answer y, or pass --yes", err)
	} else if err != nil {
		return err
	}
	e.notef("\nThis report has no secrets, names or addresses, so it is safe to paste into a bug report:\n")
	err = e.print(report, func(s *sheet) {
		s.row(fmt.Sprintf("bot %s on %s, with %s and sandbox %s", report.Version, report.Platform, report.GitHub, report.Sandbox))
		s.findings(report.Steps)
	})
	if err != nil || doctor.Healthy(report.Steps) {
		return err
	}
	return errors.New("the trial found faults")
}

// confirm takes anything but a yes, and the end of the input or of ctx, for a no.
func (e *env) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(e.stderr, "%s [y/N] ", question)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(e.stdin).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	defer fmt.Fprintln(e.stderr)
	select {
	case answer := <-typed:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
