package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

// localFetchTimeout bounds the wait for a local board's repository, which may have to be cloned first.
const localFetchTimeout = 15 * time.Second

// startFacts looks up what start commands name, so that a mistake costs no run. An error is worth
// another try; what cannot be had for another reason is left to the run.
func (e *Engine) startFacts(ctx context.Context, taskID string, commands ...resume.Command) (*resume.StartFacts, error) {
	facts := &resume.StartFacts{Processes: processNames(e.config.Templates())}
	var bases []string
	var unknownWord bool
	for _, command := range commands {
		word, base := command.Names()
		unknownWord = unknownWord || word != "" && !slices.ContainsFunc(facts.Processes, func(name string) bool { return strings.EqualFold(name, word) })
		if base != "" {
			bases = append(bases, base)
		}
	}
	if !unknownWord && len(bases) == 0 {
		return facts, nil
	}
	task, err := e.store.Task(ctx, taskID)
	if err != nil {
		return nil, err
	}
	board, err := e.store.Board(ctx, task.BoardID)
	if err != nil {
		return nil, err
	}
	look := e.lookOnGitHub
	if board.Local() {
		look = e.lookInMirror
	}
	file, missing, err := look(ctx, board, bases)
	if _, limited := github.WaitUntil(err); limited || !board.Local() && github.IsTransient(err) {
		return nil, err
	}
	return &resume.StartFacts{Processes: processNames(file.Templates(e.config.Templates())), Partial: err != nil, NoBranch: missing}, nil
}

func (e *Engine) lookOnGitHub(ctx context.Context, board resume.Board, branches []string) (_ config.RepoFile, missing []string, err error) {
	for _, branch := range branches {
		found := git.CheckBranch(branch) == nil
		if found {
			if found, err = e.github.HasBranch(ctx, github.RepoOf(board), branch); err != nil {
				return config.RepoFile{}, missing, err
			}
		}
		if !found {
			missing = append(missing, branch)
		}
	}
	file, err := layers.FromGitHub(ctx, e.config, e.github, board)
	return file.File(), missing, err
}

func (e *Engine) lookInMirror(ctx context.Context, board resume.Board, branches []string) (_ config.RepoFile, missing []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, localFetchTimeout)
	defer cancel()
	places := workplace.Places{DataDir: e.config.DataDir, Inherited: func(ctx context.Context, board resume.Board) (layers.RepoFile, error) {
		return layers.Inherited(ctx, e.config, e.github, board)
	}}
	repo, err := places.Fetch(ctx, board)
	if err != nil {
		return config.RepoFile{}, nil, err
	}
	return repo.File, slices.DeleteFunc(branches, repo.HasBranch), repo.Close()
}

func processNames(templates []resume.Template) (names []string) {
	for _, template := range templates {
		names = append(names, template.Name)
	}
	return names
}
