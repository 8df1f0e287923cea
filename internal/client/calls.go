package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// Boards returns the boards that the token may use.
func (c *Client) Boards(ctx context.Context) ([]wire.Board, error) {
	return list[wire.Board](ctx, c, route("projects"), url.Values{})
}

// FindBoard finds a board by its name, URL or id.
func (c *Client) FindBoard(ctx context.Context, ref string) (wire.Board, error) {
	return call[wire.Board](ctx, c, http.MethodGet, route("resolve", "project")+"?ref="+url.QueryEscape(ref), nil)
}

// BoardWithSources returns a board, and where each of its values comes from.
func (c *Client) BoardWithSources(ctx context.Context, boardID string) (wire.Board, error) {
	return call[wire.Board](ctx, c, http.MethodGet, route("projects", boardID)+"?sources=true", nil)
}

// CreateBoard makes a local board.
func (c *Client) CreateBoard(ctx context.Context, board wire.NewBoard) (wire.Board, error) {
	return call[wire.Board](ctx, c, http.MethodPost, route("projects"), board)
}

// UpdateBoard changes some of a board's settings.
func (c *Client) UpdateBoard(ctx context.Context, boardID string, update wire.BoardUpdate) (wire.Board, error) {
	return call[wire.Board](ctx, c, http.MethodPatch, route("projects", boardID), update)
}

// Tasks returns a board's tasks in one column, or in all if column is empty.
func (c *Client) Tasks(ctx context.Context, boardID, column string) ([]wire.Task, error) {
	return list[wire.Task](ctx, c, route("projects", boardID, "tasks"), filter("column", column))
}

// AddTask adds a task to a local board.
func (c *Client) AddTask(ctx context.Context, boardID string, task wire.NewTask) (wire.Task, error) {
	return call[wire.Task](ctx, c, http.MethodPost, route("projects", boardID, "tasks"), task)
}

// FindTask finds a task by its name, URL or id.
func (c *Client) FindTask(ctx context.Context, ref string) (wire.Task, error) {
	return call[wire.Task](ctx, c, http.MethodGet, route("resolve", "task")+"?ref="+url.QueryEscape(ref), nil)
}

// AdoptTask is FindTask that also makes the task of an item on GitHub which the
// server has not heard of yet.
func (c *Client) AdoptTask(ctx context.Context, ref string) (wire.Task, error) {
	return call[wire.Task](ctx, c, http.MethodPost, route("resolve", "task"), wire.Reference{Ref: ref})
}

// Task returns a task with all that has happened on it.
func (c *Client) Task(ctx context.Context, taskID string) (wire.TaskDetail, error) {
	return call[wire.TaskDetail](ctx, c, http.MethodGet, route("tasks", taskID), nil)
}

// Why says what was decided on a task, and what would move it.
func (c *Client) Why(ctx context.Context, taskID string) (wire.Why, error) {
	return call[wire.Why](ctx, c, http.MethodGet, route("tasks", taskID, "why"), nil)
}

// RetryWrites sends again what was given up on a task, or on all if taskID is empty.
func (c *Client) RetryWrites(ctx context.Context, taskID string) ([]wire.GivenUpWrite, error) {
	path := route("writes")
	if taskID != "" {
		path = route("tasks", taskID, "writes")
	}
	return call[[]wire.GivenUpWrite](ctx, c, http.MethodPost, path, wire.WriteOrder{Action: "retry"})
}

// Command carries out a slash command.
func (c *Client) Command(ctx context.Context, taskID string, command wire.Command) (wire.Result, error) {
	return call[wire.Result](ctx, c, http.MethodPost, route("tasks", taskID, "commands"), command)
}

// Comment adds a comment to a task.
func (c *Client) Comment(ctx context.Context, taskID string, comment wire.NewComment) (wire.Result, error) {
	return call[wire.Result](ctx, c, http.MethodPost, route("tasks", taskID, "comments"), comment)
}

// LinkSession ties a person's own session to a task.
func (c *Client) LinkSession(ctx context.Context, taskID string, link wire.Link) (wire.Result, error) {
	return call[wire.Result](ctx, c, http.MethodPut, route("tasks", taskID, "session"), link)
}

// ResumeCommand returns the agent's own command for continuing a task's session.
func (c *Client) ResumeCommand(ctx context.Context, taskID string) (wire.ResumeCommand, error) {
	return call[wire.ResumeCommand](ctx, c, http.MethodGet, route("tasks", taskID, "resume-command"), nil)
}

// Questions returns the questions with a status on a board. Empty stands for any.
func (c *Client) Questions(ctx context.Context, boardID, status string) ([]wire.Question, error) {
	path := route("agent-questions")
	if boardID != "" {
		path = route("projects", boardID, "agent-questions")
	}
	return list[wire.Question](ctx, c, path, filter("status", status))
}

// Question returns one question.
func (c *Client) Question(ctx context.Context, id string) (wire.Question, error) {
	return call[wire.Question](ctx, c, http.MethodGet, route("agent-questions", id), nil)
}

// Respond answers a question.
func (c *Client) Respond(ctx context.Context, q wire.Question, response wire.Response) (wire.Result, error) {
	path := route("projects", q.BoardID, "agent-questions", q.ID, "respond")
	return call[wire.Result](ctx, c, http.MethodPost, path, response)
}

func filter(name, value string) url.Values {
	if value == "" {
		return url.Values{}
	}
	return url.Values{name: {value}}
}
