package runner

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/reprise-bot/reprise/internal/mcp"
	"github.com/reprise-bot/reprise/resume"
)

// askTimeout is how long a question waits for the database, within the agents' own limits on a tool call.
const askTimeout = 30 * time.Second

// asker takes the questions of one turn.
type asker struct {
	x       *execution
	taskID  string
	lease   resume.Lease
	endTurn func()
	asked   atomic.Bool
}

func (x *execution) newAsker(endTurn func()) *asker {
	return &asker{x: x, taskID: x.task.ID, lease: x.run.Lease(), endTurn: endTurn}
}

func (a *asker) tool() mcp.Tool { return mcp.Tool{Name: a.x.agent.AskTool(), Ask: a.ask} }

func (a *asker) ask(ctx context.Context, text string, options []resume.Option) (questionID string, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	mask := a.x.secrets.mask
	event := resume.Ask{Lease: a.lease, Text: mask(text)}
	for _, o := range options {
		event.Options = append(event.Options, resume.Option{Label: mask(o.Label), Value: mask(o.Value), Description: mask(o.Description)})
	}
	decision, err := insist(ctx, func() (resume.Decision, error) { return a.x.engine.Submit(ctx, a.taskID, event) })
	if refusal, ok := errors.AsType[*resume.Refusal](err); ok {
		return "", refusal
	}
	if err != nil {
		a.x.log.Error("storing a question", "error", err)
		return "", errors.New("the question could not be stored; ask it again")
	}
	if !a.asked.Swap(true) {
		time.AfterFunc(a.x.config.Runner.QuestionGrace, a.endTurn)
	}
	return changedRun(decision, resume.Run{ID: a.lease.RunID}).QuestionID, nil
}
