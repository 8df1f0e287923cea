package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/save"
)

// Tree is a task's own clone. Call its methods one at a time, and only while no agent runs in it.
type Tree struct {
	Dir string
	// ForAgent is what the agent has to know as it begins, a paragraph each.
	ForAgent []string
	// Notes are for people: what was left out, or done unasked. A sentence each.
	Notes []string

	mirror *Mirror
	repo   git.Repo // the mirror, with the task's author
	task   Task
	root   *os.Root // of Dir
	top    save.Repo
	ledger Ledger
	record record

	heard        map[string]bool   // the kinds of UnfinishedError that Review has returned
	setAside     bool              // see [Saved]
	saved        bool              // the shelf has the tree as it is
	surveyed     bool              // see Survey
	finished     bool              // Publish has been called
	idle         bool              // the run has finished with nothing to publish
	offers       bool              // it has come to pushing finished work
	moves        int               // how often Reprise has moved the task's branch
	plains       map[string]string // what plain has returned
	saidPointers bool
	shown        *shown // the checkpoint that is still to be pushed
}

func (m *Mirror) newTree(task Task) *Tree {
	t := &Tree{Dir: TreeDir(m.dir, task.Slug), mirror: m, repo: m.repo.WithEnv(task.Author.env()...), task: task, heard: map[string]bool{}, plains: map[string]string{}}
	t.top = t.repoAt(".", ".git")
	return t
}

// Close releases the tree's folder.
func (t *Tree) Close() error {
	if t.root == nil {
		return nil
	}
	return t.root.Close()
}

// repoAt returns git in a folder of the tree. It has the agent's settings, filters included, but runs no hook.
func (t *Tree) repoAt(dir, gitDir string) save.Repo {
	repo := git.Repo{Dir: t.Dir, Env: t.task.Env, Exec: t.task.Exec}.
		WithEnv("GIT_DIR=.git", "GIT_WORK_TREE=.", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C").
		WithEnv(t.task.Author.env()...).
		Inert().
		WithConfig("core.splitIndex", "false").
		WithConfig("submodule.recurse", "false")
	if dir != "." {
		repo.Sub = dir
	}
	return save.Repo{Path: dir, GitDir: gitDir, Git: repo}
}

func (t *Tree) baseName() string { return cmp.Or(t.task.Base, t.mirror.defaultBranch) }

func (t *Tree) baseTip() string { return t.mirror.branches[t.baseName()] }

func (t *Tree) pullTip() string { return t.mirror.branches[t.task.PullBranch] }

func (t *Tree) branchTip() string { return t.mirror.branches[t.task.Branch] }

// start is the commit that the task's changes are measured against.
func (t *Tree) start() string {
	if t.task.Theirs {
		return t.pullTip()
	}
	return cmp.Or(t.task.ForkCommit, t.baseTip())
}

// upstream lists the tips whose history is nobody's work in this task.
func (t *Tree) upstream() []string { return git.Distinct(t.baseTip(), t.mirror.DefaultTip()) }

// public lists the tips whose history is published.
func (t *Tree) public() []string {
	return git.Distinct(append(t.upstream(), t.pullTip(), t.task.ForkCommit)...)
}

// refresh asks the remote where the branches that concern the task are, and fetches them.
func (t *Tree) refresh(ctx context.Context) error {
	if err := t.mirror.listBranches(ctx); err != nil {
		return err
	}
	return t.fetchTips(ctx)
}

func (t *Tree) fetchTips(ctx context.Context) error {
	if t.baseTip() == "" {
		return fmt.Errorf("the task's base, %s: %w", t.baseName(), git.ErrNoBranch)
	}
	return t.mirror.fetch(ctx, append(t.upstream(), t.pullTip(), t.branchTip())...)
}

// note tells people something, once.
func (t *Tree) note(format string, args ...any) {
	if text := sentence(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")); !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

func (t *Tree) tell(format string, args ...any) {
	t.ForAgent = append(t.ForAgent, sentence(fmt.Sprintf(format, args...)))
}

// announce tells both people and the agent.
func (t *Tree) announce(format string, args ...any) {
	t.note(format, args...)
	t.tell(format, args...)
}

// look is a repository in the tree, as git finds it.
type look struct {
	git.Status
	repo      save.Repo
	filters   checkpoint.Filters
	operation string // that git is in the middle of
}

// operations are the files of a git folder that show one, by its name.
var operations = [][2]string{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"}, {"BISECT_LOG", "bisect"},
}

// lookAt writes nothing and runs no filter, so it may count a file as edited that is not.
func (t *Tree) lookAt(ctx context.Context, repo save.Repo) (l look, err error) {
	l.repo = repo
	if l.filters, err = checkpoint.ReadFilters(ctx, repo.Git); err != nil {
		return l, err
	}
	if l.Status, err = l.filters.Off(repo.Git).Status(ctx); err != nil {
		return l, err
	}
	for _, o := range operations {
		if _, err := t.root.Lstat(path.Join(repo.GitDir, o[0])); err == nil && l.operation == "" {
			l.operation = o[1]
		}
	}
	return l, nil
}

// atRest says why the task's branch cannot be moved under the agent, or returns nil.
func (t *Tree) atRest(l look) *UnfinishedError {
	switch unmerged := l.Unmerged(); {
	case l.operation != "":
		return &UnfinishedError{Kind: "operation", What: "git is in the middle of a " + l.operation, Remedy: "Finish it, or abort it."}
	case len(unmerged) > 0:
		return &UnfinishedError{Kind: "operation", What: "a merge was begun", Conflicts: unmerged, Remedy: "Resolve the conflicts, and `git add` the files."}
	case l.Branch != t.ledger.Local || l.Head == "":
		return &UnfinishedError{
			Kind: "branch", What: fmt.Sprintf("the working tree is on %s, and only %s is published", cmp.Or(l.Branch, "a detached HEAD"), t.ledger.Local),
			Remedy: "Bring all the work to that branch, and check it out.",
		}
	}
	return nil
}

// withScratchIndex runs f with git on a copy of the tree's index.
func (t *Tree) withScratchIndex(f func(git.Repo) error) error {
	gitDir, err := t.root.OpenRoot(t.top.GitDir)
	if err != nil {
		return err
	}
	defer gitDir.Close()
	index, err := checkpoint.CopyIndex(gitDir)
	if err == nil {
		err = f(t.top.Git.WithEnv("GIT_INDEX_FILE=" + path.Join(t.top.GitDir, index)))
	}
	return errors.Join(err, gitDir.RemoveAll(index))
}

// files returns the working files as they would be committed, and brings them and HEAD to the mirror.
func (t *Tree) files(ctx context.Context, l look) (files string, err error) {
	if len(l.Changed)+len(l.Untracked) == 0 {
		if err := t.receive(ctx, l.Head); err != nil {
			return "", err
		}
		head, err := t.repo.ReadCommit(ctx, l.Head)
		return head.Tree, err
	}
	err = t.withScratchIndex(func(repo git.Repo) (err error) {
		files, err = checkpoint.Scan(ctx, l.filters.Required(repo), l.Status, t.task.shielded())
		return err
	})
	if err != nil {
		return "", err
	}
	return files, t.receive(ctx, l.Head, files)
}
