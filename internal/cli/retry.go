package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (e *env) retryCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:   "retry [TASK]",
		Short: "Send again the writes that were given up",
		Long: `Send again the comments, labels, pull requests and notices that were refused, on one task or on all of yours.

They are sent in the background. bot why TASK lists any that are refused again.`,
		Example: "  bot retry acme/app#12\n  bot retry",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return takes("TASK")(cmd, args)
		},
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.connected(func(ctx context.Context, args []string) error {
			var taskID string
			if len(args) > 0 {
				task, err := e.client.FindTask(ctx, args[0])
				if err != nil {
					return err
				}
				taskID = task.ID
			}
			writes, err := e.client.RetryWrites(ctx, taskID)
			if err != nil {
				return err
			}
			if len(writes) > 0 && e.opened != nil {
				defer e.notef("No server is running here, so they wait for `bot serve`.")
			}
			return e.print(writes, func(s *sheet) {
				if len(writes) == 0 {
					s.row("No write is given up.")
					return
				}
				s.row("TASK", "TRYING AGAIN", "GIVEN UP BECAUSE")
				for _, write := range writes {
					s.row(write.Task, string(write.Kind), write.Problem)
				}
			})
		}),
	})
}
