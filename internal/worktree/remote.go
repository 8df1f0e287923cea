package worktree

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// Remote is a board's repository.
type Remote struct {
	URL string // or a local path
	// Access runs a git command with the repository's present address and a token, or with an empty one for
	// no login. It may repeat the command, and returns its error. When it is nil, git uses the operator's own
	// settings and credentials; otherwise it uses none of them, and has Env.
	Access func(ctx context.Context, command func(url, token string) error) error
	Env    []string
}

// shown is the URL as a tree may know it: without credentials.
func (r Remote) shown() string {
	address, err := url.Parse(r.URL)
	if err != nil || address.User == nil || !strings.HasPrefix(address.Scheme, "http") {
		return r.URL
	}
	address.User = nil
	return address.String()
}

// listAll asks the remote for its branches, which of them is the default, and its tags.
func (m *Mirror) listAll(ctx context.Context) error {
	out, err := m.talk(ctx, "", "ls-remote", "--symref", "--", m.remote.URL, "HEAD", "refs/heads/*", "refs/tags/*")
	if err != nil {
		return err
	}
	var head string
	head, m.branches, m.tags = readListing(out)
	// A local repository's HEAD may be detached, or name a branch that was never made.
	for _, m.defaultBranch = range []string{head, "main", "master"} {
		if m.HasBranch(m.defaultBranch) {
			return nil
		}
	}
	if len(m.branches) > 0 {
		return errors.New("the repository has no default branch: check out a branch there")
	}
	return git.ErrEmptyRepository
}

// listBranches asks again for the branches alone, which spares the remote listing every pull request.
func (m *Mirror) listBranches(ctx context.Context) error {
	out, err := m.talk(ctx, "", "ls-remote", "--heads", "--", m.remote.URL)
	if err != nil {
		return err
	}
	if _, m.branches, _ = readListing(out); !m.HasBranch(m.defaultBranch) {
		return m.listAll(ctx) // it has been renamed
	}
	return nil
}

func readListing(out string) (head string, branches map[string]string, tags git.Refs) {
	branches, tags = map[string]string{}, git.Refs{}
	for line := range strings.SplitSeq(out, "\n") {
		value, name, _ := strings.Cut(line, "\t")
		if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			head = branch
		} else if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok && git.IsID(value) {
			branches[branch] = value
		} else if strings.HasPrefix(name, "refs/tags/") && !strings.HasSuffix(name, "^{}") && git.IsID(value) {
			tags[name] = value
		}
	}
	return head, branches, tags
}

// fetch brings those of the objects that the mirror lacks.
func (m *Mirror) fetch(ctx context.Context, ids ...string) error {
	missing, err := m.repo.Missing(ctx, ids...)
	if err != nil || len(missing) == 0 {
		return err
	}
	return m.download(ctx, missing...)
}

// download fetches objects or refs. It writes no ref, so tasks need not wait for each other.
// Like a plain clone it does not judge what it gets: git refuses to check out what is dangerous.
func (m *Mirror) download(ctx context.Context, names ...string) error {
	_, err := m.talk(ctx, strings.Join(names, "\n")+"\n",
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow", "--stdin", "--", m.remote.URL)
	return err
}

// maxSingleFetches bounds how many commits fetchIfKept asks for one by one.
const maxSingleFetches = 30

// fetchIfKept fetches commits that the remote may have dropped, and returns those that it could not get.
func (m *Mirror) fetchIfKept(ctx context.Context, commits ...string) (lost []string, err error) {
	for try := 0; ; try++ {
		missing, err := m.repo.Missing(ctx, commits...)
		missing = slices.DeleteFunc(missing, func(id string) bool { return slices.Contains(lost, id) })
		if err != nil || len(missing) == 0 || try > maxSingleFetches {
			return append(lost, missing...), err
		}
		err = m.download(ctx, missing[0])
		if failure, ok := errors.AsType[*git.Error](err); ok &&
			(strings.Contains(failure.Stderr, "not our ref") || strings.Contains(failure.Stderr, "unadvertised object")) {
			lost = append(lost, missing[0])
		} else if err != nil {
			return nil, err
		}
	}
}

// blocker returns the branch that keeps the remote from having one of this name, or "".
func (m *Mirror) blocker(branch string) string {
	for other := range m.branches {
		if strings.HasPrefix(branch, other+"/") || strings.HasPrefix(other, branch+"/") {
			return other
		}
	}
	return ""
}

// errMoved means that a branch was not where a push expected it.
var errMoved = errors.New("the branch changed during the push")

// push moves one of the task's two branches to commit, or deletes it if commit is empty. It
// fails with errMoved unless the branch is where the remote last said.
func (t *Tree) push(ctx context.Context, branch, commit string) error {
	m, old := t.mirror, t.mirror.branches[branch]
	if err := t.mayPush(branch); err != nil || old == commit {
		return err
	}
	var guardErr error
	pushErr := m.connect(ctx, func(c connection) error {
		if t.task.Guard != nil {
			if guardErr = t.task.Guard(ctx, branch); guardErr != nil {
				return guardErr
			}
		}
		out, err := c.run(ctx, "", git.PushArgs(m.remote.URL, branch, old, commit)...)
		return git.ExplainPush(branch, out, err)
	})
	if guardErr != nil {
		return guardErr
	}
	// Only the remote can say what happened: a push may arrive although its reply was lost.
	switch err := m.listBranches(ctx); {
	case err == nil && m.branches[branch] == commit:
		return nil
	case err == nil && m.branches[branch] != old:
		return errMoved
	case pushErr != nil:
		return pushErr
	case err != nil:
		return err
	}
	return &git.UnreachableError{Err: fmt.Errorf("the push to %s succeeded, but the branch has not changed", branch)}
}

func (t *Tree) mayPush(branch string) error {
	if branch == t.mirror.defaultBranch || branch == t.baseName() {
		return &git.RefusedError{Branch: branch, Cause: "the bot never pushes to the default branch, nor to the task's base"}
	}
	if other := t.mirror.blocker(branch); other != "" {
		return &git.RefusedError{Branch: branch, Cause: fmt.Sprintf("git cannot have it beside the branch %s. "+
			"Rename that one, or choose another prefix with `bot board update BOARD --branch-prefix P`, and try again", other)}
	}
	return nil
}
