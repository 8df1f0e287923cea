// Package outbox carries out the writes that tasks owe to GitHub and to the
// operator's webhook.
//
// A write is rendered from the task as it stands, and converges on that state,
// so it is safe to repeat after a crash between the call and its commit.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	// A write's calls end well within its claim, so that no two senders overlap.
	claimTerm     = 30 * time.Second
	writeTimeout  = 20 * time.Second
	settleTimeout = 5 * time.Second
)

// backoff spaces the tries of a write, which wait in the database and not here.
var backoff = retry.Policy{First: time.Second, Max: time.Minute}

// Settings are those of the server's that bear on writes.
type Settings struct {
	PublicURL, WebURL string // for links to the dashboard and to GitHub
	NotifyURL         string
	DataDir           string // kept out of what is posted
}

// Options are an outbox's parts. All are required.
type Options struct {
	Settings Settings
	Store    *store.Store
	Engine   *engine.Engine
	GitHub   *github.Client
	Redactor *redact.Redactor
	Log      *slog.Logger
	Polling  func() bool // whether events come by polling, in place of webhooks
}

// Outbox is safe for concurrent use.
type Outbox struct {
	settings Settings
	store    *store.Store
	engine   *engine.Engine
	github   *github.Client
	redactor *redact.Redactor
	log      *slog.Logger
	polling  func() bool

	labelling singleflight.Group // by board
}

// New returns an outbox.
func New(opts Options) *Outbox {
	return &Outbox{
		settings: opts.Settings, store: opts.Store, engine: opts.Engine, github: opts.GitHub,
		redactor: opts.Redactor, log: opts.Log, polling: opts.Polling,
	}
}

// Send carries out those of a task's writes that are ready. One that fails is
// put off or given up, and holds up no other; only the store's errors are returned.
func (o *Outbox) Send(ctx context.Context, taskID string) error {
	for {
		out, err := o.store.ClaimWrite(ctx, taskID, claimTerm)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("claiming a write of task %s: %w", taskID, err)
		}
		if err := o.settle(ctx, &out, o.carryOut(ctx, &out)); err != nil {
			return fmt.Errorf("settling write %s of task %s: %w", out.Key, taskID, err)
		}
	}
}

func (o *Outbox) carryOut(ctx context.Context, out *store.Outgoing) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	view, err := o.view(ctx, out.TaskID)
	if err != nil {
		return err
	}
	switch out.Kind {
	case resume.WriteReply:
		return o.putReply(ctx, view, out)
	case resume.WriteAnswer:
		return o.putAnswer(ctx, view, out)
	case resume.WriteStatus:
		return o.putStatus(ctx, view, out)
	case resume.WriteQuestion:
		return o.putQuestion(ctx, view, out)
	case resume.WriteReaction:
		return o.react(ctx, view, out.Write)
	case resume.WriteLabels:
		return o.mirrorLabels(ctx, view)
	case resume.WritePull:
		return o.putPull(ctx, view, out)
	case resume.WriteReview:
		return o.putReview(ctx, view, out)
	case resume.WriteNotice:
		return o.notify(ctx, view, out)
	default:
		return giveUp("there is no write of kind %q", out.Kind)
	}
}

func (o *Outbox) view(ctx context.Context, taskID string) (thread.View, error) {
	outlook, err := o.engine.Forecast(ctx, taskID)
	if err != nil {
		return thread.View{}, err
	}
	return thread.View{
		Board: outlook.Board(), Task: outlook.Task(), Forecast: outlook, Names: o.engine.Names(), Now: o.store.Now(), Polling: o.polling(),
		PublicURL: o.settings.PublicURL, WebURL: o.settings.WebURL, DataDir: o.settings.DataDir, Redactor: o.redactor,
	}, nil
}

// giveUp returns an error on which the write is given up.
func giveUp(format string, args ...any) error {
	return &github.PermanentError{Cause: github.Refused, Reason: fmt.Sprintf(format, args...)}
}

// settle records how a write ended, even while the server is stopping.
func (o *Outbox) settle(ctx context.Context, out *store.Outgoing, failure error) error {
	now := o.store.Now()
	if failure != nil {
		out.Problem = o.redactor.String(failure.Error())
	}
	log := o.log.With("task_id", out.TaskID, "write", out.Key, "problem", out.Problem)
	until, limited := github.WaitUntil(failure)
	_, permanent := github.Permanent(failure)
	switch {
	case failure == nil:
		out.Failures = 0
	case permanent:
		out.Failures = 0
		log.Error("a write is given up")
	case limited:
		out.RetryAt = now.Add(max(until.Sub(now), backoff.First))
		log.Debug("a write waits for a rate limit", "until", out.RetryAt)
	default:
		out.RetryAt = now.Add(backoff.Wait(out.Failures))
		out.Failures++
		log.Warn("a write is put off", "until", out.RetryAt)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	if err := o.store.Settle(ctx, *out); err != nil || !permanent {
		return err
	}
	return o.engine.DropOutdatedWrites(ctx, out.TaskID)
}
