package resume

import (
	"strings"
	"testing"
)

func TestWhichOfAForksCommitsTheWorkBuildsOn(t *testing.T) {
	for name, c := range map[string]struct {
		seen     RemoteSeen
		approved string
		trigger  TriggerKind
		want     string
	}{
		"it has gone on":                     {RemoteSeen{Begun: true}, "", ByResume, "new"},
		"it dropped an unapproved commit":    {RemoteSeen{Begun: true, ForkDropped: true}, "", ByResume, "old"},
		"it dropped an approved one":         {RemoteSeen{Begun: true, ForkDropped: true}, "old", ByResume, "new"},
		"no work holds what it dropped":      {RemoteSeen{ForkDropped: true}, "", ByResume, "new"},
		"publishing takes in nothing unread": {RemoteSeen{Begun: true}, "old", ByPublish, "old"},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, InProgress)
			w.Task.Work.Fork, w.Task.Work.Approved = "old", c.approved
			w.runs[len(w.runs)-1].Trigger.Kind = c.trigger
			c.seen.Lease, c.seen.ForkHead = w.run().Lease(), "new"
			w.do(c.seen)
			same(t, "commit", w.Task.Work.Fork, c.want)
			same(t, "the thread is told", strings.Contains(w.run().Notes, "rewritten"), c.seen.ForkDropped && c.want == "old")
		})
	}
}

func TestANewPrefixRenamesOnlyUnpushedBranches(t *testing.T) {
	w := worldIn(t, InProgress)
	before := w.Task.Work
	w.Board.Settings.BranchPrefix = "bots"
	w.do(RemoteSeen{Lease: w.run().Lease()})
	same(t, "pushed", w.Task.Work, before)
	w.do(RemoteSeen{Lease: w.run().Lease(), Unpushed: true, Base: "release"})
	same(t, "unpushed", []string{w.Task.Work.PullBranch, w.Task.Work.Base}, []string{"bots/" + before.Slug + "-pr", "release"})
}

func TestApprovingAPushApprovesNoFork(t *testing.T) {
	w := worldIn(t, InProgress)
	w.Task.Work.Fork = "abc"
	w.finish(Ended{Unapproved: "abc", Why: "It rewrites bob's commits."})
	w.posted("undo something that people did")
	w.say(bob, "/agent approve")
	same(t, "approval", []any{w.Task.Work.ApprovedPush, w.Task.Work.UnapprovedFork(), w.run().Trigger.Kind}, []any{"abc", "abc", ByPublish})
}
