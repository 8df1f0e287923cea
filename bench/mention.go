package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

const (
	warmUpMentions = 5
	mentionGap     = 50 * time.Millisecond // for a server's clearing up
)

// A bell is an agent that says that it has started, through a named pipe, and exits.
type bell struct {
	command []string
	pipe    *os.File
}

func (r *rig) addBell() (bell, error) {
	dir, err := r.folder()
	if err != nil {
		return bell{}, err
	}
	path := filepath.Join(dir, "bell")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return bell{}, fmt.Errorf("making a named pipe: %w", err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0) // as a writer too, so that it never ends
	r.atClose(func() { _ = pipe.Close() })
	return bell{[]string{"sh", "-c", `echo >"$0"; echo Done.`, path}, pipe}, err
}

func (b bell) wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = b.pipe.SetReadDeadline(time.Now()) })
	defer stop()
	if _, err := b.pipe.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("waiting for the agent to start: %w", err)
	}
	return nil
}

// answers opens a project's first n issues as waiting for input, and returns
// the webhook of a mention on each.
func (r *rig) answers(p project, n int) []*githubsim.Webhook {
	hooks := make([]*githubsim.Webhook, n)
	for i := range hooks {
		_, hook := r.comment(p, p.OpenIssue(p.maintainer, issueTitle, issueBody, "need-input"), "@agent use JWT")
		padded := *hook
		padded.Payload = pad(hook.Payload)
		hooks[i] = &padded
	}
	return hooks
}

// A contender is a server whose answers to mentions are timed.
type contender struct {
	*server
	site  *site // nil for Probot
	hooks []*githubsim.Webhook
	times []time.Duration
}

// addContender starts Reprise with so many waiting tasks.
func (r *rig) addContender(ctx context.Context, name string, tasks int, b bell) (*contender, error) {
	p, err := r.addProject(name)
	if err != nil {
		return nil, err
	}
	c := &contender{hooks: r.answers(p, warmUpMentions+r.mentions)}
	if c.site, err = r.addSite(ctx, p, ""); err != nil {
		return nil, err
	}
	if err := c.site.fill(ctx, tasks); err != nil {
		return nil, err
	}
	c.server, err = r.serve(ctx, c.site, c.site.dir, b.command)
	return c, err
}

// race gives the contenders their mentions in turn, one at a time.
func (r *rig) race(ctx context.Context, b bell, contenders ...*contender) error {
	for i := range warmUpMentions + r.mentions {
		for _, c := range contenders {
			took, err := r.timeMention(ctx, b, c, i)
			if err != nil {
				return c.explain(err)
			}
			if i >= warmUpMentions {
				c.times = append(c.times, took)
			}
		}
	}
	return nil
}

func (r *rig) timeMention(ctx context.Context, b bell, c *contender, i int) (took time.Duration, err error) {
	request, err := r.github.NewRequest(ctx, c.url(webhookPath), c.hooks[i])
	if err != nil {
		return 0, err
	}
	// The agent may start before the delivery is answered.
	both, unfailed := errgroup.WithContext(ctx)
	began := time.Now()
	both.Go(func() error { return send(request) })
	both.Go(func() error {
		defer func() { took = time.Since(began) }()
		return b.wait(unfailed)
	})
	if err := both.Wait(); err != nil {
		return 0, err
	}
	if c.site != nil {
		if err := errors.Join(c.site.finished(ctx, i+1), c.site.settle(ctx, 0)); err != nil {
			return 0, err
		}
	}
	return took, pause(ctx, mentionGap)
}

func (c *contender) medianMillis() float64 { return milliseconds(median(c.times)) }

func measureMention(ctx context.Context, r *rig) ([]row, error) {
	b, err := r.addBell()
	if err != nil {
		return nil, err
	}
	ours, err := r.addContender(ctx, "shop", warmUpMentions+r.mentions, b)
	if err != nil {
		return nil, err
	}
	theirs := &contender{hooks: ours.hooks}
	if theirs.server, err = r.probot(ctx, b.command); err != nil {
		return nil, err
	}
	if err := r.race(ctx, b, ours, theirs); err != nil {
		return nil, err
	}
	return []row{compare("Mention to agent process started", "%.1f ms", ours.medianMillis(), theirs.medianMillis(), "Probot", target{most: 3})}, nil
}

// inSandbox returns the server's variables for ringing it from inside bubblewrap.
func (b bell) inSandbox() []string {
	return []string{"REPRISE_RUNNER_SANDBOX=required", "REPRISE_RUNNER_SANDBOX_WRITE=" + filepath.Dir(b.pipe.Name())}
}
