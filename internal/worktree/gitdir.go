package worktree

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/save"
)

// excludeFile is the tree's core.excludesFile, which leaves info/exclude to the agent.
const excludeFile = ".git/reprise-exclude"

// initRepo makes an empty repository in a folder of the tree.
func (t *Tree) initRepo(ctx context.Context, dir, format, url string, options ...string) (save.Repo, error) {
	repo := t.repoAt(dir, path.Join(dir, ".git"))
	if err := t.root.MkdirAll(dir, 0o755); err != nil {
		return repo, err
	}
	bare := repo.Git
	bare.Env = t.task.Env // with a work tree named, git would write its path into the settings
	if err := bare.Run(ctx, append([]string{"init", "--quiet", "--template=", "--object-format=" + format}, options...)...); err != nil {
		return repo, err
	}
	// Tools that install hooks expect their folder.
	if err := t.root.MkdirAll(path.Join(repo.GitDir, "hooks"), 0o755); err != nil {
		return repo, err
	}
	return repo, folder.Append(t.root, path.Join(repo.GitDir, "config"), git.ConfigText(t.settings(url)))
}

// settings are those of every repository in the tree.
func (t *Tree) settings(url string) []git.Setting {
	settings := append(lfsSettings(), git.Setting{Key: "user.name", Value: t.task.Author.Name}, git.Setting{Key: "user.email", Value: t.task.Author.Email})
	if url == "" {
		return settings
	}
	return append(settings, git.Setting{Key: "remote.origin.url", Value: url}, git.Setting{Key: "remote.origin.fetch", Value: "+refs/heads/*:" + originRefs + "*"})
}

// initGit gives the tree a new .git, whose task's branch is at head. It touches no working file.
func (t *Tree) initGit(ctx context.Context, head string) error {
	if err := folder.RemoveAll(path.Join(t.Dir, ".git")); err != nil {
		return err
	}
	t.record.Given, t.record.LFS = nil, nil
	if _, err := t.initRepo(ctx, ".", git.ObjectFormat(head), t.mirror.remote.shown(), "--initial-branch="+t.ledger.Local); err != nil {
		return err
	}
	base := t.baseName()
	err := folder.Append(t.root, ".git/config", git.ConfigText([]git.Setting{
		{Key: "core.excludesFile", Value: excludeFile},
		{Key: "branch." + base + ".remote", Value: "origin"}, {Key: "branch." + base + ".merge", Value: "refs/heads/" + base},
	}))
	if err := errors.Join(err, t.seed(ctx, git.Distinct(slices.AppendSeq(append(t.public(), head), maps.Values(t.mirror.tags))...)), t.giveRefs(ctx, "")); err != nil {
		return err
	}
	branches := git.Refs{"refs/heads/" + t.ledger.Local: head}
	if !strings.HasPrefix(t.ledger.Local, base+"/") {
		branches["refs/heads/"+base] = t.baseTip()
	}
	return t.top.Git.ChangeRefs(ctx, nil, branches)
}

// What git says of a .git or an index that it cannot read. Any other failure may
// be the sandbox's, and is no reason to throw the agent's commits away.
var (
	brokenGitDir = regexp.MustCompile(`not a git repository|bad config line`)
	brokenIndex  = regexp.MustCompile(`index file (corrupt|smaller)`)
)

// look is lookAt for the top repository. It replaces what is broken beyond reading, and says so.
func (t *Tree) look(ctx context.Context) (look, error) {
	if _, err := os.Stat(t.Dir); err != nil {
		return look{}, err
	}
	if info, err := t.root.Lstat(".git"); err != nil || !info.IsDir() {
		return t.lookAfter(ctx, t.replaceGit(ctx))
	}
	if err := removeLocks(t.root, ".git"); err != nil {
		return look{}, err
	}
	l, err := t.lookAt(ctx, t.top)
	switch failure, _ := errors.AsType[*git.Error](err); {
	case failure != nil && brokenGitDir.MatchString(failure.Stderr):
		return t.lookAfter(ctx, t.replaceGit(ctx))
	case failure != nil && brokenIndex.MatchString(failure.Stderr):
		t.note("git's index was damaged and has been made anew, so nothing is staged")
		t.ledger.Shielded = nil
		return t.lookAfter(ctx, errors.Join(t.root.Remove(".git/index"), t.top.Git.Run(ctx, "read-tree", "HEAD"), t.shield(ctx)))
	}
	return l, err
}

func (t *Tree) lookAfter(ctx context.Context, err error) (look, error) {
	if err != nil {
		return look{}, err
	}
	return t.lookAt(ctx, t.top)
}

func (t *Tree) replaceGit(ctx context.Context) error {
	head, err := t.repo.Resolve(ctx, t.ledger.Head)
	if err != nil {
		return err
	}
	head = cmp.Or(head, t.start())
	t.note("the working tree's .git was gone or damaged. It has been made anew at commit %s, and the files count as changes to that", short(head))
	t.ledger.Shielded, t.record.Ready = nil, false
	if err := t.initGit(ctx, head); err != nil {
		return err
	}
	return errors.Join(t.top.Git.Run(ctx, "read-tree", head), t.shield(ctx))
}
