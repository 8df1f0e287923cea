package agent_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/internal/agent"
)

const otherRef = "0a1b2c3d-2222-4222-8222-222222222222"

// tree returns the content of each regular file below dir.
func tree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name] = read(t, dir, name)
		}
		return err
	}))
	return files
}

func fill(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		write(t, dir, name, content)
	}
	return dir
}

func TestRestoreTouchesOnlyItsSession(t *testing.T) {
	mine, other := `{"sessionId":"`+someRef+`"}`, `{"sessionId":"`+otherRef+`"}`
	for name, tc := range map[string]struct{ source, stale, kept, added map[string]string }{
		"claude": {
			source: map[string]string{
				".claude/projects/-a/" + someRef + ".jsonl": "new", ".claude/projects/-a/" + someRef + "/subagents/a.jsonl": "sub",
				".claude/projects/-a/" + otherRef + ".jsonl": "private", ".claude/.credentials.json": "login",
			},
			stale: map[string]string{".claude/projects/-b/" + someRef + ".jsonl": "stale"},
			kept:  map[string]string{".claude/projects/-b/" + otherRef + ".jsonl": "other", ".claude/settings.json": "{}"},
			added: map[string]string{
				".claude/projects/-src-My-App/" + someRef + ".jsonl": "new", ".claude/projects/-src-My-App/" + someRef + "/subagents/a.jsonl": "sub",
			},
		},
		"codex": {
			source: map[string]string{".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-" + someRef + ".jsonl": "new", ".codex/auth.json": "login"},
			stale:  map[string]string{".codex/sessions/rollout-2026-01-02T03-04-05-" + someRef + ".jsonl": "stale"},
			kept:   map[string]string{".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-" + otherRef + ".jsonl": "other"},
			added:  map[string]string{".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-" + someRef + ".jsonl": "new"},
		},
		"gemini": {
			source: map[string]string{".gemini/tmp/a/chats/session-1-0a1b2c3d.jsonl": mine, ".gemini/tmp/a/chats/session-2-0a1b2c3d.jsonl": other},
			stale:  map[string]string{".gemini/tmp/b/chats/session-3-0a1b2c3d.jsonl": mine},
			kept:   map[string]string{".gemini/tmp/my-app/.project_root": "/elsewhere/my-app", ".gemini/tmp/my-app/chats/session-4-0a1b2c3d.jsonl": other},
			added:  map[string]string{".gemini/tmp/my-app-1/.project_root": "/src/My_App", ".gemini/tmp/my-app-1/chats/session-1-0a1b2c3d.jsonl": mine},
		},
	} {
		t.Run(name, func(t *testing.T) {
			maps.Copy(tc.stale, tc.kept)
			home := fill(t, tc.stale)
			a := build(t, agent.Spec{Name: name}, "HOME="+home)
			saved, err := a.Save(t.Context(), nil, agent.Session{Ref: someRef, Dir: "/a", Home: fill(t, tc.source)})
			must(t, err)
			must(t, a.Restore(t.Context(), nil, agent.Session{Ref: someRef, Dir: "/src/My_App", Linked: true}, saved))
			maps.Copy(tc.added, tc.kept)
			if diff := cmp.Diff(tc.added, tree(t, home)); diff != "" {
				t.Errorf("home (-want +got):\n%s", diff)
			}
		})
	}
}

func TestSavingALostSession(t *testing.T) {
	for _, name := range agent.BuiltIn() {
		s := newSession(t)
		s.Ref = someRef
		a := build(t, agent.Spec{Name: name})
		if _, err := a.Save(t.Context(), nil, s); failureKind(err) != agent.LostSession {
			t.Errorf("%s: Save = %v, want a lost session", name, err)
		}
		if _, err := a.Latest(t.Context(), nil, s); !errors.Is(err, agent.ErrNoSession) {
			t.Errorf("%s: Latest = %v, want ErrNoSession", name, err)
		}
	}
}

func TestLatestIsTheFoldersNewest(t *testing.T) {
	home := t.TempDir()
	at := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	for i, name := range []string{"-src-app/" + otherRef, "-src-app/" + someRef, "-src-app/agent-1", "-src-app2/" + otherRef} {
		must(t, os.Chtimes(write(t, home, ".claude/projects/"+name+".jsonl", "{}"), time.Time{}, at.Add(time.Duration(i-1)*time.Hour)))
	}
	found, err := build(t, agent.Spec{Name: "claude"}, "HOME="+home).Latest(t.Context(), nil, agent.Session{Dir: "/src/app", Linked: true})
	if err != nil || found.Ref != someRef || !found.At.Equal(at) {
		t.Errorf("Latest = %+v, %v; want %s at %v", found, err, someRef, at)
	}
}

func TestLinksAreNotFollowed(t *testing.T) {
	outside := fill(t, map[string]string{"secret": "outside"})
	a := shellAgent(t, "true")
	s := agent.Session{Ref: someRef, Dir: "/a", Home: fill(t, map[string]string{"state/notes/today": "inside"})}
	must(t, os.Symlink(outside, s.Home+"/state/folder"))
	must(t, os.Symlink(outside+"/secret", s.Home+"/state/file"))
	must(t, syscall.Mkfifo(s.Home+"/state/pipe", 0o600))
	saved, err := a.Save(t.Context(), nil, s)
	must(t, err)

	s.Home = t.TempDir()
	must(t, a.Restore(t.Context(), nil, s, saved))
	if diff := cmp.Diff(map[string]string{"state/notes/today": "inside"}, tree(t, s.Home)); diff != "" {
		t.Errorf("restored (-want +got):\n%s", diff)
	}

	for _, link := range []string{"state", "state/notes"} {
		s.Home = t.TempDir()
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(s.Home, link)), 0o700))
		must(t, os.Symlink(outside, filepath.Join(s.Home, link)))
		if err := a.Restore(t.Context(), nil, s, saved); err == nil {
			t.Errorf("restored through the link %s", link)
		}
	}
	if diff := cmp.Diff(map[string]string{"secret": "outside"}, tree(t, outside)); diff != "" {
		t.Errorf("the folder outside changed:\n%s", diff)
	}
}

func TestDamagedArchivesChangeNothing(t *testing.T) {
	a := build(t, agent.Spec{Name: "claude"})
	files := map[string]string{".claude/projects/-a/" + someRef + ".jsonl": "local"}
	s := agent.Session{Ref: someRef, Dir: "/a", Home: fill(t, files)}
	good, err := a.Save(t.Context(), nil, s)
	must(t, err)
	label, err := gzip.NewReader(bytes.NewReader(good))
	must(t, err)
	forge := func(comment string, header tar.Header) []byte {
		var out bytes.Buffer
		zip := gzip.NewWriter(&out)
		zip.Comment = comment
		must(t, tar.NewWriter(zip).WriteHeader(&header))
		must(t, zip.Close())
		return out.Bytes()
	}
	wrongSum := slices.Clone(good)
	wrongSum[len(good)-6]++

	for name, data := range map[string][]byte{
		"empty":           nil,
		"not an archive":  []byte("hello, world"),
		"cut short":       good[:len(good)-4],
		"wrong checksum":  wrongSum,
		"another session": forge(strings.ReplaceAll(label.Comment, someRef, otherRef), tar.Header{Name: someRef + ".jsonl"}),
		"another file":    forge(label.Comment, tar.Header{Name: "settings.json"}),
		"a way out":       forge(label.Comment, tar.Header{Name: someRef + "/../../../settings.json"}),
		"a link":          forge(label.Comment, tar.Header{Name: someRef + ".jsonl", Typeflag: tar.TypeSymlink, Linkname: "x"}),
		"too large":       forge(label.Comment, tar.Header{Name: someRef + ".jsonl", Size: 1 << 40}),
	} {
		if err := a.Restore(t.Context(), nil, s, data); failureKind(err) != agent.DamagedSession {
			t.Errorf("%s: Restore = %v, want a damaged session", name, err)
		}
		if diff := cmp.Diff(files, tree(t, s.Home)); diff != "" {
			t.Fatalf("%s changed the home:\n%s", name, diff)
		}
	}
}

func TestSaveHasALimit(t *testing.T) {
	s := agent.Session{Ref: someRef, Dir: "/a", Home: t.TempDir()}
	must(t, os.Truncate(write(t, s.Home, "state/huge", ""), 1<<30))
	if _, err := shellAgent(t, "true").Save(t.Context(), nil, s); !errors.Is(err, agent.ErrTooLarge) {
		t.Errorf("Save = %v, want ErrTooLarge", err)
	}
}

func TestALinkedGeminiSessionCanBecomeManaged(t *testing.T) {
	const chat = ".gemini/tmp/a/chats/session-1-0a1b2c3d.jsonl"
	home := fill(t, map[string]string{chat: `{"sessionId":"` + someRef + `"}`, ".gemini/oauth_creds.json": "login"})
	before := tree(t, home)
	a := build(t, agent.Spec{Name: "gemini"}, "HOME="+home)
	s := newSession(t)
	s.Ref, s.Linked = someRef, true
	commandOf(t, a, agent.Request{Session: s})
	if read(t, s.Home, chat) == "" || !strings.Contains(read(t, s.Home, ".gemini/settings.json"), "oauth-personal") {
		t.Error("the linked run has not got the person's session and login")
	}
	saved, err := a.Save(t.Context(), nil, s)
	must(t, err)

	s.Linked = false
	must(t, a.Restore(t.Context(), nil, s, saved))
	if _, err := os.Stat(s.Home + "/.gemini/oauth_creds.json"); err == nil {
		t.Error("the managed session kept the person's login")
	}
	if diff := cmp.Diff(before, tree(t, home)); diff != "" {
		t.Errorf("the person's home changed:\n%s", diff)
	}
}

func TestRestoreNothing(t *testing.T) {
	s := agent.Session{Ref: someRef, Dir: "/a", Home: fill(t, map[string]string{"state/memory": "an earlier link's"})}
	must(t, build(t, agent.Spec{Name: "claude"}).RestoreNothing(s))
	mine := shellAgent(t, "true")
	if err := mine.RestoreNothing(s); failureKind(err) != agent.LostSession {
		t.Errorf("a managed session: %v, want a lost one", err)
	}
	s.Linked = true
	must(t, mine.RestoreNothing(s))
	if left := tree(t, s.Home); len(left) > 0 {
		t.Errorf("a newly linked session inherits %v", left)
	}
}

func TestFilesAreFoundAtTheirHostPaths(t *testing.T) {
	s := agent.Session{Dir: "/reprise/tree", Home: "/reprise/home", HostDir: repository(t), HostHome: t.TempDir()}
	write(t, s.HostDir, ".gemini/.env", "")
	write(t, s.HostDir, "bin/mine", "")
	c := commandOf(t, build(t, agent.Spec{Name: "gemini"}), agent.Request{Session: s})
	if diff := cmp.Diff([]agent.Hidden{{Path: "/reprise/tree/.gemini/.env"}}, c.Hide); diff != "" || read(t, s.HostHome, ".gemini/settings.json") == "" {
		t.Errorf("hidden (-want +got):\n%s", diff)
	}
	mine := build(t, agent.Spec{Name: "mine", Start: []string{"bin/mine"}})
	must(t, mine.CheckProgram(s))
	c = commandOf(t, mine, agent.Request{Session: s})
	if all := strings.Join(slices.Concat(c.Argv, c.Env), " "); c.Dir != s.Dir || variable(c, "REPRISE_STATE_DIR") != "/reprise/home/state" ||
		strings.Contains(all, s.HostDir) || strings.Contains(all, s.HostHome) {
		t.Errorf("the agent is given %s in %s", all, c.Dir)
	}
}

func TestAGeminiSessionIsLeftWithEachToolResultOnce(t *testing.T) {
	result := func(message, call string) string {
		return `{"id":"` + message + `","content":[{"functionResponse":{"id":"` + call + `"}}]}`
	}
	const header, chat = `{"sessionId":"` + someRef + `"}`, ".gemini/tmp/a/chats/session-1-0a1b2c3d.jsonl"
	long := `{"id":"long","content":"` + strings.Repeat("x", 9<<20) + `"}`
	before := []string{header, long, "not JSON",
		`{"id":"a","toolCalls":[{"id":"1","result":["x"]},{"id":"only here","result":["y"]}]}`, result("b", "1"),
		// As earlier resumes left it.
		`{"$set":{"messages":[` + result("a_response", "1") + "," + result("b", "1") + "," + result("c_response", "2") + `]}}`,
	}
	after := []string{header, long, "not JSON",
		`{"id":"a","toolCalls":[{"id":"1"},{"id":"only here","result":["y"]}]}`, result("b", "1"),
		`{"$set":{"messages":[` + result("b", "1") + "," + result("c_response", "2") + `]}}`,
	}
	s := agent.Session{Ref: someRef, Dir: t.TempDir(), Home: fill(t, map[string]string{chat: strings.Join(before, "\n")})}
	commandOf(t, build(t, agent.Spec{Name: "gemini"}), agent.Request{Session: s})
	if got := read(t, s.Home, chat); got != strings.Join(after, "\n") {
		t.Errorf("the session became %s", strings.Replace(got, long, "(long)", 1))
	}
}
