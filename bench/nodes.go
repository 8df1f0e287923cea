package main

import (
	"context"
	"fmt"
	"strconv"
	"syscall"
	"time"
)

const (
	slotsPerNode = 4
	runsPerSlot  = 5
)

func measureNodes(ctx context.Context, r *rig) ([]row, error) {
	one, err := r.runsPerMinute(ctx, 1)
	if err != nil {
		return nil, err
	}
	three, err := r.runsPerMinute(ctx, 3)
	return []row{compare("Runs with three runner nodes", "%.0f/min", three, one, "one node", target{least: 2.7})}, err
}

// runsPerMinute times a web node and so many runner nodes, on a database of
// their own, from the first mention to the last task's review.
func (r *rig) runsPerMinute(ctx context.Context, nodes int) (float64, error) {
	p, err := r.addProject("nodes-" + strconv.Itoa(nodes))
	if err != nil {
		return 0, err
	}
	databaseURL, err := r.postgres(ctx)
	if err != nil {
		return 0, fmt.Errorf("starting PostgreSQL: %w", err)
	}
	s, err := r.addSite(ctx, p, databaseURL)
	if err != nil {
		return 0, err
	}
	runs := nodes * slotsPerNode * runsPerSlot
	hooks := r.answers(p, runs)
	if err := s.fill(ctx, runs); err != nil {
		return 0, err
	}

	agent := []string{"sh", "-c", fmt.Sprintf("sleep %.3f; echo Done.", r.sleep.Seconds())}
	web, err := r.serve(ctx, s, s.dir, agent, "REPRISE_ROLE=web")
	if err != nil {
		return 0, err
	}
	defer web.stop(syscall.SIGTERM)
	for range nodes {
		home, err := r.folder()
		if err != nil {
			return 0, err
		}
		runner, err := r.serve(ctx, s, home, agent, "REPRISE_ROLE=runner", "REPRISE_RUNNER_SIZE="+strconv.Itoa(slotsPerNode))
		if err != nil {
			return 0, err
		}
		defer runner.stop(syscall.SIGTERM)
	}

	began := time.Now()
	for _, hook := range hooks {
		request, err := r.github.NewRequest(ctx, web.url(webhookPath), hook)
		if err == nil {
			err = send(request)
		}
		if err != nil {
			return 0, web.explain(err)
		}
	}
	// It cannot end sooner, and asking would take CPU from the nodes.
	if err := pause(ctx, runsPerSlot*r.sleep-time.Since(began)); err != nil {
		return 0, err
	}
	err = s.finished(ctx, runs)
	return float64(runs) / time.Since(began).Minutes(), web.explain(err)
}
