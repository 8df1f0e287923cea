package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

func TestOnlyPeopleWithWriteAccessSteerOrAreHeard(t *testing.T) {
	f := newFixture(t, "")
	f.issue.Comment(f.repo.AddMember("tess", githubsim.Triage), "@agent unheard")
	f.issue.Comment(f.sim.AddUser("mallory"), "@agent unheard")
	f.issue.Comment(f.sim.AddUser("other[bot]"), "@agent unheard")
	f.issue.CommentViaApp(f.alice, "@agent unheard")
	f.issue.Comment(f.repo.AddMember("bob", githubsim.Write), "an aside")
	f.settle()
	f.stands(resume.NeedInput, 1)

	f.issue.Comment(f.alice, "@agent go")
	f.settle()
	prompt, leftOut := f.prompt()
	equal(t, "unheard, aside, left out", []any{strings.Contains(prompt, "unheard"), strings.Contains(prompt, "an aside"), leftOut}, []any{false, true, 2})

	f.finishRun(resume.OtherFailure)
	f.repo.AddMember("alice", githubsim.None)
	f.issue.Comment(f.alice, "@agent again")
	f.settle()
	f.stands(resume.NeedInput, 2)
}

func TestLoginThatHasPassedToAMaintainerGrantsNothing(t *testing.T) {
	f := newFixture(t, "")
	earlierHolder := resume.Actor{ID: f.alice.ID + 1, Login: "alice", Kind: resume.Human}
	equal(t, "access", must(f.Access(f.ctx, must(f.store.Board(f.ctx, f.task().BoardID)), earlierHolder)), resume.NoAccess)
}

func TestMentionWaitsWhileGitHubCannotSay(t *testing.T) {
	for _, status := range []int{502, 422} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			f := newFixture(t, "")
			f.sim.Inject(githubsim.Fault{Path: "/permission", Status: status, Times: githubsim.Always})
			f.issue.Comment(f.alice, "@agent go")
			for range maxBlockingAttempts + 2 {
				f.pass(maxParkWait)
			}
			f.stands(resume.NeedInput, 1)
			f.sim.ClearFaults()
			f.pass(maxParkWait)
			f.stands(resume.InProgress, 2)
		})
	}
}

func TestStrangersAreCachedAndCapped(t *testing.T) {
	f := newFixture(t, "")
	for range 3 {
		f.issue.Comment(f.sim.AddUser("mallory"), "@agent go")
	}
	f.settle()
	equal(t, "look-ups for one stranger", f.lookUps(), 1)

	const past = 3
	for i := range strangerLookupBurst - 1 + past {
		f.issue.Comment(f.sim.AddUser(fmt.Sprint("stranger", i)), "@agent go")
	}
	f.issue.Comment(f.alice, "@agent go")
	f.settle()
	f.stands(resume.InProgress, 2)
	equal(t, "look-ups up to the cap, and the maintainer's", f.lookUps(), strangerLookupBurst+1)
	f.pass(time.Minute)
	equal(t, "look-ups once there is room", f.lookUps(), strangerLookupBurst+1+past)
}

func TestAllowlist(t *testing.T) {
	f := newFixture(t, "")
	for account, want := range map[string]bool{"acme": true, "other": false} {
		f.config.GitHub.AllowedAccounts = []string{account}
		issue := f.repo.OpenIssue(f.alice, "New", "")
		f.settle()
		_, err := f.find(issue.Number)
		equal(t, "has a task when only "+account+" is allowed", err == nil, want)
	}
}
