package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

func (e *env) logsCommand() *cobra.Command {
	var follow bool
	var runID string
	cmd := &cobra.Command{
		Use:   "logs TASK",
		Short: "Print the log of a task's latest run",
		Long: `Print the log of a task's latest run.

With --follow, wait for a queued run to start, and end when the run does. With --json as well, each line is one JSON object.`,
		Example:           "  bot logs acme/app#12 -f",
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.reading(func(ctx context.Context, task wire.Task) error {
			detail, err := e.client.Task(ctx, task.ID)
			if err != nil {
				return err
			}
			runs := slices.DeleteFunc(detail.Runs, func(run wire.Run) bool { return runID != "" && !strings.EqualFold(run.ID, runID) })
			switch {
			case len(runs) > 0 && follow:
				return e.followLog(ctx, runs[len(runs)-1])
			case len(runs) > 0:
				return e.printLog(ctx, runs[len(runs)-1])
			case runID != "":
				return fmt.Errorf("%s has no run %q: `bot show %[1]s` lists its runs", task.Name, runID)
			default:
				e.notef("%s has had no run yet. `bot why %[1]s` says what would start one.", task.Name)
				return e.print([]wire.LogLine{}, func(*sheet) {})
			}
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the run ends")
	cmd.Flags().StringVar(&runID, "run", "", "`id` of an earlier run")
	return e.withJSON(cmd)
}

func (e *env) printLog(ctx context.Context, run wire.Run) error {
	lines, err := e.client.Log(ctx, run)
	if err != nil {
		return err
	}
	defer e.noteRun(run)
	if e.json {
		return e.print(lines, nil)
	}
	for _, line := range lines {
		if err := e.printLogLine(line); err != nil {
			return err
		}
	}
	return nil
}

func (e *env) followLog(ctx context.Context, run wire.Run) error {
	e.noteIfStranded(run)
	run, err := e.client.FollowLog(ctx, run, e.printLogLine)
	if err == nil {
		e.noteRun(run)
	}
	return err
}

func (e *env) noteRun(run wire.Run) {
	e.notef("Run %s: %s", run.ID, oneLine(runStatus(run)))
	e.noteIfStranded(run)
}

func (e *env) printLogLine(line wire.LogLine) error {
	if !e.json {
		text := strings.ReplaceAll(strings.TrimRight(line.Text, "\r\n"), "\n", "\n    ")
		return e.printf("%s %-7s %s", line.At.Local().Format(time.TimeOnly), line.Kind, text)
	}
	data, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return e.printf("%s", data)
}
