package laptop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/internal/clone"
	"github.com/reprise-bot/reprise/internal/git"
)

// checkout is a person's clone, or a worktree of it, with its local settings.
type checkout struct {
	*clone.Clone
	settings Settings // the zero value before bot init
}

// noCloneError means that a folder is in no clone that git will work with.
type noCloneError struct{ cause error }

func (e noCloneError) Error() string {
	return fmt.Sprintf("%v: run this inside a clone of the board's repository", e.cause)
}

func openClone(ctx context.Context, dir string) (*checkout, error) {
	// Left to itself, git would also take a folder that someone has committed in the shape of a repository.
	top, err := filepath.Abs(dir)
	if err != nil {
		return nil, noCloneError{err}
	}
	for !exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return nil, noCloneError{errors.New("this folder is not in a git repository")}
		}
		top = filepath.Dir(top)
	}
	opened, err := clone.Open(ctx, top)
	if err != nil {
		return nil, noCloneError{err}
	}
	for _, dir := range git.Distinct(opened.Dir, opened.MainDir) {
		if err := refuseTracked(ctx, dir); err != nil {
			return nil, err
		}
	}
	settings, err := readSettings(opened.MainDir)
	return &checkout{opened, settings}, err
}

// refuseTracked keeps a repository's authors from choosing the server that is sent a person's token.
func refuseTracked(ctx context.Context, dir string) error {
	tracked, err := gitIn(dir).List(ctx, "ls-files", "-z", "--", ":(icase)"+localDir)
	if err == nil && len(tracked) > 0 {
		err = fmt.Errorf("%s is tracked by git, so it could send your token to someone else's server: "+
			"remove it with `git rm -r %s`, commit that, and run `bot init`", filepath.Join(dir, localDir), localDir)
	}
	return err
}

func gitIn(dir string) git.Repo { return git.Repo{Dir: dir, Env: git.UserEnv(), Exec: git.Unconfined} }

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// CheckInit fails unless dir is in a clone where bot init has been run.
func CheckInit(ctx context.Context, dir string) error {
	_, err := openTied(ctx, dir)
	return err
}

func openTied(ctx context.Context, dir string) (*checkout, error) {
	c, err := openClone(ctx, dir)
	if errors.As(err, new(noCloneError)) {
		return nil, fmt.Errorf("%w, after `bot init`", err)
	}
	if err == nil && c.settings.Board == "" {
		return nil, errors.New("this clone is not tied to a board: run `bot init` first")
	}
	return c, err
}

var errNoWorktree = errors.New("no worktree")

// worktreeFor opens the worktree that is on a task's branch, or fails with errNoWorktree.
func (c *checkout) worktreeFor(ctx context.Context, branch string) (*checkout, error) {
	all, err := c.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(w clone.Worktree) bool { return w.IsFor(branch) })
	if i < 0 || branch == "" {
		return nil, errNoWorktree
	}
	found, err := c.OpenWorktree(ctx, all[i].Path)
	if err != nil {
		return nil, err
	}
	return &checkout{found, c.settings}, refuseTracked(ctx, found.Dir)
}

// branch is the one checked out here, or "".
func (c *checkout) branch(ctx context.Context) (string, error) {
	return gitIn(c.Dir).Line(ctx, "branch", "--show-current")
}

// versionFile holds the version of a task's transcript that the session in this
// working tree continues. It is in git's own folder, and so goes with the worktree.
func (c *checkout) versionFile(ctx context.Context, taskID string) (string, error) {
	return gitIn(c.Dir).Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "reprise-session-"+filepath.Base(taskID))
}

// sessionVersion returns "" if none is recorded, which makes the session count as stale.
func (c *checkout) sessionVersion(ctx context.Context, taskID string) string {
	name, err := c.versionFile(ctx, taskID)
	if err != nil {
		return ""
	}
	version, _ := readSmallFile(name)
	return string(version)
}

func (c *checkout) setSessionVersion(ctx context.Context, taskID, version string) error {
	name, err := c.versionFile(ctx, taskID)
	if err != nil {
		return err
	}
	return os.WriteFile(name, []byte(version), 0o600)
}
