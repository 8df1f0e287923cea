package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

func (r *Runner) openMirror(ctx context.Context, board resume.Board) (*worktree.Mirror, error) {
	remote := worktree.Remote{URL: board.Remote}
	if !board.Local() {
		repo := engine.Repo(board)
		remote = worktree.Remote{URL: r.github.CloneURL(repo), Token: func(ctx context.Context) (string, error) {
			token, err := r.github.GitToken(ctx, repo)
			// Most are known by their shape, and the redactor keeps for good what it is told.
			if r.redactor.String(token.Value) != redact.Mask {
				r.redactor.Add(token.Value)
			}
			return token.Value, err
		}}
	}
	return worktree.OpenMirror(ctx, filepath.Join(r.config.DataDir, "repos", board.ID), remote)
}

// openRepository brings the mirror up to date and reads the repository's file.
func (x *execution) openRepository(ctx context.Context) (err error) {
	x.journal.update(func(p *resume.Progress) { p.Doing = "Fetching the repository" })
	if x.mirror, err = reach(ctx, func() (*worktree.Mirror, error) { return x.openMirror(ctx, x.board) }); err != nil {
		return err
	}
	data, err := x.mirror.ReadFile(ctx, config.RepoFilePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	x.repoFile, err = config.ParseRepoFile(data)
	return err
}

// guidance returns the default branch's instructions for agents, if it has any.
func (x *execution) guidance(ctx context.Context) string {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		data, err := x.mirror.ReadFile(ctx, name)
		if err == nil {
			return string(data)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			x.journal.notice("%s is left out of the prompt: %v", name, err)
		}
	}
	return ""
}

// describe says where a task's work starts and goes. For a fork it names the
// present head, which is not always the commit to work on: see forkCommit.
func (r *Runner) describe(ctx context.Context, board resume.Board, task resume.Task) (worktree.Task, error) {
	work := task.PlannedWork(board.Settings.BranchPrefix)
	described := worktree.Task{
		Prefix: strings.TrimSuffix(work.Branch, work.Slug), Slug: work.Slug, Exec: r.execGit,
		Author: worktree.Author{Name: "Reprise", Email: "reprise@localhost"},
	}
	var err error
	if described.Files, err = r.operatorFiles(board); err != nil || board.Local() {
		return described, err
	}
	bot, err := r.github.BotUser(ctx, board.InstallationID)
	if err != nil {
		return described, err
	}
	described.Author = worktree.Author{Name: bot.Login, Email: r.github.CommitEmail(bot)}
	if !task.IsPull {
		return described, nil
	}
	pull, err := r.github.PullRequest(ctx, engine.Repo(board), task.Number)
	if err != nil {
		return described, err
	}
	if pull.FromFork() {
		described.ForkPull, described.ForkCommit = pull.Number, pull.Head.SHA
	} else {
		described.PullBranch = pull.Head.Ref
	}
	return described, nil
}

func (r *Runner) operatorFiles(board resume.Board) (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, source := range r.config.Board(board.Name).Files {
		data, err := os.ReadFile(source)
		if err != nil {
			return nil, fmt.Errorf("reading the board's file %s, which the server's settings name: %w", name, withoutPath(err))
		}
		files[name] = data
	}
	return files, nil
}
