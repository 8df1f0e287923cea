package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/testenv"
)

func bubblewrap(t *testing.T) *Sandbox {
	t.Helper()
	s := open(t, Auto)
	if s.Status().Kind != Bubblewrap {
		testenv.Missing(t, "%s", s.Status().Reason)
	}
	return s
}

func (h *host) run(argv ...string) string {
	h.t.Helper()
	c, err := h.confine(bubblewrap(h.t), argv...)
	if err != nil {
		h.t.Fatal(err)
	}
	defer c.Close()
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = h.command.Dir, h.command.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%v: %s\n%q", err, out, c.Argv)
	}
	return string(out)
}

// expect runs shell lines in one sandbox. Each must succeed, or fail if it starts with "!".
func (h *host) expect(lines ...string) {
	h.t.Helper()
	const script = `for line; do (eval "$line") >/dev/null 2>&1 || echo "not true: $line"; done`
	if out := h.run(append([]string{"sh", "-c", script, "sh"}, lines...)...); out != "" {
		h.t.Error(out)
	}
}

func (h *host) holds(name, want string) {
	h.t.Helper()
	if got, err := os.ReadFile(h.path(name)); err != nil || strings.TrimSpace(string(got)) != want {
		h.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestFilesInReach(t *testing.T) {
	h := newHost(t)
	h.write("cache/old", "")
	h.write("docs/page", "page")
	h.policy.Writable, h.policy.ReadOnly = []string{h.path("cache"), h.path("absent")}, []string{h.path("docs")}
	h.command.Env = append(h.command.Env, "TMPDIR="+h.path("elsewhere"))
	h.expect(
		"echo a >new", "echo b >../home/new", "echo c >$ROOT/cache/new", "mktemp", "cat $ROOT/docs/page",
		"! touch $ROOT/docs/page", "! touch $ROOT/home/new", "! touch $ROOT/home/data/new",
		"! test -w /usr", "! test -w /etc", "! test -w /", "! test -r /etc/shadow -a -s /etc/shadow",
		"! grep -r secret $ROOT", `test -z "$(ls -A /run | grep -v -e systemd -e resolv -e NetworkManager)"`,
	)
	h.holds("home/data/task/clone/new", "a")
	h.holds("home/data/task/home/new", "b")
	h.holds("cache/new", "c")
}

func TestProcessIsolation(t *testing.T) {
	lines := []string{
		`grep -E '^CapEff:\s+0+$' /proc/self/status`, `grep -E '^CapBnd:\s+0+$' /proc/self/status`,
		`test "$(cut -d' ' -f6 /proc/self/stat)" != 0`, // its session began inside
		`test "$(cat /proc/1/comm)" = bwrap`,
	}
	for name, operator := range map[string]string{"pid": "!=", "ipc": "!=", "uts": "!=", "net": "="} {
		ours, err := os.Readlink("/proc/self/ns/" + name)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf(`test "$(readlink /proc/self/ns/%s)" %s '%s'`, name, operator, ours))
	}
	newHost(t).expect(lines...)
}

func TestNetworkStaysOpen(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/info/refs") {
			fmt.Fprintf(w, "%s\trefs/heads/reached\n", strings.Repeat("1", 40))
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	h := newHost(t)
	if out := h.run(testenv.Program(t, "git"), "ls-remote", strings.Replace(server.URL, "127.0.0.1", "localhost", 1)); !strings.Contains(out, "reached") {
		t.Errorf("got %q", out)
	}
	if want, err := os.ReadFile("/etc/resolv.conf"); err == nil && h.run("cat", "/etc/resolv.conf") != string(want) {
		t.Error("the resolver's settings differ inside")
	}
}

func TestHiddenInsideVisibleFolders(t *testing.T) {
	h := newHost(t)
	h.write("home/data/task/clone/conf/deep/key.pem", "secret")
	h.write("home/data/task/clone/state/db", "secret")
	h.write("tools/key.pem", "secret")
	h.link("key-link", "tools/key.pem")
	h.command.Env = append(h.command.Env, "PATH=/usr/bin:/bin:"+h.path("tools")+":"+h.path("home/data"))
	h.policy.Hidden = append(h.policy.Hidden, h.command.Dir+"/conf/deep/key.pem", h.command.Dir+"/state", h.path("key-link"))
	h.expect("test -d $ROOT/tools", "! grep -Rs secret $ROOT | grep .", "! mv conf moved", "! mv conf/deep conf/moved",
		"! rm conf/deep/key.pem", "touch conf/new")
	h.holds("home/data/task/clone/conf/deep/key.pem", "secret")
}

func TestLinkedSessionKeepsOnlyItsOwnPartOfAHome(t *testing.T) {
	h := newHost(t)
	h.write("home/project/file", "")
	h.write("home/.claude/session", "")
	h.link("shortcut", "home")
	h.command.Dir = h.path("shortcut/project")
	h.policy.Home, h.policy.Writable = h.path("shortcut"), []string{h.path("shortcut/.claude")}
	h.expect("echo a >file", "echo b >$ROOT/shortcut/.claude/session", "touch $ROOT/shortcut/lock", "! grep -r secret $ROOT")
	h.holds("home/project/file", "a")
	h.holds("home/.claude/session", "b")
	if _, err := os.Stat(h.path("home/lock")); err == nil {
		t.Error("a write reached the real home")
	}
	for _, h.command.Dir = range []string{h.path("home"), "/"} {
		if _, err := h.confine(bubblewrap(t), "sh"); err == nil || !strings.Contains(err.Error(), "hidden") {
			t.Errorf("working in %s: got %v", h.command.Dir, err)
		}
	}
}

func TestToolchainsUnderAHiddenHome(t *testing.T) {
	h := newHost(t)
	reads := func(path string) string {
		return "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/" + path + "\""
	}
	h.write("home/.nvm/v22/bin/runtime", reads("../lib/data"))
	h.write("home/.nvm/v22/lib/data", "runtime")
	h.link("home/.nvm/current", "v22")
	h.write("home/npm/node_modules/cli/dist/cli.js", reads("../../dependency/data"))
	h.write("home/npm/node_modules/dependency/data", "cli")
	h.link("home/.local/bin/cli", "../../npm/node_modules/cli/dist/cli.js")
	h.write("home/own/agent", reads("data"))
	h.write("home/own/data", "agent")
	h.write("home/bin/tool", "#!/bin/sh")
	h.write("home/.cargo/bin/crates", "#!/bin/sh")
	for _, name := range []string{".cargo/credentials", ".local/share/auth", "lib/notes", "npm/.npmrc"} {
		h.write("home/"+name, "secret")
	}
	h.write("home/.local/lib/module", "")
	h.command.Env = append(h.command.Env, strings.ReplaceAll("PATH=~/.nvm/current/bin:~/.local/bin:~/bin:~/.cargo/bin:.:/usr/bin:/bin", "~", h.path("home")))
	h.expect("runtime", "cli", "tool", "crates", "cat $ROOT/home/.local/lib/module", "! touch $ROOT/home/bin/tool", "! grep -r secret $ROOT")
	if got := h.run(h.path("home/own/agent")); got != "agent" {
		t.Errorf("got %q", got)
	}
}

func TestPlantedLinksOpenNothing(t *testing.T) {
	h := newHost(t)
	h.policy.Writable = []string{h.policy.Home + "/cache"}
	h.policy.ReadOnly = []string{h.policy.Home + "/docs"}
	h.command.Env = append(h.command.Env, "PATH=/usr/bin:/bin:"+h.policy.Home+"/bin:"+h.command.Dir)
	h.expect("ln -s $ROOT/home/data/other ../home/cache", "ln -s $ROOT/home/.ssh ../home/bin",
		"ln -s $ROOT/elsewhere ../home/docs", "ln -s $ROOT/home/data/reprise.db tool")
	h.expect("! grep -Rs secret $ROOT | grep .")

	h.link("home/data/task/clone/home", h.path("home/data/other"))
	h.policy.Home = h.command.Dir + "/home"
	if _, err := h.confine(bubblewrap(t), "sh"); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}

func TestMasks(t *testing.T) {
	h := newHost(t)
	const clone = "home/data/task/clone/"
	h.write(clone+".opencode/plugin.js", "plugin")
	h.write(clone+"opencode.json", "settings")
	h.write("tmp/keep", "")
	t.Setenv("TMPDIR", h.path("tmp"))
	h.policy.Masks = []Mask{{Path: ".opencode"}, {Path: "opencode.json", Content: "{}"}, {Path: "absent/file"}, {Path: "absent.json"}}
	h.expect(`test -z "$(ls -A .opencode)"`, "touch .opencode/new", `test "$(cat opencode.json)" = {}`, "! rm opencode.json")
	h.holds(clone+"opencode.json", "settings")
	h.holds(clone+".opencode/plugin.js", "plugin")
	for dir, want := range map[string]int{clone: 3, clone + ".opencode": 1, "tmp": 1} {
		if entries, _ := os.ReadDir(h.path(dir)); len(entries) != want {
			t.Errorf("left behind in %s: %v", dir, entries)
		}
	}

	h.link(clone+"linked", ".opencode")
	for _, path := range []string{"linked", "linked/", "linked/plugin.js"} {
		h.policy.Masks = []Mask{{Path: path}}
		if _, err := h.confine(bubblewrap(t), "sh"); !errors.Is(err, ErrMaskLink) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestMissingProgramAndFolder(t *testing.T) {
	h, s := newHost(t), bubblewrap(t)
	if _, err := h.confine(s, "no-such-agent"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	h.command.Dir = h.path("absent")
	if _, err := h.confine(s, "sh"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestRealCLIsStart(t *testing.T) {
	for _, name := range []string{"claude", "codex", "opencode", "gemini"} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.command.Env = []string{"HOME=" + h.policy.Home, "PATH=/usr/bin:/bin:" + filepath.Dir(testenv.Program(t, "node"))}
			h.policy.Hidden = append(h.policy.Hidden, os.Getenv("HOME"))
			if out := h.run(testenv.AgentCLI(t, name), "--help"); !strings.Contains(strings.ToLower(out), name) {
				t.Errorf("got %q", out)
			}
		})
	}
}

func TestFixedPaths(t *testing.T) {
	h := newHost(t)
	h.write("home/data/task/clone/settings.json", "secret")
	h.policy.Fixed, h.policy.Masks = true, []Mask{{Path: "settings.json", Content: "masked"}}
	h.expect(`test "$(pwd -P)" = `+FixedDir, "echo a >new", "echo b >"+FixedHome+"/new", "grep masked settings.json", "! test -e $ROOT/home/data/task")
	h.holds("home/data/task/clone/new", "a")
	h.holds("home/data/task/home/new", "b")
}
