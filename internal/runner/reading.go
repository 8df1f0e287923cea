package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/reading"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

// backgroundTimeout bounds each look-up that only adds to a prompt.
const backgroundTimeout = time.Minute

// backgroundRetries is for those look-ups. A run goes on without them, and says so.
var backgroundRetries = retry.Policy{First: 250 * time.Millisecond, Max: time.Second, Tries: 3, Judge: func(err error) (retry.Verdict, time.Time) {
	if github.IsTransient(err) {
		return retry.Again, time.Time{}
	}
	return retry.Stop, time.Time{}
}}

// toolsOn lists the tools that work on a board has a use for.
func toolsOn(board resume.Board) []string {
	return slices.DeleteFunc(gateway.ToolNames(), func(tool string) bool {
		return tool == gateway.SubmitReview || board.Local() && (tool == gateway.ReadItem || tool == gateway.SearchItems || tool == gateway.ReadCheck)
	})
}

func (r *Runner) newReader(x *execution, task resume.Task, readRepos []string) *reading.Reader {
	board := workplace.Board{Board: x.board, ReadRepos: readRepos}
	return reading.New(reading.Options{
		Engine: r.engine, Store: r.store, GitHub: r.github, Board: x.board, Task: task, Mask: x.secrets.Mask,
		Other: func(ctx context.Context, other github.Repo) (github.Repo, error) {
			found, _, err := r.places.Readable(ctx, board, other)
			return found, err
		},
	})
}

// fetchEarlier gives the run what was written on its item before Reprise heard of it.
func (c *conversation) fetchEarlier(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	var skipped int
	err := retry.Do(ctx, backgroundRetries, func() (err error) {
		c.run, skipped, err = c.x.lease.engine.FetchEarlier(ctx, c.x.board, c.task, c.run)
		return err
	})
	if err != nil {
		c.x.report.warn("Any comments from before Reprise knew this item are missing, and the next run tries again to fetch them", err)
	} else if skipped > 0 {
		c.x.report.note(fmt.Sprintf("The agent was not shown %d comments from the middle of this very long discussion.", skipped))
	}
}

// inform adds the tools and the failed checks to a briefing, and counts what its prompt leaves out.
func (c *conversation) inform(ctx context.Context, b *resume.Briefing) {
	b.Tools = map[string]string{}
	for _, tool := range c.tools {
		if tool != gateway.ReadCheck || c.reader.Pull() != 0 {
			b.Tools[tool] = c.agent.ToolSeenAs(tool)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	failed, err := retry.Get(ctx, backgroundRetries, func() ([]resume.Comment, error) { return c.reader.FailedChecks(ctx, b.Record) })
	if err != nil {
		c.x.report.warn("The agent was not told how the pull request's checks stand", err)
	}
	for _, note := range failed {
		note.Seq = -1 // it is no entry of the record, and so not the trigger
		b.Record = append(b.Record, note)
	}
	withheld, dropped := b.Omitted()
	c.reader.Withhold(withheld...)
	if dropped > 0 {
		c.x.report.note(fmt.Sprintf("The prompt had no room for the %d oldest comments.", dropped))
	}
}

// countWithheld tells the thread what the prompt and the tools left out for who wrote it.
func (c *conversation) countWithheld() {
	people, bots := c.reader.Withheld()
	c.x.report.LeftOut = max(c.x.report.LeftOut, people)
	var counts []string
	for _, login := range slices.Sorted(maps.Keys(bots)) {
		counts = append(counts, fmt.Sprintf("%d by %s", bots[login], login))
	}
	if len(counts) > 0 {
		c.x.report.note("The agent was not shown comments by bots: " + strings.Join(counts, ", ") +
			". To pass one on, reply to it or link to it. The board's trusted_bots passes on all of a bot's.")
	}
}
