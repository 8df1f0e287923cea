package store

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

func version(id, body string, second int) resume.Comment {
	return resume.Comment{Kind: resume.IssueComment, ID: id, Author: maintainer, Body: body, UpdatedAt: dawn.Add(time.Duration(second) * time.Second)}
}

func (f *fixture) addComment(taskID string, c resume.Comment, edit bool) int64 {
	return inTx(f, func(tx *Tx) (int64, error) { return tx.AddComment(f.ctx, taskID, c, edit) })
}

func (f *fixture) bodies(after, through int64, most int) (bodies []string) {
	for _, c := range must(f.Record(f.ctx, f.taskID, after, through, most)) {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

func TestCommentVersions(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		for i, step := range []struct {
			comment resume.Comment
			edit    bool
			seq     int64
		}{
			{version("1", "one", 0), false, 1},
			{version("1", "one", 0), false, 1}, // redelivered
			{version("2", "two, edited", 5), true, 2},
			{version("2", "two", 1), false, 2},        // overtaken by its edit
			{version("1", "one, edited", 0), true, 3}, // within the same second
			{version("2", "two, edited", 9), true, 2}, // changed, and changed back
			{version("2", "in between", 7), true, 2},
		} {
			if got := f.addComment(f.taskID, step.comment, step.edit); got != step.seq {
				t.Errorf("step %d: got seq %d, want %d", i, got, step.seq)
			}
		}
		equal(t, "before the edit", f.bodies(0, 2, 9), []string{"one", "two, edited"})
		equal(t, "now", f.bodies(0, 3, math.MaxInt), []string{"two, edited", "one, edited"})
		equal(t, "the newest", f.bodies(0, 3, 1), []string{"one, edited"})
		equal(t, "the unseen", f.bodies(2, 3, 9), []string{"one, edited"})

		f.update(func(tx *Tx) error {
			return errors.Join(tx.DeleteComment(f.ctx, f.taskID, version("1", "", 0)), tx.DeleteComment(f.ctx, f.taskID, version("3", "", 0)))
		})
		late := version("3", "@agent overtaken by its deletion", 20)
		f.addComment(f.taskID, late, false)
		f.addComment(f.taskID, version("1", "a late edit", 20), true)
		equal(t, "after deletions", f.bodies(0, 9, 9), []string{"two, edited"})
		equal(t, "its earlier version too", f.bodies(0, 2, 9), []string{"two, edited"})

		mention := version("4", "@agent hello", 20)
		for _, step := range []struct {
			comment *resume.Comment
			want    string
		}{{&late, "the comment has been deleted"}, {&mention, "the task has no session"}, {&mention, "the comment was dealt with before"}} {
			equal(t, "outcome", f.decide(f.taskID, resume.Activity{Kind: resume.Commented, Sender: maintainer, Comment: step.comment}).Outcome, step.want)
		}
	})
}

func TestItemTextFollowsTheNewestPayload(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		see := func(title string, minute time.Duration) string {
			return f.seeItem(appRepo, resume.Item{Number: 1, Title: title, UpdatedAt: dawn.Add(minute * time.Minute)}).Title
		}
		equal(t, "titles", []string{see("Add login", 2), see("In between", 1), see("Add SSO", 3), see("", 4)},
			[]string{"Add login", "Add login", "Add SSO", "Add SSO"})
	})
}

func TestOurPullRequestBelongsToItsIssue(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		branch := f.request(f.taskID, "start", "").Task.Work.PullBranch
		marker, bot := resume.Marker("pull:"+f.taskID), resume.Actor{Kind: resume.Bot}
		ours := func(item resume.Item) bool {
			item.Title = "A pull request"
			return f.seeItem(appRepo, item).ID == f.taskID
		}
		equal(t, "by head", ours(resume.Item{Number: 2, Pull: &resume.PullInfo{HeadRepoID: appRepo.ID, HeadRef: branch}}), true)
		equal(t, "by marker", ours(resume.Item{Number: 2, Pull: &resume.PullInfo{}, Body: marker, Author: bot}), true)
		equal(t, "a fork's branch", ours(resume.Item{Number: 3, Pull: &resume.PullInfo{HeadRepoID: 9, HeadRef: branch}}), false)
		equal(t, "a person's marker", ours(resume.Item{Number: 4, Pull: &resume.PullInfo{}, Body: marker, Author: maintainer}), false)
		f.decide(f.taskID, resume.PullOpened{Number: 2})
		equal(t, "by number", ours(resume.Item{Number: 2, Pull: &resume.PullInfo{}}), true)
		equal(t, "title", must(f.TaskByNumber(f.ctx, f.boardID, 2)).Title, "Add login")
	})
}

func TestTransfer(t *testing.T) {
	lib := resume.Repo{ID: 2, Name: "acme/lib"}
	transfer := func(f *fixture) resume.Task {
		f.decide(f.taskID, resume.Activity{Kind: resume.ItemTransferred, Item: resume.Item{Number: 1}, MovedTo: &resume.Place{Repo: lib, Number: 7}})
		return must(f.TaskByNumber(f.ctx, "2", 7))
	}
	t.Run("to a free place", func(t *testing.T) {
		onBothDatabases(t, func(t *testing.T, f *fixture) {
			f.seeRepo(lib, bigID)
			run := f.startRun(f.taskID)
			question := f.decide(f.taskID, resume.Ask{Lease: run.Lease(), Text: "Which?"}).Questions[0]
			f.update(func(tx *Tx) error {
				return tx.SaveCheckpoint(f.ctx, must(tx.Task(f.ctx, f.taskID)), Checkpoint{Head: "a"})
			})
			task := transfer(f)
			equal(t, "ids", []string{task.ID, must(f.Run(f.ctx, run.ID)).BoardID, must(f.Question(f.ctx, question.ID)).BoardID}, []string{f.taskID, "2", "2"})
			failsWith(t, "the old place", errOf(f.TaskByNumber(f.ctx, f.boardID, 1)), ErrNotFound)
			failsWith(t, "the old repository's commits", errOf(f.Checkpoint(f.ctx, task)), ErrNotFound)
		})
	})
	t.Run("overtaken by events at the new place", func(t *testing.T) {
		onBothDatabases(t, func(t *testing.T, f *fixture) {
			f.addComment(f.taskID, version("1", "before", 0), false)
			early, answer := f.seeItem(lib, resume.Item{Number: 7, Title: "Add login"}), version("2", "after", 1)
			answer.Seq = f.addComment(early.ID, answer, false)
			f.update(func(tx *Tx) error {
				return tx.Enqueue(f.ctx, early.ID, "g", resume.Activity{Kind: resume.Commented, Comment: &answer})
			})
			equal(t, "task", transfer(f).ID, f.taskID)
			equal(t, "record", f.bodies(0, 9, 9), []string{"before", "after"})
			equal(t, "the waiting comment's seq", must(f.NextEvent(f.ctx, f.taskID)).Activity.Comment.Seq, 2)
		})
	})
	t.Run("overtaken by work at the new place", func(t *testing.T) {
		onBothDatabases(t, func(t *testing.T, f *fixture) {
			early := f.seeItem(lib, resume.Item{Number: 7, Title: "Add login"})
			f.startRun(early.ID)
			f.startRun(f.taskID)
			equal(t, "task", transfer(f).ID, early.ID)
			left, history := must(f.Task(f.ctx, f.taskID)), must(f.History(f.ctx, f.taskID))
			equal(t, "the other's number, column and last change",
				[]any{left.Number, left.Column, history[len(history)-1].Action}, []any{1, resume.NeedInput, "left_behind"})
		})
	})
}

func TestCheckpointsAndTranscripts(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		task := must(f.Task(f.ctx, f.taskID))
		for _, want := range []Checkpoint{{Head: "a", Commit: "b", Bundle: []byte{0, 0xff}}, {Head: "c", Commit: "d"}} {
			transcript := Transcript{Ref: want.Head, Version: want.Commit, Data: []byte{0}}
			f.update(func(tx *Tx) error {
				return errors.Join(tx.SaveCheckpoint(f.ctx, task, want), tx.SaveTranscript(f.ctx, task.ID, transcript))
			})
			equal(t, "checkpoint", must(f.Checkpoint(f.ctx, task)), want)
			equal(t, "transcript", must(f.Transcript(f.ctx, task.ID, resume.Session{Ref: want.Head})), transcript)
		}
		failsWith(t, "a replaced session", errOf(f.Transcript(f.ctx, task.ID, resume.Session{Ref: "a"})), ErrNotFound)
		f.update(func(tx *Tx) error { return tx.DeleteCheckpoint(f.ctx, task) })
		failsWith(t, "a deleted checkpoint", errOf(f.Checkpoint(f.ctx, task)), ErrNotFound)
	})
}

func TestLateEventFindsATransferredTask(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		lib := resume.Repo{ID: 2, Name: "acme/lib"}
		f.seeRepo(lib, bigID)
		f.decide(f.taskID, resume.Activity{Kind: resume.ItemTransferred, Item: resume.Item{Number: 1}, MovedTo: &resume.Place{Repo: lib, Number: 7}})
		equal(t, "task", f.seeItem(appRepo, resume.Item{Number: 1, Title: "Add login"}).ID, f.taskID)
	})
}

func TestAnotherBotsCopyOfOurMarkerCountsForNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		bot, run := resume.Actor{Kind: resume.Bot}, f.startRun(f.taskID)
		key := "question:" + f.decide(f.taskID, resume.Ask{Lease: run.Lease(), Text: "Push?", Options: []resume.Option{{Label: "Yes"}}}).Questions[0].ID
		for out, err := f.ClaimWrite(f.ctx, f.taskID, time.Minute); err == nil; out, err = f.ClaimWrite(f.ctx, f.taskID, time.Minute) {
			out.RemoteID = 41
			check(f.Settle(f.ctx, out))
		}
		tick := func(commentID string) int {
			return len(f.decide(f.taskID, resume.Activity{
				Kind: resume.CommentEdited, At: dawn, Sender: maintainer, Item: resume.Item{Number: 1}, Previous: new(resume.Marker(key) + "\n- [ ] Retry"),
				Comment: &resume.Comment{Kind: resume.IssueComment, ID: commentID, Author: bot, Body: resume.Marker(key) + "\n- [x] Retry"},
			}).Questions)
		}
		equal(t, "answers from the copy, then from our comment", []int{tick("42"), tick("41")}, []int{0, 1})

		pull := resume.Item{Number: 9, Author: bot, Body: resume.Marker("pull:" + f.taskID), Pull: &resume.PullInfo{HeadRepoID: appRepo.ID, HeadRef: "bump"}}
		equal(t, "the task of its pull request", f.seeItem(appRepo, pull).Number, 9)
	})
}

func TestATranscriptOfAnySizeComesBackWhole(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		task := must(f.Task(f.ctx, f.taskID))
		for _, size := range []int{3<<20 + 1, 2 << 20, 1 << 20, 1} {
			want := Transcript{Ref: "a", Version: NewID(), Data: make([]byte, size)}
			must(rand.NewChaCha8([32]byte{byte(size >> 20)}).Read(want.Data))
			f.update(func(tx *Tx) error { return tx.SaveTranscript(f.ctx, task.ID, want) })
			if got := must(f.Transcript(f.ctx, task.ID, resume.Session{Ref: "a"})); !bytes.Equal(got.Data, want.Data) {
				t.Errorf("%d bytes came back as %d others", size, len(got.Data))
			}
		}
	})
}
