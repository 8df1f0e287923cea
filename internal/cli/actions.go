package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
)

func (e *env) blockCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:   "block TASK QUESTION",
		Short: "Make a task wait for the answer to a question",
		Long: `Make a task wait for the answer to a question. A live run is stopped.

An agent that you run yourself can ask this way from its shell. A QUESTION of - reads standard input.`,
		Example:           `  bot block WRK-1 "JWT or sessions?"`,
		Args:              takes("TASK", "QUESTION"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.acting(func(ctx context.Context, taskID string, args []string) (wire.Result, error) {
			question, err := e.text(args[0])
			if err != nil {
				return wire.Result{}, err
			}
			return e.client.Command(ctx, taskID, wire.Command{Verb: "block", Args: question})
		}),
	})
}

func (e *env) commentCommand() *cobra.Command {
	var as string
	cmd := &cobra.Command{
		Use:   "comment TASK TEXT",
		Short: "Comment on a task",
		Long: `Comment on a task. Mentions and slash commands work as they do on GitHub.

A TEXT of - reads standard input.`,
		Example: `  bot comment WRK-1 "@agent use JWT"
  bot comment WRK-1 "/agent approve"
  bot comment WRK-1 - --as agent < notes.md`,
		Args:              takes("TASK", "TEXT"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.acting(func(ctx context.Context, taskID string, args []string) (wire.Result, error) {
			body, err := e.text(args[0])
			if err != nil {
				return wire.Result{}, err
			}
			return e.client.Comment(ctx, taskID, wire.NewComment{Body: body, As: as})
		}),
	}
	cmd.Flags().StringVar(&as, "as", string(resume.Human), "`author`: human, or agent, whose comments resume nothing")
	completeFlag(cmd, "as", words(resume.Human, resume.Agent))
	return e.withJSON(cmd)
}

func (e *env) startCommand() *cobra.Command {
	var process, base string
	cmd := &cobra.Command{
		Use:               "start TASK",
		Short:             "Hand a task to the agent, or continue its session",
		Example:           "  bot start acme/app#12\n  bot start WRK-1 --process plan-build-review",
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.acting(func(ctx context.Context, taskID string, _ []string) (wire.Result, error) {
			args := process
			if base != "" {
				args += " --base=" + base
			}
			return e.client.Command(ctx, taskID, wire.Command{Verb: "start", Args: args})
		}),
	}
	cmd.Flags().StringVar(&process, "process", "", "`name` of the process to take it through (default: the board's)")
	cmd.Flags().StringVar(&base, "base", "", "`branch` that the work starts from and is for (default: the repository's default branch)")
	completeFlag(cmd, "process", e.completeProcesses)
	return e.withJSON(cmd)
}

func (e *env) stopCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:               "stop TASK",
		Short:             "Stop a task's run, and keep its session",
		Example:           "  bot stop acme/app#12",
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.acting(func(ctx context.Context, taskID string, _ []string) (wire.Result, error) {
			return e.client.Command(ctx, taskID, wire.Command{Verb: "stop"})
		}),
	})
}
