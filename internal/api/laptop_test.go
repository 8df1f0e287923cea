package api_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

func work(digit string) wire.Work {
	id := strings.Repeat(digit, 40)
	return wire.Work{Transcript: []byte("turns " + digit), Checkpoint: &wire.Checkpoint{Head: id, Commit: id}}
}

func TestHandoffAndLease(t *testing.T) {
	w := newWorld(t, setup{github: true})
	repo, boardID := w.repo("acme/app")
	alice, bob := w.member(repo, "alice", githubsim.Write), w.member(repo, "bob", githubsim.Admin)
	task := read[wire.Task](alice, 201, "POST /api/projects/"+boardID+"/handoff-tasks", `{"title":" Add  login","tool":"claude"}`)
	equal(t, "title", task.Title, "Add login")
	at := "/api/tasks/" + task.ID
	alice.expect(404, "GET "+at+"/transcript", "")
	alice.expect(404, "GET "+at+"/checkpoint/bundle", "")

	handoff := wire.Handoff{Tool: "claude", Ref: sessionRef, Work: work("1")}
	first := read[wire.Receipt](alice, 200, "POST "+at+"/handoff", asJSON(handoff))
	equal(t, "saved", get[wire.Saved](bob, at+"/checkpoint").Revision, first.Revision)
	handoff.Work = work("2")
	bob.refused(409, "POST "+at+"/handoff", asJSON(handoff), "Other work")
	equal(t, "transcript", string(get[wire.Transcript](bob, at+"/transcript").Data), "turns 1")
	equal(t, "checkpoint", get[wire.Checkpoint](bob, at+"/checkpoint/bundle").Commit, first.Revision.Commit)
	reader := w.member(repo, "reader", githubsim.Read)
	reader.expect(404, "GET "+at+"/transcript", "")
	reader.expect(404, "GET "+at+"/checkpoint/bundle", "")

	lease := read[wire.Lease](alice, 201, "POST "+at+"/lease", `{"host":"laptop"}`)
	bob.expect(409, "POST "+at+"/lease", `{"host":"desk"}`)
	run := "POST /api/projects/" + boardID + "/agent-runs/" + lease.Run.ID
	for _, other := range []*world{bob, w} {
		other.expect(403, run+"/renew", "")
		other.expect(403, run+"/end", "{}")
	}
	w.command(task, "stop", "")
	equal(t, "status", read[wire.Run](alice, 200, run+"/renew", "").Status, resume.Cancelled)
	handoff.Replaces = first.Revision
	bob.refused(409, "POST "+at+"/handoff", asJSON(handoff), "not exited")

	alice.expect(200, run+"/end", asJSON(wire.Ending{Work: work("3")}))
	alice.expect(409, run+"/end", asJSON(wire.Ending{Work: work("4")}))
	alice.expect(409, run+"/renew", "")
	equal(t, "transcript", string(get[wire.Transcript](bob, at+"/transcript?ref="+sessionRef).Data), "turns 3")
}

func TestARunnersLeaseIsNotTheOperators(t *testing.T) {
	w := newWorld(t, setup{})
	run := w.running(w.task(w.board("work")))
	w.expect(403, "POST /api/projects/"+run.BoardID+"/agent-runs/"+run.ID+"/end", "{}")
}

func TestBadHandoffsChangeNothing(t *testing.T) {
	w := newWorld(t, setup{})
	bare := w.board("bare")
	w.refused(409, "POST /api/projects/"+bare.ID+"/handoff-tasks", `{"title":"Add login","tool":"claude"}`, "no repository")
	task := w.task(read[wire.Board](w, 201, "POST /api/projects", asJSON(wire.NewBoard{Name: "work", Repo: "/src/app"})))
	path := "/api/tasks/" + task.ID + "/handoff"
	for detail, spoil := range map[string]func(*wire.Handoff){
		"needs a transcript": func(h *wire.Handoff) { h.Transcript = nil },
		"full commit ids":    func(h *wire.Handoff) { h.Checkpoint.Commit = "--all" },
		"not a git bundle":   func(h *wire.Handoff) { h.Checkpoint.Bundle = []byte("junk") },
		"not a session id":   func(h *wire.Handoff) { h.Ref = "../x" },
		"no agent":           func(h *wire.Handoff) { h.Tool = "other" },
	} {
		handoff := wire.Handoff{Tool: "claude", Ref: sessionRef, Work: work("1")}
		spoil(&handoff)
		w.refused(400, "POST "+path, asJSON(handoff), detail)
	}

	request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader("{}")), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.ContentLength = 4 * agent.MaxArchiveBytes
	w.handler.ServeHTTP(reply, request)
	equal(t, "status of a huge upload", reply.Code, 413)
	equal(t, "saved", get[wire.Saved](w, "/api/tasks/"+task.ID+"/checkpoint"), wire.Saved{})
}

func TestATranscriptIsNeverStoredUnderASessionLinkedSince(t *testing.T) {
	w := newWorld(t, setup{})
	task := w.task(read[wire.Board](w, 201, "POST /api/projects", asJSON(wire.NewBoard{Name: "work", Repo: "/src/app"})))
	at := "/api/tasks/" + task.ID
	w.expect(200, "POST "+at+"/handoff", asJSON(wire.Handoff{Tool: "claude", Ref: sessionRef, Work: work("1")}))
	lease := read[wire.Lease](w, 201, "POST "+at+"/lease", `{"host":"laptop"}`)
	w.command(task, "stop", "")
	w.expect(200, "PUT "+at+"/session", asJSON(wire.Link{Tool: "claude", Ref: "newer", WorkingDir: "/src/app"}))

	receipt := read[wire.Receipt](w, 200, "POST /api/projects/"+task.BoardID+"/agent-runs/"+lease.Run.ID+"/end", asJSON(wire.Ending{Work: work("2")}))
	w.expect(404, "GET "+at+"/transcript?ref=newer", "")
	equal(t, "saved", receipt.Revision, wire.Revision{Commit: work("2").Checkpoint.Commit})
	equal(t, "it says so", strings.Contains(receipt.Reply, "another session"), true)
}
