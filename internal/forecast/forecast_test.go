package forecast

import (
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// waiting returns a task with a session, in need_input on a board in auto mode.
func waiting(changes ...func(*resume.State)) Task {
	state := resume.State{
		Policy: resume.Policy{Names: resume.DefaultNames(), Agents: []string{"claude", "codex"}},
		Now:    time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		Board:  resume.Board{Name: "acme/app", RepoID: 1, Status: resume.BoardActive, Settings: resume.Settings{Mode: resume.Auto, BudgetUSD: 5}},
		Task:   resume.Task{Number: 12, Column: resume.NeedInput, Sessions: []resume.Session{{Tool: "claude", Ref: "ref"}}},
	}
	for _, change := range changes {
		change(&state)
	}
	return Of(state)
}

func asking(s *resume.State) {
	s.Question = &resume.Question{ID: "q", Status: resume.Pending, Text: "Which?", Options: []resume.Option{{Label: "JWT", Value: "jwt"}}}
}

func running(s *resume.State) {
	s.Task.Column, s.Runs = resume.InProgress, []resume.Run{{ID: "r", Status: resume.Running, LeaseUntil: s.Now}}
}

func overBudget(s *resume.State) { s.Task.Spent.CostUSD = 6 }

func TestWayAndAdvice(t *testing.T) {
	for advice, test := range map[string]struct {
		change func(*resume.State)
		way    Way
	}{
		"A mention of `@agent`":          {func(*resume.State) {}, ByMention},
		"so does `/agent answer TEXT`":   {asking, ByMention},
		"The agent is at work":           {running, NoWay},
		"budget of $5.00 is used up":     {overBudget, NoWay},
		"the repository is archived":     {func(s *resume.State) { s.Board.Status = resume.BoardArchived }, NoWay},
		"the server's daily cap":         {func(s *resume.State) { s.Limits.DailyUSD, s.ServerToday.CostUSD = 1, 1 }, NoWay},
		"This task is done":              {func(s *resume.State) { s.Task.Column = resume.Done }, NoWay},
		"the resume mode is command":     {func(s *resume.State) { s.Board.Settings.Mode = resume.OnCommand }, ByResume},
		"is not waiting for input":       {func(s *resume.State) { s.Task.Column = resume.Review }, ByResume},
		"`bot resume acme/app#12` print": {func(s *resume.State) { s.Board.Settings.Mode = resume.Manual }, AtTerminal},
		"`/agent start` starts it":       {func(s *resume.State) { s.Task.Sessions = nil }, ByStart},
		"cap of 1 automatic resumes": {func(s *resume.State) {
			s.Limits.AutoResumesPerHour, s.Task.Memory.AutoResumes = 1, []time.Time{s.Now}
		}, ByResume},
		"waits for `/agent approve`": {func(s *resume.State) {
			s.Task.Gate = &resume.Gate{Key: "g"}
			s.Task.Process = &resume.Process{Status: resume.ProcessRunning, Stage: "plan", Stages: []resume.Stage{{Name: "plan"}}, Awaiting: true}
		}, ByApproval},
	} {
		task := waiting(test.change)
		if way, _ := task.Way(); way != test.way || !strings.Contains(task.Advice(), advice) {
			t.Errorf("got way %d and %q, want %d and %q", way, task.Advice(), test.way, advice)
		}
	}
}

func TestSummary(t *testing.T) {
	admin := resume.Actor{Login: "alice", Kind: resume.Human, Access: resume.AdminAccess}
	for _, test := range []struct {
		task                 Task
		body, summary, reply string
	}{
		{waiting(), "@agent go", "will resume the agent.", ""},
		{waiting(), "/agent use codex", "will hand the task to `codex` and resume the agent.", "takes over"},
		{waiting(), "/agent stopp", "starts no run.", "Did you mean `/agent stop`?"},
		{waiting(asking), "@agent 1", "will answer the question with “JWT” and resume the agent.", ""},
		{waiting(asking), "/agent resume", "will withdraw the question and resume the agent.", ""},
		{waiting(running), "/agent stop", "will stop the run.", ""},
		{waiting(running), "@agent go", "starts no run.", "has not seen this"},
		{waiting(overBudget), "@agent go", "starts no run.", "budget"},
		{waiting(overBudget, asking), "@agent 1", "will answer the question with “JWT”, but no run will start.", "budget"},
		{waiting(overBudget), "/agent budget 20", "starts no run.", "needs admin access"},
		{waiting(overBudget).For(admin), "/agent budget 20", "will set the budget and resume the agent.", "$20.00"},
	} {
		effect := test.task.Comment(test.body)
		if effect.Summary() != "This comment "+test.summary || !strings.Contains(effect.Reply(), test.reply) {
			t.Errorf("%q: got %q and %q, want %q and %q", test.body, effect.Summary(), effect.Reply(), test.summary, test.reply)
		}
	}
}

func TestButtonsSayWhatTheyWillDo(t *testing.T) {
	mode := func(mode resume.Mode) func(*resume.State) {
		return func(s *resume.State) { s.Board.Settings.Mode = mode }
	}
	offered := func(s *resume.State) {
		bob := resume.Actor{ID: 2, Login: "bob", Kind: resume.Human, Access: resume.WriteAccess}
		s.Task = Of(*s).For(bob).Comment("@agent 1").decision.Task
	}
	for want, task := range map[string]Task{
		"Resume":                         waiting(),
		"Resume (will be held)":          waiting(overBudget),
		"Get the command to resume":      waiting(mode(resume.Manual)),
		"Start":                          waiting(func(s *resume.State) { s.Task.Sessions = nil }),
		"Stop":                           waiting(running),
		"Stop and withdraw the question": waiting(running, asking),
		"Withdraw the question | Withdraw the question and resume": waiting(asking),
		"Withdraw the question | Resume with bob’s answer “JWT”":   waiting(asking, mode(resume.OnCommand), offered),
		"Withdraw the question | Record bob’s answer “JWT”":        waiting(asking, mode(resume.Manual), offered),
	} {
		var labels []string
		for _, button := range task.Buttons() {
			labels = append(labels, button.Label)
		}
		if got := strings.Join(labels, " | "); got != want {
			t.Errorf("got the buttons %q, want %q", got, want)
		}
	}
}
