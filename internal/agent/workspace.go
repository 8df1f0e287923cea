package agent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ownFolder holds our own files in a session's private folder.
const ownFolder = ".reprise"

// Session says where an agent's conversation lives.
type Session struct {
	// Ref is the agent's id for the conversation; empty for a new one.
	Ref string
	// Dir is the working folder, as the agent sees it.
	Dir string
	// Home is a private folder for this session, as the agent sees it. It is made
	// if missing, and the sandbox must leave it writable. It is the agent's home
	// unless the session is Linked; then it holds only the settings that we write,
	// and the state of an agent that does not keep its own sessions.
	Home string
	// HostDir and HostHome are where Dir and Home really are, when a sandbox shows
	// them at other paths. Left empty, they are the same.
	HostDir, HostHome string
	// Linked means that the conversation and the login are in the person's own
	// home: HOME in the environment given to New. Outside Run, a session that
	// does not need saving may leave Home empty.
	Linked bool
}

func (s Session) withHostPaths() Session {
	s.HostDir, s.HostHome = cmp.Or(s.HostDir, s.Dir), cmp.Or(s.HostHome, s.Home)
	return s
}

// onHost turns a path as the agent sees it into the one at which we find it.
func (s Session) onHost(path string) string {
	// The longer first, in case one folder lies inside the other.
	mounts := [][2]string{{s.Dir, s.HostDir}, {s.Home, s.HostHome}}
	if len(s.Home) > len(s.Dir) {
		slices.Reverse(mounts)
	}
	for _, mount := range mounts {
		if inside, err := filepath.Rel(mount[0], path); mount[0] != "" && err == nil && filepath.IsLocal(inside) {
			return filepath.Join(mount[1], inside)
		}
	}
	return path
}

// folder is a place where a program writes.
type folder struct {
	inHome   string // by default, relative to the home
	variable string // the variable with which a person moves it
	below    string // the folder, relative to that variable's value
}

func (f folder) locate(env environment) string {
	if base := env[f.variable]; base != "" {
		return filepath.Join(base, f.below)
	}
	return filepath.Join(env["HOME"], f.inHome)
}

// LinkedPaths lists the files and folders of the person's home that a linked
// session needs writable. Some may not exist.
func (a *Agent) LinkedPaths() []string {
	if !a.usesHome {
		return nil
	}
	paths := []string{a.store.locate(a.environ)}
	for _, f := range a.otherFolders {
		paths = append(paths, f.locate(a.environ))
	}
	return paths
}

// workspace is an agent at one session's folders.
type workspace struct {
	*Agent
	Session
	exec Exec
	// env is the environment that every command of this session starts from.
	env environment
}

func (a *Agent) workspace(exec Exec, s Session, extraEnv []string) (workspace, error) {
	if s.Ref != "" {
		if err := a.CheckRef(s.Ref); err != nil {
			return workspace{}, err
		}
		if a.refs == uuidRef {
			s.Ref = strings.ToLower(s.Ref)
		}
	}
	if !filepath.IsAbs(s.Dir) {
		return workspace{}, fmt.Errorf("the working folder %q is not an absolute path", s.Dir)
	}
	s.Dir = filepath.Clean(s.Dir)
	s = s.withHostPaths()
	if s.Home != "" || a.NeedsSaving(s) {
		if !filepath.IsAbs(s.Home) {
			return workspace{}, fmt.Errorf("the agent's folder %q is not an absolute path", s.Home)
		}
		if err := os.MkdirAll(s.HostHome, 0o700); err != nil {
			return workspace{}, fmt.Errorf("making the agent's folder: %w", err)
		}
	}

	env := a.environ.basic()
	maps.Copy(env, a.inheritedEnv())
	maps.Copy(env, parseEnvironment(extraEnv))
	if a.withhold != nil {
		a.withhold(env)
	}
	env["PWD"], env["HOME"] = s.Dir, s.Home
	if s.Linked && !a.ownHomeOnly {
		env["HOME"] = cmp.Or(a.environ["HOME"], s.Home)
	}
	if env["HOME"] == "" {
		return workspace{}, errors.New("finding your own agent sessions: HOME is not set")
	}
	for _, f := range append([]folder{a.store}, a.otherFolders...) {
		delete(env, f.variable)
		if s.Linked {
			maps.Copy(env, a.environ.only(f.variable))
		}
	}
	return workspace{Agent: a, Session: s, exec: exec, env: env}, nil
}

// command starts from the session's environment. A program that is not on this
// machine's PATH keeps its name, since a wrapper's container may have it.
func (w workspace) command(l launch) Command {
	env := maps.Clone(w.env)
	maps.Copy(env, l.env)
	argv := append([]string{cmp.Or(l.program, w.spec.Program)}, l.args...)
	if !strings.ContainsRune(argv[0], filepath.Separator) {
		if path, err := w.environ.lookPath(argv[0]); err == nil {
			argv[0] = path
		}
	}
	return Command{
		Argv: argv, Env: env.list(), Dir: w.Dir, Hide: l.hide,
		Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard,
	}
}

func (w workspace) isInstalled(program string) bool {
	if strings.ContainsRune(program, filepath.Separator) {
		if !filepath.IsAbs(program) {
			program = filepath.Join(w.Dir, program)
		}
		program = w.onHost(program)
	}
	_, err := w.environ.lookPath(program)
	return err == nil
}

// realDir is the working folder as a process in it sees it. The path at which a sandbox shows one has no links.
func (w workspace) realDir() string {
	if dir, err := filepath.EvalSymlinks(w.Dir); err == nil && w.Dir == w.HostDir {
		return dir
	}
	return w.Dir
}

// storePath is the folder that holds the agent's sessions, as the agent sees it.
func (w workspace) storePath() string {
	if w.NeedsSaving(w.Session) {
		return w.StateDir(w.Home)
	}
	return w.store.locate(w.env)
}

// openStore opens the folder that holds the agent's sessions, making it if needed.
func (w workspace) openStore() (*os.Root, error) {
	if w.NeedsSaving(w.Session) {
		return w.openPrivate(w.store.inHome)
	}
	dir := w.storePath()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// openPrivate opens a folder of Home, where the agent may have left links.
func (w workspace) openPrivate(dir string) (*os.Root, error) {
	home, err := os.OpenRoot(w.HostHome)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if err := home.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return home.OpenRoot(dir)
}

// inHome works in Home, and nowhere else whatever links the agent has left.
func (s Session) inHome(work func(*os.Root) error) error {
	home, err := os.OpenRoot(s.HostHome)
	if err != nil {
		return err
	}
	defer home.Close()
	return work(home)
}

func (s Session) writePrivate(name string, data []byte) error {
	return s.inHome(func(home *os.Root) error { return replaceFile(home, name, bytes.NewReader(data), 0o600) })
}

// replaceFile writes a new file, never through what had its name before.
func replaceFile(root *os.Root, name string, content io.Reader, mode os.FileMode) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
