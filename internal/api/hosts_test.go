package api_test

import (
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestAnAdminRemovesAHostForGood(t *testing.T) {
	for name, url := range map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "postgres": testenv.Postgres} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setup{github: true, store: store.Options{URL: url(t)}, boards: map[string]config.Board{"acme/*": {AllowHosts: []string{"named.example"}}}})
			repo, id := w.repo("acme/app")
			board, path := must(w.store.Board(t.Context(), id)), "/api/projects/"+id+"/hosts"
			learn := func() (learnt []string) {
				w.update(func(tx *store.Tx) (err error) {
					learnt, err = hosts.Learn(t.Context(), db.Of(tx), board, resume.Task{Number: 1}, []string{"registry.example:8443"}, time.Now())
					return err
				})
				return learnt
			}
			equal(t, "learnt", len(learn()), 1)
			writer, admin := w.member(repo, "bob", githubsim.Write), w.member(repo, "alice", githubsim.Admin)
			equal(t, "source", get[[]wire.AllowedHost](writer, path)[1].Source, "setup")
			writer.refused(403, "DELETE "+path+"/registry.example:8443", "", "admin")
			admin.refused(409, "DELETE "+path+"/named.example", "", "server's settings")
			admin.refused(404, "DELETE "+path+"/registry.example", "", "no such")
			admin.refused(400, "DELETE "+path+"/a..b", "", "not a host")
			equal(t, "left", len(read[[]wire.AllowedHost](admin, 200, "DELETE "+path+"/Registry.example:8443", "")), 1)
			equal(t, "learnt again", len(learn()), 0)
		})
	}
}
