package worktree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/save"
)

// inner is a repository inside the tree: a submodule, or one that the agent made or cloned.
type inner struct {
	look
	link   string // the commit that its parent's index names; empty if it is untracked
	origin bool   // Reprise checked it out, and can fetch it again
}

// innerRepo finds the repository of a folder. A linked worktree has none of its own.
func (t *Tree) innerRepo(dir string) (repo save.Repo, exists bool) {
	gitDir := path.Join(dir, ".git")
	info, err := t.root.Lstat(gitDir)
	if err == nil && info.Mode().IsRegular() && info.Size() < 1<<12 {
		pointer, _ := t.root.ReadFile(gitDir)
		target := strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
		if gitDir = path.Join(dir, target); path.IsAbs(target) || !filepath.IsLocal(gitDir) {
			return repo, false
		}
	}
	info, err = t.root.Lstat(path.Join(gitDir, "objects"))
	return t.repoAt(dir, gitDir), err == nil && info.IsDir()
}

// walkInner visits the repositories inside one, each before those inside it. It returns the
// folders that hold files which no repository accounts for.
func (t *Tree) walkInner(ctx context.Context, parent look, visit func(inner) error) (unreadable []string, err error) {
	entries, err := parent.repo.Git.Staged(ctx)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e git.Entry) bool { return e.Mode != git.ModeSubmodule })
	for _, dir := range parent.Nested {
		entries = append(entries, git.Entry{Path: dir})
	}
	for _, e := range slices.CompactFunc(entries, func(a, b git.Entry) bool { return a.Path == b.Path }) {
		dir := path.Join(parent.repo.Path, e.Path)
		repo, exists := t.innerRepo(dir)
		in := inner{link: e.ID, origin: t.ledger.Submodules[dir] != ""}
		if exists && strings.Count(dir, "/") <= maxNesting {
			in.look, err = t.lookAt(ctx, repo)
		}
		if _, broken := errors.AsType[*git.Error](err); broken || in.repo.Path == "" {
			if err = nil; !folder.IsEmpty(t.root, dir) {
				unreadable = append(unreadable, dir)
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := visit(in); err != nil {
			return nil, err
		}
		deeper, err := t.walkInner(ctx, in.look, visit)
		if err != nil {
			return nil, err
		}
		unreadable = append(unreadable, deeper...)
	}
	return unreadable, nil
}

// touched reports whether a submodule is no longer as Reprise checked it out.
func (t *Tree) touched(in inner) bool {
	return len(in.Changed)+len(in.Untracked)+len(in.Nested) > 0 || in.Head != t.ledger.Submodules[in.repo.Path]
}

// checkInner finds work inside the tree that no commit of the top repository would carry.
func (t *Tree) checkInner(ctx context.Context, top look) (advice []*UnfinishedError, err error) {
	var loose []string
	unreadable, err := t.walkInner(ctx, top, func(in inner) error {
		dir := in.repo.Path
		if in.link == "" {
			loose = append(loose, dir+"/")
			return nil
		}
		for _, name := range in.Untracked {
			loose = append(loose, path.Join(dir, name))
		}
		if len(in.Changed) > 0 { // now through its filters
			status, err := in.repo.Git.Status(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(status.Changed, func(c git.Changed) bool { return c.Staged || !c.HasSubmodule }) {
				return &UnfinishedError{
					Kind: "submodule", What: fmt.Sprintf("the submodule %s has edits, which no pull request to this repository can carry", dir),
					Remedy: "Undo them, and say in your account what has to change in that repository.",
				}
			}
		}
		if in.Head != in.link && in.Head != t.ledger.Submodules[dir] {
			return &UnfinishedError{
				Kind: "submodule", What: fmt.Sprintf("the submodule %s is at another commit than the one that is staged for it", dir),
				Remedy: "If its own repository has that commit, `git add` the submodule. Otherwise put it back, and say in your account what has to change there.",
			}
		}
		return nil
	})
	if loose = append(loose, unreadable...); len(loose) > 0 {
		advice = append(advice, &UnfinishedError{
			Kind: "nested", What: fmt.Sprintf("nothing of %s is committed: git leaves out what lies in a repository of its own", folder.Names(loose)),
			Remedy: "To include a folder that is no submodule, delete the .git in it. If it is not part of the work, finish again.",
		})
	}
	return advice, err
}

// checkSubmoduleCommits refuses to name a submodule's commit that only this runner has.
func (t *Tree) checkSubmoduleCommits(ctx context.Context, out outgoing) error {
	for _, c := range out.changes {
		if c.Mode != git.ModeSubmodule || c.ID == t.ledger.Submodules[c.Path] {
			continue
		}
		published := false
		if repo, exists := t.innerRepo(c.Path); exists {
			beyond, err := repo.Git.Line(ctx, "rev-list", "--max-count=1", c.ID, "--not", "--remotes")
			published = err == nil && beyond == ""
		}
		if !published {
			return &UnfinishedError{
				Kind: "submodule commit", What: fmt.Sprintf("the work points %s at commit %s, which its own repository does not have", c.Path, short(c.ID)),
				Remedy: "Take that out of every unpushed commit, and say in your account what has to change there. To include a folder that is no submodule, delete the .git in it.",
			}
		}
	}
	return nil
}
