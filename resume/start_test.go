package resume

import "testing"

// knowing adds what the engine would find in a repository that has a process of its own.
func knowing(a Activity) Activity {
	a.StartFacts = &StartFacts{Processes: []string{"brainstorm", "plan-build-review", "Hotfix"}, NoBranch: []string{"gone"}}
	return a
}

func TestStartAsPeopleTypeIt(t *testing.T) {
	type result struct {
		Started       bool
		Process, Base string
	}
	for typed, want := range map[string]result{
		"and keep the old form working":        {Started: true},
		"\nthanks":                             {Started: true},
		"- carefully":                          {Started: true},
		"HOTFIX: mind the cache":               {true, "hotfix", ""},
		"--base release/1.x":                   {true, "", "release/1.x"},
		"  —BASE=`Release/1.x`. \r\n":          {true, "", "Release/1.x"},
		"brainstorm --base v1 mind the cache":  {true, "brainstorm", "v1"},
		"--base v1 brainstorm":                 {true, "brainstorm", "v1"},
		"and keep the old form --base v1":      {true, "", "v1"},
		"and mend the --base flag of the tool": {Started: true},
		"add --force":                          {Started: true},
		"hotfx":                                {},
		"plan-bild-review keep the old form":   {},
		"hotfx --base v1":                      {},
		"--base gone":                          {},
		"--base":                               {},
		"--process hotfix":                     {},
	} {
		w := newWorld(t)
		w.do(knowing(w.comment(bob, "/agent start "+typed)))
		got := result{Started: len(w.runs) > 0, Base: w.Task.Work.Base}
		if p := w.Task.Process; p != nil {
			got.Process = p.Template
		}
		same(t, typed, got, want)
		same(t, "a reply to "+typed, len(w.posts) > 0, !want.Started)
	}
}

func TestTheTextOfAStartThroughTheAPIReachesTheAgent(t *testing.T) {
	for _, w := range []*world{newWorld(t), worldIn(t, Review)} {
		w.request("start", "and keep the old form")
		w.promptHas("and keep the old form")
	}
}

func TestAChangeOfBaseIsSaid(t *testing.T) {
	w := newWorld(t)
	w.say(bob, "/agent start --base v1")
	w.do(RemoteSeen{Lease: w.claim().Lease(), Base: "main"})
	same(t, "notes", w.run().Notes, "The work was for the branch v1, and is now for main.")
}

func TestUseBesideStartStartsThatAgentOnce(t *testing.T) {
	for _, body := range []string{"/agent use codex\n/agent start", "/agent start\n/agent use codex"} {
		for reply, w := range map[string]*world{
			"`codex` will take this task.": newWorld(t),
			"`codex` takes over in a fresh session, from this task's record and working tree.": worldIn(t, Review),
		} {
			same(t, "reply", w.say(bob, body).Reply, reply)
			same(t, "run", []any{w.run().Agent, w.run().Status}, []any{"codex", Queued})
		}
	}
}

func TestANewItemsDescriptionCountsAsAComment(t *testing.T) {
	opened := func(w *world, a Activity, body string) {
		a.Opened, a.Item.Body = true, body
		same(t, "it needs a decision", a.NeedsDecision(w.Names, false), true)
		w.do(a)
	}
	w := newWorld(t)
	opened(w, w.activity(ItemSeen, stranger), "/agent start")
	w.is(Todo)
	event := w.activity(ItemSeen, bob)
	opened(w, event, "It crashes.\n\n/agent start")
	w.say(bob, "/agent stop")
	opened(w, event, "It crashes.\n\n/agent start")
	w.is(NeedInput)

	// With the label, whichever event comes first.
	for body, agent := range map[string]string{"/agent start brainstorm": "claude", "@agent please": "claude", "/agent use codex": "codex"} {
		for _, labelFirst := range []bool{false, true} {
			w := newWorld(t)
			w.labels, w.Board.Settings.Mode = []string{"agent"}, OnCommand
			first, second := w.activity(ItemSeen, bob), w.label(Labeled, bob, "agent")
			if labelFirst {
				first, second = second, first
			}
			opened(w, first, body)
			opened(w, second, body)
			same(t, body, []any{len(w.runs), w.run().Agent, w.Task.Process != nil}, []any{1, agent, body == "/agent start brainstorm"})
			same(t, "replies but for the agent's name", countOf(w.posts, func(p Write) bool { return p.Text != "`codex` will take this task." }), 0)
		}
	}
}

func TestARefusedAgentStartsNoOther(t *testing.T) {
	w := newWorld(t)
	w.say(bob, "/agent start\n/agent use codx")
	same(t, "runs", len(w.runs), 0)
}
