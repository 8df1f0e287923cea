package api_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/testenv"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func onBothDatabases(t *testing.T, test func(*testing.T, *world)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newWorld(t, setup{})) })
	t.Run("postgres", func(t *testing.T) { test(t, newWorld(t, setup{store: store.Options{URL: testenv.Postgres(t)}})) })
}

func TestOnlyAPersonsMentionResumes(t *testing.T) {
	w := newWorld(t, setup{})
	board := w.board("notes")
	task := w.task(board)
	path := "/api/tasks/" + task.ID
	for _, empty := range []string{`"agent_session":null`, `"process":null`, `"comments":[]`, `"runs":[]`, `"history":[]`} {
		if body := w.expect(200, "GET "+path, "").Body.String(); !strings.Contains(body, empty) {
			t.Errorf("a new task lacks %s: %s", empty, body)
		}
	}
	w.expect(200, "PATCH /api/projects/"+board.ID, `{"resume_mode":"auto"}`)
	w.refused(409, "POST "+path+"/commands", `{"verb":"resume"}`, "no agent session")
	w.refused(400, "POST "+path+"/commands", `{"verb":"resmue"}`, "/agent resume")
	w.link(task)
	w.command(task, " Block ", "What should I do?")

	result := read[wire.Result](w, 201, "POST "+path+"/comments", `{"body":"@agent go on","as":"agent"}`)
	equal(t, "column after an agent's mention", result.Task.Column, resume.NeedInput)
	result = read[wire.Result](w, 201, "POST "+path+"/comments", `{"body":"@agent Use JWT"}`)
	equal(t, "run", result.Run.Status, resume.Queued)

	detail := get[wire.TaskDetail](w, path)
	last := detail.History[len(detail.History)-1]
	equal(t, "action", last.Action, "auto_resumed")
	equal(t, "trigger", last.Metadata.TriggerComment, result.Comment.ID)
	equal(t, "comments, without notes", len(detail.Comments), 2)
	equal(t, "authors", detail.Comments[0].AuthorType+" "+detail.Comments[1].AuthorType, "agent human")
	equal(t, "session", detail.Session.Tool+" "+detail.Session.RefType, "claude uuid")
}

func TestReferencesAsPeopleTypeThem(t *testing.T) {
	w := newWorld(t, setup{github: true})
	resolve := func(ref string) string { return "GET /api/resolve/task?ref=" + url.QueryEscape(ref) }
	local := w.task(w.board("My Notes"))
	for _, ref := range []string{"WRK-1", " wrk - 1\r\n", strings.ToUpper(local.ID)} {
		equal(t, ref, read[wire.Task](w, 200, resolve(ref), "").ID, local.ID)
	}
	equal(t, "board", get[wire.Board](w, "/api/resolve/project?ref=+my+notes").ID, local.BoardID)

	repo, boardID := w.repo("acme/app")
	repo.OpenIssue(repo.Owner, "Add login", "")
	w.refused(404, resolve("acme/app#1"), "", "has reached this server")
	issue := read[wire.Task](w, 200, "POST /api/resolve/task", `{"ref":"acme/app#1"}`)
	equal(t, "title", issue.Title, "Add login")
	w.update(func(tx *store.Tx) error {
		state, err := tx.State(t.Context(), issue.ID, resume.Due{})
		if err != nil {
			return err
		}
		opened := state.Task
		opened.Work.PullNumber = 7
		return tx.Apply(t.Context(), state, resume.Decision{Task: opened})
	})
	for _, ref := range []string{" ACME/App #1 ", "https://github.com/acme/app/issues/1#issuecomment-5", "acme/app#7", "https://github.com/acme/app/pull/7/files"} {
		equal(t, ref, read[wire.Task](w, 200, resolve(ref), "").ID, issue.ID)
	}
	equal(t, "board", get[wire.Board](w, "/api/resolve/project?ref=https://github.com/Acme/app.git").ID, boardID)
	for _, ref := range []string{"", "WRK-2", "WRK-0", "XYZ-1", "acme/app#0", "acme/app#99", "acme/other#1", "WRK-99999999999999999999", "\x00"} {
		w.expect(404, "POST /api/resolve/task", asJSON(wire.Reference{Ref: ref}))
	}

	closed := repo.OpenIssue(repo.Owner, "Old", "")
	closed.Close(repo.Owner)
	equal(t, "a closed issue's column", read[wire.Task](w, 200, "POST /api/resolve/task", asJSON(wire.Reference{Ref: closed.Ref()})).Column, resume.Done)
	moved := repo.OpenIssue(repo.Owner, "Moved", "")
	elsewhere, _ := w.repo("acme/secret")
	moved.Transfer(repo.Owner, elsewhere)
	w.expect(404, "POST /api/resolve/task", fmt.Sprintf(`{"ref":"acme/app#%d"}`, moved.Number))
	w.sim.Inject(githubsim.Fault{Path: "/issues/", Times: githubsim.Always})
	w.expect(503, "POST /api/resolve/task", `{"ref":"acme/app#50"}`)
}

func TestTasksPageByColumn(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		board := w.board("notes")
		for i := range 7 {
			if task := w.task(board); i%2 == 0 {
				w.command(task, "block", "Which?")
			}
		}
		path := "/api/projects/" + board.ID + "/tasks"
		for query, want := range map[string]string{"?limit=3": "1234567 in 3", "?limit=2&column=Need-Input": "1357 in 2", "?column=done": " in 1"} {
			tasks, count := pages[wire.Task](w, path+query)
			var got string
			for _, task := range tasks {
				got += fmt.Sprint(task.Number)
			}
			equal(t, query, fmt.Sprintf("%s in %d", got, count), want)
		}
		for _, query := range []string{"?limit=0", "?limit=1001", "?after=x", "?column=doing"} {
			w.expect(400, "GET "+path+query, "")
		}
	})
}

func TestLinkedRefIsNeverAFlag(t *testing.T) {
	w := newWorld(t, setup{})
	task := w.task(w.board("notes"))
	path := "/api/tasks/" + task.ID
	for _, link := range []wire.Link{
		{Tool: "claude", Ref: "--help", WorkingDir: "/src"}, {Tool: "mine", Ref: "../x", WorkingDir: "/src"}, {Tool: "claude", WorkingDir: "/src"},
		{Ref: "a", WorkingDir: "/src"}, {Tool: "claude", Ref: "a", WorkingDir: "src"}, {Tool: "claude", Ref: "a", WorkingDir: "/a\nb"},
	} {
		w.expect(400, "PUT "+path+"/session", asJSON(link))
	}
	w.refused(409, "GET "+path+"/resume-command", "", "bot session link WRK-1")
	result := read[wire.Result](w, 200, "PUT "+path+"/session", `{"tool":"claude","ref":"abc","working_dir":"/src"}`)
	equal(t, "warned of the ref's form", strings.Contains(result.Reply, "UUID"), true)
	w.link(task)
	command := get[wire.ResumeCommand](w, path+"/resume-command")
	equal(t, "command", command.WorkingDir+" "+strings.Join(command.Argv, " "), "/src/app claude --resume "+sessionRef)
}

func TestWhySaysWhatWouldMoveTheTask(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		task := w.task(w.board("notes"))
		next := func(want string) wire.Why {
			t.Helper()
			why := get[wire.Why](w, "/api/tasks/"+task.ID+"/why")
			if !strings.Contains(why.Next, want) {
				t.Errorf("got %q, want %q in it", why.Next, want)
			}
			return why
		}
		next("bot session link WRK-1")
		w.link(task)
		w.command(task, "block", "Which?")
		w.expect(201, "POST /api/tasks/"+task.ID+"/comments", `{"body":"@agent JWT"}`)
		equal(t, "outcome", next("`/agent answer TEXT` resumes it. A mention does not").Deliveries[0].Outcome, "the resume mode is command")
		w.command(task, "mode", "manual")
		next("bot resume WRK-1")
		w.command(task, "mode", "auto")
		next("A mention of `@agent`")
		w.command(task, "answer", "JWT")

		w.update(func(tx *store.Tx) error {
			return tx.Enqueue(t.Context(), task.ID, "guid", resume.Activity{Kind: resume.Labeled})
		})
		write := must(w.store.ClaimWrite(t.Context(), task.ID, time.Minute))
		write.Problem, write.RetryAt = "the hook is down", time.Now().Add(time.Hour)
		equal(t, "settling", w.store.Settle(t.Context(), write), nil)
		why := next("queued")
		equal(t, "waiting", why.Waiting[0].DeliveryID, "guid")
		equal(t, "trouble", why.Troubles[0].Problem, "the hook is down")
		equal(t, "retried", why.Troubles[0].RetryAt != nil, true)
	})
}

func BenchmarkTaskPage(b *testing.B) {
	w := newWorld(b, setup{})
	board := w.board("notes")
	w.update(func(tx *store.Tx) (err error) {
		for i := 0; i < 100_000 && err == nil; i++ {
			_, err = tx.CreateLocalTask(b.Context(), board.ID, "Add login", "")
		}
		return err
	})
	for _, column := range []resume.Column{"", resume.Todo, resume.NeedInput} {
		b.Run("column="+string(column), func(b *testing.B) {
			for b.Loop() {
				must(w.store.TasksAfter(b.Context(), board.ID, column, 1000, 100))
			}
		})
	}
}
