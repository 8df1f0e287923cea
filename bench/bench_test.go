package main

import (
	"bufio"
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
	"github.com/reprise-bot/reprise/webhook"
)

func testProject(t testing.TB) (*rig, project) {
	r, err := newRig(options{}, tools{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.close)
	p, err := r.addProject("shop")
	if err != nil {
		t.Fatal(err)
	}
	return r, p
}

func TestEachDeliveryIsSignedAndHasItsOwnComment(t *testing.T) {
	r, p := testProject(t)
	comment, hook := r.comment(p, p.OpenIssue(p.maintainer, issueTitle, issueBody), "build "+idPlaceholder())
	template := newTemplate(hook, comment.ID, r.github.App.WebhookSecret)

	seen := map[string]bool{}
	for _, n := range []int64{0, 1, 999_999, 7} {
		request, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(template.delivery(n))))
		if err != nil {
			t.Fatal(err)
		}
		if request.ContentLength != payloadBytes {
			t.Errorf("the payload has %d bytes", request.ContentLength)
		}
		d, err := webhook.Read(request, r.github.App.WebhookSecret)
		if err != nil || d.Activity == nil || d.Activity.Kind != resume.Commented {
			t.Fatalf("got %+v, %v", d, err)
		}
		for _, own := range []string{d.GUID, d.Activity.Comment.ID, d.Activity.Comment.Body} {
			if seen[own] {
				t.Errorf("delivery %d repeats %q", n, own)
			}
			seen[own] = true
		}
	}
}

func TestFilledTasksWaitWithASessionAndAQuestion(t *testing.T) {
	r, p := testProject(t)
	ctx := t.Context()
	s, err := r.addSite(ctx, p, "")
	if err != nil {
		t.Fatal(err)
	}
	if err := s.fill(ctx, 3); err != nil {
		t.Fatal(err)
	}
	ids, err := s.store.TaskIDs(ctx, s.boardID(), resume.NeedInput)
	if err != nil || len(ids) != 3 {
		t.Fatalf("waiting: %v, %v", ids, err)
	}
	task, _ := s.store.Task(ctx, ids[2])
	questions, _ := s.store.Questions(ctx, ids[2])
	if session, _ := task.Session(); !session.Linked() || len(questions) != 1 || questions[0].Status != resume.Pending {
		t.Errorf("got %+v with %+v", task, questions)
	}
	if backlog, err := s.store.Backlog(ctx); err != nil || backlog != (store.Backlog{}) {
		t.Errorf("left behind: %+v, %v", backlog, err)
	}
}

func TestTheTableSaysWhichTargetsAreMissed(t *testing.T) {
	var out strings.Builder
	printTable(&out, []row{
		compare("rate", "%.0f/s", 140, 100, "Probot", target{least: 1.5}),
		compare("memory", "%.0f MB", 50, 100, "Probot", target{most: 0.5}),
	}, false)
	want := `Measure  Reprise  Against         Ratio  Target
rate     140/s    Probot: 100/s   1.40   at least 1.5: missed
memory   50 MB    Probot: 100 MB  0.50   at most 0.5: met
`
	if out.String() != want {
		t.Errorf("got:\n%s", out.String())
	}
}
