package instructions_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/instructions"
)

var claude = instructions.Layout{
	OwnName: "CLAUDE.md", OwnFolder: ".claude", Root: "root.md", Skills: "skills", Rules: "rules",
	Folders: map[string]string{"rules": "rules", "agents": "agents"},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install commits files, of which "-> x" is a link and "#!" a program, and returns all that the home then holds.
func install(t *testing.T, home string, layout instructions.Layout, files map[string]string) (instructions.Result, map[string]string) {
	t.Helper()
	repo := git.Repo{Dir: t.TempDir(), Env: git.CleanEnv(), Exec: git.Unconfined}.WithConfig("user.name", "A").WithConfig("user.email", "a@example.com")
	for name, content := range files {
		name = filepath.Join(repo.Dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(content), map[bool]fs.FileMode{false: 0o600, true: 0o700}[strings.HasPrefix(content, "#!")]))
		}
	}
	for _, command := range []string{"init", "add --all", "commit --allow-empty --message=Start"} {
		must(t, repo.Run(t.Context(), strings.Fields(command)...))
	}
	commit, err := repo.Resolve(t.Context(), "HEAD")
	must(t, err)
	from := repo.OpenFiles(t.Context(), commit)
	defer from.Close()
	result, err := instructions.Install(t.Context(), from, layout, instructions.Home{OnHost: home, Seen: "/home/agent"})
	must(t, err)
	held := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, ".list") {
			data, _ := os.ReadFile(filepath.Join(home, name))
			held[name] = string(data)
		}
		return err
	}))
	if _, text, ok := strings.Cut(held["root.md"], "\n\n"); ok { // past the preamble
		held["root.md"] = text
	}
	return result, held
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhichFilesAndImportsAreGiven(t *testing.T) {
	for name, tc := range map[string]struct {
		layout instructions.Layout
		files  map[string]string
		want   string
	}{
		"both":          {claude, map[string]string{"AGENTS.md": "\ufeffOne.\r\nTwo.\r\n", "CLAUDE.md": "Own.", ".claude/CLAUDE.md": "More.", "GEMINI.md": "No."}, "One.\nTwo.\n\nOwn.\n\nMore."},
		"a link":        {claude, map[string]string{"AGENTS.md": "One.", "CLAUDE.md": "-> AGENTS.md"}, "One."},
		"an import":     {claude, map[string]string{"AGENTS.md": "One.", "CLAUDE.md": "@AGENTS.md\nOwn."}, "One.\n\n`AGENTS.md`\nOwn."},
		"another's":     {files: map[string]string{"CLAUDE.md": "Own.", "GEMINI.md": "No."}, want: "Own."},
		"not another's": {files: map[string]string{"AGENTS.md": "One.", "CLAUDE.md": "No."}, want: "One."},
		"a link out":    {files: map[string]string{"AGENTS.md": "-> /etc/passwd", "CLAUDE.md": "-> ../secret"}},
		"imports in a ring": {
			files: map[string]string{"AGENTS.md": `See @docs/a\ b.md#top.`, "docs/a b.md": "A, @./c.md", "docs/c.md": "C @../AGENTS.md"},
			want:  "See `docs/a b.md`.\n\nContents of docs/a b.md:\n\nA, `docs/c.md`\n\nContents of docs/c.md:\n\nC `AGENTS.md`",
		},
		"no imports": {
			files: map[string]string{"AGENTS.md": "Ask @kim, x@a.md, ` @a.md` @../a.md @/a.md @d\n```\n@a.md\n```", "a.md": "No.", "d/e": ""},
			want:  "Ask @kim, x@a.md, ` @a.md` @../a.md @/a.md @d\n```\n@a.md\n```",
		},
		"nested": {files: map[string]string{"a/AGENTS.md": "Same.", "b/c/CLAUDE.md": "Same."}, want: "# For work under a/\n\nSame.\n\n# For work under b/c/\n\nSame."},
	} {
		t.Run(name, func(t *testing.T) {
			tc.layout.Root = ""
			result, _ := install(t, t.TempDir(), tc.layout, tc.files)
			equal(t, result, instructions.Result{Prompt: tc.want})
		})
	}
}

func TestAHomeFollowsTheDefaultBranch(t *testing.T) {
	home, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	must(t, os.Symlink(outside, filepath.Join(home, "root.md")))
	must(t, os.MkdirAll(filepath.Join(home, "skills/setups"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, "skills/setups/SKILL.md"), []byte("From setup."), 0o600))
	_, held := install(t, home, claude, map[string]string{
		"CLAUDE.md":                     "Root.",
		"app/[id]/CLAUDE.md":            "Nested.",
		".claude/rules/go/style.md":     "---\npaths: [\"*.go\"]\n---\n@../../../style.txt",
		"style.txt":                     "Tabs.",
		".claude/agents/critic.md":      "---\r\nname: critic\r\nmcpServers:\r\n- x:\r\n    command: y\r\n\r\nhooks:\r\n  Stop: []\r\nmodel: z\r\n---\r\nhooks: stay",
		".claude/skills/ship":           "-> ../../tools/ship",
		"tools/ship/SKILL.md":           "---\ndescription: Ships.\nhooks: {}\n---\nShip.",
		"tools/ship/bin/go":             "#!/bin/sh",
		"tools/ship/.claude-plugin/a":   "{}",
		".agents/skills/ship/SKILL.md":  "The other one.",
		".agents/skills/lint/SKILL.md":  "Lint.",
		".agents/skills/lint/AGENTS.md": "Its own.",
		".agents/skills/README.md":      "No skill.",
		".claude/settings.json":         "{}",
	})
	equal(t, held, map[string]string{
		"root.md":                   "Root.\n",
		"rules/reprise/folder-1.md": "---\npaths: [\"app/?id?/**\"]\n---\n# For work under app/[id]/\n\nNested.",
		"rules/go/style.md":         "---\npaths: [\"*.go\"]\n---\n`style.txt`\n\nContents of style.txt:\n\nTabs.",
		"agents/critic.md":          "---\nname: critic\nmodel: z\n---\nhooks: stay",
		"skills/ship/SKILL.md":      "---\ndescription: Ships.\n---\nShip.",
		"skills/ship/bin/go":        "#!/bin/sh",
		"skills/lint/SKILL.md":      "Lint.",
		"skills/lint/AGENTS.md":     "Its own.",
		"skills/setups/SKILL.md":    "From setup.",
	})
	if info, err := os.Stat(filepath.Join(home, "skills/ship/bin/go")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("a skill's script cannot be run: %v, %v", info, err)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("the root file was written through a link")
	}
	_, held = install(t, home, claude, nil)
	equal(t, held, map[string]string{"skills/setups/SKILL.md": "From setup."})
}

func TestWhatDoesNotFitIsPointedToOrNamed(t *testing.T) {
	long := strings.Repeat("x", 30<<10)
	files := map[string]string{
		"big/AGENTS.md":                long,
		".agents/skills/a/SKILL.md":    "---\ndescription: Use when: shipping\n---",
		".agents/skills/a/data.bin":    strings.Repeat("x", 3<<20),
		".agents/skills/b/SKILL.md":    "---\ndescription: >\n  Two\n  lines.\nname: b\n---",
		".claude/skills/ring/SKILL.md": "",
	}
	for i := range 4 {
		files[fmt.Sprint(".claude/skills/ring/", i)] = "-> ../ring"
	}
	result, held := install(t, t.TempDir(), instructions.Layout{}, files)
	for _, want := range []string{
		"under big/, read /home/agent/.reprise/instructions/folder-1.md.",
		"- a: Use when: shipping (/home/agent/.reprise/instructions/skills/a/SKILL.md)", "- b: Two lines. (",
	} {
		if !strings.Contains(result.Prompt, want) {
			t.Errorf("%q is not in:\n%s", want, result.Prompt)
		}
	}
	equal(t, held[".reprise/instructions/folder-1.md"], "# For work under big/\n\n"+long)
	if len(result.LeftOut) != 2 || !strings.Contains(result.LeftOut[0], "a/data.bin, which is larger than 2 MiB") || !strings.Contains(result.LeftOut[1], "pass 2000 files") {
		t.Errorf("left out: %q", result.LeftOut)
	}
}
