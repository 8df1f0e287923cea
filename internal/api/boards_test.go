package api_test

import (
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/githubsim"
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
	want := wire.Settings{
		Mode: "auto", FollowUp: true, Agent: "claude", Process: "careful", BranchPrefix: "bots/work", BudgetUSD: 2.5, BudgetTokens: 1,
		DailyUSD: 2, DailyTokens: 3, MaxLiveRuns: 4, ExpirySeconds: 5, IncludeStrangers: true,
	}
	typed := want
	typed.Mode, typed.Agent, typed.Process, typed.BranchPrefix = " AUTO ", " Claude-Code", "Careful ", "bots/work/"
	equal(t, "settings", read[wire.Board](w, 200, "PATCH "+path, asJSON(typed)).Settings, want)

	for field, detail := range map[string]string{
		`"resume_mode":"sometimes"`: "manual, command and auto", `"agent":"hal"`: "claude, codex", `"process":"a b"`: "name",
		`"branch_prefix":"a..b"`: "branch prefix", `"branch_prefix":"-x"`: "branch prefix", `"budget_usd":101`: "$100.00", `"budget_usd":0`: "$100.00",
		`"daily_tokens":-1`: "negative", `"question_expiry_seconds":9223372036854775807`: "ten years",
		`"branch_prefix":"` + strings.Repeat("a", 101) + `"`: "100 bytes",
	} {
		w.refused(400, "PATCH "+path, `{"follow_up":false,`+field+`}`, detail)
	}
	w.expect(200, "PATCH "+path, `{"agent":"","branch_prefix":""}`)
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
