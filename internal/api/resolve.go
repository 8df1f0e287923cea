package api

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

var (
	itemName  = regexp.MustCompile(`^([^/#\s]+/[^/#\s]+)\s*#\s*(\d{1,9})$`)
	itemPath  = regexp.MustCompile(`^/([^/]+/[^/]+)/(?i:issues|pulls?)/(\d{1,9})(?:/|$)`)
	localName = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9]*)\s*-\s*(\d{1,9})$`)
)

// webPath returns the path of ref, if that is a URL on the web.
func webPath(ref string) string {
	if u, err := url.Parse(ref); err == nil && (u.Scheme == "https" || u.Scheme == "http") {
		return u.Path
	}
	return ""
}

func (s *server) resolveBoard(c *call) error {
	ref := c.query("ref")
	name := ref
	if path := webPath(ref); path != "" {
		name = strings.TrimSuffix(strings.Trim(path, "/"), ".git")
	}
	board, err := s.Store.BoardByName(c.ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		board, err = s.Store.Board(c.ctx, strings.ToLower(ref))
	}
	var in scope
	if err == nil {
		in, err = s.enter(c, board)
	}
	if err != nil {
		return orMissing(err, "There is no board %.200q. `bot board list` shows the boards.", ref)
	}
	return s.showBoard(c, in)
}

func (s *server) resolveTask(c *call) error {
	in, err := s.findTask(c, c.query("ref"), false)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, s.taskJSON(in.board, in.task))
}

// adoptTask is resolveTask that also makes the task of an item on GitHub which
// no delivery has mentioned yet.
func (s *server) adoptTask(c *call) error {
	var asked wire.Reference
	if err := c.read(&asked); err != nil {
		return err
	}
	in, err := s.findTask(c, asked.Ref, true)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, s.taskJSON(in.board, in.task))
}

func (s *server) findTask(c *call, ref string, adopt bool) (taskScope, error) {
	const missing = "There is no task %.200q. Write owner/repo#12, its URL or WRK-1; `bot list` shows the tasks."
	ref = tidy(ref)
	findBoard, match := s.Store.BoardByName, itemName.FindStringSubmatch(ref)
	if match == nil {
		match = itemPath.FindStringSubmatch(webPath(ref))
	}
	if match == nil {
		findBoard, match = s.Store.BoardByPrefix, localName.FindStringSubmatch(ref)
	}
	if match == nil {
		in, err := s.enterTask(c, strings.ToLower(ref))
		return in, orMissing(err, missing, ref)
	}

	var in taskScope
	board, err := findBoard(c.ctx, match[1])
	if err == nil {
		in.scope, err = s.enter(c, board)
	}
	if err != nil {
		return in, orMissing(err, "There is no task %.200q, nor a board for it. `bot board list` shows the boards.", ref)
	}
	number, _ := strconv.Atoi(match[2]) // it matched nine digits at most
	in.task, err = s.Store.TaskByNumber(c.ctx, board.ID, number)
	switch {
	case board.Local() || !errors.Is(err, store.ErrNotFound):
		return in, orMissing(err, missing, ref)
	case !adopt:
		return in, problemf(http.StatusNotFound,
			"Nothing about %s has reached this server. If it should have, `bot doctor` checks the webhook.", board.TaskName(number))
	default:
		in.task, err = s.fetchTask(c, board, number)
		return in, err
	}
}

func (s *server) fetchTask(c *call, board resume.Board, number int) (resume.Task, error) {
	item, err := s.fetchItem(c, board, number)
	if github.IsNotFound(err) {
		return resume.Task{}, problemf(http.StatusNotFound, "GitHub has no issue or pull request %s.", board.TaskName(number))
	}
	if reason, ok := github.Permanent(err); ok {
		return resume.Task{}, problemf(http.StatusBadGateway, "%s cannot be read from GitHub: %s", board.TaskName(number), reason)
	}
	if err != nil {
		return resume.Task{}, err
	}
	var taskID string
	var isNew bool
	err = s.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
		taskID, isNew, err = tx.SeeItem(c.ctx, resume.Repo{ID: board.RepoID, Name: board.Name}, board.ID, item)
		return err
	})
	seen := resume.Activity{Kind: resume.ItemSeen, At: item.UpdatedAt, Sender: resume.Actor{Kind: resume.System, Login: "github"}, Item: item}
	if err == nil && isNew && seen.NeedsDecision(s.Engine.Names(), true) {
		_, err = s.Engine.Submit(c.ctx, taskID, seen)
	}
	if err != nil {
		return resume.Task{}, err
	}
	return s.Store.Task(c.ctx, taskID)
}

func (s *server) fetchItem(c *call, board resume.Board, number int) (resume.Item, error) {
	issue, err := s.GitHub.Issue(c.ctx, github.RepoOf(board), number)
	if err != nil {
		return resume.Item{}, err
	}
	// GitHub follows a transfer, to a repository that the caller may have no access to.
	if at := itemPath.FindStringSubmatch(webPath(issue.HTMLURL)); issue.Number != number || at != nil && !strings.EqualFold(at[1], board.Name) {
		return resume.Item{}, problemf(http.StatusNotFound, "%s has moved. Use its new name.", board.TaskName(number))
	}
	item := resume.Item{
		Number: number, Title: issue.Title, Body: issue.Body, Closed: issue.State == "closed", UpdatedAt: issue.UpdatedAt,
		Author: resume.Actor{ID: issue.User.ID, Login: issue.User.Login, Kind: resume.Bot},
		Labels: convert(issue.Labels, func(l github.Label) string { return l.Name }),
	}
	if issue.User.Type == "User" {
		item.Author.Kind = resume.Human
	}
	if issue.PullRequest == nil {
		return item, nil
	}
	pull, err := s.GitHub.PullRequest(c.ctx, github.RepoOf(board), number)
	item.Pull = &resume.PullInfo{HeadRepoID: pull.Head.Repo.ID, HeadRef: pull.Head.Ref, HeadSHA: pull.Head.SHA, Merged: pull.Merged()}
	return item, err
}
