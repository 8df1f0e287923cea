package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
)

func (e *env) questionsCommand() *cobra.Command {
	var boardRef, status string
	cmd := &cobra.Command{
		Use:     "questions",
		Short:   "List the questions that agents have asked",
		Example: "  bot questions --status pending\n  bot questions --board acme/app --json",
		Args:    takes(),
		RunE: e.connected(func(ctx context.Context, _ []string) (err error) {
			var board wire.Board
			if boardRef != "" {
				if board, err = e.client.FindBoard(ctx, boardRef); err != nil {
					return err
				}
			}
			questions, err := e.client.Questions(ctx, board.ID, status)
			if err != nil {
				return err
			}
			return e.print(questions, func(s *sheet) {
				if len(questions) == 0 {
					e.notef("There are no such questions.")
				}
				for _, q := range questions {
					describeQuestion(s, q)
					s.row()
				}
			})
		}),
	}
	cmd.Flags().StringVar(&boardRef, "board", "", "only this `board`")
	cmd.Flags().StringVar(&status, "status", "", "only this `status`: pending, answered, expired or cancelled")
	completeFlag(cmd, "board", e.completeBoards)
	completeFlag(cmd, "status", words(wire.QuestionStatuses()...))
	return e.withJSON(cmd)
}

func describeQuestion(s *sheet, q wire.Question) {
	s.row(clock(q.CreatedAt), q.ID, q.Task, string(q.Status))
	s.block(q.Question)
	for i, option := range q.Options {
		text := option.Label
		if option.Description != "" {
			text += ": " + option.Description
		}
		s.block(fmt.Sprintf("%d. %s", i+1, oneLine(text)))
	}
	if q.Response != nil && q.RespondedBy != nil {
		s.block(fmt.Sprintf("Answered by %s: %s", *q.RespondedBy, *q.Response))
	}
}

func (e *env) answerCommand() *cobra.Command {
	var literal bool
	cmd := &cobra.Command{
		Use:   "answer QUESTION TEXT",
		Short: "Answer a question",
		Long: `Answer a question. Unless the board's resume mode is manual, the session that asked goes on.

QUESTION is a question's id, or the task that waits on it. TEXT is an option's value, label or number, or your own words;
- reads standard input.`,
		Example:           "  bot answer acme/app#12 2\n  bot answer WRK-1 \"Use JWT, with a short expiry\"",
		Args:              takes("QUESTION", "TEXT"),
		ValidArgsFunction: firstArgument(e.completeQuestions),
		RunE: e.connected(func(ctx context.Context, args []string) error {
			text, err := e.text(args[1])
			if err != nil {
				return err
			}
			question, err := e.findQuestion(ctx, strings.TrimSpace(args[0]))
			if err != nil {
				return err
			}
			response := wire.Response{Response: text}
			if literal {
				response = wire.Response{Text: text}
			}
			result, err := e.client.Respond(ctx, question, response)
			if err != nil {
				return err
			}
			return e.report(result)
		}),
	}
	cmd.Flags().BoolVar(&literal, "literal", false, "send TEXT as your own words, even if it is an option's number or label")
	return e.withJSON(cmd)
}

func (e *env) findQuestion(ctx context.Context, ref string) (wire.Question, error) {
	if uuid.Validate(ref) == nil {
		return e.client.Question(ctx, ref)
	}
	task, err := e.client.FindTask(ctx, ref)
	if err != nil {
		return wire.Question{}, fmt.Errorf("%q is not a question's id, as `bot questions` shows them. %w", ref, err)
	}
	detail, err := e.client.Task(ctx, task.ID)
	if err != nil {
		return wire.Question{}, err
	}
	pending := slices.IndexFunc(detail.Questions, func(q wire.Question) bool { return q.Status == resume.Pending })
	if pending < 0 {
		return wire.Question{}, fmt.Errorf("%s has no pending question: `bot why %[1]s` says what would move it", task.Name)
	}
	return detail.Questions[pending], nil
}
