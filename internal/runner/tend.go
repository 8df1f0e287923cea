package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/store"
)

const (
	seenInterval  = 20 * time.Second
	sweepInterval = 10 * time.Minute
	// gatherWait lets the changes of a busy moment share one pass.
	gatherWait = 250 * time.Millisecond
)

// Tend reports that this node is up, and cleans up after done and idle tasks, until ctx ends.
func (r *Runner) Tend(ctx context.Context) {
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { r.stayKnown(ctx) })

	var mu sync.Mutex
	changedTasks := map[string]bool{}
	// Watch stops asking at the first change that is wanted, and a commit may hold many. So one watch only listens.
	r.store.Watch(ctx, func(c store.Change) bool {
		if !c.Log && c.TaskID != "" {
			mu.Lock()
			defer mu.Unlock()
			changedTasks[c.TaskID] = true
		}
		return false
	})
	changed := r.store.Watch(ctx, func(c store.Change) bool { return !c.Log })
	cleaner := &cleaner{Runner: r, spared: map[string]time.Time{}}
	sweep := time.Tick(max(time.Second, min(sweepInterval, cmp.Or(r.config.Runner.IdleTrees, sweepInterval))))
	for taskIDs := r.tasksHere(); ; {
		for _, id := range taskIDs {
			if err := cleaner.visit(ctx, id); err != nil && ctx.Err() == nil {
				r.log.Warn("cleaning up after a task", "task_id", id, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-sweep:
			if err := r.places.Tidy(ctx); err != nil && ctx.Err() == nil {
				r.log.Warn("tidying mirrors", "error", err)
			}
			taskIDs = r.tasksHere()
		case <-changed:
			retry.Sleep(ctx, gatherWait)
			mu.Lock()
			taskIDs = slices.Collect(maps.Keys(changedTasks))
			clear(changedTasks)
			mu.Unlock()
		}
	}
}

func (r *Runner) stayKnown(ctx context.Context) {
	for ok := true; ok; ok = retry.Sleep(ctx, seenInterval) {
		err := r.store.Update(ctx, func(tx *store.Tx) error {
			if err := tx.SeeNode(ctx, r.node); err != nil {
				return err
			}
			return db.Of(tx).SetNodeAgents(ctx, db.SetNodeAgentsParams{Name: r.node.Name, Agents: r.installedAgents()})
		})
		if err != nil && ctx.Err() == nil {
			r.log.Warn("reporting that this runner is up", "error", err)
		}
	}
}

// tasksHere lists the tasks that have run on this node and are not cleaned up.
func (r *Runner) tasksHere() (ids []string) {
	entries, err := os.ReadDir(r.homesDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.log.Warn("looking for done tasks", "error", err)
	}
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}
