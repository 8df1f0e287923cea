package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/client"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestTheFirstAnswerWins(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		board, other := w.board("notes"), w.board("other")
		task := w.task(board)
		run := w.running(task)
		asked := w.submit(task, resume.Ask{Lease: run.Lease(), Text: "Which?", Options: []resume.Option{{Label: "JWT", Value: "jwt"}, {Label: "Sessions"}}})
		id := asked.Questions[0].ID
		respond := func(b wire.Board) string { return "POST /api/projects/" + b.ID + "/agent-questions/" + id + "/respond" }

		w.refused(409, respond(board), `{"response":"1"}`, "still finishing")
		w.submit(task, resume.Ended{Lease: run.Lease(), Read: true})
		w.expect(400, respond(board), `{"response":" "}`)
		w.expect(400, respond(board), `{}`)
		w.expect(404, respond(other), `{"response":"1"}`)
		paused := get[wire.Run](w, "/api/projects/"+board.ID+"/agent-runs/"+run.ID)
		equal(t, "run", fmt.Sprint(paused.Status, " ", paused.Reason, " ", *paused.QuestionID), "paused awaiting_user_input "+id)

		var accepted, conflicts atomic.Int32
		var racers sync.WaitGroup
		for range 20 {
			racers.Go(func() {
				switch w.do(respond(board), `{"response":"1"}`).Code {
				case 202:
					accepted.Add(1)
				case 409:
					conflicts.Add(1)
				}
			})
		}
		racers.Wait()
		equal(t, "202s and 409s", [2]int32{accepted.Load(), conflicts.Load()}, [2]int32{1, 19})
		runs := get[wire.TaskDetail](w, "/api/tasks/"+task.ID).Runs
		equal(t, "runs", len(runs), 2)
		equal(t, "resumed from", *runs[1].ResumedFrom, run.ID)

		q := get[[]wire.Question](w, "/api/projects/"+board.ID+"/agent-runs/"+run.ID+"/questions")[0]
		equal(t, "answer", *q.Response+" by "+*q.RespondedBy, "jwt by operator")
		n := get[[]wire.Notification](w, "/api/notifications")[0]
		equal(t, "notification", fmt.Sprint(n.ID, n.SourceID, n.QuestionID, n.Status, len(n.Actions), n.ActionURL == nil),
			fmt.Sprint(q.NotificationID, run.ID, id, resume.Answered, 2, true))
	})
}

func TestQuestionsPageAcrossStatusesAndBoards(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		tasks := []wire.Task{w.task(w.board("notes")), w.task(w.board("other"))}
		var last *wire.Question
		for i := range 6 { // each cancels the task's earlier one
			last = w.command(tasks[i%2], "block", fmt.Sprint(i)).Question
		}
		w.command(tasks[0], "answer", "yes")
		for path, want := range map[string]string{
			"/api/agent-questions?limit=2": "012345", "/api/agent-questions?limit=3&status=cancelled": "0123", "/api/agent-questions?status=Pending": "5",
			"/api/projects/" + tasks[0].BoardID + "/agent-questions?limit=1&status=": "024",
		} {
			questions, _ := pages[wire.Question](w, path)
			var got string
			for _, q := range questions {
				got += q.Question
			}
			equal(t, path, got, want)
		}
		w.refused(400, "GET /api/agent-questions?status=open", "", "pending, answered, expired, cancelled")
		equal(t, "task", get[wire.Question](w, "/api/agent-questions/"+last.ID).Task, "OTH-1")
		equal(t, "open question's URL", *get[[]wire.Notification](w, "/api/notifications?status=pending")[0].ActionURL, "/agents/questions/"+last.ID)
	})
}

func TestFollowingALogFromQueuedToEnded(t *testing.T) {
	w := newWorld(t, setup{})
	server := httptest.NewServer(w.handler)
	defer server.Close()
	board := w.board("notes")
	for name, c := range map[string]*client.Client{"over HTTP": client.New(server.URL, adminToken), "in process": client.InProcess(w.handler, adminToken)} {
		task := w.task(board)
		w.link(task)
		queued := *w.command(task, "resume", "").Run
		lines, ended := make(chan string, 10), make(chan error, 1)
		go func() {
			run, err := c.FollowLog(t.Context(), queued, func(line wire.LogLine) error { lines <- line.Text; return nil })
			lines <- string(run.Status)
			ended <- err
		}()
		run := w.submit(task, resume.Claim{RunID: queued.ID, Node: "test"}).Runs[0]
		log := func(text string) {
			w.update(func(tx *store.Tx) error {
				return tx.AppendLog(t.Context(), run, []store.LogLine{{Kind: "message", Text: text}})
			})
			equal(t, name, <-lines, text)
		}
		log("one")
		server.CloseClientConnections()
		log("two")
		w.command(task, "stop", "")
		log("the agent's last words")
		w.submit(task, resume.Ended{Lease: run.Lease()})
		equal(t, name, <-lines, "cancelled")
		equal(t, name, <-ended, nil)

		rest, count := pages[wire.LogLine](w, "/api/projects/"+board.ID+"/agent-runs/"+run.ID+"/log?after=1&limit=1")
		equal(t, "pages", fmt.Sprintf("%s in %d", rest[0].Text, count), "two in 2")
		c.Close()
	}
}

func TestShutdownEndsAFollowedLog(t *testing.T) {
	closing := make(chan struct{})
	w := newWorld(t, setup{closing: closing})
	task := w.task(w.board("notes"))
	w.link(task)
	run := w.command(task, "resume", "").Run
	close(closing)

	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/projects/"+run.BoardID+"/agent-runs/"+run.ID+"/log?follow=true", nil)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	reply := httptest.NewRecorder()
	w.handler.ServeHTTP(reply, request)
	equal(t, "status", reply.Code, http.StatusOK)
}
