package api_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

func auditLines(w *world, query string) string {
	entries, _ := pages[wire.AuditEntry](w, "/api/audit?limit=2&"+query)
	var lines []string
	for _, e := range entries {
		subject, _, _ := strings.Cut(e.Detail, ", until")
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(e.Actor, e.Action, e.Board, subject)), " "))
	}
	return strings.Join(lines, "\n")
}

func TestPeopleSeeTheBooksOfTheirOwnBoards(t *testing.T) {
	w := newWorld(t, setup{github: true})
	repo, boardID := w.repo("acme/app")
	alice := w.member(repo, "alice", githubsim.Admin)
	w.member(repo, "bob", githubsim.Write)
	alice.expect(200, "PATCH /api/projects/"+boardID, `{"resume_mode":"auto"}`)
	alice.expect(200, "PATCH /api/projects/"+boardID, `{"resume_mode":"auto"}`)
	alice.expect(400, "PATCH /api/projects/"+boardID, `{"resume_mode":"manual","agent":"nobody"}`)
	notes := w.board("notes")
	task := w.task(notes)
	w.submit(task, resume.Ended{Lease: w.running(task).Lease(), Usage: resume.Usage{InputTokens: 7, CostUSD: 1.5}})

	equal(t, "the operator's bill", asJSON(get[[]wire.UsageRow](w, "/api/usage")), asJSON([]wire.UsageRow{{Key: "notes", Runs: 1, InputTokens: 7, CostUSD: 1.5}}))
	equal(t, "an earlier bill", len(get[[]wire.UsageRow](w, "/api/usage?until=2020-01")), 0)
	for _, by := range wire.UsageGroupings() {
		equal(t, "rows by "+by, [2]int{len(get[[]wire.UsageRow](w, "/api/usage?by="+by)), len(get[[]wire.UsageRow](alice, "/api/usage?by="+by))}, [2]int{1, 0})
	}
	const changed = "alice setting_changed acme/app resume_mode: command (default) -> auto"
	equal(t, "alice's record", auditLines(alice, ""), "alice signed_in with GitHub\nalice token_created test\n"+changed)
	equal(t, "one board's", auditLines(w, "project="+boardID), changed)
	equal(t, "a later one", auditLines(w, "since=2999-01-01"), "")
	for _, route := range []string{"GET /api/usage", "GET /api/audit"} {
		alice.refused(404, route+"?project="+notes.ID, "", "no board")
		w.refused(400, route+"?since=yesterday", "", "2026-03-31")
	}
	w.refused(400, "GET /api/usage?since=2026-02&until=2026-01", "", "before it begins")
	w.refused(400, "GET /api/usage?by=colour", "", "board, agent")
}

func TestTheAuditExportHoldsNoSecretAndNoFormula(t *testing.T) {
	w := newWorld(t, setup{})
	w.expect(200, "PATCH /api/projects/"+w.board("notes").ID, `{"repo":"https://me:a-password@git.example.com/notes.git"}`)
	operator := auth.Principal{Operator: true, Login: "operator"}
	secret := must(w.auth.NewToken(t.Context(), operator, `=SUM(1,"2")`, time.Hour, ""))
	if err := w.auth.Revoke(t.Context(), operator, must(w.auth.Tokens(t.Context(), operator))[0].ID); err != nil {
		t.Fatal(err)
	}
	export := w.expect(200, "GET /api/audit?format=csv", "").Body.String()
	if strings.Contains(export, secret) || strings.Contains(export, "a-password") || !strings.Contains(export, "git.example.com/notes.git") {
		t.Errorf("the export is\n%s", export)
	}
	lines := must(csv.NewReader(strings.NewReader(export)).ReadAll())
	equal(t, "the last line", strings.Join(lines[4][1:6], "|"), `operator|token_revoked|||'=SUM(1,"2")`)
	for _, key := range []string{"=1", "+1", "-1", "@a", " \t=1", "\uFEFF=1", "＝1"} {
		equal(t, key, wire.UsageRow{Key: key}.Cells()[0], "'"+key)
	}
}
