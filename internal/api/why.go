package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// maxReasons bounds each list in a Why.
const maxReasons = 20

func (s *server) explainTask(c *call, in taskScope) error {
	id := in.task.ID
	deliveries, deliveriesErr := s.Store.DeliveryLog(c.ctx, id, store.Position{}, maxReasons)
	slices.Reverse(deliveries)
	events, eventsErr := s.Store.TaskEvents(c.ctx, id, maxReasons)
	troubles, troublesErr := s.Store.TaskTroubles(c.ctx, id, maxReasons)
	runs, runsErr := s.Store.Runs(c.ctx, id)
	questions, questionsErr := s.Store.Questions(c.ctx, id)
	if err := cmp.Or(deliveriesErr, eventsErr, troublesErr, runsErr, questionsErr); err != nil {
		return err
	}
	now := standing{taskScope: in, handle: s.Engine.Names().Handle}
	now.asked = slices.ContainsFunc(questions, func(q resume.Question) bool { return q.Status == resume.Pending })
	if len(runs) > 0 {
		now.lastRun = runs[len(runs)-1]
	}
	return c.reply(http.StatusOK, wire.Why{
		Task: s.taskJSON(in.board, in.task), Mode: in.board.Settings.Mode, Next: now.next(s.Store.Now()),
		Deliveries: convert(deliveries, func(d store.Delivery) wire.Delivery {
			return wire.Delivery{ID: d.GUID, Event: d.Event, Action: d.Action, Sender: d.Sender, Outcome: d.Outcome, ReceivedAt: d.ReceivedAt}
		}),
		Waiting: convert(events, func(e store.Event) wire.WaitingEvent {
			return wire.WaitingEvent{DeliveryID: e.GUID, Kind: e.Activity.Kind, Sender: e.Activity.Sender.Login, Attempts: e.Attempts}
		}),
		Troubles: convert(troubles, func(w store.Outgoing) wire.TroubledWrite {
			return wire.TroubledWrite{Kind: w.Kind, Problem: w.Problem, Failures: w.Failures, RetryAt: optionalTime(w.RetryAt)}
		}),
	})
}

// standing is what advice on a task is drawn from.
type standing struct {
	taskScope
	handle  string
	lastRun resume.Run
	asked   bool // a question is pending
}

func (s standing) slash(command string) string { return "`/" + s.handle + " " + command + "`" }

// next puts into words what would move the task. It only advises: package resume decides.
func (s standing) next(now time.Time) string {
	settings, run := s.board.Settings, s.lastRun
	_, hasSession := s.task.Session()
	overBudget := s.task.OverBudget(settings, resume.Usage{})
	switch {
	case s.board.Status != resume.BoardActive:
		return fmt.Sprintf("Nothing can run while the repository is %s.", s.board.Status)
	case s.task.Column == resume.Done:
		return "The task is done. Reopen it if there is more to do."
	case run.Status == resume.Queued && run.NotBefore.After(now):
		return fmt.Sprintf("A run is queued, and waits until %s.", run.NotBefore.UTC().Format(time.RFC3339))
	case run.Status == resume.Queued:
		return "A run is queued. It starts when `bot serve` has a free runner for it."
	case run.Status == resume.Running:
		return fmt.Sprintf("The agent is at work. %s stops it.", s.slash("stop"))
	case s.task.Gate != nil:
		return fmt.Sprintf("The work waits for %s.", s.slash("approve"))
	case overBudget != "":
		return fmt.Sprintf("The task waits because %s. An admin raises it with %s.", overBudget, s.slash("budget USD"))
	case !hasSession && s.board.Local() && s.board.Remote == "":
		return fmt.Sprintf("The task has no session to resume. `bot session link %s` gives it one.", s.name())
	case !hasSession:
		return fmt.Sprintf("The task has no session to resume. %s begins one, and `bot session link %s` links your own.", s.slash("start"), s.name())
	case settings.Mode == resume.Manual:
		return fmt.Sprintf("The resume mode is manual, so only a person continues it: `bot resume %s` prints the command.", s.name())
	default:
		return s.howToResume()
	}
}

func (s standing) howToResume() string {
	settings, explicit := s.board.Settings, s.slash("resume")
	if s.asked {
		explicit = s.slash("answer TEXT")
	}
	switch {
	case settings.Mode != resume.Auto:
		return fmt.Sprintf("%s resumes it. A mention does not, since the resume mode is command.", explicit)
	case s.task.Column != resume.NeedInput && !settings.FollowUp:
		return fmt.Sprintf("%s resumes it. A mention does not, since the task is not in need_input and follow-up is off.", explicit)
	default:
		return fmt.Sprintf("A mention of `@%s` by a person with write access resumes it, and so does %s.", s.handle, explicit)
	}
}
