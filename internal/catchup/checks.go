package catchup

import (
	"context"
	"strconv"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// gatherChecks finds failed checks on our open pull requests, where the board follows them up.
func (s *sweep) gatherChecks(ctx context.Context) error {
	if !s.board.Settings.FollowUp {
		return nil
	}
	tasks, err := s.activeTasks(ctx, s.board)
	for _, task := range tasks {
		if task.Work.PullNumber == 0 || task.Work.PullClosed {
			continue
		}
		for _, gather := range []func(context.Context, resume.Work) error{s.gatherCheckRuns, s.gatherStatuses} {
			err := gather(ctx, task.Work)
			if _, unreadable := github.Permanent(err); err != nil && !unreadable { // the branch or the permission may be gone
				return err
			}
		}
	}
	return err
}

func (s *sweep) gatherCheckRuns(ctx context.Context, work resume.Work) error {
	runs, err := read(s, "checks:"+strconv.Itoa(work.PullNumber), func(etag string) (github.Listing[ghjson.CheckRun], error) {
		return s.github.PollCheckRuns(ctx, s.repo, work.PullBranch, etag)
	})
	for _, item := range runs {
		if run := item.Value; run.Failed() && !run.CompletedAt.Before(s.cursor.Floor) {
			s.found = append(s.found, polledEvent{
				guid: s.guid("check", run.ID), at: run.CompletedAt, rank: commentRank, event: "check_run",
				payload: payload{Action: "completed", CheckRun: item.Raw},
			})
		}
	}
	return err
}

// statusEvent is the top level of a status webhook.
type statusEvent struct {
	ghjson.Status
	Branches [1]struct {
		Name   string `json:"name"`
		Commit struct {
			SHA string `json:"sha"`
		} `json:"commit"`
	} `json:"branches"`
}

func (s *sweep) gatherStatuses(ctx context.Context, work resume.Work) error {
	statuses, err := read(s, "statuses:"+strconv.Itoa(work.PullNumber), func(etag string) (github.Listing[ghjson.Status], error) {
		return s.github.PollStatuses(ctx, s.repo, "heads/"+work.PullBranch, etag)
	})
	for _, item := range statuses {
		if status := item.Value; status.Failed() && !status.UpdatedAt.Before(s.cursor.Floor) {
			event := &statusEvent{Status: status}
			event.Branches[0].Name, event.Branches[0].Commit.SHA = work.PullBranch, status.SHA
			s.found = append(s.found, polledEvent{
				guid: s.guid("status", status.ID), at: status.UpdatedAt, rank: commentRank, event: "status", payload: payload{statusEvent: event},
			})
		}
	}
	return err
}
