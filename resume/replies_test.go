package resume

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var updateReplies = flag.Bool("update", false, "rewrite the golden files")

// The world checks that none of these says anything to the bot.
func TestReplies(t *testing.T) {
	says := func(bodies ...string) func(*world) {
		return func(w *world) {
			for _, body := range bodies {
				w.say(alice, body)
			}
		}
	}
	inMode := func(mode Mode) func(*world) {
		return func(w *world) { w.Board.Settings.Mode = mode; w.say(bob, "@agent go") }
	}
	for name, test := range map[string]struct {
		column Column
		act    func(*world)
	}{
		"help":     {Todo, says("/agent help")},
		"status":   {InProgress, says("/agent status")},
		"mistakes": {Review, says("/agent resme", "/agent @agent`", "/agent use gpt", "/agent mode x", "/agent answer", "/agent answer 1", "/agent block", "/agent stop", "/agent approve", "/agent reject x", "/agent process", "/agent budget x", strings.Repeat("/agent stop\n", 6))},
		"done":     {Done, says("@agent go")},
		"start_mistakes": {Review, func(w *world) {
			for _, body := range []string{"/agent start brainstrom", "/agent start --bsae x", "/agent start --base", "/agent start --base v1"} {
				w.do(knowing(w.comment(bob, body)))
			}
		}},
		"merged": {Review, func(w *world) {
			w.do(onPull(w.activity(ItemClosed, alice), true))
			w.say(bob, "/agent resume")
			w.do(w.activity(ItemClosed, alice))
			w.do(onPull(w.comment(bob, "/agent resume"), true))
			theirs := w.comment(bob, "/agent resume")
			theirs.Item.Pull = &PullInfo{Merged: true}
			w.do(theirs)
		}},
		"asides": {InProgress, func(w *world) {
			says("/agent ask", "/agent ask why?", "/agent review", "/agent status", "/agent stop")(w)
			w.Task.Spent.CostUSD, w.Task.BudgetUSD = 2, 1
			w.say(bob, "/agent review")
			w.Task.Work.PullNumber = 0
			w.say(bob, "/agent review")
		}},
		"busy":         {InProgress, says("/agent start", "@agent go")},
		"not_waiting":  {Review, says("@agent go")},
		"mode":         {Todo, says("/agent mode command")},
		"use":          {Review, says("/agent use codex")},
		"manual_mode":  {NeedInput, inMode(Manual)},
		"command_mode": {NeedInput, inMode(OnCommand)},
		"no_session":   {NeedInput, func(w *world) { w.Task.Sessions = nil; w.say(bob, "@agent go") }},
		"fresh":        {InProgress, func(w *world) { w.finish(Ended{Failure: SessionLost}) }},
		"fork":         {InProgress, func(w *world) { w.finish(Ended{Unapproved: "abc123"}) }},
		"base_fails": {InProgress, func(w *world) {
			failure := Ended{Failure: OtherFailure, BaseFails: true, Why: "It also fails without this work."}
			w.finish(failure)
			w.Task.Work.PullNumber = 0
			w.request("resume", "")
			w.finish(failure)
		}},
		"pull_refused": {Review, func(w *world) { w.do(PullOpened{Failure: "no"}) }},
		"handoff":      {Todo, func(w *world) { w.do(Handoff{By: bob, Tool: "claude", Ref: "private"}) }},
		"budget":       {Review, func(w *world) { w.Task.Spent.CostUSD = 2; says("/agent budget 1", "/agent resume")(w) }},
		"question": {Review, func(w *world) {
			early := w.comment(bob, "@agent go")
			w.request("block", "Why?")
			w.do(early)
			w.tick(bob, questionWrite(*w.Question).Key, "xx")
			w.Now = w.Question.DueAt()
			w.do(Due{})
		}},
		"process": {Todo, func(w *world) {
			w.request("start", "plan-build-review")
			w.finish(Ended{})
			says("@agent fine", "/agent process pause")(w)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, test.column)
			test.act(w)
			var texts []string
			for _, post := range w.posts {
				if post.Box != "" {
					post.Text += "\n\n- [ ] " + post.Box
				}
				texts = append(texts, strings.TrimSpace(post.Text)+"\n")
			}
			got, path := strings.Join(texts, "\n---\n\n"), filepath.Join("testdata", "replies", name+".md")
			if *updateReplies {
				same(t, "writing", os.WriteFile(path, []byte(got), 0o600), nil)
			}
			want, err := os.ReadFile(path)
			same(t, "reading", err, nil)
			same(t, path, got, string(want))
		})
	}
}
