package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
)

func (e *env) addCommand() *cobra.Command {
	var boardRef, body string
	cmd := &cobra.Command{
		Use:               "add TITLE",
		Short:             "Add a task to a local board",
		Example:           "  bot add \"Add login\" --board notes\n  bot add \"Add login\" --board notes --body - < spec.md",
		Args:              takes("TITLE"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: e.connected(func(ctx context.Context, args []string) error {
			body, err := e.text(body)
			if err != nil {
				return err
			}
			board, err := e.client.FindBoard(ctx, boardRef)
			if err != nil {
				return err
			}
			task, err := e.client.AddTask(ctx, board.ID, wire.NewTask{Title: args[0], Body: body})
			if err != nil {
				return err
			}
			return e.print(task, func(s *sheet) { s.row("Added " + task.Name + ": " + task.Title) })
		}),
	}
	cmd.Flags().StringVar(&boardRef, "board", "", "the `board` to add it to")
	cmd.Flags().StringVar(&body, "body", "", "`text` that says what to do; - reads standard input")
	require(cmd, "board")
	completeFlag(cmd, "board", e.completeBoards)
	return e.withJSON(cmd)
}

func (e *env) listCommand() *cobra.Command {
	var boardRef, column string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List tasks",
		Example: "  bot list\n  bot list --board acme/app --column need_input --json",
		Args:    takes(),
		RunE: e.connected(func(ctx context.Context, _ []string) error {
			column, err := wire.ParseColumn(column) // with no boards, the server would never see it
			if err != nil {
				return err
			}
			tasks, err := e.tasks(ctx, boardRef, string(column))
			if err != nil {
				return err
			}
			return e.print(tasks, func(s *sheet) {
				if len(tasks) == 0 {
					e.notef("There are no such tasks. `bot add TITLE --board BOARD` makes one.")
					return
				}
				s.row("TASK", "COLUMN", "TITLE")
				for _, task := range tasks {
					s.row(task.Name, string(task.Column), task.Title)
				}
			})
		}),
	}
	cmd.Flags().StringVar(&boardRef, "board", "", "only this `board`")
	cmd.Flags().StringVar(&column, "column", "", "only this `column`: todo, in_progress, need_input, review or done")
	completeFlag(cmd, "board", e.completeBoards)
	completeFlag(cmd, "column", words(resume.Columns()...))
	return e.withJSON(cmd)
}

// tasks returns the tasks in a column of a board, oldest first. Empty stands for any.
func (e *env) tasks(ctx context.Context, boardRef, column string) ([]wire.Task, error) {
	if boardRef != "" {
		board, err := e.client.FindBoard(ctx, boardRef)
		if err != nil {
			return nil, err
		}
		return e.client.Tasks(ctx, board.ID, column)
	}
	boards, err := e.client.Boards(ctx)
	if err != nil {
		return nil, err
	}
	all := []wire.Task{}
	for _, board := range boards {
		tasks, err := e.client.Tasks(ctx, board.ID, column)
		if err != nil {
			return nil, err
		}
		all = append(all, tasks...)
	}
	slices.SortStableFunc(all, func(a, b wire.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, nil
}
