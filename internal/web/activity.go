package web

import (
	"errors"
	"time"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	deliveriesPageSize = 40
	activityListSize   = 20

	// A runner that has not reported for nodeSilence is shown as offline, and after nodeMemory not at all.
	nodeSilence = time.Minute
	nodeMemory  = 24 * time.Hour
)

type nodeView struct {
	store.Node
	Busy   int
	Online bool
}

type activityView struct {
	Polling    bool
	Nodes      []nodeView
	Running    int
	Queue      store.Backlog
	Runs       []resume.Run // those under way, then some that are queued
	Stuck      []store.StuckWrite
	Deliveries []store.Delivery
	Older      string
	Filter     string           // the task whose deliveries are shown, or "" for all
	Tasks      map[string]*item // all that the lists name, by id; nil for one that is gone
}

func (s *server) activity(v *visit) error {
	before, err := parsePosition(v.Form.Get("before"))
	if err != nil {
		return err
	}
	ctx, filter := v.Context(), v.Form.Get("task")
	nodes, nodesErr := s.Store.Nodes(ctx)
	running, runningErr := s.Store.LeasedRuns(ctx)
	queued, queuedErr := s.Store.NextRuns(ctx, activityListSize)
	queue, queueErr := s.Store.Backlog(ctx)
	stuck, stuckErr := s.Store.StuckWrites(ctx, activityListSize)
	deliveries, deliveriesErr := s.Store.DeliveryLog(ctx, filter, before, deliveriesPageSize+1)
	if err := errors.Join(nodesErr, runningErr, queuedErr, queueErr, stuckErr, deliveriesErr); err != nil {
		return err
	}
	view := activityView{
		Polling: s.Polling(), Nodes: nodeViews(nodes, running, s.Store.Now()), Running: len(running),
		Queue: queue, Runs: append(running, queued...), Stuck: stuck, Filter: filter,
	}
	var more bool
	if view.Deliveries, more = firstPage(deliveries, deliveriesPageSize); more {
		last := view.Deliveries[deliveriesPageSize-1]
		view.Older = link("/activity", "task", filter, "before", formatPosition(last.ReceivedAt, last.GUID)) + "#deliveries"
	}
	if view.Tasks, err = s.tasksByID(v, view.taskIDs()); err != nil {
		return err
	}
	return s.show(v, page{Template: "activity", Title: "Activity", Section: "activity", Events: "/events", View: view})
}

func nodeViews(nodes []store.Node, running []resume.Run, now time.Time) (views []nodeView) {
	busy := map[string]int{}
	for _, run := range running {
		busy[run.Node]++
	}
	for _, node := range nodes {
		if silence := now.Sub(node.SeenAt); silence < nodeMemory {
			views = append(views, nodeView{node, busy[node.Name], silence < nodeSilence})
		}
	}
	return views
}

func (a activityView) taskIDs() []string {
	ids := []string{a.Filter}
	for _, run := range a.Runs {
		ids = append(ids, run.TaskID)
	}
	for _, write := range a.Stuck {
		ids = append(ids, write.TaskID)
	}
	for _, delivery := range a.Deliveries {
		ids = append(ids, delivery.TaskID)
	}
	return ids
}

func (s *server) tasksByID(v *visit, ids []string) (map[string]*item, error) {
	tasks := map[string]*item{}
	for _, id := range ids {
		if id == "" || tasks[id] != nil {
			continue
		}
		switch task, err := s.openTask(v, id); {
		case err == nil:
			tasks[id] = &task
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	return tasks, nil
}
