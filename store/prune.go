package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/reprise-bot/reprise/internal/db"
)

const (
	// pruneBatch is how many rows one transaction looks at, so that deliveries
	// never wait long behind it.
	pruneBatch = 500

	// minDeliveryAge outlasts GitHub's delivery log. A delivery that is still in
	// that log but no longer here would be taken in again.
	minDeliveryAge = 8 * 24 * time.Hour

	// minMaintainerAge keeps an occasional maintainer out of the strangers' line for access checks.
	minMaintainerAge = 180 * 24 * time.Hour

	// spentJobAge gives the worker of a run that has ended time to return.
	spentJobAge = time.Minute
)

// Prune deletes what is older than olderThan and no longer needed: deliveries,
// the logs of ended runs, expired sign-ins, nodes that have gone, jobs that a
// crash left, and notes on former maintainers and repositories. It leaves
// alone all that belongs to a task in need_input or in_progress. Any number of
// nodes may call it at once.
func (s *Store) Prune(ctx context.Context, olderThan time.Duration) error {
	now := s.now()
	cutoff := millis(now.Add(-olderThan))
	deliveries, deliveriesErr := s.pruneDeliveries(ctx, min(cutoff, millis(now.Add(-minDeliveryAge))))
	lines, linesErr := s.pruneLogs(ctx, cutoff)
	nodes, nodesErr := s.pruneNodes(ctx, cutoff)
	jobs, jobsErr := s.pruneRunJobs(ctx)
	values, valuesErr := s.pruneValues(ctx, now.Add(-max(olderThan, minMaintainerAge)))
	if deliveries+lines+nodes+jobs+values > 0 {
		s.log.Info("pruned", "deliveries", deliveries, "log_lines", lines, "nodes", nodes, "jobs", jobs, "values", values)
	}
	credentialsErr := s.queriesOn(s.writeDB).DeleteExpiredCredentials(ctx, millis(now))
	paceErr := s.queriesOn(s.writeDB).PruneGitHubWrites(ctx, millis(now.Add(-time.Hour)))
	if err := errors.Join(deliveriesErr, linesErr, nodesErr, jobsErr, valuesErr, credentialsErr, paceErr); err != nil {
		return fmt.Errorf("pruning: %w", err)
	}
	return nil
}

func (s *Store) pruneDeliveries(ctx context.Context, cutoff int64) (int64, error) {
	return sweep(cutoff, func(after int64) (int64, error) {
		return s.q.DeliveryBatchEnd(ctx, db.DeliveryBatchEndParams{ReceivedAt: after, Offset: pruneBatch})
	}, func(after, through int64) (int64, error) {
		return s.queriesOn(s.writeDB).PruneDeliveries(ctx, db.PruneDeliveriesParams{After: after, Through: through})
	})
}

func (s *Store) pruneLogs(ctx context.Context, cutoff int64) (int64, error) {
	return sweep(cutoff, func(after int64) (int64, error) {
		return s.q.LogBatchEnd(ctx, db.LogBatchEndParams{At: after, Offset: pruneBatch})
	}, func(after, through int64) (int64, error) {
		return s.queriesOn(s.writeDB).PruneLogs(ctx, db.PruneLogsParams{After: after, Through: through, Cutoff: cutoff})
	})
}

// sweep walks a table in order of time up to cutoff, a batch at a time. Rows
// that stay count towards a batch, so no number of them makes one slow.
func sweep(cutoff int64, batchEnd func(after int64) (int64, error), remove func(after, through int64) (int64, error)) (int64, error) {
	var total int64
	for after := int64(-1); after < cutoff; {
		through, err := batchEnd(after)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return total, err
		}
		if err != nil || through > cutoff {
			through = cutoff
		}
		deleted, err := remove(after, through)
		if err != nil {
			return total, err
		}
		total, after = total+deleted, through
	}
	return total, nil
}

// pruneNodes keeps a node while a linked session's folder is on its host.
func (s *Store) pruneNodes(ctx context.Context, cutoff int64) (total int64, err error) {
	nodes, err := s.q.Nodes(ctx)
	if err != nil {
		return 0, err
	}
	for _, node := range nodes {
		if node.SeenAt > cutoff {
			continue
		}
		host, err := encode(node.Host)
		if err != nil {
			return total, err
		}
		linked, err := s.q.AnyTaskDocHas(ctx, `"host":`+host)
		if err != nil {
			return total, err
		}
		if linked {
			continue
		}
		deleted, err := s.queriesOn(s.writeDB).PruneNode(ctx, db.PruneNodeParams{Name: node.Name, SeenAt: cutoff})
		if err != nil {
			return total, err
		}
		total += deleted
	}
	return total, nil
}

func (s *Store) pruneRunJobs(ctx context.Context) (deleted int64, err error) {
	err = s.Update(ctx, func(tx *Tx) (err error) {
		deleted, err = tx.deleteRunJobs(ctx, func(runID string) (bool, error) {
			run, err := tx.Run(ctx, runID)
			if errors.Is(err, ErrNotFound) {
				return true, nil
			}
			return !run.Status.Live() && run.LeaseUntil.IsZero() && tx.now().Sub(run.EndedAt) > spentJobAge, err
		}, rivertype.JobStateRunning, rivertype.JobStateAvailable)
		return err
	})
	return deleted, err
}

func (s *Store) pruneValues(ctx context.Context, confirmedBefore time.Time) (int64, error) {
	q := s.queriesOn(s.writeDB)
	datingErr := q.DateMaintainers(ctx, s.now().UTC().Format(time.DateOnly))
	people, peopleErr := q.PruneMaintainers(ctx, confirmedBefore.UTC().Format(time.DateOnly))
	boards, boardsErr := q.PruneValuesOfRetiredBoards(ctx)
	return people + boards, errors.Join(datingErr, peopleErr, boardsErr)
}
