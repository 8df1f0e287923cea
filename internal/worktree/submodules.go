package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/save"
)

// maxNesting bounds how deep repositories may lie within each other, in folders.
const maxNesting = 40

// checkOutSubmodules brings each submodule that the agent has not moved to the commit that parent's
// index names, or to the one in wanted. An empty one there leaves it alone.
func (t *Tree) checkOutSubmodules(ctx context.Context, parent save.Repo, wanted map[string]string) error {
	urls, err := t.submoduleURLs(ctx, parent)
	if err != nil || len(urls) == 0 {
		return err
	}
	links, err := parent.Git.Staged(ctx, append([]string{"--"}, slices.Sorted(maps.Keys(urls))...)...)
	if err != nil {
		return err
	}
	for _, link := range links {
		dir := path.Join(parent.Path, link.Path)
		commit, given := wanted[dir]
		if link.Mode != git.ModeSubmodule || urls[link.Path] == "" || given && commit == "" || strings.Count(dir, "/") > maxNesting {
			continue
		}
		repo, err := t.checkOutSubmodule(ctx, dir, urls[link.Path], cmp.Or(commit, link.ID))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			t.record.LacksSubmodules = true
			t.announce("the submodule %s could not be checked out. If its repository is private, the operator has to name it in the board's read_repos. The cause: %v", dir, err)
		} else if err := t.checkOutSubmodules(ctx, repo, wanted); err != nil {
			return err
		}
	}
	if parent.Path == "." {
		// Scripts expect .git/modules. Where git declines to move a folder there, it works where it is.
		_ = parent.Git.Run(ctx, "submodule", "--quiet", "absorbgitdirs")
	}
	return nil
}

// DeclaresSubmodule reports whether the default branch names a submodule with this full URL.
func (m *Mirror) DeclaresSubmodule(ctx context.Context, url string) (bool, error) {
	declared, err := m.repo.Settings(ctx, `^submodule\..*\.url$`, "--blob", m.DefaultTip()+":.gitmodules")
	return slices.ContainsFunc(declared, func(s git.Setting) bool {
		return s.Value == url || strings.HasPrefix(s.Value, ".") && path.Join(m.remote.shown(), s.Value) == path.Clean(url)
	}), err
}

// submoduleURLs registers a repository's submodules, and returns their full URLs by path.
func (t *Tree) submoduleURLs(ctx context.Context, parent save.Repo) (map[string]string, error) {
	if info, absent := t.root.Lstat(path.Join(parent.Path, ".gitmodules")); absent != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // no file, no submodules
	}
	declared, err := parent.Git.Settings(ctx, `^submodule\..*\.path$`, "--file", ".gitmodules")
	if err != nil {
		t.announce("%s cannot be read, so its submodules are not checked out", path.Join(parent.Path, ".gitmodules"))
		return nil, ctx.Err()
	}
	// Git resolves relative URLs. It stops at a link that .gitmodules lacks, so it is given the others by name.
	links, err := parent.Git.Staged(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{"submodule", "--quiet", "init", "--"}
	for _, link := range links {
		if link.Mode == git.ModeSubmodule && slices.ContainsFunc(declared, func(s git.Setting) bool { return s.Value == link.Path }) {
			args = append(args, link.Path)
		}
	}
	if args[len(args)-1] == "--" {
		return nil, nil
	}
	if err := parent.Git.Run(ctx, args...); err != nil {
		t.announce("not all submodules could be registered: %v", err)
	}
	settings, err := parent.Git.Settings(ctx, `^submodule\..*\.(url|update)$`, "--local")
	registered, urls := map[string]string{}, map[string]string{}
	for _, s := range settings {
		registered[s.Key] = s.Value
	}
	for _, s := range declared {
		if name := strings.TrimSuffix(s.Key, "path"); registered[name+"update"] != "none" && slices.Contains(args[4:], s.Value) {
			urls[s.Value] = registered[name+"url"]
		}
	}
	return urls, err
}

func (t *Tree) checkOutSubmodule(ctx context.Context, dir, url, commit string) (repo save.Repo, err error) {
	repo, exists := t.innerRepo(dir)
	if exists {
		head, err := repo.Git.Resolve(ctx, "HEAD")
		if head == commit && t.ledger.Submodules[dir] == "" {
			t.checkedOut(dir, commit)
		}
		if err != nil || head == commit || head != "" && head != t.ledger.Submodules[dir] {
			return repo, err
		}
	}
	if repo, err = t.fetchInner(ctx, save.Part{Path: dir, Format: git.ObjectFormat(commit), Needs: []string{commit}}, url); err != nil {
		return repo, err
	}
	if err := repo.Git.Run(ctx, "checkout", "--quiet", "--detach", commit, "--"); err != nil {
		return repo, err
	}
	t.checkedOut(dir, commit)
	return repo, nil
}

func (t *Tree) checkedOut(dir, commit string) {
	t.ledger.Submodules = maps.Collect(maps.All(t.ledger.Submodules)) // a stored ledger may share it
	t.ledger.Submodules[dir] = commit
}

// readyInner readies a repository inside the tree for its part of a save.
func (t *Tree) readyInner(ctx context.Context, part save.Part) (save.Repo, error) {
	var url string
	if i := slices.IndexFunc(part.Settings, func(s git.Setting) bool { return s.Key == "remote.origin.url" }); i >= 0 {
		url = part.Settings[i].Value
	}
	repo, err := t.fetchInner(ctx, part, url)
	if err != nil {
		return repo, fmt.Errorf("fetching what the saved work in %s builds on: %w", part.Path, err)
	}
	return repo, nil
}

// fetchInner sees that there is a repository at the part's path, with what that needs from url.
func (t *Tree) fetchInner(ctx context.Context, part save.Part, url string) (repo save.Repo, err error) {
	remote, trusted := Remote{URL: url}, false
	fetches := len(part.Needs)+len(part.Wants) > 0
	if fetches && t.task.Submodule != nil {
		if remote, trusted, err = t.task.Submodule(ctx, url); err != nil {
			return repo, err
		}
	}
	repo, exists := t.innerRepo(part.Path)
	if !exists {
		if repo, err = t.initRepo(ctx, part.Path, part.Format, remote.shown()); err != nil {
			return repo, err
		}
	}
	switch {
	case !fetches:
		return repo, nil
	case trusted:
		err = t.fetchThroughMirror(ctx, remote, repo, part)
	default:
		err = fetchInSandbox(ctx, repo, part.Needs)
	}
	if err != nil && !exists { // an empty repository would pass for one that the agent made
		err = errors.Join(err, t.root.RemoveAll(repo.GitDir))
	}
	return repo, err
}

func (t *Tree) fetchThroughMirror(ctx context.Context, remote Remote, repo save.Repo, part save.Part) error {
	name := sha256.Sum256([]byte(remote.URL))
	m, err := OpenMirror(ctx, filepath.Join(t.mirror.dir, modulesDir, fmt.Sprintf("%.8x", name)), remote)
	if err != nil {
		return err
	}
	defer m.Close()
	refs, tips := maps.Clone(m.tags), slices.Collect(maps.Values(m.branches))
	for branch, tip := range m.branches {
		refs[originRefs+branch] = tip
	}
	if err := errors.Join(m.fetch(ctx, tips...), m.fetch(ctx, part.Needs...)); err != nil {
		return err
	}
	if err := m.pin(ctx, "refs/branches/", tips...); err != nil {
		return err
	}
	have, err := repo.Git.Refs(ctx, originRefs)
	if err != nil {
		return err
	}
	if err := t.send(ctx, m, repo, slices.Collect(maps.Values(refs)), slices.Collect(maps.Values(have))); err != nil {
		return err
	}
	for _, commit := range part.Needs {
		t.giveLFS(ctx, m, repo, commit)
	}
	return errors.Join(t.supply(ctx, m, repo, part), repo.Git.ChangeRefs(ctx, have, refs))
}

// fetchInSandbox reaches no further than the agent could, which is why any URL will do.
func fetchInSandbox(ctx context.Context, repo save.Repo, commits []string) error {
	online := repo.Git.WithEnv("GIT_ALLOW_PROTOCOL=https:http:git")
	fetch := []string{"fetch", "--quiet", "--tags", "--force", "--no-write-fetch-head", "--no-recurse-submodules", "origin"}
	if err := online.Run(ctx, fetch...); err != nil {
		return err
	}
	present, err := repo.Git.Present(ctx, commits...)
	if missing := without(commits, present); err == nil && len(missing) > 0 {
		return online.Run(ctx, append(fetch, missing...)...)
	}
	return err
}
