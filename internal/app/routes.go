package app

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api"
	"github.com/reprise-bot/reprise/internal/metrics"
	"github.com/reprise-bot/reprise/internal/web"
	"github.com/reprise-bot/reprise/webhook"
)

// Handler returns all of the server's routes.
func (a *App) Handler() http.Handler {
	router := a.operatorRoutes()
	router.HandleFunc("/webhook", a.receive).Methods(http.MethodPost)
	router.PathPrefix("/api/").Handler(api.New(api.Options{
		Config: a.config, Store: a.store, Engine: a.engine, Auth: a.auth, GitHub: a.github, Log: a.log, Closing: a.closing,
	}))
	router.PathPrefix("/").Handler(web.New(web.Options{
		Config: a.config, Store: a.store, Engine: a.engine, Auth: a.auth, GitHub: a.github, Log: a.log, Closing: a.closing,
		SaveApp: a.saveApp, ForgetApp: a.forgetApp, Polling: a.polling, SandboxWarning: func() string { return a.sandboxWarning },
	}))
	return router
}

// servedRoutes returns the routes of this node's role.
func (a *App) servedRoutes() http.Handler {
	if a.config.Role == config.RoleRunner {
		return a.operatorRoutes()
	}
	return a.Handler()
}

func (a *App) operatorRoutes() *mux.Router {
	router := mux.NewRouter()
	router.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	router.HandleFunc("/readyz", a.ready)
	router.Handle("/metrics", a.metrics.Handler())
	return router
}

func (a *App) ready(w http.ResponseWriter, r *http.Request) {
	if a.draining.Load() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	if err := a.store.Check(r.Context()); err != nil {
		a.log.Error("not ready", "error", err)
		http.Error(w, "the database cannot be written to", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// receive answers GitHub only once the delivery is committed.
func (a *App) receive(w http.ResponseWriter, r *http.Request) {
	body := a.bodies.meter(w, r)
	delivery, err := webhook.Read(r, *a.webhookSecret.Load())
	if cutOff := body.release(); cutOff {
		err = &webhook.Error{Status: http.StatusServiceUnavailable, Reason: errCrowdedOut.Error()}
	}
	if refused, ok := errors.AsType[*webhook.Error](err); ok {
		a.metrics.Delivery("", metrics.Refused)
		if refused.Status == http.StatusUnauthorized {
			a.refusals.add(refused.Reason)
		}
		http.Error(w, refused.Reason, refused.Status)
		return
	}
	switch duplicate, err := a.engine.Intake(r.Context(), delivery); {
	case err != nil:
		a.log.Error("a delivery was not stored; catching up will fetch it again", "error", err)
		a.metrics.Delivery(delivery.Event, metrics.Failed)
		http.Error(w, "the delivery could not be stored", http.StatusServiceUnavailable)
	case duplicate:
		a.metrics.Delivery(delivery.Event, metrics.Duplicate)
		w.WriteHeader(http.StatusOK)
	case delivery.Ignored != "":
		a.metrics.Delivery(delivery.Event, metrics.Ignored)
		w.WriteHeader(http.StatusAccepted)
	default:
		a.metrics.Delivery(delivery.Event, metrics.Stored)
		w.WriteHeader(http.StatusAccepted)
	}
}
