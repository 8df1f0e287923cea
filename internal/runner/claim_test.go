package runner

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestLinkedSessionOnAnotherHost(t *testing.T) {
	w := newWorld(t, nil)
	ctx := t.Context()
	w.link("script", "/elsewhere", "laptop")
	w.ended(w.do("resume", "true"), resume.Failed, "has no runner", "bot resume acme/app#1 --exec", "bot handoff")

	laptopSeen := func(ago time.Duration) {
		check(w.store.Update(ctx, func(tx *store.Tx) error {
			return db.Of(tx).SeeNode(ctx, db.SeeNodeParams{Name: "n", Host: "laptop", SeenAt: time.Now().Add(-ago).UnixMilli()})
		}))
	}
	w.request("resume")
	laptopSeen(time.Hour)
	equal(t, "wait while this node is new itself", must(w.runner.Run(ctx, w.task().LastRunID)), hostCheckWait)
	w.runner.startedAt = time.Now().Add(-time.Hour)
	laptopSeen(time.Minute)
	equal(t, "wait while the host may be restarting", must(w.runner.Run(ctx, w.task().LastRunID)), hostCheckWait)
	laptopSeen(hostPatience)
	w.ended(w.begin(ctx)(), resume.Failed, "has been down since", "bot handoff")
}
