package api

import (
	"errors"
	"net/http"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/store"
)

func (s *server) writeRoutes() []route {
	return []route{
		{http.MethodPost, "/api/tasks/{task}/writes", s.onTask(s.orderTaskWrites)},
		{http.MethodPost, "/api/writes", s.orderAllWrites},
	}
}

func (c *call) writeOrder() (action engine.WriteAction, key string, err error) {
	var order wire.WriteOrder
	if err := c.read(&order); err != nil {
		return "", "", err
	}
	action, err = wire.Choice("action", order.Action, []engine.WriteAction{engine.Retry, engine.Dismiss})
	if err == nil && action == "" {
		err = invalidf("The action is missing: use retry or dismiss.")
	}
	return action, tidy(order.Key), err
}

func (s *server) actOnWrites(c *call, in taskScope, key string, action engine.WriteAction) ([]wire.GivenUpWrite, error) {
	writes, err := s.Engine.ActOnWrites(c.ctx, in.task.ID, key, action, in.actor)
	return convert(writes, func(w engine.GivenUpWrite) wire.GivenUpWrite {
		return wire.GivenUpWrite{Task: in.name(), Key: w.Key, Kind: w.Kind, Problem: w.Problem}
	}), err
}

func (s *server) orderTaskWrites(c *call, in taskScope) error {
	action, key, err := c.writeOrder()
	if err != nil {
		return err
	}
	writes, err := s.actOnWrites(c, in, key, action)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, writes)
}

func (s *server) orderAllWrites(c *call) error {
	action, key, err := c.writeOrder()
	if err != nil {
		return err
	}
	tasks, err := db.Of(s.Store).TasksWithGivenUpWrites(c.ctx)
	if err != nil {
		return err
	}
	all := []wire.GivenUpWrite{}
	for _, task := range tasks {
		in, err := s.enterTask(c, task.ID)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		writes, err := s.actOnWrites(c, in, key, action)
		if err != nil {
			return err
		}
		all = append(all, writes...)
	}
	return c.reply(http.StatusOK, all)
}
