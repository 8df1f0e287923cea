package api_test

import (
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

func TestLocalBoardsGetUniquePrefixes(t *testing.T) {
	w := newWorld(t, setup{})
	for _, want := range [][2]string{{"first", "WRK"}, {"notes", "NOT"}, {"not-these", "NOT2"}, {"2025", "WRK2"}, {"wrk", "WRK3"}} {
		equal(t, want[0], w.board(want[0]).Prefix, want[1])
	}
	w.refused(409, "POST /api/projects", `{"name":" NOTES "}`, "already")
	w.refused(409, "POST /api/projects", `{"name":"other","prefix":"wrk"}`, "prefix WRK")
	for _, body := range []string{
		`{"name":""}`, `{"name":"acme/app"}`, `{"name":"a","prefix":"A-B"}`, `{"name":"a","repo":"relative"}`,
		`{"name":"a","repo":"--upload-pack=x"}`, `{"name":"a","repo":"ext::sh"}`,
	} {
		w.expect(400, "POST /api/projects", body)
	}
	w.expect(201, "POST /api/projects", `{"name":"a","repo":"git@example.com:acme/app.git"}`)
	board := read[wire.Board](w, 201, "POST /api/projects", `{"name":"b","repo":"https://me:secret@example.com/app.git"}`)
	equal(t, "repo", board.Repo, "https://example.com/app.git")

	boards, count := pages[wire.Board](w, "/api/projects?limit=3")
	equal(t, "boards and pages", [2]int{len(boards), count}, [2]int{7, 3})
	equal(t, "oldest", boards[0].Name, "first")
}

func TestSettingsChangeWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t, setup{})
	path := "/api/projects/" + w.board("notes").ID
	want := resume.Settings{
		Mode: "auto", FollowUp: true, Agent: "claude", Process: "careful", BranchPrefix: "bots/work", BudgetUSD: 2.5, BudgetTokens: 1,
		DailyUSD: 2, DailyTokens: 3, MaxLiveRuns: 4, QuestionExpiry: 5 * time.Second, IncludeStrangers: true,
	}.With(setting.PushCheckpoints.Layer(false))
	equal(t, "settings", read[wire.Board](w, 200, "PATCH "+path, `{
		"resume_mode": " AUTO ", "follow_up": true, "agent": " Claude-Code", "process": "Careful ", "branch_prefix": "bots/work/",
		"budget_usd": 2.5, "budget_tokens": 1, "daily_usd": 2, "daily_tokens": 3, "max_live_runs": 4, "question_expiry_seconds": 5,
		"Include_Strangers": true, "push_checkpoints": false}`).Settings, want)

	for field, detail := range map[string]string{
		`"resume_mode":"sometimes"`: "manual, command and auto", `"agent":"hal"`: "claude, codex", `"process":"a b"`: "name",
		`"branch_prefix":"a..b"`: "branch prefix", `"branch_prefix":"-x"`: "branch prefix", `"budget_usd":101`: "$100.00", `"budget_usd":0`: "$100.00",
		`"daily_tokens":-1`: "negative", `"question_expiry_seconds":9223372036854775807`: "ten years",
		`"branch_prefix":"` + strings.Repeat("a", 101) + `"`: "100 bytes",
		`"max_live_runs":1.5`:                                "Runs at once: 1.5 is too large, or not a whole", `"question_expiry":5`: "unknown field",
		`"reset":["colour"]`: "no setting", `"reset":["follow_up"]`: "both",
	} {
		w.refused(400, "PATCH "+path, `{"follow_up":false,`+field+`}`, detail)
	}
	w.expect(200, "PATCH "+path, `{"agent":"","branch_prefix":"","process":null}`)
	want.Agent, want.BranchPrefix = "", ""
	equal(t, "settings", get[wire.Board](w, path).Settings, want)
}

func TestOnlyTheOperatorLiftsACap(t *testing.T) {
	w := newWorld(t, setup{github: true})
	repo, boardID := w.repo("acme/app")
	admin, patch := w.member(repo, "alice", githubsim.Admin), "PATCH /api/projects/"+boardID
	admin.refused(403, patch, `{"budget_tokens":0}`, "Only the operator")
	admin.refused(403, patch, `{"budget_tokens":20000001}`, "Only the operator")
	admin.expect(200, patch, `{"budget_tokens":5}`)
	admin.expect(200, patch, `{"budget_tokens":20000000}`)
	w.expect(200, patch, `{"budget_tokens":30000000}`)
	admin.expect(200, patch, `{"budget_tokens":30000000,"follow_up":true}`)
}

func TestACapOnOneBoardIsTheOperatorsToo(t *testing.T) {
	w := newWorld(t, setup{github: true})
	repo, boardID := w.repo("acme/app")
	admin, patch := w.member(repo, "alice", githubsim.Admin), "PATCH /api/projects/"+boardID
	// Nobody noted who gave the board this cap, as in the first release.
	w.update(func(tx *store.Tx) error {
		return tx.ChangeBoard(w.Context(), boardID, func(own *resume.Overrides) { own.DailyTokens = new(int64(4)) })
	})
	admin.expect(200, patch, `{"max_live_runs":9}`)
	admin.expect(200, patch, `{"max_live_runs":0}`) // their own
	w.expect(200, patch, `{"daily_usd":4,"max_live_runs":4,"budget_tokens":4}`)
	for _, name := range []string{"daily_usd", "daily_tokens", "max_live_runs", "budget_tokens"} {
		admin.expect(200, patch, `{"`+name+`":2}`)
		for _, body := range []string{`{"` + name + `":0}`, `{"` + name + `":5}`, `{"reset":["` + name + `"]}`} {
			equal(t, body, read[wire.Problem](admin, 403, patch, body).Field, name)
		}
		admin.expect(200, patch, `{"`+name+`":4}`)
	}
	admin.refused(403, patch, `{"daily_usd":0}`, "“Dollars a day” above $4.00")
	w.expect(200, patch, `{"reset":["daily_usd"]}`)
	admin.expect(200, patch, `{"daily_usd":50}`)
}

func TestACapInAPatternIsTheOperators(t *testing.T) {
	entries := map[string]config.Board{}
	w := newWorld(t, setup{github: true, boards: entries})
	repo, boardID := w.repo("acme/app")
	admin, path := w.member(repo, "alice", githubsim.Admin), "/api/projects/"+boardID
	admin.expect(200, "PATCH "+path, `{"daily_usd":50}`)

	entries["acme/*"] = config.Board{Settings: setting.DailyUSD.Layer(20), Env: map[string]string{"KEY": "hidden"}}
	equal(t, "the cap", get[wire.Board](admin, path).Settings.DailyUSD, 20)
	admin.refused(403, "PATCH "+path, `{"daily_usd":60}`, "above $20.00")
	admin.refused(403, "PATCH "+path, `{"daily_usd":30}`, "above $20.00")
	admin.expect(200, "PATCH "+path, `{"follow_up":true}`)
	sources := func(as *world) string { return asJSON(get[wire.Board](as, path+"?sources=true").Sources) }
	equal(t, "its source", strings.Contains(sources(admin), `{"key":"daily_usd","value":"$20.00","source":"boards: \"acme/*\""}`), true)
	equal(t, "an admin sees the variable's name", strings.Contains(sources(admin), "env.KEY"), true)
	equal(t, "a writer does", strings.Contains(sources(w.member(repo, "bob", githubsim.Write)), "env.KEY"), false)
	equal(t, "the operator's own", read[wire.Board](w, 200, "PATCH "+path, `{"daily_usd":70}`).Settings.DailyUSD, 70)
}

func TestASettingGoesBackToFollowingItsDefault(t *testing.T) {
	w := newWorld(t, setup{})
	patch := "PATCH /api/projects/" + w.board("notes").ID
	w.update(func(tx *store.Tx) error { return tx.SetBoardDefaults(w.Context(), setting.Agent.Layer("codex")) })
	defaults := read[wire.Board](w, 200, patch, `{}`).Settings

	board := read[wire.Board](w, 200, patch, `{"agent":"gemini","budget_usd":10,"push_checkpoints":false}`)
	equal(t, "its own", strings.Join(board.Own, " "), "agent push_checkpoints budget_usd")
	board = read[wire.Board](w, 200, patch, `{"agent":"","reset":["budget_usd","push_checkpoints"]}`)
	equal(t, "its own", len(board.Own), 0)
	equal(t, "settings", board.Settings, defaults)
	equal(t, "agent", board.Settings.Agent, "codex")
}

func TestAProcessThatNobodyDefinesIsSavedWithAWarning(t *testing.T) {
	w := newWorld(t, setup{github: true})
	repo, boardID := w.repo("acme/app")
	must(repo.Push(repo.AddMember("alice", githubsim.Admin), githubsim.DefaultBranch, "Add a process",
		githubsim.Files{config.RepoFilePath: "processes: {careful: {stages: [{name: plan}]}}"}))
	for name, warnings := range map[string]int{"careful": 0, "plan-build-review": 0, "": 0, "karefull": 1} {
		board := read[wire.Board](w, 200, "PATCH /api/projects/"+boardID, `{"process":"`+name+`"}`)
		equal(t, name, len(board.Warnings), warnings)
		equal(t, "process", board.Settings.Process, name)
	}
}

func TestALocalBoardIsGivenItsRepository(t *testing.T) {
	w := newWorld(t, setup{github: true})
	id := w.board("notes").ID
	patch := "PATCH /api/projects/" + id
	w.refused(400, patch, `{"repo":"relative","follow_up":true}`, "absolute path")
	board := read[wire.Board](w, 200, patch, `{"repo":" https://me:secret@example.com/app.git "}`)
	equal(t, "follow-up", board.Settings.FollowUp, false)
	w.expect(200, patch, `{"repo":"`+board.Repo+`"}`)
	equal(t, "remote", must(w.store.Board(w.Context(), id)).Remote, "https://me:secret@example.com/app.git")
	if said := w.expect(200, patch, `{"repo":"`+t.TempDir()+`"}`).Body.String(); !strings.Contains(said, "not the top folder of a git repository") {
		t.Errorf("a plain folder gets no warning: %s", said)
	}
	_, onGitHub := w.repo("acme/app")
	w.refused(400, "PATCH /api/projects/"+onGitHub, `{"repo":"/src/app"}`, "local board")
}
