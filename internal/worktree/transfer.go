package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// This file reads a tree, and apply.go changes one. Git runs there only through these two.

// inert returns git in the tree, with hooks and the like switched off.
func (t *Tree) inert() git.Repo {
	return git.Repo{Dir: t.Dir, Env: git.CleanEnv(), Exec: t.task.Exec}.
		WithEnv("GIT_DIR=.git", "GIT_WORK_TREE=.", "GIT_ALLOW_PROTOCOL=none").
		WithEnv(t.task.Author.env()...).
		Inert().
		WithConfig("core.splitIndex", "false")
}

// confined is inert with the filters off too, and so every program that the agent's settings could name.
func (t *Tree) confined(ctx context.Context) (git.Repo, error) {
	repo := t.inert()
	keys, err := repo.List(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !git.IsNo(err) {
		return repo, err
	}
	for _, key := range git.Distinct(keys...) {
		repo = repo.WithConfig(key, "") // no program, and for "required", false
	}
	return repo, nil
}

func (a Author) env() []string {
	return []string{"GIT_AUTHOR_NAME=" + a.Name, "GIT_AUTHOR_EMAIL=" + a.Email, "GIT_COMMITTER_NAME=" + a.Name, "GIT_COMMITTER_EMAIL=" + a.Email}
}

// checkout is a tree as git found it.
type checkout struct {
	snapshot
	repo     git.Repo
	commit   string   // the snapshot as a commit, in both the tree and the mirror; "" in a new tree
	onBranch bool     // HEAD is the task's branch
	strayed  []string // that branch's tip, if HEAD is elsewhere
	applied  bool     // apply made it so, and nothing has run there since
}

// initGit gives the tree a new, empty .git.
func (t *Tree) initGit(ctx context.Context) (checkout, error) {
	if err := errors.Join(RemoveAll(filepath.Join(t.Dir, ".git")), os.MkdirAll(t.Dir, 0o700)); err != nil {
		return checkout{}, err
	}
	repo := git.Repo{Dir: t.Dir, Env: git.CleanEnv(), Exec: t.task.Exec}
	if err := repo.Run(ctx, "init", "--quiet", "--template=", "--initial-branch="+t.task.Branch()); err != nil {
		return checkout{}, err
	}
	return checkout{repo: t.inert()}, inRoot(t.Dir, func(root *os.Root) error {
		settings, err := root.ReadFile(".git/config")
		if err != nil {
			return err
		}
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
		return replaceFile(root, ".git/config", fmt.Appendf(settings, "[user]\n\tname = \"%s\"\n\temail = \"%s\"\n[core]\n\texcludesFile = %s\n",
			escape(t.task.Author.Name), escape(t.task.Author.Email), excludeFile))
	})
}

// findHead returns git in the tree and its HEAD, which is "" if .git is no longer the one we made.
func (t *Tree) findHead(ctx context.Context) (repo git.Repo, head string, err error) {
	gitDir := filepath.Join(t.Dir, ".git")
	if info, _ := os.Lstat(gitDir); info == nil || !info.IsDir() {
		return repo, "", nil
	}
	if err := removeLocks(gitDir); err != nil {
		return repo, "", err
	}
	var heads []string
	if repo, err = t.confined(ctx); err == nil {
		heads, err = repo.Present(ctx, "HEAD", t.record.Head)
	}
	// Any other failure may be the sandbox's, and is no reason to throw the agent's commits away.
	if failure, ok := errors.AsType[*git.Error](err); ok && brokenGitDir.MatchString(failure.Stderr) {
		return repo, "", nil
	}
	if err != nil || len(heads) != 2 || !git.IsID(heads[0]) {
		return repo, "", err
	}
	return repo, heads[0], nil
}

var brokenGitDir = regexp.MustCompile(`not a git repository|bad config line`)

// restoreGit replaces a deleted or broken .git, and leaves the files alone.
func (t *Tree) restoreGit(ctx context.Context) (git.Repo, string, error) {
	heads, err := t.repo.Present(ctx, t.record.Head, t.base())
	if err != nil {
		return git.Repo{}, "", err
	}
	s, err := readSnapshot(ctx, t.repo, heads[0])
	if err != nil {
		return git.Repo{}, "", err
	}
	c, err := t.initGit(ctx)
	if err != nil {
		return c.repo, "", err
	}
	c.files = s.files
	return c.repo, s.head, t.apply(ctx, c, s)
}

// capture copies the tree's commits and files into the mirror.
func (t *Tree) capture(ctx context.Context) (c checkout, err error) {
	if _, err := os.Stat(t.Dir); err != nil {
		return c, err
	}
	if c.repo, c.head, err = t.findHead(ctx); err == nil && c.head == "" {
		c.repo, c.head, err = t.restoreGit(ctx)
	}
	if err != nil {
		return c, err
	}
	branch := "refs/heads/" + t.task.Branch()
	current, err := c.repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil && !git.IsNo(err) {
		return c, err
	}
	if c.onBranch = current == branch; !c.onBranch {
		if c.strayed, err = c.repo.Present(ctx, branch); err != nil {
			return c, err
		}
	}
	if _, absent := os.Lstat(filepath.Join(t.Dir, ".git", "MERGE_HEAD")); absent == nil {
		if c.merging, err = c.repo.Resolve(ctx, "MERGE_HEAD"); err != nil {
			return c, err
		}
	}
	if c.files, err = t.scan(ctx, c); err != nil {
		return c, err
	}
	c.kept = c.strayed
	if c.commit, err = c.write(ctx, c.repo); err != nil {
		return c, err
	}
	if err := t.receive(ctx, c); err != nil {
		return c, err
	}
	// From here on, only what the mirror has checked counts.
	c.snapshot, err = readSnapshot(ctx, t.repo, c.commit)
	c.strayed, c.kept = c.kept, nil
	return c, err
}

var brokenIndex = regexp.MustCompile(`index file (corrupt|smaller)`)

// scan stores the tree's files, and replaces an index that git cannot read.
func (t *Tree) scan(ctx context.Context, c checkout) (files string, err error) {
	index := scratchIndex(".git")
	err = inRoot(t.Dir, func(root *os.Root) error {
		defer func() { _ = root.Remove(index) }()
		files, t.Nested, err = scanFiles(ctx, c.repo, index, c.head, t.task.unsaved())
		if failure, ok := errors.AsType[*git.Error](err); !ok || !brokenIndex.MatchString(failure.Stderr) {
			return err
		}
		if err := errors.Join(root.Remove(".git/index"), c.repo.Run(ctx, "read-tree", c.head)); err != nil {
			return err
		}
		files, t.Nested, err = scanFiles(ctx, c.repo, index, c.head, t.task.unsaved())
		return err
	})
	return files, err
}

func (t *Tree) receive(ctx context.Context, c checkout) error {
	known, err := t.repo.Present(ctx, t.record.Head, t.record.Default, t.heads.defaultTip())
	if err != nil {
		return err
	}
	err = t.carry(
		func(w io.Writer) error {
			return c.repo.WriteBundle(ctx, git.Limit(w, MaxBundleSize), []string{c.commit}, known)
		},
		func(b *git.Bundle) error { return t.mirror.unbundle(ctx, b) })
	if errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("the work is %w: it may take %d MiB compressed, so delete or ignore large files", ErrTooLarge, MaxBundleSize>>20)
	}
	return err
}

// carry passes a bundle from one repository to another.
func (t *Tree) carry(write func(io.Writer) error, read func(*git.Bundle) error) error {
	spool, err := t.mirror.spool()
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := write(spool); err != nil {
		return err
	}
	size, err := spool.Seek(0, io.SeekCurrent)
	if err != nil || size == 0 {
		return err
	}
	bundle, err := git.ReadBundle(io.NewSectionReader(spool, 0, size))
	if err != nil {
		return err
	}
	return read(bundle)
}
