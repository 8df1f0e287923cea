package workplace

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/store"
)

// submoduleRemote says how a submodule is fetched. Its URL may be the agent's or a fork's, so
// the server goes nowhere for it but to GitHub, or where a local board's default branch says.
func (m *managed) submoduleRemote(ctx context.Context, address string) (remote worktree.Remote, trusted bool, err error) {
	board, gitHub := m.run.Board, m.places.GitHub
	if board.Local() {
		if declared, err := m.repo.mirror.DeclaresSubmodule(ctx, address); err != nil || declared {
			return worktree.Remote{URL: address}, declared, err
		}
		return worktree.Remote{URL: overHTTPS(address)}, false, nil
	}
	own := github.RepoOf(board.Board)
	other, ok := repoAt(address, gitHub.CloneURL(own))
	switch {
	case !ok:
		return worktree.Remote{URL: overHTTPS(address)}, false, nil
	case strings.EqualFold(other.String(), own.String()):
		return m.places.remote(own), true, nil
	}
	var readable github.Repo
	var private bool
	err = retry.Do(ctx, remoteRetries, func() (err error) {
		readable, private, err = m.places.Readable(ctx, board, other)
		return err
	})
	if err == nil && private {
		return m.places.remote(readable), true, nil
	}
	if err == nil || errors.Is(err, ErrNotReadable) { // a public one needs no rights, and the App may have none there
		return m.places.publicRemote(other), true, nil
	}
	return remote, false, err
}

// ErrNotReadable means that a board may not read a repository with the App's rights.
var ErrNotReadable = errors.New("it is not among the board's read_repos, the App is not installed there, or it is private while this one is public")

// Readable returns another repository, under its present name, if read_repos lets a board read it.
func (p *Places) Readable(ctx context.Context, board Board, other github.Repo) (_ github.Repo, private bool, _ error) {
	refusal := fmt.Errorf("%s: %w", other, ErrNotReadable)
	if !board.lists(other.String()) {
		return other, false, refusal
	}
	other.Installation = board.InstallationID
	if known, err := p.Saves.Store.BoardByName(ctx, other.String()); err == nil && !known.Local() {
		other.Installation = known.InstallationID
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return other, false, err
	}
	found, err := p.GitHub.Repository(ctx, other)
	if _, permanent := github.Permanent(err); permanent || github.IsNotFound(err) {
		return other, false, refusal
	}
	if err != nil {
		return other, false, err
	}
	own, err := p.GitHub.Repository(ctx, github.RepoOf(board.Board))
	if err != nil {
		return other, false, err
	}
	if found.Private && !own.Private || !board.lists(found.FullName) {
		return other, false, refusal
	}
	return github.Repo{Installation: other.Installation, ID: found.ID, Owner: found.Owner.Login, Name: found.Name}, found.Private, nil
}

func (b Board) lists(repository string) bool {
	return slices.ContainsFunc(b.ReadRepos, func(pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(repository))
		return matches
	})
}

var (
	overSSH  = regexp.MustCompile(`^(?:ssh://(?:[^@/]+@)?([^/:]+)(?::\d+)?/|[^@/]+@([^/:]+):/?)`)
	repoPath = regexp.MustCompile(`^/([\w-][\w.-]*)/([\w.-]+?)(?:\.git)?/?$`)
)

// overHTTPS turns an SSH address into the one that needs no key, as CI systems do.
func overHTTPS(address string) string { return overSSH.ReplaceAllString(address, "https://$1$2/") }

// repoAt names the repository at an address, if that is on the same host as cloneURL.
func repoAt(address, cloneURL string) (repo github.Repo, ok bool) {
	asked, err := url.Parse(overHTTPS(address))
	ours, _ := url.Parse(cloneURL)
	if err != nil || !strings.EqualFold(asked.Hostname(), ours.Hostname()) || asked.Port() != "" && asked.Port() != ours.Port() {
		return repo, false
	}
	match := repoPath.FindStringSubmatch(asked.Path)
	if match == nil || strings.Trim(match[2], ".") == "" {
		return repo, false
	}
	return github.Repo{Owner: match[1], Name: match[2]}, true
}
