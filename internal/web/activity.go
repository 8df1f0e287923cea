package web

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	activityListSize = 20
	refusalMemory    = 3 * 24 * time.Hour // as long as GitHub can send a delivery again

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
	Polling bool
	Nodes   []nodeView
	Running int
	Queue   store.Backlog
	Runs    []resume.Run // those under way, then some that are queued

	Filter      string // the id of the one task whose writes and deliveries are shown
	Search      string
	Writes      []engine.GivenUpWrite
	Deliveries  []store.Delivery
	Refused     []db.RefusedDelivery
	OlderWrites string // links
	Older       string
	Newest      string

	Tasks map[string]*item // all that the lists name, by id; nil for one that is gone
}

func (s *server) activity(v *visit) (err error) {
	view := activityView{Polling: s.Polling()}
	if view.Filter, view.Search, err = s.activityFilter(v); err != nil {
		return err
	}
	ctx, now := v.Context(), s.Store.Now()
	nodes, nodesErr := s.Store.Nodes(ctx)
	running, runningErr := s.Store.LeasedRuns(ctx)
	queued, queuedErr := s.Store.NextRuns(ctx, activityListSize)
	queue, queueErr := s.Store.Backlog(ctx)
	refused, refusedErr := db.Of(s.Store).RefusedDeliveries(ctx, now.Add(-refusalMemory).UnixMilli())
	if err := errors.Join(nodesErr, runningErr, queuedErr, queueErr, refusedErr, s.loadLists(v, &view)); err != nil {
		return err
	}
	view.Nodes, view.Running, view.Runs = nodeViews(nodes, running, now), len(running), append(running, queued...)
	view.Queue, view.Refused = queue, refused
	if view.Tasks, err = s.tasksByID(v, view.taskIDs()); err != nil {
		return err
	}
	return s.show(v, page{Template: "activity", Title: "Activity", Section: "activity", Events: "/events", View: view})
}

// activityFilter reads ?task= and ?q=. Either may name a task as people do.
func (s *server) activityFilter(v *visit) (taskID, search string, err error) {
	if search, err = searchText(v); err != nil {
		return "", "", err
	}
	given := strings.TrimSpace(v.Form.Get("task"))
	named, err := s.taskOfReference(v, cmp.Or(given, search))
	switch _, number := readReference(given); {
	case err != nil || named == "" && given == "":
		return "", search, err
	case named == "" && number != 0 && search == "":
		return "", given, nil // several boards may have such a task
	case given == "":
		return named, "", nil
	}
	task, err := s.openTask(v, cmp.Or(named, given))
	return task.ID, search, err
}

func (s *server) loadLists(v *visit, view *activityView) error {
	writesFrom, writesErr := parsePosition(v.Form.Get("writes_before"))
	from, err := parsePosition(v.Form.Get("before"))
	if err := cmp.Or(writesErr, err); err != nil {
		return err
	}
	here := func(pairs ...string) string {
		return link("/activity", append(pairs, "task", view.Filter, "q", view.Search)...)
	}
	if !from.At.IsZero() || !writesFrom.At.IsZero() {
		view.Newest = here() + "#search"
	}
	var next string
	if view.Writes, next, err = s.writePage(v.Context(), view.Filter, view.Search, writesFrom); err != nil {
		return err
	}
	if next != "" {
		view.OlderWrites = here("writes_before", next) + "#writes"
	}
	if view.Deliveries, next, err = s.deliveryPage(v.Context(), view.Filter, view.Search, from); next != "" {
		view.Older = here("before", next) + "#deliveries"
	}
	return err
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
	for _, write := range a.Writes {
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
