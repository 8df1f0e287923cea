package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
)

func (e *env) showCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:               "show TASK",
		Short:             "Show a task with its session, comments, runs and history",
		Example:           "  bot show acme/app#12\n  bot show WRK-1 --json",
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.reading(func(ctx context.Context, task wire.Task) error {
			detail, err := e.client.Task(ctx, task.ID)
			if err != nil {
				return err
			}
			return e.print(detail, func(s *sheet) { describeTask(s, detail) })
		}),
	})
}

func describeTask(s *sheet, t wire.TaskDetail) {
	describeStanding(s, t.Task)
	s.heading("Description", len(t.Body))
	s.block(t.Body)
	s.heading("Comments", len(t.Comments))
	for _, comment := range t.Comments {
		s.row(fmt.Sprintf("%s %s (%s)", clock(comment.CreatedAt), comment.Author, comment.AuthorType))
		s.block(comment.Body)
	}
	s.heading("Questions", len(t.Questions))
	for _, q := range t.Questions {
		describeQuestion(s, q)
	}
	s.heading("Runs", len(t.Runs))
	for _, run := range t.Runs {
		s.row(clock(run.CreatedAt), run.ID, orDash(run.Agent), runStatus(run), usageText(run.Usage))
		s.block(run.Notes)
		s.block(run.Summary)
	}
	s.heading("History", len(t.History))
	for _, entry := range t.History {
		s.row(clock(entry.Timestamp), entry.Action, entry.ActorDetail, changesText(entry.Changes))
	}
}

func describeStanding(s *sheet, t wire.Task) {
	s.field("Task", t.Name)
	s.field("Title", t.Title)
	s.field("Board", t.Board)
	s.field("URL", t.URL)
	s.field("Column", string(t.Column))
	s.field("Waiting", t.WaitReason)
	if session := t.Session; session != nil {
		s.field("Session", session.Tool+" "+session.Ref)
		s.field("Folder", session.WorkingDir)
		s.field("Host", session.Host)
	}
	if p := t.Process; p != nil {
		s.field("Process", fmt.Sprintf("%s (%s)", p.Template, p.Status))
		s.field("Stage", p.Stage)
	}
	s.field("Branch", t.Branch)
	if t.PullNumber != 0 {
		s.field("Pull request", fmt.Sprintf("#%d", t.PullNumber))
	}
	s.field("Used", usageText(t.Usage))
}

func runStatus(run wire.Run) string {
	if run.Reason == "" {
		return string(run.Status)
	}
	return fmt.Sprintf("%s: %s", run.Status, run.Reason)
}

func changesText(changes map[string]resume.Change) string {
	var parts []string
	for _, field := range slices.Sorted(maps.Keys(changes)) {
		if change := changes[field]; change.From == "" {
			parts = append(parts, fmt.Sprintf("%s: %s", field, change.To))
		} else {
			parts = append(parts, fmt.Sprintf("%s: %s to %s", field, change.From, orDash(change.To)))
		}
	}
	return strings.Join(parts, ", ")
}
