package config

import (
	"strings"
	"testing"

	boardsetting "github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

const patterns = `boards:
  Acme/Web-Shop: {verify: "", read_repos: [], owner_file: false, daily_usd: 0}
  acme/web-*:
    env: {B: web}
    follow_up: false
    setup: npm ci
    processes: {b: {stages: [{name: web}]}}
  "*": {resume_mode: auto}
  acme/*:
    env: {A: all, B: all}
    follow_up: true
    push_checkpoints: false
    daily_usd: 5
    owner_file: true
    read_repos: [acme/lib]
    setup: make
    verify: make test
    processes: {a: {stages: [{name: all}]}, b: {stages: [{name: one}, {name: two}]}}
  "[old]?": {env: {C: local}}
`

func TestMoreExactEntriesWin(t *testing.T) {
	for _, text := range []string{patterns, "\uFEFF" + strings.ReplaceAll(patterns, "\n", " \r\n")} {
		c := mustLoad(t, text)
		equal(t, c.BoardEntries("ACME/web-shop"), []string{"*", "acme/*", "acme/web-*", "acme/web-shop"})
		equal(t, c.BoardEntries("acme-labs/web-shop"), []string{"*"})
		equal(t, c.BoardEntries("[old]?"), []string{"*", "[old]?"})
		equal(t, c.BoardEntries("ox"), []string{"*"})

		shop := c.Board("acme/web-shop")
		settings := c.BoardSettings().With(shop.Settings)
		equal(t, []any{settings.Mode, settings.FollowUp, settings.DailyUSD, boardsetting.PushCheckpoints.Of(settings)}, []any{resume.Auto, false, 0.0, false})
		equal(t, []any{shop.Env, *shop.OwnerFile, len(shop.ReadRepos)}, []any{map[string]string{"A": "all", "B": "web"}, false, 0})
		equal(t, shop.Repo.File, RepoFile{Setup: "npm ci", Processes: Processes{"a": {[]Stage{{Name: "all"}}}, "b": {[]Stage{{Name: "web"}}}}})

		api := c.Board("acme/api") // reading one board has changed no entry
		equal(t, []any{api.Env["B"], *api.OwnerFile, api.ReadRepos, api.Repo.File.Verify}, []any{"all", true, []string{"acme/lib"}, "make test"})
		equal(t, len(api.Repo.File.Processes["b"].Stages), 2)
	}
}

func TestMistakesInAnEntryNameTheirLine(t *testing.T) {
	for entry, want := range map[string]string{
		"resume_mode: sometimes":     "line 3: boards.acme/*.resume_mode",
		"agent: nobody":              `line 3: boards.acme/*.agent: there is no agent "nobody"`,
		"budget_usd: 101":            "line 3: boards.acme/*.budget_usd: is above",
		"verfy: make":                `the nearest known key is "boards.acme/*.verify"`,
		"processes: {a: {stages: }}": "line 3: boards.acme/*.processes.a: has 0 stages",
		"processes: {a: {stages: [{name: b, agents: nobody}]}}": `there is no agent "nobody"`,
	} {
		_, err := Load(Sources{File: writeSettings(t, "boards:\n  acme/*:\n    "+entry)})
		wantError(t, err, want)
	}
	_, err := ParseRepoFile([]byte("_extends: .github"))
	wantError(t, err, "line 1", "owner_file")
}
