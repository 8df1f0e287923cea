// Package catchup fetches what GitHub did not deliver: from the App's delivery
// log, and by polling where webhooks cannot arrive.
//
// All that it finds goes through the engine's intake, as a webhook would. A
// cursor moves only past what is stored, and taking a thing in twice changes
// nothing, so a round can fail, or run on two nodes at once.
package catchup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/store"
)

const (
	// overlap is how far each round looks back, since GitHub's lists lag its clock.
	overlap = 2 * time.Minute

	// idleCheck is how soon the first round follows the setting up of an App.
	idleCheck = 250 * time.Millisecond
)

// Options are the parts that catching up needs. All are required.
type Options struct {
	Store   *store.Store
	Engine  *engine.Engine
	GitHub  *github.Client
	Log     *slog.Logger
	Polling func() bool // whether events are to come by polling

	LogInterval, PollInterval time.Duration // between rounds; zero for none
}

// CatchUp reads the delivery log and polls.
type CatchUp struct {
	store   *store.Store
	engine  *engine.Engine
	github  *github.Client
	log     *slog.Logger
	polling func() bool

	logInterval, pollInterval time.Duration

	// Used by rounds of the delivery log alone.
	logWasRead bool
	failedOnce map[int64]bool // deliveries that have held up a round

	// Used by rounds of polling alone.
	installations map[int64]*installation
}

// New returns a CatchUp. It starts nothing: see [CatchUp.Run].
func New(opts Options) *CatchUp {
	return &CatchUp{
		store: opts.Store, engine: opts.Engine, github: opts.GitHub, log: opts.Log, polling: opts.Polling,
		logInterval: opts.LogInterval, pollInterval: opts.PollInterval,
		failedOnce: map[int64]bool{}, installations: map[int64]*installation{},
	}
}

// Run catches up until ctx ends. It idles while there is no App.
func (c *CatchUp) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { c.repeat(ctx, "log", c.logInterval, func() bool { return true }, c.readLog) })
	loops.Go(func() { c.repeat(ctx, "poll", c.pollInterval, c.polling, c.poll) })
	loops.Go(func() {
		watch := &conflictWatch{CatchUp: c}
		interval := cmp.Or(min(c.logInterval, c.pollInterval), c.logInterval, c.pollInterval)
		c.repeat(ctx, "conflicts", interval, func() bool { return true }, watch.round)
	})
	loops.Wait()
}

// repeat makes a round as soon as one is wanted, and then every interval that
// no other node has. A failure is logged when it begins and when it ends.
func (c *CatchUp) repeat(ctx context.Context, name string, interval time.Duration, wanted func() bool, round func(context.Context) error) {
	if interval == 0 {
		return
	}
	first, failure := true, ""
	for ctx.Err() == nil {
		if !wanted() {
			retry.Sleep(ctx, interval)
			continue
		}
		if c.github.AppID() == 0 {
			retry.Sleep(ctx, idleCheck)
			continue
		}
		ours, err := c.takeTurn(ctx, name, interval, first)
		if ours {
			first, err = false, round(ctx)
		}
		switch {
		case ctx.Err() != nil:
		case err != nil && err.Error() != failure:
			failure = err.Error()
			c.log.Warn("catching up with GitHub has failed, and will be tried again", "by", name, "error", err)
		case err == nil && ours && failure != "":
			failure = ""
			c.log.Info("caught up with GitHub", "by", name)
		}
		retry.Sleep(ctx, interval)
	}
}

// takeTurn reports whether this node is to make the round. It only saves work,
// so two nodes may both get a turn when they ask at the same instant.
func (c *CatchUp) takeTurn(ctx context.Context, name string, interval time.Duration, regardless bool) (bool, error) {
	name = "turn:" + name
	last, _, err := load[time.Time](ctx, c, name)
	now := c.store.Now()
	if err != nil || !regardless && now.Sub(last).Abs() < interval {
		return false, err
	}
	err = c.save(ctx, name, now)
	return err == nil, err
}

// valueName keeps each App's cursors apart, so that a new App starts afresh.
func (c *CatchUp) valueName(name string) string {
	return fmt.Sprintf("catchup:%d:%s", c.github.AppID(), name)
}

func load[T any](ctx context.Context, c *CatchUp, name string) (value T, found bool, err error) {
	doc, err := c.store.Value(ctx, c.valueName(name))
	if err == nil && doc != "" {
		err = json.Unmarshal([]byte(doc), &value)
	}
	if err != nil {
		return value, false, fmt.Errorf("reading cursor %s: %w", name, err)
	}
	return value, doc != "", nil
}

func (c *CatchUp) save(ctx context.Context, name string, value any) error {
	doc, err := json.Marshal(value)
	if err == nil {
		err = c.store.Update(ctx, func(tx *store.Tx) error { return tx.SetValue(ctx, c.valueName(name), string(doc)) })
	}
	if err != nil {
		return fmt.Errorf("saving cursor %s: %w", name, err)
	}
	return nil
}
