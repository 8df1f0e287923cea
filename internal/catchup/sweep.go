package catchup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// sweep reads one repository's lists once, and works out the webhooks that
// GitHub would have sent.
type sweep struct {
	*CatchUp
	board  resume.Board
	repo   github.Repo
	cursor repoCursor
	covers func(number int) bool

	began     time.Time // by GitHub's clock
	etags     map[string]string
	listedAny bool
	items     map[int]github.Issue // as they are now
	pulls     map[int]github.PullRequest
	found     []polledEvent
}

func (c *CatchUp) newSweep(board resume.Board, cursor repoCursor) *sweep {
	return &sweep{
		CatchUp: c, board: board, repo: github.RepoOf(board), cursor: cursor, covers: func(int) bool { return true },
		etags: map[string]string{}, items: map[int]github.Issue{}, pulls: map[int]github.PullRequest{},
	}
}

// read polls one list under its ETag. That of a feature which is switched off is
// empty: GitHub says that it is gone, or cannot find it in a repository that it has just found.
func read[T any](s *sweep, list string, poll func(etag string) (github.Listing[T], error)) ([]github.Item[T], error) {
	listing, err := poll(s.cursor.ETags[list])
	if github.CauseOf(err) == github.Deleted || github.IsNotFound(err) && !s.began.IsZero() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if s.began.IsZero() {
		s.began = listing.ServerTime
	}
	s.etags[list] = listing.ETag
	return listing.Items, nil
}

// gather reads the issue events last, so that they explain every label that the items show.
func (s *sweep) gather(ctx context.Context) error {
	since := s.cursor.Since
	issues, err := read(s, "issues", func(etag string) (github.Listing[github.Issue], error) {
		return s.github.PollIssues(ctx, s.repo, since, etag)
	})
	if err != nil {
		return err
	}
	for _, issue := range issues {
		s.items[issue.Value.Number] = issue.Value
		if !issue.Value.UpdatedAt.Before(s.began) {
			delete(s.etags, "issues") // a review in this same second would not change it
		}
	}
	for _, kind := range []resume.CommentKind{resume.IssueComment, resume.DiffComment} {
		if err := s.gatherComments(ctx, kind); err != nil {
			return err
		}
	}
	for _, issue := range issues {
		if err := s.gatherReviews(ctx, issue.Value); err != nil {
			return err
		}
	}
	if err := s.gatherChecks(ctx); err != nil {
		return err
	}
	if err := s.gatherEvents(ctx); err != nil {
		return err
	}
	for _, issue := range issues {
		if err := errors.Join(s.gatherOpening(ctx, issue.Value), s.gatherText(ctx, issue.Value)); err != nil {
			return err
		}
	}
	s.listedAny = s.listedAny || len(issues) > 0
	return nil
}

func (s *sweep) gatherEvents(ctx context.Context) error {
	events, err := read(s, "events", func(etag string) (github.Listing[github.IssueEvent], error) {
		return s.github.PollIssueEvents(ctx, s.repo, s.cursor.Since, etag)
	})
	for _, item := range events {
		event := item.Value
		s.listedAny = true
		if event.Issue.Number == 0 || !s.covers(event.Issue.Number) ||
			!slices.Contains([]string{"labeled", "unlabeled", "closed", "reopened", "unlocked"}, event.Event) {
			continue
		}
		s.items[event.Issue.Number] = event.Issue
		s.found = append(s.found, polledEvent{
			guid: s.guid("event", event.ID), at: event.CreatedAt, rank: stateRank, number: event.Issue.Number, event: "issues",
			payload: payload{Action: event.Event, Sender: event.Actor, Label: event.Label},
		})
	}
	return err
}

// gatherOpening notes a new item whose description speaks to the bot, if those are its author's own words.
func (s *sweep) gatherOpening(ctx context.Context, issue github.Issue) error {
	old := issue.CreatedAt.Before(s.cursor.Floor) || issue.CreatedAt.Before(s.cursor.Since)
	if old || issue.User.Type != "User" || !s.covers(issue.Number) || !s.engine.Names().Read(issue.Body).Addressed() {
		return nil
	}
	guid := s.guid("opened", issue.ID)
	if seen, err := s.store.HasDelivery(ctx, guid); err != nil || seen {
		return err
	}
	edit, err := s.github.LastEdit(ctx, s.repo, issue.NodeID)
	if _, unknowable := github.Permanent(err); unknowable {
		s.log.Warn("GitHub does not say who wrote a description, so it starts nothing", "board", s.board.Name, "number", issue.Number, "error", err)
		return nil
	}
	if err == nil && (edit.At.IsZero() || edit.Editor.ID == issue.User.ID && edit.Body == issue.Body) {
		s.found = append(s.found, polledEvent{
			guid: guid, at: issue.CreatedAt, rank: openingRank, number: issue.Number, event: "issues", payload: payload{Action: "opened", Sender: issue.User},
		})
	}
	return err
}

// gatherText notes an item that is new to us, or whose title or description has changed.
func (s *sweep) gatherText(ctx context.Context, issue github.Issue) error {
	task, err := s.task(ctx, issue.Number)
	ourPull := task.ID != "" && task.Number != issue.Number
	if err != nil || ourPull || !s.covers(issue.Number) || task.Title == issue.Title && task.Body == issue.Body {
		return err
	}
	s.found = append(s.found, polledEvent{
		guid: s.guid("item", issue.ID) + version(issue.UpdatedAt, issue.Title+"\n"+issue.Body),
		at:   issue.UpdatedAt, rank: textRank, number: issue.Number, event: "issues", payload: payload{Action: "edited"},
	})
	return nil
}

func (s *sweep) guid(kind string, id int64) string {
	return fmt.Sprintf("poll:%d:%s:%d", s.repo.ID, kind, id)
}

// task returns the task that an item belongs to, which is zero if there is none yet.
func (s *sweep) task(ctx context.Context, number int) (resume.Task, error) {
	task, err := s.store.TaskByNumber(ctx, s.board.ID, number)
	if errors.Is(err, store.ErrNotFound) {
		return resume.Task{}, nil
	}
	return task, err
}
