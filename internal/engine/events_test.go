package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestOrdinaryCommentIsOnlyStored(t *testing.T) {
	f := newFixture(t, "")
	f.issue.Comment(f.alice, "Thanks, `@agent` did well")
	f.intake(f.deliveries()...)
	_, err := f.store.NextEvent(f.ctx, f.taskID)
	equal(t, "nothing waits, and it is in the record", []any{errors.Is(err, store.ErrNotFound), f.task().Seq}, []any{true, int64(1)})
}

func TestBadEventBlocksNoOther(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, f *fixture) {
		check(f.store.Update(f.ctx, func(tx *store.Tx) error {
			return tx.Enqueue(f.ctx, f.taskID, "bad", resume.Activity{Kind: resume.ItemTransferred}) // to nowhere
		}))
		f.issue.Comment(f.alice, "@agent go")
		for range maxBlockingAttempts + 1 {
			f.pass(maxRetryWait)
		}
		f.stands(resume.InProgress, 2)
	})
}

func TestFiftyMentionsDeliveredTwiceStartOneRun(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		for i := range 50 {
			f.issue.Comment(f.alice, fmt.Sprint("@agent mention ", i))
		}
		var duplicates atomic.Int64
		var all sync.WaitGroup
		for i, d := range slices.Repeat(f.deliveries(), 2) {
			all.Go(func() {
				if must(f.Intake(f.ctx, d)) {
					duplicates.Add(1)
				}
				if i%25 == 0 { // repeated jobs
					check(f.ApplyEvents(f.ctx, f.taskID))
				}
			})
		}
		all.Wait()
		f.settle()
		f.stands(resume.InProgress, 2)
		prompt, _ := f.prompt()
		equal(t, "duplicates, and mentions in the prompt", []int{int(duplicates.Load()), strings.Count(prompt, "@agent mention")}, []int{50, 50})
	})
}

func TestTwentyRacingAnswersGiveOne(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.submit(request("block", "Which?"))
		var all sync.WaitGroup
		for i := range 20 {
			all.Go(func() {
				switch text := fmt.Sprint("choice ", i); i % 3 {
				case 0:
					if _, err := f.Submit(f.ctx, f.taskID, request("answer", text)); !Refused(err, resume.Conflict) {
						check(err)
					}
				case 1:
					_, _, err := f.Comment(f.ctx, f.taskID, NewComment{By: operator, Body: "@agent " + text})
					check(err)
				default:
					check(f.ApplyEvents(f.ctx, f.taskID))
				}
			})
			if i%3 == 1 {
				f.issue.Comment(f.alice, "/agent answer mine")
				f.intake(f.deliveries()...)
			}
		}
		all.Wait()
		f.settle()
		f.stands(resume.InProgress, 2)
		answers := slices.DeleteFunc(must(f.store.History(f.ctx, f.taskID)), func(e resume.HistoryEntry) bool { return e.Action != "answered" })
		equal(t, "answers", len(answers), 1)
	})
}

func (f *fixture) openPull(branch string) *githubsim.PullRequest {
	must(f.repo.Push(f.alice, branch, "Work", githubsim.Files{"a.go": branch}))
	return must(f.repo.OpenPullRequest(f.sim.Bot, githubsim.NewPullRequest{Title: "Work", Head: branch}))
}

func TestOneReviewIsOneRun(t *testing.T) {
	for first := range 3 {
		t.Run(fmt.Sprint("delivery ", first, " comes first"), func(t *testing.T) {
			f := newFixture(t, "")
			f.submit(request("resume", ""))
			f.finishRun("")
			pull := f.openPull(f.task().Work.PullBranch) // its number is not stored
			f.settle()
			pull.Review(f.alice, githubsim.ChangesRequested, "remark 0",
				githubsim.DiffComment{Path: "a.go", Line: 1, Body: "@agent remark 1"}, githubsim.DiffComment{Path: "a.go", Line: 1, Body: "@agent remark 2"})
			deliveries := f.deliveries()
			f.intake(deliveries[first])
			f.settle()
			prompt, _ := f.prompt()
			equal(t, "remarks and places", []int{strings.Count(prompt, "remark "), strings.Count(prompt, `file="a.go" line="1"`)}, []int{3, 2})
			for _, c := range must(f.store.Record(f.ctx, f.taskID, 0, f.task().Seq, 9)) {
				if c.Kind == resume.DiffComment {
					equal(t, "a top comment's thread", fmt.Sprint(c.ThreadID), c.ID)
				}
			}
			f.finishRun("")
			f.intake(deliveries...)
			f.settle()
			f.stands(resume.Review, 3)
			equal(t, "the pull request's task", must(f.find(pull.Number)).ID, f.taskID)
		})
	}
}

func TestFailedChecks(t *testing.T) {
	f := newFixture(t, "")
	f.submit(request("resume", ""))
	f.finishRun("")
	ours, other := f.openPull(f.task().Work.PullBranch), f.openPull("other")
	f.deliveries() // lost
	for _, pull := range []*githubsim.PullRequest{ours, other} {
		pull.CompleteCheck(githubsim.Check{Name: "test", Conclusion: "failure", Annotations: []githubsim.Annotation{{Path: "a.go", Line: 3, Message: "boom"}}})
	}
	f.settle()
	prompt, _ := f.prompt()
	_, err := f.find(other.Number)
	equal(t, "the annotation is given, and the other makes no task", []bool{strings.Contains(prompt, "a.go:3: boom"), errors.Is(err, store.ErrNotFound)}, []bool{true, true})
}

func TestLabelAddedAgainCountsOnceOurOwnWritesAreDone(t *testing.T) {
	f := newFixture(t, "")
	check(f.store.Update(f.ctx, func(tx *store.Tx) error {
		return tx.ChangeBoard(f.ctx, f.task().BoardID, func(own *resume.Overrides) { own.FollowUp = new(false) })
	}))
	f.submit(request("resume", ""))
	f.finishRun("")
	f.issue.Label(f.alice, "need-input")
	f.deliveries() // overtaken
	f.issue.Comment(f.alice, "@agent go")
	f.settle()
	f.stands(resume.Review, 2)

	for must(f.store.Unsent(f.ctx, f.taskID, resume.LabelsKey)) {
		check(f.store.Settle(f.ctx, must(f.store.ClaimWrite(f.ctx, f.taskID, time.Minute))))
	}
	f.issue.Comment(f.alice, "@agent go")
	f.settle()
	f.stands(resume.InProgress, 3)
}

func TestSuspensionStopsRuns(t *testing.T) {
	f := newFixture(t, "")
	f.submit(request("resume", ""))
	f.repo.Suspend()
	f.settle()
	f.stands(resume.NeedInput, 2)
	f.repo.Unsuspend()
	f.issue.Comment(f.alice, "@agent go")
	f.settle()
	f.stands(resume.InProgress, 3)
}

func TestLeaseExpiresUnlessThisProcessHoldsIt(t *testing.T) {
	f := newFixture(t, "")
	f.submit(request("resume", ""))
	run := f.claim()
	release := f.Hold(run.Lease())
	f.pass(time.Hour)
	must(f.Renew(f.ctx, run, resume.Progress{}, []store.LogLine{{Text: "awake"}}, nil))
	release()
	f.pass(time.Hour)
	_, err := f.Renew(f.ctx, run, resume.Progress{}, []store.LogLine{{Text: "too late"}}, nil)
	equal(t, "lease lost, status and log lines", []any{Refused(err, resume.LeaseLost), must(f.store.Run(f.ctx, run.ID)).Status, len(must(f.store.Log(f.ctx, run.ID, 0, 9)))},
		[]any{true, resume.Queued, 1})
}

func TestAppNameIsAMentionEvenWhileGitHubIsDown(t *testing.T) {
	f := newFixture(t, "")
	check(f.LearnAppName(f.ctx))
	f.sim.Inject(githubsim.Fault{Times: githubsim.Always})
	restarted := New(Options{Store: f.store, GitHub: f.github, Config: f.config})
	equal(t, "GitHub answered", restarted.LearnAppName(f.ctx) == nil, false)
	equal(t, "mention", restarted.Names().Read("@"+f.sim.App.Slug+" go").Mention, true)
}
