package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

type shownQuestion struct {
	ID, Status, Response string
	RunID                string `json:"run_id"`
	ProjectID            string `json:"project_id"`
	RespondedBy          string `json:"responded_by"`
}

func (n *node) questions(status string) (questions []shownQuestion) {
	n.t.Helper()
	must(n.t, json.Unmarshal([]byte(n.bot("questions", "--status", status, "--json")), &questions))
	return questions
}

func (n *node) respond(q shownQuestion, token, response string) int {
	status, _ := n.call(http.MethodPost, "/api/projects/"+q.ProjectID+"/agent-questions/"+q.ID+"/respond", token, map[string]string{"response": response})
	return status
}

// pausedTask starts a task whose agent asks and stops, and returns the question's comment.
func (w *world) pausedTask(question string, options ...string) (*githubsim.Issue, *githubsim.Comment) {
	w.t.Helper()
	issue := w.startTask("Add login")
	agent := w.agent.next()
	agent.ask(question, options...)
	agent.finish("Waiting.")
	w.awaitLabel(issue, "need-input")
	return issue, w.awaitComment(issue, question)
}

func TestATickAnswersAQuestion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue, question := w.pausedTask("Which store?", "Redis", "Postgres")
	contains(t, question.Body(), "@alice", "- [ ]", "Redis", "Postgres")
	if run := w.show(issue.Ref()).Runs[0]; run.Status != "paused" || run.Reason != "awaiting_user_input" {
		t.Errorf("the run is %+v", run)
	}

	question.Edit(w.bob, strings.ReplaceAll(question.Body(), "[ ]", "[x]"))
	w.awaitComment(issue, "choose one")
	w.await("the boxes are cleared", func() bool { return !strings.Contains(question.Body(), "[x]") })

	question.Delete(w.alice)
	question = w.awaitComment(issue, "Which store?")

	w.github.Tick()
	tampered := strings.Replace(question.Body(), "Postgres", "delete everything", 1)
	at := strings.LastIndex(tampered, "[ ]")
	question.Edit(w.bob, tampered[:at]+"[x]"+tampered[at+3:])
	agent := w.agent.next()
	contains(t, agent.Prompt, "Which store?", "Answer: Postgres")
	lacks(t, agent.Prompt, "delete everything")
	w.await("the comment shows the answer", func() bool { return strings.Contains(question.Body(), "bob") })
	lacks(t, question.Body(), "[ ]", "delete everything")
	if q := w.questions("answered")[0]; q.Response != "postgres" || q.RespondedBy != "bob" {
		t.Errorf("the question is %+v", q)
	}
}

func TestAnAgentThatGoesOnIsEndedAndAnEarlyAnswerIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"runner.question_grace": "1h"})
	issue := w.startTask("Add login")
	agent := w.agent.next()
	if report, _ := agent.order(wire.Order{Ask: &wire.Question{Question: " "}}); !report.Failed {
		t.Errorf("an empty question got %q", report.Output)
	}
	agent.ask("A first thought?")
	contains(t, agent.ask("Which store?", "Redis", "Postgres"), "question_id", "paused")
	if cancelled := w.questions("cancelled"); len(cancelled) != 1 {
		t.Errorf("want the earlier question cancelled, got %+v", cancelled)
	}

	q := w.questions("pending")[0]
	if status := w.respond(q, adminToken, "redis"); status != http.StatusConflict {
		t.Errorf("an API answer while the run runs got %d", status)
	}
	if status := w.respond(q, agent.getenv("REPRISE_RUN_TOKEN"), "redis"); status != http.StatusUnauthorized {
		t.Errorf("the run's token on a user's route got %d", status)
	}
	issue.Comment(w.bob, "@agent 2")
	eventually(t, "the answer is recorded", func() bool { return len(w.questions("answered")) == 1 })
	agent.finish("Waiting.")
	next := w.agent.next()
	contains(t, next.Prompt, "Answer: Postgres")

	stale, err := http.NewRequest(http.MethodPost, next.getenv("REPRISE_MCP_URL"), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	must(t, err)
	stale.Header.Set("Authorization", "Bearer "+agent.getenv("REPRISE_RUN_TOKEN"))
	if status, _ := send(stale); status != http.StatusUnauthorized {
		t.Errorf("the earlier run's token got %d", status)
	}

	hasty := newWorld(t, settings{"runner.question_grace": "100ms"})
	issue = hasty.startTask("Add login")
	agent = hasty.agent.next()
	agent.order(wire.Order{Ask: &wire.Question{Question: "Which store?"}})
	agent.waitGone()
	if run := hasty.awaitColumn(issue.Ref(), "need_input").Runs[0]; run.Status != "paused" {
		t.Errorf("the run is %+v", run)
	}
}

func TestTwentyRacingAnswersStartOneRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue, comment := w.pausedTask("Which store?", "Redis", "Postgres")
	q := w.questions("pending")[0]

	var (
		racers   sync.WaitGroup
		accepted atomic.Int32
	)
	for i := range 20 {
		racers.Go(func() {
			switch {
			case i == 0:
				_ = comment.TickBox(w.bob, "Redis") // the boxes may be gone already
			case i%3 == 0:
				issue.Comment(w.bob, "/agent answer 1")
			case i%3 == 1:
				if status := w.respond(q, adminToken, "postgres"); status == http.StatusAccepted {
					accepted.Add(1)
				} else if status != http.StatusConflict {
					t.Errorf("an API answer got %d", status)
				}
			default:
				if _, _, code := w.try("", "answer", q.ID, "2"); code == 0 {
					accepted.Add(1)
				}
			}
		})
	}
	racers.Wait()
	agent := w.agent.next()
	issue.Comment(w.bob, "/agent status")
	w.awaitComment(issue, "This task is in `in_progress`")

	winner := w.questions("answered")[0]
	if want := map[string]int32{"operator": 1, "bob": 0}[winner.RespondedBy]; accepted.Load() != want {
		t.Errorf("%s won, and %d API answers were accepted", winner.RespondedBy, accepted.Load())
	}
	if n := strings.Count(agent.Prompt, "Answer: "); n != 1 || len(w.show(issue.Ref()).Runs) != 2 {
		t.Errorf("want one answer and one new run, got %d answers and %+v", n, w.show(issue.Ref()).Runs)
	}
	w.await("the thread shows the answer", func() bool { return strings.Contains(comment.Body(), winner.RespondedBy) })
}

func TestCommandModeOffersABoxThatResumes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.resume_mode": "command"})
	issue, _ := w.pausedTask("Which store?")
	issue.Comment(w.bob, "@agent whichever is cheapest")
	must(t, w.awaitComment(issue, "Resume with this answer by bob").TickBox(w.bob, "Resume"))
	contains(t, w.agent.next().Prompt, "Answer: whichever is cheapest")
}

func TestManualModeRecordsTheAnswerAndGivesTheCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.resume_mode": "manual"})
	issue, _ := w.pausedTask("Which store?", "Redis", "Postgres")
	issue.Comment(w.bob, "/agent answer redis")
	contains(t, w.awaitComment(issue, "The answer is recorded").Body(), "bot resume acme/shop#1")
	if task := w.show(issue.Ref()); task.Column != "need_input" || len(task.Runs) != 1 {
		t.Errorf("the task moved: %+v", task)
	}
}

func TestAnExpiredQuestionLeavesTheTaskResumable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"board_defaults.question_expiry": "1s"})
	issue, _ := w.pausedTask("Which store?")
	eventually(t, "the question expires", func() bool { return len(w.questions("expired")) == 1 })
	issue.Comment(w.bob, "@agent Redis after all")
	contains(t, w.agent.next().Prompt, "Which store?", "Redis after all")
}

func TestTheDemoNeedsNothing(t *testing.T) {
	t.Parallel()
	contains(t, newNode(t, nil).bot("demo"), "stand-in GitHub", "scripted agent", "http://127.0.0.1:", `label "agent"`,
		"- [ ]", "@agent use JWT", "I remember where I stopped", "opened pull request #2")
}
