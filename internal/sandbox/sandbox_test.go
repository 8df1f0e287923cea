package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A host is a made-up machine in a test's own folder.
type host struct {
	t       *testing.T
	root    string
	command Command
	policy  Policy
}

func newHost(t *testing.T) *host {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := &host{t: t, root: root}
	for _, name := range []string{"home/.ssh/id", "home/data/reprise.db", "home/data/other/notes", "home/settings.yml", "elsewhere/notes"} {
		h.write(name, "secret")
	}
	h.write("home/data/task/clone/README", "readme")
	h.write("home/data/task/home/.profile", "")
	h.command = Command{Dir: h.path("home/data/task/clone"), Env: []string{"PATH=/usr/bin:/bin", "ROOT=" + root}}
	h.policy = Policy{
		Home:   h.path("home/data/task/home"),
		Hidden: []string{h.path("home"), h.path("home/data"), h.path("home/settings.yml"), h.path("absent"), ""},
	}
	return h
}

func (h *host) path(name string) string { return filepath.Join(h.root, name) }

func (h *host) write(name, content string) {
	h.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(h.path(name)), 0o755), os.WriteFile(h.path(name), []byte(content), 0o755)); err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) link(name, target string) {
	h.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(h.path(name)), 0o755), os.Symlink(target, h.path(name))); err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) confine(s *Sandbox, argv ...string) (*Confined, error) {
	h.command.Argv = argv
	return s.Confine(h.command, h.policy)
}

func open(t *testing.T, mode Mode, wrapper ...string) *Sandbox {
	t.Helper()
	s, err := New(t.Context(), mode, wrapper)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWithoutBubblewrap(t *testing.T) {
	h := newHost(t)
	h.write("broken/bwrap", "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1")
	for dir, reason := range map[string]string{"absent": "not on PATH", "broken": "No permissions"} {
		if runtime.GOOS != "linux" {
			reason = "only on Linux"
		}
		t.Setenv("PATH", h.path(dir))
		auto := open(t, Auto)
		if s := auto.Status(); s.Kind != None || !strings.Contains(s.Reason, reason) || s.Fix == "" {
			t.Errorf("%s: status %+v", dir, s)
		}
		if c, err := h.confine(auto, "agent"); err != nil || c.MasksApplied || !slices.Equal(c.Argv, []string{"agent"}) {
			t.Errorf("%s, auto: got %+v, %v", dir, c, err)
		}
		if _, err := h.confine(open(t, Required), "agent"); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s, required: got %v", dir, err)
		}
	}
}

func TestUnappliedMasksAreReported(t *testing.T) {
	h := newHost(t)
	h.link("home/data/task/clone/linked", "nowhere")
	h.policy.Masks = []Mask{{Path: "README"}, {Path: "absent"}, {Path: "README/under"}, {Path: "linked"}}
	for _, s := range []*Sandbox{open(t, Off), open(t, Off, "jail"), open(t, Required, "jail")} {
		c, err := h.confine(s, "agent")
		if err != nil || c.MasksApplied || !slices.Equal(c.MasksFound, []string{"README", "linked"}) {
			t.Errorf("%+v: got %+v, %v", s.Status(), c, err)
		}
	}
	for _, path := range []string{"../home", "/etc", ".", ""} {
		h.policy.Masks = []Mask{{Path: path}}
		if _, err := h.confine(open(t, Off), "agent"); err == nil {
			t.Errorf("mask %q was accepted", path)
		}
	}
}

func TestWrapper(t *testing.T) {
	h := newHost(t)
	h.write("{home}/file", "")
	h.link("home/data/task/home/cache", h.path("home/data/other"))
	h.policy.Writable = []string{h.path("{home}"), h.path("home/data/task/home/cache"), h.path("absent")}
	for wrapper, want := range map[string]string{
		"jail -w {dir} -h={home} ${dir}": "jail -w /home/data/task/clone -h=/home/data/task/home ${dir} agent {dir}",
		"jail {command} --end":           "jail agent {dir} --end",
		"jail -e={env} -r={readonly}":    "jail -e=PATH -e=ROOT agent {dir}",
		"jail {writable}":                "jail /home/data/task/clone /home/data/task/home /{home} agent {dir}",
		"jail {hidden}:{hidden}":         "jail /home:/home /home/data:/home/data /home/settings.yml:/home/settings.yml agent {dir}",
	} {
		c, err := h.confine(open(t, Required, strings.Fields(wrapper)...), "agent", "{dir}")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(strings.Join(c.Argv, " "), h.root, ""); got != want {
			t.Errorf("%s:\n got %s\nwant %s", wrapper, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	if _, err := New(t.Context(), "on", nil); err == nil || !strings.Contains(err.Error(), "auto, required or off") {
		t.Errorf("got %v", err)
	}
	for _, arg := range []string{"{folder}", "-c={command}", "{env}{hidden}"} {
		if _, err := New(t.Context(), Auto, []string{"jail", arg}); err == nil || !strings.Contains(err.Error(), arg) {
			t.Errorf("%s: got %v", arg, err)
		}
	}
}
