package api

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reprise-bot/reprise/internal/api/wire"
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
	outlook, outlookErr := s.Engine.Forecast(c.ctx, id)
	if err := cmp.Or(deliveriesErr, eventsErr, troublesErr, outlookErr); err != nil {
		return err
	}
	return c.reply(http.StatusOK, wire.Why{
		Task: s.taskJSON(in.board, in.task), Mode: in.board.Settings.Mode, Next: outlook.Advice(), Standing: outlook.Standing(),
		Deliveries: convert(deliveries, func(d store.Delivery) wire.Delivery {
			return wire.Delivery{ID: d.GUID, Event: d.Event, Action: d.Action, Sender: d.Sender, Outcome: d.Outcome, ReceivedAt: d.ReceivedAt}
		}),
		Waiting: convert(events, func(e store.Event) wire.WaitingEvent {
			return wire.WaitingEvent{DeliveryID: e.GUID, Kind: e.Activity.Kind, Sender: e.Activity.Sender.Login, Attempts: e.Attempts}
		}),
		Troubles: convert(troubles, func(w store.Outgoing) wire.TroubledWrite {
			return wire.TroubledWrite{Key: w.Key, Kind: w.Kind, Problem: w.Problem, Failures: w.Failures, RetryAt: optionalTime(w.RetryAt)}
		}),
	})
}
