package e2e

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

func TestAMentionResumesALinkedClaudeSession(t *testing.T) {
	t.Parallel()
	model := modelsim.New(t, modelsim.Steps(modelsim.Say("Sessions or JWT?")))
	w := prepareWorld(t, githubsim.Options{}, nil)
	cli := w.useCLI("claude", model)
	w.start()

	folder, ref := t.TempDir(), uuid.NewString()
	person := exec.Command(cli.Program, "-p", "--session-id", ref)
	person.Dir, person.Stdin = folder, strings.NewReader("Plan the login page, code word marzipan.")
	person.Env = append(cli.Environ(), "PATH="+os.Getenv("PATH"), "HOME="+w.home, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	if output, err := person.CombinedOutput(); err != nil {
		t.Fatalf("claude: %v\n%s", err, output)
	}

	issue := w.repo.OpenIssue(w.alice, "Add login", "", "need-input")
	w.delivered()
	w.bot("session", "link", issue.Ref(), "--tool", "claude", "--ref", ref, "--working-dir", folder)
	model.SetScript(modelsim.Steps(modelsim.Say("Login now uses JWT.")))
	mention := issue.Comment(w.bob, "@agent use JWT, please")

	contains(t, model.Wait(t, "use JWT, please").Text, "code word marzipan", "Sessions or JWT?")
	w.awaitComment(issue, "Login now uses JWT.")
	w.await("the labels show review", func() bool { return slices.Equal(issue.Labels(), []string{"agent:review"}) })
	w.await("the mention has eyes", func() bool { return slices.Equal(mention.Reactions(), []string{"eyes"}) })
	if comments := issue.BotComments(); len(comments) != 1 {
		t.Errorf("want one status comment, got %v", comments)
	} else {
		lacks(t, comments[0].Body(), ref, folder)
	}
	if task := w.show(issue.Ref()); task.Session.Ref != ref || len(task.Runs) != 1 || task.Runs[0].Status != "completed" {
		t.Errorf("want one completed run of session %s, got %+v", ref, task)
	}
	contains(t, w.output.String(), "run started", "run completed")
}

func (w *world) post(event string, payload []byte, secret string) int {
	request, err := http.NewRequest(http.MethodPost, w.url+"/webhook", bytes.NewReader(payload))
	must(w.t, err)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(payload)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-GitHub-Delivery", uuid.NewString())
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	status, _ := send(request)
	return status
}

func TestEveryExamplePayloadIsAccepted(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(testenv.NodePackage(t, "@octokit/webhooks-examples"), "api.github.com", "index.json"))
	must(t, err)
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	must(t, json.Unmarshal(data, &events))

	w, sent := newWorld(t, nil), 0
	for _, event := range events {
		for i, example := range event.Examples {
			if status := w.post(event.Name, example, w.github.App.WebhookSecret); status/100 != 2 {
				t.Errorf("example %d of %s got %d", i, event.Name, status)
			}
			sent++
		}
	}
	if sent < 300 {
		t.Errorf("only %d examples were found", sent)
	}
	w.linkedTask("Still working?").Comment(w.bob, "@agent go on")
	contains(t, w.agent.next().Prompt, "go on")
	lacks(t, w.output.String(), "panic")
}

func TestBadDeliveriesAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	secret := w.github.App.WebhookSecret
	for name, c := range map[string]struct {
		payload, secret string
		want            int
	}{
		"wrong secret": {`{}`, "another", http.StatusUnauthorized},
		"broken JSON":  {`{"action":`, secret, http.StatusBadRequest},
		"odd shape":    {`{"action":"created","issue":7}`, secret, http.StatusAccepted},
	} {
		if got := w.post("issue_comment", []byte(c.payload), c.secret); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}

	open := newWorld(t, settings{"github.webhook_secret": nil})
	if got := open.post("ping", []byte(`{}`), ""); got != http.StatusUnauthorized {
		t.Errorf("with no secret set: got %d, want 401", got)
	}
}

func TestFiftyMentionsDeliveredTwiceStartOneRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	issue := w.linkedTask("Add login")

	w.github.Hold()
	for i := range 50 {
		issue.Comment(w.bob, fmt.Sprintf("@agent idea %d.", i))
	}
	hooks := w.github.Unhold()
	var senders sync.WaitGroup
	for _, hook := range slices.Concat(hooks, hooks) {
		request, err := w.github.NewRequest(context.Background(), w.url+"/webhook", hook)
		must(t, err)
		senders.Go(func() {
			if status, reply := send(request); status/100 != 2 {
				t.Errorf("a delivery got %d: %s", status, reply)
			}
		})
	}
	senders.Wait()

	first := w.agent.next()
	issue.Comment(w.bob, "/agent status") // decided after all fifty
	w.awaitComment(issue, "This task is in `in_progress`")
	first.finish("Done.")
	task := w.awaitColumn(issue.Ref(), "review")
	if len(task.Runs) != 1 || len(w.agent.turns) != 0 {
		t.Fatalf("want one run, got %+v and %d more agents", task.Runs, len(w.agent.turns))
	}

	issue.Comment(w.bob, "/agent resume")
	heard := first.Prompt + w.agent.next().Prompt
	for i := range 50 {
		if n := strings.Count(heard, fmt.Sprintf("idea %d.", i)); n != 1 {
			t.Errorf("idea %d reached the session %d times", i, n)
		}
	}
}

func TestThePoolQueuesRunsPastItsSize(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"runner.size": 2})
	var issues []*githubsim.Issue
	for range 3 {
		issues = append(issues, w.linkedTask("Work"))
	}
	var live []*turn
	for _, issue := range issues[:2] {
		issue.Comment(w.bob, "@agent go")
		live = append(live, w.agent.next())
	}
	issues[2].Comment(w.bob, "@agent last in line")
	w.awaitLabel(issues[2], "agent:working")
	if runs := w.show(issues[2].Ref()).Runs; runs[0].Status != "queued" {
		t.Fatalf("the third run is %s", runs[0].Status)
	}
	live[0].finish("Done.")
	contains(t, w.agent.next().Prompt, "last in line")
}

func TestARunThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"agents.absent": map[string]any{"start": []string{"no-such-agent-program"}}})
	for _, c := range []struct {
		tool, want string
		dropFolder bool
	}{
		{tool: "absent", want: "no-such-agent-program"},
		{tool: "mystery", want: "mystery"},
		{tool: "puppet", want: "folder", dropFolder: true},
	} {
		issue, folder := w.repo.OpenIssue(w.alice, "Work", "", "need-input"), t.TempDir()
		w.delivered()
		w.bot("session", "link", issue.Ref(), "--tool", c.tool, "--ref", "r1", "--working-dir", folder)
		if c.dropFolder {
			must(t, os.Remove(folder))
		}
		issue.Comment(w.bob, "@agent go")
		task := w.awaitTask(issue.Ref(), "has a failed run", func(s shownTask) bool { return len(s.Runs) == 1 && s.Runs[0].Status == "failed" })
		contains(t, task.Runs[0].Reason, c.want)
		if task.Column != "need_input" || task.Session == nil {
			t.Errorf("%s: want need_input with the session kept, got %+v", c.tool, task)
		}
		lacks(t, w.awaitComment(issue, c.want).Body(), folder)
	}
}
