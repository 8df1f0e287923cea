package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// firstRelease is a database as the first release wrote it. Every release must
// open it, so it is never regenerated.
const firstRelease = "testdata/first-release.db"

// openFirstRelease opens a copy, a month after it was written. The fixture's task is the one that waits.
func openFirstRelease(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, ctx: t.Context()}
	f.opts = Options{DataDir: t.TempDir(), Now: func() time.Time { return dawn.AddDate(0, 1, 0) }}
	check(os.WriteFile(SQLitePath(f.opts.DataDir), must(os.ReadFile(firstRelease)), 0o600))
	f.Store = f.open()
	f.boardID = must(f.BoardByName(f.ctx, "acme/app")).ID
	f.taskID = must(f.TaskByNumber(f.ctx, f.boardID, 1)).ID
	return f
}

func each[T any](list []T, show func(T) string) (shown []string) {
	for _, item := range list {
		shown = append(shown, show(item))
	}
	return shown
}

func TestFirstReleaseReadsBack(t *testing.T) {
	f := openFirstRelease(t)
	equal(t, "boards", each(must(f.Boards(f.ctx)), func(b resume.Board) string {
		return fmt.Sprint(b.TaskName(1), " ", b.Status, " ", b.InstallationID, " ", b.Settings.Mode, " ", b.Settings.Agent)
	}), []string{"acme/app#1 active 1099511627776 auto mine", "WRK-1 active 0 command "})

	task := must(f.Task(f.ctx, f.taskID))
	equal(t, "task", []any{task.Title, task.Column, task.Owner, task.Work.Branch, task.Phase(), task.Process.Template, task.Spent.CostUSD},
		[]any{"Add login", resume.NeedInput, "alice", "agent/1-add-login", "build", "plan-build-review", 0.75})
	equal(t, "history", each(must(f.History(f.ctx, task.ID)), func(e resume.HistoryEntry) string { return e.Action }),
		[]string{"started", "paused", "answered", "resumed", "approval_requested", "approved", "stage_changed", "resumed", "paused"})
	equal(t, "record", each(must(f.Record(f.ctx, task.ID, 0, task.Seq, 99)), func(c resume.Comment) string { return c.Author.Login + ": " + c.Body }),
		[]string{"alice: Keep it small — no new tables.", "alice: Question: Which auth?\n\nAnswer: JWT (jwt)", "mine: The plan is ready."})
	equal(t, "questions", each(must(f.Questions(f.ctx, task.ID)), func(q resume.Question) string {
		return fmt.Sprint(q.Text, "|", len(q.Options), "|", q.Status, "|", q.Answer(), "|", q.RespondedBy.Login)
	}), []string{"Which auth?|2|answered|JWT|alice", "How long should a token last?|2|pending||"})
	equal(t, "runs", each(must(f.Runs(f.ctx, task.ID)), func(r resume.Run) string { return fmt.Sprint(r.Slot, " ", r.Trigger.Kind, " ", r.Status) }),
		[]string{"plan/mine start paused", "plan/mine answer completed", "build/mine stage paused"})
	equal(t, "log", must(f.Log(f.ctx, task.LastRunID, 0, 99)), []LogLine{{N: 1, At: dawn, Kind: "message", Text: "Writing login.go"}})
	equal(t, "deliveries", each(must(f.DeliveryLog(f.ctx, task.ID, Position{}, 99)), func(d Delivery) string { return d.Event }), []string{"issue_comment"})

	local := must(f.TaskByNumber(f.ctx, must(f.BoardByPrefix(f.ctx, "WRK")).ID, 1))
	session, _ := local.Session()
	equal(t, "local task", []any{local.Title, local.Column, session.Tool, session.Linked(), session.RefType()}, []any{"Tidy up", resume.Todo, "claude", true, "uuid"})
	equal(t, "waiting event", must(f.NextEvent(f.ctx, task.ID)).Activity.Label, "agent")
	equal(t, "labels are owed", must(f.Unsent(f.ctx, task.ID, resume.LabelsKey)), true)
}

func TestFirstReleaseLosesNoField(t *testing.T) {
	f := openFirstRelease(t)
	for query, typ := range map[string]reflect.Type{
		"SELECT overrides FROM boards": reflect.TypeFor[resume.Overrides](),
		"SELECT doc FROM tasks":        reflect.TypeFor[resume.Task](),
		"SELECT doc FROM comments":     reflect.TypeFor[resume.Comment](),
		"SELECT doc FROM history":      reflect.TypeFor[resume.HistoryEntry](),
		"SELECT doc FROM runs":         reflect.TypeFor[resume.Run](),
		"SELECT doc FROM questions":    reflect.TypeFor[resume.Question](),
		"SELECT doc FROM events":       reflect.TypeFor[resume.Activity](),
		"SELECT doc FROM writes":       reflect.TypeFor[resume.Write](),
	} {
		t.Run(typ.Name(), func(t *testing.T) {
			rows, count := must(f.readDB.QueryContext(f.ctx, query)), 0
			defer rows.Close()
			for ; rows.Next(); count++ {
				var doc []byte
				check(rows.Scan(&doc))
				strict := json.NewDecoder(bytes.NewReader(doc))
				strict.DisallowUnknownFields()
				if err := strict.Decode(reflect.New(typ).Interface()); err != nil {
					t.Error(err)
				}
			}
			check(rows.Err())
			equal(t, "it has rows", count > 0, true)
		})
	}
}

func TestFirstReleaseResumes(t *testing.T) {
	f := openFirstRelease(t)
	d := f.request(f.taskID, "answer", "A day")
	equal(t, "the answer", []any{d.Task.Column, d.Questions[0].Response, d.Runs[0].Slot}, []any{resume.InProgress, "24h", "build/mine"})

	saved := checkpoint.Checkpoint(must(f.Checkpoint(f.ctx, d.Task)))
	tree := firstReleaseTree(t, saved)
	equal(t, "uncommitted work", string(must(os.ReadFile(filepath.Join(tree.Dir, "login.go")))), "package app\n")
	equal(t, "artifacts", must(tree.Artifacts()), []string{".reprise/plan/plan.md"})

	session, home := d.Task.SessionOf(d.Runs[0]), t.TempDir()
	mine := must(agent.New(agent.Spec{Name: session.Tool, Start: []string{"my-agent"}}, nil))
	check(mine.Restore(f.ctx, nil, agent.Session{Ref: session.Ref, Dir: tree.Dir, Home: home}, must(f.Transcript(f.ctx, f.taskID, session)).Data))
	equal(t, "conversation", string(must(os.ReadFile(filepath.Join(home, "state", "turns.txt")))), "I asked how long a token should last.\n")
}

// firstReleaseTree opens the waiting task's tree. Its repository is made anew, with the same first commit each time.
func firstReleaseTree(t *testing.T, saved checkpoint.Checkpoint) *worktree.Tree {
	origin := t.TempDir()
	cmd := exec.Command("sh", "-ec", "git init -q --template= -b main; echo App >README; git add .; git commit -qm Start")
	cmd.Dir, cmd.Env = origin, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=alice", role+"_EMAIL=alice@example.com", role+"_DATE=2026-03-01T12:00:00Z")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("making the repository: %v\n%s", err, out)
	}
	mirror := must(worktree.OpenMirror(t.Context(), must(filepath.EvalSymlinks(t.TempDir())), worktree.Remote{URL: origin}))
	return must(mirror.Open(t.Context(), worktree.Task{
		Slug: "1-add-login", Branch: "agent/1-add-login", PullBranch: "agent/1-add-login-pr", Shelf: checkpointShelf{saved: saved},
		Sandbox: worktree.Sandbox{Exec: git.Unconfined, Env: git.CleanEnv()}, Author: worktree.Author{Name: "app[bot]", Email: "app@example.com"},
	}))
}

// checkpointShelf holds a checkpoint and no save, as the first release left it.
type checkpointShelf struct {
	worktree.Shelf
	saved checkpoint.Checkpoint
}

func (s checkpointShelf) Look(context.Context) (worktree.Ledger, string, error) {
	return worktree.Ledger{}, s.saved.Commit, nil
}

func (s checkpointShelf) Checkpoint(context.Context) (checkpoint.Checkpoint, error) {
	return s.saved, nil
}

func TestAForkThatWaitedForApprovalStillWaits(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, f *fixture) {
		f.queueRun(f.taskID)
		f.seeRepo(resume.Repo{ID: 7, Name: "acme/other"}, bigID)
		other := f.seeItem(resume.Repo{ID: 7, Name: "acme/other"}, resume.Item{Number: 2, Title: `"work":{"slug":`}).ID
		f.queueRun(other)
		want, wantOther := must(f.Task(f.ctx, f.taskID)), must(f.Task(f.ctx, other))
		f.update(func(tx *Tx) error { return tx.SetValue(f.ctx, "fork:"+other, "abc123") })

		must(f.writeDB.ExecContext(f.ctx, string(must(migrations.ReadFile("migrations/00007_fork_in_task.sql")))))
		wantOther.Work.Fork = "abc123"
		equal(t, "the fork's task", must(f.Task(f.ctx, other)), wantOther)
		equal(t, "it may not push", wantOther.Work.UnapprovedFork(), "abc123")
		equal(t, "another task", must(f.Task(f.ctx, f.taskID)), want)
		equal(t, "the old value", must(f.Value(f.ctx, "fork:"+other)), "")
	})
}
