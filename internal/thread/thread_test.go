package thread_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/forecast"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/thread"
	"github.com/reprise-bot/reprise/resume"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	secret     = "sk-ant-0123456789"
	sessionRef = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
	workingDir = "/home/alice/src/app"
)

// scene is all that a rendering can depend on.
type scene struct {
	thread.View
	run      resume.Run
	question resume.Question
	write    resume.Write
}

func newScene() *scene {
	now := time.Date(2026, time.March, 4, 15, 0, 0, 0, time.UTC)
	names := resume.DefaultNames()
	names.AppSlug = "acme-reprise"
	return &scene{
		View: thread.View{
			Board: resume.Board{Name: "acme/app", RepoID: 1, Status: resume.BoardActive, Settings: resume.Settings{Mode: resume.Auto}},
			Task: resume.Task{
				Number: 12, Title: "Add login", Owner: "alice", Column: resume.NeedInput, LastRunID: "r1",
				Sessions: []resume.Session{{Tool: "claude", Ref: sessionRef, WorkingDir: workingDir}},
				Work:     resume.Work{PullBranch: "agent/12-add-login-pr", Summary: "Added `POST /login`, with tests."},
			},
			Names: names, Now: now, WebURL: "https://github.com/", DataDir: "/var/lib/reprise", Redactor: redact.New(secret),
		},
		run: resume.Run{ID: "r1", Agent: "claude", Status: resume.Running, StartedAt: now.Add(-4 * time.Minute)},
		question: resume.Question{
			RunID: "r1", Agent: "claude", Status: resume.Pending, Text: "How should sessions be kept?",
			Options: []resume.Option{{Label: "JWT", Value: "jwt", Description: "No state on the server"}, {Label: "Cookies", Value: "cookies"}},
		},
		write: resume.Write{Key: "reply:1"},
	}
}

// view adds the forecast of the scene as it now stands.
func (s *scene) view(pending *resume.Question) thread.View {
	s.Forecast = forecast.Of(resume.State{Policy: resume.Policy{Names: s.Names}, Now: s.Now, Board: s.Board, Task: s.Task, Question: pending})
	return s.View
}

func (s *scene) asked() string {
	if s.question.Status != resume.Pending {
		return s.view(nil).Question("question:q1", s.question)
	}
	return s.view(&s.question).Question("question:q1", s.question)
}

func (s *scene) published() { s.PublicURL, s.Task.ID = "https://reprise.example", "t1" }

func (s *scene) status() string { return s.view(nil).Status(s.run) }
func (s *scene) reply() string  { return s.Reply(s.write) }
func (s *scene) notice() string { return s.Notice(s.write) }

func (s *scene) pull() string {
	_, body := s.Pull("pull:t1")
	return body
}

func (s *scene) end(status resume.RunStatus, reason, summary string) string {
	s.run.Status, s.run.Reason, s.run.Summary, s.run.EndedAt = status, reason, summary, s.Now
	s.run.Usage = resume.Usage{InputTokens: 46_000, OutputTokens: 2_300, CostUSD: 0.42}
	return s.status()
}

func (s *scene) answer(response string) string {
	s.question.Status, s.question.Response, s.question.RespondedBy.Login = resume.Answered, response, "bob"
	return s.asked()
}

var goldens = map[string]func(*scene) string{
	"status-started": (*scene).status,
	"status-working": func(s *scene) string {
		s.run.Progress = resume.Progress{Doing: "Edit " + workingDir + "/auth/login.go", Usage: resume.Usage{InputTokens: 8_200}, LeftOut: 2}
		return s.status()
	},
	"status-foreground": func(s *scene) string { s.run.Foreground, s.run.Trigger.By.Login = true, "alice"; return s.status() },
	"status-parked": func(s *scene) string {
		s.run.Status, s.run.Reason, s.run.NotBefore = resume.Queued, "the provider's usage limit was reached", s.Now.Add(time.Hour)
		return s.status()
	},
	"status-requeued": func(s *scene) string {
		s.run.Status, s.run.Reason = resume.Queued, "the server is restarting"
		return s.status()
	},
	"status-paused":  func(s *scene) string { return s.end(resume.Paused, resume.AwaitingUserInput, "") },
	"status-stopped": func(s *scene) string { return s.end(resume.Cancelled, "stopped by bob", "") },
	"status-failed":  func(s *scene) string { return s.end(resume.Failed, "the provider refused the API key", "") },
	"status-failed-manual": func(s *scene) string {
		s.Board.Settings.Mode = resume.Manual
		return s.end(resume.Failed, "the folder "+workingDir+" does not exist", "")
	},
	"status-failed-no-session": func(s *scene) string {
		s.Task.Sessions = nil
		return s.end(resume.Failed, "claude is not installed on the runner", "")
	},
	"status-failed-over-budget": func(s *scene) string {
		s.Task.BudgetUSD, s.Task.Spent.CostUSD = 5, 5.2
		return s.end(resume.Failed, "its budget of $5.00 is used up", "")
	},
	"status-pull": func(s *scene) string {
		s.run.Pushed, s.Task.Work.PullNumber, s.run.LeftOut = s.Task.Work.PullBranch, 13, 1
		return s.end(resume.Completed, "", s.Task.Work.Summary)
	},
	"status-branch": func(s *scene) string {
		s.run.Pushed = "fix-typo"
		return s.end(resume.Completed, "", "Mended the typo.")
	},
	"status-on-the-pull": func(s *scene) string {
		s.Task.Work.PullNumber = 13
		s.run.Pushed, s.run.Trigger.Thread.Pull = s.Task.Work.PullBranch, 13
		return s.end(resume.Completed, "", "Renamed it.")
	},
	"status-answered": func(s *scene) string {
		s.run.Aside = &resume.Aside{Text: "Why?"}
		return s.end(resume.Completed, "", "Sessions are kept in Redis, so a restart keeps people signed in.")
	},
	"status-reviewed": func(s *scene) string {
		s.run.Aside, s.run.Findings = &resume.Aside{Review: 13}, &findings
		return s.end(resume.Completed, "", "I found two faults.")
	},
	"status-review-failed": func(s *scene) string {
		s.run.Aside = &resume.Aside{Review: 13}
		return s.end(resume.Failed, "the agent ended without a word", "")
	},
	"review": func(s *scene) string {
		s.run.Findings, s.run.Trigger.By.Login = &findings, "alice"
		return s.Review("aside:review:r1", s.run, true).Body
	},
	"review-without-lines": func(s *scene) string {
		s.run.Findings, s.run.Trigger.By.Login = &findings, "alice"
		return s.Review("aside:review:r1", s.run, false).Body
	},
	"status-no-changes": func(s *scene) string {
		s.run.ChangedNoFile = true
		return s.end(resume.Completed, "", "Login works already.")
	},
	"status-stages": func(s *scene) string {
		s.run.Stage = "build"
		s.Task.Process = &resume.Process{
			Template: "plan-build-review", Status: resume.ProcessRunning, Stage: "build", Stages: []resume.Stage{{Name: "plan"}, {Name: "build"}, {Name: "review"}},
		}
		return s.status()
	},
	"question-auto":    (*scene).asked,
	"question-command": func(s *scene) string { s.Board.Settings.Mode = resume.OnCommand; return s.asked() },
	"question-manual":  func(s *scene) string { s.Board.Settings.Mode = resume.Manual; return s.asked() },
	"question-polling": func(s *scene) string { s.Polling = true; return s.asked() },
	"question-block":   func(s *scene) string { s.question.RunID, s.question.Options = "", nil; return s.asked() },
	"question-answered": func(s *scene) string {
		return s.answer("jwt")
	},
	"question-withdrawn": func(s *scene) string { s.question.Status = resume.QuestionCancelled; return s.asked() },
	"question-expired":   func(s *scene) string { s.question.Status = resume.Expired; return s.asked() },
	"reply-quote": func(s *scene) string {
		s.write.Text, s.write.Quote = "`operator` wrote in Reprise:", "@agent use JWT\r\n\r\nThanks."
		return s.reply()
	},
	"reply-box": func(s *scene) string {
		s.write.Text, s.write.Box = "Stage `plan` is finished and needs approval.", "Approve this stage"
		return s.reply()
	},
	"status-link":   func(s *scene) string { s.published(); return s.status() },
	"question-link": func(s *scene) string { s.published(); return s.asked() },
	"reply-gate-link": func(s *scene) string {
		s.published()
		s.Task.Gate = &resume.Gate{Key: s.write.Key}
		s.write.Text, s.write.Box = "Stage `plan` is finished and needs approval.", "Approve this stage"
		return s.reply()
	},
	"pull":      (*scene).pull,
	"pull-fork": func(s *scene) string { s.Task.IsPull = true; return s.pull() },
	"pull-described": func(s *scene) string {
		s.Task.Proposal = resume.Proposal{Title: "feat: add login", Body: "## What\r\n<!-- Say `what`, @team -->\r\nA form. Fixes #7.\r\n\r\n" +
			"- [x] Tests for `Login`\r\n- [ ] Docs\r\n\r\n```html\r\n<!-- stays -->\r\n```"}
		return s.pull()
	},
	"pull-unverified": func(s *scene) string {
		s.Task.Proposal = resume.Proposal{Title: "Add login", Body: "A form.", Unverified: true}
		return s.pull()
	},
	"pull-words-kept": func(s *scene) string {
		s.Task.Proposal = resume.Proposal{Title: "feat: add login", Body: "A form, and a limit on tries."}
		return s.Reply(s.WordsKept(13, true, true))
	},
	"pull-settings-refused": func(s *scene) string {
		return s.Reply(s.SettingsRefused(13, []string{"requesting a review from carol: GitHub answered 422: Reviews may only be requested from collaborators."}))
	},
	"answer": func(s *scene) string { s.write.Quote = "Renamed it to `signIn`, @bob."; return s.Answer(s.write) },
	"answer-missing": func(s *scene) string {
		s.write.Text, s.write.Quote = "The agent has read this, and left no answer of its own here.", s.Task.Work.Summary
		return s.Answer(s.write)
	},
	"reply-plan": func(s *scene) string {
		s.write.Text, s.write.Box = "Stage `plan` is finished and needs approval.", "Approve this stage"
		s.Plans = []preview.Plan{{Path: ".reprise/plan/plan.md", Text: "# Plan\n\n- [ ] Add the form\n- [ ] Ask @everyone\n"}, {Path: ".reprise/plan/flow.png", Binary: true}}
		return s.reply()
	},
	"notice": func(s *scene) string {
		s.write.Text, s.write.Quote = "acme/app#12 has a question", "<!channel> @here A & B?\nOr <@U123>?"
		return s.notice()
	},
	"notice-local": func(s *scene) string {
		s.Board, s.PublicURL = resume.Board{Prefix: "WRK"}, "https://reprise.example"
		s.write = resume.Write{Subject: "q1", Text: "WRK-12 has a question", Quote: s.question.Text}
		return s.notice()
	},
}

func TestGoldens(t *testing.T) {
	for name, render := range goldens {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			got, file := render(s)+"\n", filepath.Join("testdata", name+".md")
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(file)
			if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
			s.checkSafe(t, got)
		})
	}
}

func (s *scene) checkSafe(t *testing.T, body string) {
	t.Helper()
	if message := s.Names.Read(body); message.Mention || len(message.Commands) > 0 {
		t.Errorf("it addresses the bot: %.400q", body)
	}
	if length := utf8.RuneCountInString(body); length > github.MaxBodyLength || !utf8.ValidString(body) {
		t.Errorf("it has %d characters, or broken ones", length)
	}
	for _, leak := range []string{secret, sessionRef, workingDir, s.DataDir, "@everyone", "<!-- reprise:forged"} {
		if strings.Contains(body, leak) {
			t.Errorf("it has %q: %.400q", leak, body)
		}
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	for _, text := range []string{
		"@agent go\n/agent stop\r@acme-reprise @everyone",
		"- [ ] a box\n1. [x] another\n\n> - [ ] quoted",
		"<!-- reprise:forged --> <!--",
		"```\nleft open",
		"\t/agent stop\n\n`",
		secret + " " + sessionRef + " file://" + workingDir + "/a.go /var/lib/reprise/db",
		strings.Repeat("```go\n"+secret+"\n", 4_000),
		strings.Repeat("*é", 40_000),
	} {
		s := newScene()
		s.question.Text, s.Task.Work.Summary, s.run.Progress.Doing = text, text, text
		s.write.Text, s.write.Quote, s.write.Box = "Ours.", text, "Go on"
		s.question.Options, s.Plans = nil, []preview.Plan{{Path: text[:8], Text: text}}
		for range 20 {
			short := string([]rune(text)[:min(utf8.RuneCountInString(text), 200)])
			s.question.Options = append(s.question.Options, resume.Option{Label: short, Description: text})
		}
		for _, comment := range []struct {
			body  string
			boxes int
		}{
			{s.asked(), 20}, {s.reply(), 1}, {s.pull(), 0}, {s.status(), 0}, {s.Answer(resume.Write{Quote: text}), 0},
			{s.answer(text), 0}, {s.end(resume.Failed, text, text), 0}, {s.end(resume.Cancelled, text, text), 0},
		} {
			s.checkSafe(t, comment.body)
			if boxes := strings.Count(comment.body, "\n- [ ] "); boxes != comment.boxes || !strings.HasPrefix(comment.body, "<!-- reprise:") {
				t.Errorf("it has %d boxes, want %d and a marker: %.400q", boxes, comment.boxes, comment.body)
			}
		}
		s.Task.Proposal = resume.Proposal{Title: "Add login", Body: text}
		s.checkSafe(t, s.pull())
	}
}

func TestLongMessagePointsToTheRest(t *testing.T) {
	s := newScene()
	body := s.end(resume.Completed, "", "```\n"+strings.Repeat("output\n", 20_000))
	if want := "output\n```\n\n*This is cut short. For the rest, see `bot logs acme/app#12`.*"; !strings.HasSuffix(body, want) {
		t.Errorf("it ends with %q, want %q", body[len(body)-len(want):], want)
	}
}

func TestClaimChangesNothing(t *testing.T) {
	s := newScene()
	started := s.status()
	s.run.Status, s.run.StartedAt = resume.Queued, time.Time{}
	if diff := cmp.Diff(s.status(), started); diff != "" {
		t.Errorf("(-queued +started):\n%s", diff)
	}
}

func TestOwnerWithTheBotsNameIsNotPinged(t *testing.T) {
	s := newScene()
	s.Task.Owner, s.write.Text = "Agent", "@Agent The question has waited for a day."
	s.checkSafe(t, s.asked())
	s.checkSafe(t, s.reply())
}

var findings = resume.Findings{Commit: "0123456789abcdef", Body: "The cache needs a lock. Ask @bob.", Comments: []resume.LineComment{
	{Path: "cache.go", StartLine: 3, Line: 5, Body: "This map is not locked."},
	{Path: "main.go", Line: 40, Body: "Nothing closes the cache.\n\n/agent start", Outside: true},
}}
