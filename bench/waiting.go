package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	waitingFactor = 10
	pageViews     = 200
	quietTime     = 2 * time.Second // lets a server finish its chores
	idleTasks     = 1000
)

// measureWaiting compares two servers that differ only in how many tasks wait.
func measureWaiting(ctx context.Context, r *rig) ([]row, error) {
	b, err := r.addBell()
	if err != nil {
		return nil, err
	}
	large, err := r.addContender(ctx, "large", r.tasks, b)
	if err != nil {
		return nil, err
	}
	small, err := r.addContender(ctx, "small", r.tasks/waitingFactor, b)
	if err != nil {
		return nil, err
	}
	var rows []row
	add := func(measure, format string, ofLarge, ofSmall float64) {
		measure = fmt.Sprintf("%d waiting tasks: %s", r.tasks, measure)
		rows = append(rows, compare(measure, format, ofLarge, ofSmall, fmt.Sprintf("%d tasks", r.tasks/waitingFactor), target{most: 1.2}))
	}

	if err := r.race(ctx, b, large, small); err != nil {
		return nil, err
	}
	add("mention to agent started", "%.1f ms", large.medianMillis(), small.medianMillis())

	for _, page := range []struct {
		name string
		path func(*site) string
	}{
		{"inbox page", func(*site) string { return "/" }},
		{"board page", func(s *site) string { return "/boards/" + s.boardID() }},
	} {
		large.times, small.times = nil, nil
		for range pageViews {
			if err := errors.Join(large.timePage(ctx, page.path(large.site)), small.timePage(ctx, page.path(small.site))); err != nil {
				return nil, fmt.Errorf("fetching the %s: %w", page.name, err)
			}
		}
		add(page.name, "%.2f ms", large.medianMillis(), small.medianMillis())
	}

	ofLarge, _, largeErr := large.watch(ctx, quietTime)
	ofSmall, smallErr := small.usage()
	add("idle memory", "%.0f MB", ofLarge.memoryMB, ofSmall.memoryMB)
	return rows, errors.Join(largeErr, smallErr)
}

func (c *contender) timePage(ctx context.Context, path string) error {
	began := time.Now()
	err := c.get(ctx, path)
	c.times = append(c.times, time.Since(began))
	return err
}

func measureIdle(ctx context.Context, r *rig) ([]row, error) {
	c, err := r.addContender(ctx, "shop", idleTasks, bell{command: idleAgent()})
	if err != nil {
		return nil, err
	}
	if err := pause(ctx, quietTime); err != nil {
		return nil, err
	}
	used, elapsed, err := c.watch(ctx, r.idle)
	percent := 100 * used.cpu.Seconds() / elapsed.Seconds()
	return []row{{measure: "Idle CPU", value: fmt.Sprintf("%.2f%% of a core", percent), target: "under 1%", met: percent < 1}}, err
}
