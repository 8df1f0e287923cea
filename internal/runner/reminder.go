package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

// toolName is what the agent calls a tool, or "" if it lacks that.
func (c *conversation) toolName(tool string) string {
	if !slices.Contains(c.tools, tool) || c.x.toolless {
		return ""
	}
	return c.agent.ToolSeenAs(tool)
}

// showThreads tells the rules which review threads a prompt lets the agent answer.
func (x *execution) showThreads(ctx context.Context, b resume.Briefing, prompt string) error {
	if !slices.ContainsFunc(b.Record, func(c resume.Comment) bool { return c.Kind == resume.DiffComment }) {
		return nil
	}
	_, err := x.lease.Submit(ctx, resume.Briefed{Lease: b.Run.Lease(), Prompt: prompt, Record: b.Record})
	return err
}

// reminder is a prompt about the words that a finished agent still owes, or "". A run has one at most.
func (c *conversation) reminder(ctx context.Context, place workplace.Place) string {
	if _, err := c.meter.left(ctx); c.reminded || err != nil {
		return ""
	}
	text := place.Remind(ctx)
	task, _ := c.x.lease.Latest()
	if tool, ids := c.toolName(gateway.ReplyToThread), task.Unanswered(); tool != "" && ids != "" {
		text += fmt.Sprintf("\n\nSome review threads have no answer yet. Call %s for each comment_id: %s.", tool, ids)
	}
	if c.reminded = text != ""; !c.reminded {
		return ""
	}
	c.x.journal.Notice("The agent is reminded to put its work into words.")
	return strings.TrimSpace(text) + "\n\nChange nothing else, and then end your turn.\n"
}

// remind keeps the agent's account of its work, which its reply to a reminder is not.
// The work is finished, so it goes on without words if the agent fails here.
func (c *conversation) remind(ctx context.Context, place workplace.Place, prompt string) error {
	summary := c.x.report.Summary
	err := c.turn(ctx, place, prompt)
	c.ran = true // the turn before is to be saved, even if this one could not load it
	if summary != "" {
		c.x.report.Summary = summary
	}
	_, failed := errors.AsType[*agent.Failure](err)
	if _, spent := errors.AsType[*limitError](err); spent || failed {
		c.x.report.warn("The agent failed when it was reminded to put its work into words", err)
		return nil
	}
	return err
}

// account is the agent's final message, if it has finished its turn.
func (x *execution) account() string {
	if _, run := x.lease.Latest(); !x.report.Read || run.QuestionID != "" {
		return ""
	}
	return x.report.Summary
}
