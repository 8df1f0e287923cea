package workplace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/network"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// remoteRetries is for GitHub and git remotes: a few tries after a failure, and as long as it takes under a rate limit.
var remoteRetries = retry.Policy{First: 250 * time.Millisecond, Max: 30 * time.Second, Tries: 6, Judge: func(err error) (retry.Verdict, time.Time) {
	_, permanent := github.Permanent(err)
	_, unreachable := errors.AsType[*git.UnreachableError](err)
	until, limited := github.WaitUntil(err)
	switch {
	case permanent:
	case limited:
		return retry.Outwait, until
	case unreachable || github.IsTransient(err):
		return retry.Again, time.Time{}
	}
	return retry.Stop, time.Time{}
}}

// Repository is a board's repository as a run finds it.
type Repository struct {
	File   config.RepoFile // of the default branch, over what the board inherits
	Note   string          // for the thread, if part of that is missing
	mirror *worktree.Mirror
	origin origin // of the task that it was fetched for
}

// FetchFor is Fetch for a task's run. It asks GitHub meanwhile where the work starts and goes.
func (p *Places) FetchFor(ctx context.Context, board resume.Board, task resume.Task) (*Repository, error) {
	var found origin
	var meanwhile errgroup.Group
	meanwhile.Go(func() (err error) {
		found, err = p.findOrigin(ctx, board, task)
		return err
	})
	repo, err := p.Fetch(ctx, board, task.Work.Slug)
	if originErr := meanwhile.Wait(); err != nil {
		return nil, err
	} else if originErr != nil {
		return nil, errors.Join(originErr, repo.Close())
	}
	repo.origin = found
	return repo, nil
}

// Fetch brings the board's mirror up to date, and reads the repository's file. For slugs, see [worktree.OpenMirror].
func (p *Places) Fetch(ctx context.Context, board resume.Board, slugs ...string) (*Repository, error) {
	var file layers.RepoFile
	var inherit errgroup.Group
	inherit.Go(func() (err error) {
		file, err = retry.Get(ctx, remoteRetries, func() (layers.RepoFile, error) { return p.Inherited(ctx, board) })
		return err
	})
	mirror, err := p.openMirror(ctx, board, slugs...)
	inheritErr := inherit.Wait()
	if err != nil {
		return nil, err
	}
	data, err := mirror.ReadFile(ctx, config.RepoFilePath)
	if err == nil {
		err = file.AddFile(config.RepoFilePath, data)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err := cmp.Or(inheritErr, err); err != nil {
		return nil, errors.Join(err, mirror.Close())
	}
	return &Repository{File: file.File(), Note: file.NoOwnerFile, mirror: mirror}, nil
}

// HasBranch reports whether the remote had a branch when it was fetched.
func (r *Repository) HasBranch(name string) bool { return r.mirror.HasBranch(name) }

// Close comes after that of any place in the repository.
func (r *Repository) Close() error { return r.mirror.Close() }

func (p *Places) openMirror(ctx context.Context, board resume.Board, slugs ...string) (*worktree.Mirror, error) {
	remote := worktree.Remote{URL: board.Remote}
	if !board.Local() {
		remote = p.remote(github.RepoOf(board))
	}
	return retry.Get(ctx, remoteRetries, func() (*worktree.Mirror, error) {
		return worktree.OpenMirror(ctx, p.boardDir(board.ID), remote, slugs...)
	})
}

// remote reaches a repository as the App. If it has a board, that says what it is called by then.
func (p *Places) remote(repo github.Repo) worktree.Remote {
	access := func(ctx context.Context, command func(url, token string) error) error {
		present := repo
		if board, err := p.Saves.Store.Board(ctx, strconv.FormatInt(repo.ID, 10)); err == nil {
			present = github.RepoOf(board)
		}
		return p.GitHub.WithGit(ctx, present, func(url, token string) error {
			p.Conceal(token)
			return command(url, token)
		})
	}
	return worktree.Remote{URL: p.GitHub.CloneURL(repo), Access: access, Env: network.GitEnv(p.Environ)}
}

// publicRemote reaches a repository with no login.
func (p *Places) publicRemote(repo github.Repo) worktree.Remote {
	url := p.GitHub.CloneURL(repo)
	access := func(_ context.Context, command func(url, token string) error) error { return command(url, "") }
	return worktree.Remote{URL: url, Access: access, Env: network.GitEnv(p.Environ)}
}

// author is who the bot's commits on a board are by.
func (p *Places) author(ctx context.Context, board resume.Board) (worktree.Author, error) {
	if board.Local() {
		return worktree.Author{Name: "Reprise", Email: "reprise@localhost"}, nil
	}
	bot, err := p.GitHub.BotUser(ctx, board.InstallationID)
	return worktree.Author{Name: bot.Login, Email: p.GitHub.CommitEmail(bot)}, err
}
