package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

func (e *env) whyCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:               "why TASK",
		Short:             "Say why nothing happened on a task, and what would move it",
		Example:           "  bot why acme/app#12",
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.reading(func(ctx context.Context, task wire.Task) error {
			why, err := e.client.Why(ctx, task.ID)
			if err != nil {
				return err
			}
			return e.print(why, func(s *sheet) { describeWhy(s, why) })
		}),
	})
}

func describeWhy(s *sheet, why wire.Why) {
	s.field("Task", why.Task.Name)
	s.field("Column", string(why.Task.Column))
	s.field("Waiting", why.Task.WaitReason)
	s.field("Resume mode", string(why.Mode))
	s.field("Next", why.Next)
	s.heading("Latest deliveries", len(why.Deliveries))
	for _, d := range why.Deliveries {
		s.row(clock(d.ReceivedAt), d.Event+" "+d.Action, orDash(d.Sender), d.Outcome)
	}
	s.heading("Not yet decided", len(why.Waiting))
	for _, event := range why.Waiting {
		s.row(string(event.Kind), orDash(event.Sender), fmt.Sprintf("put off %d times", event.Attempts))
	}
	s.heading("Not delivered", len(why.Troubles))
	for _, write := range why.Troubles {
		retry := "given up: see bot retry"
		if write.RetryAt != nil {
			retry = "next try " + clock(*write.RetryAt)
		}
		s.row(string(write.Kind), retry, write.Problem)
	}
}
