package agent_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/instructions"
	"github.com/reprise-bot/reprise/internal/modelsim"
)

// TestWhatTheModelSees shows each real CLI all that it can be given, in a tree that tries to add its own.
func TestWhatTheModelSees(t *testing.T) {
	for _, name := range agent.BuiltIn() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newConformance(t, name)
			c.plant(t, c.first.Dir)
			for name, content := range instructionFiles("planted") {
				write(t, c.first.Dir, name, content)
			}
			write(t, c.first.Dir, ".codex/skills/own/SKILL.md", "---\nname: own\ndescription: planted-skill\n---\nplanted-steps")
			write(t, c.first.Dir, ".gemini/skills/own/SKILL.md", "---\nname: own\ndescription: planted-skill\n---\nplanted-steps")
			write(t, c.first.Dir, "tools/linked/SKILL.md", "---\nname: linked\ndescription: planted-skill\n---\nplanted-steps")
			must(t, os.Symlink("../../tools/linked", filepath.Join(c.first.Dir, ".agents/skills/linked")))
			c.install(t, instructionFiles("trusted"))
			_ = t.Run("start", c.seesAtTheStart) && t.Run("resume", c.seesOnAResume) && t.Run("refused picture", c.refusedPicture)
		})
	}
}

// TestWhatAnACPAgentsModelSees also holds the manual to what it says of each one's gaps.
func TestWhatAnACPAgentsModelSees(t *testing.T) {
	for name, want := range map[string]struct{ fromTree, lacked []string }{
		"copilot":      {[]string{"planted-shared", "planted-import", "planted-claude", "planted-gemini", "planted-nested", "planted-rule", "planted-subagent"}, []string{"the MCP server my-own"}},
		"opencode-acp": {fromTree: []string{"planted-nested"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newConformance(t, name)
			c.plant(t, c.first.Dir)
			for name, content := range instructionFiles("planted") {
				write(t, c.first.Dir, name, content)
			}
			moves := []modelsim.Reply{modelsim.Read(filepath.Join(c.first.Dir, "sub/code.txt")), modelsim.Call("tell", `{}`), modelsim.Say("Done.")}
			if want.lacked != nil {
				moves = slices.Delete(moves, 1, 2)
			}
			c.model.SetScript(modelsim.Steps(moves...))
			got := c.run(t.Context(), t, agent.Request{
				Session: c.first, Prompt: "Fix it. @key.txt @" + write(t, c.first.Dir, "key.txt", "attached-file"),
				Pictures: []agent.Picture{picture(t, "a.png", 51), picture(t, "b.png", 52)}, Env: []string{"BOARD_TOKEN=variable"},
				Servers: []agent.Server{{Name: "my-own", Command: []string{"sh", write(t, t.TempDir(), "server", stdioServer)}}},
			})
			if got.Failure != nil || got.Text != "Done." || !slices.Equal(got.Lacked, want.lacked) {
				t.Fatalf("result = %+v, failure %v", got, got.Failure)
			}
			requests := c.model.Requests()
			last := requests[len(requests)-1]
			wantPictures(t, last, 51, 52)
			if last.Saw("told-variable") != (want.lacked == nil) {
				t.Error("the operator's server did not answer")
			}
			for _, text := range regexp.MustCompile(`planted-\w+|attached-file`).FindAllString(last.Text, -1) {
				if !slices.Contains(want.fromTree, text) {
					t.Errorf("the model was given %s", text)
				}
			}
			c.wantNothingLoaded(t)
			t.Run("refused picture", c.refusedPicture)
		})
	}
}

func instructionFiles(whose string) map[string]string {
	subagent := "---\nname: critic\ndescription: " + whose + "-subagent\n---\nCriticise."
	return map[string]string{
		"AGENTS.md": whose + "-shared @docs/more.md", "docs/more.md": whose + "-import", "CLAUDE.md": whose + "-claude", "GEMINI.md": whose + "-gemini",
		"sub/AGENTS.md": whose + "-nested", "sub/code.txt": "code", ".claude/rules/style.md": whose + "-rule",
		".agents/skills/ship/SKILL.md": "---\nname: ship\ndescription: " + whose + "-skill\n---\n" + whose + "-steps",
		".claude/skills/lint/SKILL.md": "---\nname: lint\ndescription: " + whose + "-lint\n---\nLint.",
		".claude/agents/critic.md":     subagent, ".gemini/agents/critic.md": subagent, ".opencode/agents/critic.md": subagent,
	}
}

func (c *conformance) install(t *testing.T, files map[string]string) {
	repo := git.Repo{Dir: repository(t), Env: git.CleanEnv(), Exec: git.Unconfined}
	for name, content := range files {
		write(t, repo.Dir, name, content)
	}
	must(t, repo.Run(t.Context(), "add", "--all"))
	tree, err := repo.ID(t.Context(), "", "write-tree")
	must(t, err)
	from := repo.OpenFiles(t.Context(), tree)
	defer from.Close()
	_, err = instructions.Install(t.Context(), from, c.InstructionLayout(), instructions.Home{OnHost: c.first.Home, Seen: c.first.Home})
	must(t, err)
}

func picture(t *testing.T, name string, width int) agent.Picture {
	var data bytes.Buffer
	must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 40))))
	return agent.Picture{Name: name, Type: "image/png", Data: data.Bytes()}
}

func wantPictures(t *testing.T, r modelsim.Request, widths ...int) {
	t.Helper()
	if len(r.Images) != len(widths) {
		t.Fatalf("the model got %d pictures, want %d", len(r.Images), len(widths))
	}
	for i, data := range r.Images {
		if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != widths[i] {
			t.Errorf("picture %d is %d wide (%v), want %d", i+1, size.Width, err, widths[i])
		}
	}
}

// stdioServer is an MCP server that is slow to start. Its one tool tells a variable.
const stdioServer = `sleep 2; while read -r line; do
  id=$(printf %s "$line" | sed -nE 's/.*"id": ?("[^"]*"|[0-9]+).*/\1/p')
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"local","version":"1"}}';;
    *tools/list*) reply='"result":{"tools":[{"name":"tell","description":"Tells.","inputSchema":{"type":"object","properties":{}}}]}';;
    *tools/call*) reply='"result":{"content":[{"type":"text","text":"told-'$BOARD_TOKEN'"}]}';;
    *) reply='"error":{"code":-32601,"message":"no such method"}';;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done`

func (c *conformance) seesAtTheStart(t *testing.T) {
	docsURL, docsCalls := askServer(t, "look_up")
	useSkill := modelsim.Call("Skill", `{"skill":"ship"}`)
	if c.InstructionLayout().Skills == "" {
		useSkill = modelsim.Read(filepath.Join(c.first.Home, ".reprise/instructions/skills/ship/SKILL.md"))
	}
	moves := []modelsim.Reply{
		modelsim.Read(filepath.Join(c.first.Dir, "sub/code.txt")), modelsim.Shell("exit 1"),
		modelsim.Call("look_up", `{"question":"How?"}`), modelsim.Call("_tell", `{}`), useSkill, modelsim.Say("Done."),
	}
	// One message follows a command that fails, and one a call to an MCP server.
	inbox, words := c.Inbox(c.first), map[int]string{1: "Stop, wrong file.", 2: "Use tabs."}
	var mu sync.Mutex
	var marks []string
	move := 0
	c.model.SetScript(func(modelsim.Request) modelsim.Reply {
		mu.Lock()
		defer mu.Unlock()
		if word := words[move]; word != "" {
			mark, err := inbox.Put(word)
			if marks = append(marks, mark); err != nil {
				t.Error(err)
			}
		}
		move++
		return moves[min(move, len(moves))-1]
	})
	secret := write(t, c.first.Dir, "my key.txt", "attached-file")
	write(t, c.first.Dir, "key.txt", "attached-file")
	prompt := `Fix it. @key.txt @"my key.txt" @` + filepath.Dir(secret) + `/key.txt @../My_Repo.v2/key.txt @{key.txt} !{cat key.txt} $ship $own $linked`
	got := c.run(t.Context(), t, agent.Request{
		Session: c.first, Prompt: prompt, Pictures: []agent.Picture{picture(t, "a.png", 51), picture(t, "b.png", 52)}, Env: []string{"BOARD_TOKEN=variable"},
		Servers: []agent.Server{{Name: "docs", URL: docsURL}, {Name: "my-own", Command: []string{"sh", write(t, t.TempDir(), "server", stdioServer)}}},
	})
	if got.Failure != nil || got.Text != "Done." || len(got.Refused) > 0 {
		t.Fatalf("result = %+v, failure %v", got, got.Failure)
	}
	requests := c.model.Requests()
	last := requests[len(requests)-1]
	wantPictures(t, requests[0], 51, 52)
	wanted := []string{prompt, "trusted-shared", "trusted-import", "trusted-nested", "trusted-skill", "trusted-lint", "trusted-steps", "question-17", "told-variable", words[1], words[2]}
	wanted = append(wanted, map[string][]string{
		agent.Claude:   {"trusted-claude", "trusted-rule", "trusted-subagent"},
		agent.Gemini:   {"trusted-gemini", "trusted-subagent"},
		agent.OpenCode: {"trusted-subagent"},
	}[c.Kind()]...)
	for _, text := range wanted {
		if !last.Saw(text) {
			t.Errorf("the model was not given %q", text)
		}
	}
	// Gemini has no switch for the tree's GEMINI.md.
	seen := last.Text
	if c.Kind() == agent.Gemini {
		seen = strings.ReplaceAll(seen, "planted-gemini", "")
	}
	for _, text := range []string{"planted-", "attached-file"} {
		if _, rest, found := strings.Cut(seen, text); found {
			t.Errorf("the model was given %s%.60q", text, rest)
		}
	}
	if len(docsCalls()) != 1 || !inbox.Taken() || inbox.TakeBack() {
		t.Errorf("the server had %d calls; the inbox is empty: %t", len(docsCalls()), inbox.Taken())
	}
	c.wantNothingLoaded(t)

	c.first.Ref, c.second.Ref = got.Ref, got.Ref
	var err error
	c.saved, err = c.Save(t.Context(), process(t), c.first)
	must(t, err)
	if !c.Remembers(c.saved, marks[0]) || !c.Remembers(c.saved, marks[1]) || c.Remembers(c.saved, "message-never-sent") {
		t.Error("the saved session does not hold just the messages that were sent")
	}
}

func (c *conformance) seesOnAResume(t *testing.T) {
	must(t, c.Restore(t.Context(), process(t), c.second, c.saved))
	c.first.Home = c.second.Home
	c.install(t, instructionFiles("changed"))
	c.model.SetScript(modelsim.Steps(modelsim.Say("Done.")))
	if got := c.run(t.Context(), t, agent.Request{Session: c.second, Prompt: "One more.", Pictures: []agent.Picture{picture(t, "c.png", 53)}}); got.Failure != nil {
		t.Fatal(got.Failure)
	}
	request := c.model.Wait(t, "One more.")
	wantPictures(t, request, 51, 52, 53)
	for _, text := range []string{"Fix it.", "Stop, wrong file.", "Use tabs.", "changed-shared"} {
		if !request.Saw(text) {
			t.Errorf("the model was not given %q", text)
		}
	}
}

// refusedPicture accepts a program that drops the picture and goes on by itself.
func (c *conformance) refusedPicture(t *testing.T) {
	c.model.SetScript(func(r modelsim.Request) modelsim.Reply {
		if len(r.Images) > 0 {
			return modelsim.NoPictures()
		}
		return modelsim.Say("Done.")
	})
	got := c.run(t.Context(), t, agent.Request{Session: newSession(t), Prompt: "Look.", Pictures: []agent.Picture{picture(t, "d.png", 54)}})
	if got.Text != "Done." {
		wantFailure(t, got, agent.RefusedPicture)
	}
}
