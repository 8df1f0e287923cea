package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/placement"
	"github.com/reprise-bot/reprise/resume"
)

// A queued run has a job only while it could start. One that is parked, or
// behind its board's max_live_runs, has none, and [Store.Rearm] offers it once
// its turn has come. Whether it then does start is for its claim to decide.

// headStart is how long a run is offered to its first choice of node alone.
const headStart = 2 * time.Second

// offerQueuedRuns comes last in a transaction, when the runs' tasks are saved.
func (tx *Tx) offerQueuedRuns(ctx context.Context) error {
	for _, runID := range tx.queued {
		if err := tx.offer(ctx, runID, true); err != nil {
			return fmt.Errorf("queueing run %s: %w", runID, err)
		}
	}
	return nil
}

// offer gives a queued run a job, or leaves it waiting.
func (tx *Tx) offer(ctx context.Context, runID string, withHeadStart bool) error {
	run, err := tx.Run(ctx, runID)
	if err != nil || run.Status != resume.Queued {
		return err
	}
	if run.NotBefore.After(tx.now()) {
		return tx.q.SetRunJob(ctx, db.SetRunJobParams{ID: runID, DueAt: millis(run.NotBefore) + 1})
	}
	if turn, err := tx.hasTurn(ctx, runID); err != nil {
		return err
	} else if !turn {
		return tx.q.SetRunJob(ctx, db.SetRunJobParams{ID: runID})
	}
	job, due := runJob{RunID: runID}, tx.patience()
	if withHeadStart {
		if job.node, err = tx.firstChoice(ctx, run); err != nil {
			return err
		}
	}
	if job.node != "" {
		due = millis(tx.now().Add(headStart))
	}
	inserted, err := tx.store.jobs.InsertTx(ctx, tx.tx, job, nil)
	if err != nil {
		return err
	}
	tx.queues[runsQueue] = true
	return tx.q.SetRunJob(ctx, db.SetRunJobParams{ID: runID, JobID: inserted.Job.ID, DueAt: due})
}

// hasTurn reports whether a run's board has room for it, and for all that are older.
func (r reader) hasTurn(ctx context.Context, runID string) (bool, error) {
	run, err := r.q.Run(ctx, runID)
	if err != nil {
		return false, err
	}
	board, err := r.Board(ctx, run.BoardID)
	if err != nil || board.Settings.MaxLiveRuns <= 0 {
		return err == nil, err
	}
	ahead, err := r.q.CountRunsAhead(ctx, db.CountRunsAheadParams{BoardID: run.BoardID, ID: runID, CreatedAt: run.CreatedAt, Now: millis(r.now())})
	return ahead < int64(board.Settings.MaxLiveRuns), err
}

func (tx *Tx) firstChoice(ctx context.Context, run resume.Run) (string, error) {
	known, err := tx.Nodes(ctx)
	if err != nil || len(known) < 2 {
		return "", err
	}
	task, taskErr := tx.Task(ctx, run.TaskID)
	history, historyErr := tx.Runs(ctx, run.TaskID)
	leased, leasedErr := tx.LeasedRuns(ctx)
	if err := errors.Join(taskErr, historyErr, leasedErr); err != nil {
		return "", err
	}
	busy := map[string]int{}
	for _, other := range leased {
		busy[other.Node]++
	}
	var nodes []placement.Node
	for _, n := range known {
		nodes = append(nodes, placement.Node{Name: n.Name, Host: n.Host, Free: n.Size - busy[n.Name], SeenAt: n.SeenAt})
	}
	return placement.FirstChoice(task, run, history, nodes, tx.now()), nil
}

// offerWaitingRuns goes oldest first, and writes nothing while the board is full.
func (s *Store) offerWaitingRuns(ctx context.Context, boardID string) error {
	waiting, err := s.q.WaitingRuns(ctx, db.WaitingRunsParams{BoardID: boardID, DueAt: millis(s.now())})
	if err != nil {
		return err
	}
	for _, runID := range waiting {
		if turn, err := s.hasTurn(ctx, runID); err != nil || !turn {
			return err
		}
		if err := s.rearmRun(ctx, runID, 0); err != nil {
			return err
		}
	}
	return nil
}

// rearmRun sees to a queued run that is due, unless another node just has.
func (s *Store) rearmRun(ctx context.Context, runID string, jobID int64) error {
	return s.Update(ctx, func(tx *Tx) error {
		ours, err := tx.q.PostponeDueRun(ctx, db.PostponeDueRunParams{ID: runID, JobID: jobID, Now: millis(tx.now()), Next: tx.patience()})
		if err != nil || ours == 0 {
			return err
		}
		job, err := s.jobs.JobGetTx(ctx, tx.tx, jobID)
		switch {
		case errors.Is(err, river.ErrNotFound):
			return tx.offer(ctx, runID, true)
		case err != nil:
			return err
		case job.Kind != anyNodeKind:
			return tx.offer(ctx, runID, false) // the head start is over, though that job stands
		}
		turn, err := tx.hasTurn(ctx, runID)
		if err != nil || turn && tx.underWay(job) {
			return err
		}
		return tx.offer(ctx, runID, true)
	})
}

// underWay reports whether a job still waits, for a free runner or as long as a
// runner asked, or a runner is about to claim its run.
func (tx *Tx) underWay(job *rivertype.JobRow) bool {
	if job.State == rivertype.JobStateRunning {
		return tx.now().Sub(*job.AttemptedAt) < jobPatience
	}
	return job.State == rivertype.JobStateAvailable || job.State == rivertype.JobStateScheduled
}

// snooze keeps a run's job for later, unless the run has gone back to waiting without one.
func (s *Store) snooze(ctx context.Context, runID string, wait time.Duration) error {
	if run, err := s.q.Run(ctx, runID); err == nil && run.JobID == 0 {
		return nil
	}
	// River wakes nobody when the wait is over, and takes up to 250 ms to store it.
	time.AfterFunc(wait+300*time.Millisecond, func() { s.wake.announce(map[string]bool{runsQueue: true}) })
	return river.JobSnooze(wait)
}

// deleteRunJobs deletes the jobs in these states whose run is spent. River
// itself would keep them for good: a run's job has no time limit, and only its
// own node fetches one that is addressed.
func (tx *Tx) deleteRunJobs(ctx context.Context, spent func(runID string) (bool, error), states ...rivertype.JobState) (deleted int64, err error) {
	for params := river.NewJobListParams().Queues(runsQueue).States(states...).First(pruneBatch); ; {
		page, err := tx.store.jobs.JobListTx(ctx, tx.tx, params)
		if err != nil {
			return deleted, err
		}
		for _, job := range page.Jobs {
			var args runJob
			if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
				return deleted, err
			}
			if gone, err := spent(args.RunID); err != nil {
				return deleted, err
			} else if !gone {
				continue
			}
			// River's own JobDelete refuses a running job.
			if _, err := tx.tx.ExecContext(ctx, "DELETE FROM river_job WHERE id = $1", job.ID); err != nil {
				return deleted, err
			}
			deleted++
		}
		if len(page.Jobs) < pruneBatch {
			return deleted, nil
		}
		params = params.After(page.LastCursor)
	}
}

// deleteDeadJob clears away the job of a runner that let a run's lease lapse.
func (tx *Tx) deleteDeadJob(ctx context.Context, runID string) error {
	_, err := tx.deleteRunJobs(ctx, func(id string) (bool, error) { return id == runID, nil }, rivertype.JobStateRunning)
	return err
}
