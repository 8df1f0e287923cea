package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Session says where an agent's conversation lives.
type Session struct {
	// Ref is the agent's id for the conversation; empty for a new one.
	Ref string
	// Dir is the working folder.
	Dir string
	// Home is a private folder for this session, made if missing, which the
	// sandbox must leave writable at the same path. It is the agent's home unless
	// the session is Linked; then it holds only the settings that we write and a
	// custom agent's state.
	Home string
	// Linked means that the conversation and the login are in the person's own
	// home: HOME in the environment given to New. Outside Run, a built-in
	// agent's linked session may leave Home empty.
	Linked bool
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
	if a.spec.Kind == Custom {
		return nil
	}
	paths := []string{a.store.locate(a.environ)}
	for _, f := range a.others {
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
		if uuidRef.MatchString(s.Ref) && a.spec.Kind != Custom {
			s.Ref = strings.ToLower(s.Ref)
		}
	}
	if !filepath.IsAbs(s.Dir) {
		return workspace{}, fmt.Errorf("the working folder %q is not an absolute path", s.Dir)
	}
	s.Dir = filepath.Clean(s.Dir)
	if s.Home != "" || !s.Linked || a.spec.Kind == Custom {
		if !filepath.IsAbs(s.Home) {
			return workspace{}, fmt.Errorf("the agent's folder %q is not an absolute path", s.Home)
		}
		if err := os.MkdirAll(s.Home, 0o700); err != nil {
			return workspace{}, fmt.Errorf("making the agent's folder: %w", err)
		}
	}

	env := a.environ.only(basicVariables...)
	maps.Copy(env, a.passed())
	maps.Copy(env, parseEnvironment(extraEnv))
	env["PWD"], env["HOME"] = s.Dir, s.Home
	if s.Linked {
		env["HOME"] = cmp.Or(a.environ["HOME"], s.Home)
	}
	if env["HOME"] == "" {
		return workspace{}, errors.New("finding your own agent sessions: HOME is not set")
	}
	for _, f := range append([]folder{a.store}, a.others...) {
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

// realDir is the working folder as a process in it sees it.
func (w workspace) realDir() string {
	if dir, err := filepath.EvalSymlinks(w.Dir); err == nil {
		return dir
	}
	return w.Dir
}

// openStore opens the folder that holds the agent's sessions, making it if needed.
func (w workspace) openStore() (*os.Root, error) {
	if !w.Linked || w.spec.Kind == Custom {
		return w.openPrivate(w.store.inHome)
	}
	dir := w.store.locate(w.env)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// openPrivate opens a folder of Home, where the agent may have left links.
func (w workspace) openPrivate(dir string) (*os.Root, error) {
	home, err := os.OpenRoot(w.Home)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if err := home.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return home.OpenRoot(dir)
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
