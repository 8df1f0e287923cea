package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

const (
	messageFile     = ".git/COMMIT_EDITMSG"
	maxMessageBytes = 64 << 10
)

// hookScript runs the hooks that "git commit --all --message" would, as it would, on the index that it is given.
const hookScript = `export GIT_INDEX_FILE="$PWD/%s" GIT_EDITOR=:
git hook run --ignore-missing pre-commit
git hook run --ignore-missing prepare-commit-msg -- ` + messageFile + ` message
git hook run --ignore-missing commit-msg -- ` + messageFile

// Rehearse puts the commit of the uncommitted work, if there is any, to the repository's hooks, and commits nothing.
// It returns the message for Publish: with its trailers, and as the hooks left it. Like a formatter,
// they may change files too. run executes a script in the sandbox, and its error is returned.
func (t *Tree) Rehearse(ctx context.Context, message string, run func(ctx context.Context, script string) error) (_ string, err error) {
	t.saved = false
	l, err := t.look(ctx)
	if err != nil || t.atRest(l) != nil {
		return message, err
	}
	files, err := t.files(ctx, l)
	if err != nil {
		return "", err
	}
	fresh, withheld, err := t.uncommitted(ctx, l.Head, files)
	if err != nil || len(fresh) == 0 {
		return message, err
	}
	if only, err := t.onlyLeftovers(ctx, finished{look: l, files: files}); err != nil || only {
		return message, err
	}
	if message, err = t.withTrailers(ctx, message, t.trailersFor(t.commitAuthor())); err != nil {
		return "", err
	}
	if err := folder.ReplaceFile(t.root, messageFile, []byte(message)); err != nil {
		return "", err
	}
	err = t.withScratchIndex(func(repo git.Repo) error {
		if _, err := checkpoint.Scan(ctx, l.filters.Required(repo), l.Status, slices.Concat(t.task.shielded(), withheld)); err != nil {
			return err
		}
		return run(ctx, fmt.Sprintf(hookScript, environ.Get(repo.Env, "GIT_INDEX_FILE")))
	})
	if err != nil {
		return "", err
	}
	if info, err := t.root.Lstat(messageFile); err != nil || !info.Mode().IsRegular() || info.Size() > maxMessageBytes {
		return "", errors.Join(fmt.Errorf("a commit hook left no message of up to %d KiB", maxMessageBytes>>10), err)
	}
	edited, err := t.root.ReadFile(messageFile)
	if err == nil && strings.TrimSpace(string(edited)) == "" {
		err = errors.New("a commit hook emptied the message")
	}
	return string(edited), err
}
