package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/resume"
)

func TestRepoFileLaysItsProcessesOverTheServers(t *testing.T) {
	file, err := ParseRepoFile([]byte(strings.ReplaceAll(`Setup: make deps
verify: |
  make lint
  make test
processes:
  Careful:
    stages:
      - {name: Build, agents: Claude-Code, prompt: Do it., approval: yes}
      - {name: Última revisión, returns_to: build}
`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{file.Setup, file.Verify}, []string{"make deps", "make lint\nmake test"})
	equal(t, file.Templates([]resume.Template{{Name: "careful"}, {Name: "other"}}), []resume.Template{
		{Name: "careful", Stages: []resume.Stage{
			{Name: "build", Agents: []string{"claude"}, Prompt: "Do it.", Approval: true},
			{Name: "última revisión", ReturnsTo: "build", MaxReturns: 2},
		}},
		{Name: "other"},
	})
}

func TestRepoFileMistakes(t *testing.T) {
	const stages = "processes:\n  p:\n    stages:\n      - name: a\n"
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, parts := range map[string][]string{
		"verfy: make":                   {"line 1", `"verify"`},
		"agents: {x: {start: [sh]}}":    {"line 1", "unknown key"},
		"just words":                    {"line 1", "key: value"},
		"processes:\n  p:":              {"line 2", "0 stages"},
		stages + "      - name: A":      {"line 5", "also called"},
		stages + "      - prompt: x":    {"line 5", "needs a name"},
		stages + "      - name: ../x":   {"line 5", "letters"},
		stages + "        approvl: yes": {"line 5", "approval"},

		stages + "        returns_to: a":                             {"line 5", "first stage"},
		stages + "        max_returns: 3":                            {"line 5", "needs returns_to"},
		stages + "        agents: [claude, claude-code]":             {"line 5", "twice"},
		stages + "      - {name: b, returns_to: b}":                  {"line 5", "not an earlier stage: use a"},
		stages + "      - {name: b, returns_to: a, max_returns: 99}": {"line 5", "1 to 10"},

		strings.Repeat("#", maxFileBytes+1):               {"larger than 256 KiB"},
		strings.Repeat("[", 50) + strings.Repeat("]", 50): {"nested"},
		"&a {<<: *a}": {"nested"},
		bomb:          {"aliases"},
	} {
		_, err := ParseRepoFile([]byte(text))
		wantError(t, err, append(parts, RepoFilePath)...)
	}
}

func FuzzParseRepoFile(f *testing.F) {
	f.Add("setup: &s a\nverify: *s\nprocesses: {p: &p {stages: [{name: a}, {name: b, returns_to: a}]}, q: {<<: [*p]}}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ParseRepoFile([]byte(text)); err != nil && !strings.HasPrefix(err.Error(), RepoFilePath) {
			t.Errorf("error %q does not name the file", err)
		}
	})
}
