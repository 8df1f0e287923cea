package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func (f *fixture) report() bill.Report {
	return bill.Report{Queries: db.Of(f.store), Scope: db.Scope{All: true}}
}

func (f *fixture) bill(by bill.Grouping) (rows []string) {
	for _, r := range must(f.report().Rows(f.ctx, by)) {
		rows = append(rows, fmt.Sprintf("%s: %d runs, $%g, %d opened, %d merged", r.Key, r.Runs, r.CostUSD(), r.PullRequests, r.Merged))
	}
	return rows
}

func TestTheBillFollowsATaskToItsMerge(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.submit(request("block", "Which?"))
		f.pass(2 * time.Hour)
		f.issue.Comment(f.alice, "/agent answer JWT")
		f.settle()
		f.submit(resume.Ended{Lease: f.claim().Lease(), Failure: resume.Shutdown, Usage: resume.Usage{CostUSD: 0.25}})
		branch := f.task().Work.PullBranch
		head := must(f.repo.Push(f.sim.Bot, branch, "Add login", githubsim.Files{"login.go": ""}))
		run := f.claim()
		f.submit(resume.Ended{Lease: run.Lease(), Usage: resume.Usage{CostUSD: 1}, Pushed: &resume.Pushed{Branch: branch, Head: head}})
		pull := must(f.repo.OpenPullRequest(f.sim.Bot, githubsim.NewPullRequest{Title: "Add login", Head: branch}))
		f.submit(resume.PullOpened{Number: pull.Number})
		check(pull.Merge(f.alice))
		f.settle()

		equal(t, "by person", f.bill(bill.ByPerson), []string{"alice: 1 runs, $1.25, 1 opened, 1 merged", "operator: 1 runs, $0, 0 opened, 0 merged"})
		equal(t, "merged task", must(f.report().LatestMerges(f.ctx, 9))[0].TaskID, f.taskID)
		waits := must(f.report().Waits(f.ctx))
		equal(t, "waits", []any{waits.Mean.Round(time.Minute), waits.Bands[2].Answers}, []any{2 * time.Hour, int64(1)})

		check(f.store.Update(f.ctx, func(tx *store.Tx) error {
			var batch bill.Batch
			must(batch.Open(f.ctx, db.Of(tx), f.taskID)).Use(run, "small", resume.Usage{CostUSD: 0.5}, f.store.Now())
			return batch.Save(f.ctx, db.Of(tx))
		}))
		equal(t, "with a second model", append(f.bill(bill.ByBoard), f.bill(bill.ByModel)...), []string{
			"acme/app: 2 runs, $1.75, 1 opened, 1 merged", "unknown: 2 runs, $1.25, 1 opened, 1 merged", "small: 1 runs, $0.5, 0 opened, 0 merged",
		})
	})
}

func TestAModeCommandIsAudited(t *testing.T) {
	f := newFixture(t, "")
	carol := f.repo.AddMember("carol", githubsim.Admin)
	f.issue.Comment(carol, "/agent mode manual")
	f.issue.Comment(f.alice, "/agent mode command") // refused
	f.settle()
	e := must(audit.Reader{Queries: db.Of(f.store), Scope: db.Scope{All: true}}.Before(f.ctx, "", 1))[0]
	equal(t, "latest entry", []any{e.ActorID, e.Action, e.Board, e.Task, e.Detail()}, []any{carol.ID, "mode_changed", "acme/app", "acme/app#1", "resume_mode: auto -> manual"})
}

func TestARunThatAMentionBeganIsAuditedAsItsWritersDoing(t *testing.T) {
	f := newFixture(t, "")
	carol := f.repo.AddMember("carol", githubsim.Admin)
	f.issue.Comment(carol, "/agent mode auto")
	f.submit(request("block", "Which?"))
	f.issue.Comment(f.alice, "@agent JWT")
	f.settle()
	e := must(audit.Reader{Queries: db.Of(f.store), Scope: db.Scope{All: true}}.Before(f.ctx, "", 1))[0]
	equal(t, "latest entry", []any{e.ActorID, e.Actor, e.Action}, []any{f.alice.ID, "alice", "auto_resumed"})
}
