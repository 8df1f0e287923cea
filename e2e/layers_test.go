package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestOneSetUpServesManyRepositories(t *testing.T) {
	t.Parallel()
	w := newWorld(t, settings{"boards": map[string]any{
		"acme/*": map[string]any{
			"branch_prefix": "bots", "daily_usd": 20, "owner_file": true, "env": map[string]string{"NPM_TOKEN": "npm-0123456789"},
			"setup": "echo operator >setup.txt", "verify": "false",
		},
		"acme/gone-*": map[string]any{"follow_up": true},
	}})
	w.push(w.alice, "main", githubsim.Files{".github/reprise.yml": "verify: ''\n"})
	first := w.startTask("Add login")
	w.agent.next().change()
	w.awaitFile(w.awaitPull(1).Head, "setup.txt", "operator\n")
	w.awaitComment(first, "no repository acme/.github")

	shared, err := w.github.AddRepo("acme/.github", githubsim.Files{"reprise.yml": "\uFEFFSetup: echo owner >setup.txt\r\nverify: 'false'\r\n"})
	must(t, err)
	w.startTask("Add search")
	w.agent.next().change()
	w.awaitPull(2)
	w.awaitFile("bots/3-add-search-pr", "setup.txt", "owner\n")

	w.bot("board", "update", "acme/shop", "--follow-up=true")
	shown := regexp.MustCompile(` {2,}`).ReplaceAllString(w.bot("board", "show", "acme/shop"), " | ")
	contains(t, shown, "Resume mode: | auto | board_defaults", "Follow up: | true | this board", `Branch prefix: | bots | boards: "acme/*"`,
		"Question expiry: | never | default", "setup: | echo owner >setup.txt | acme/.github: reprise.yml", "verify: | none | .github/reprise.yml",
		`env.NPM_TOKEN: | (not shown) | boards: "acme/*"`)
	status, reply := w.call(http.MethodGet, "/api/projects/"+w.show(first.Ref()).BoardID+"?sources=true", adminToken, nil)
	if lacks(t, string(reply), "npm-0123456789"); status != http.StatusOK {
		t.Errorf("got %d: %s", status, reply)
	}

	_, err = shared.Push(shared.AddMember("carol", githubsim.Admin), "main", "Move it", githubsim.Files{".github/reprise.yml": "setpu: make\n"})
	must(t, err)
	w.awaitComment(w.startTask("Add tags"), "acme/.github: .github/reprise.yml line 1")
	report, _, _ := w.try("", "doctor")
	contains(t, report, `"acme/gone-*" matches no board`, "acme/.github: .github/reprise.yml line 1")
	lacks(t, report, `"acme/*" matches`)
}
