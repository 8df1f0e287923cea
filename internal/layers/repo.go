package layers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/keyed"
	"github.com/reprise-bot/reprise/resume"
)

// ownerPaths are where Probot's users keep a shared file, and then policy-bot's. The first that exists counts.
var ownerPaths = []string{config.RepoFilePath, "reprise.yml"}

// GitHub is what reading a repository's files asks of it.
type GitHub interface {
	Repository(context.Context, github.Repo) (github.Repository, error)
	File(ctx context.Context, repo github.Repo, path string, maxSize int) ([]byte, error)
}

// RepoFile is the repository's file as it holds for one board.
type RepoFile struct {
	merged config.RepoLayer

	Values []Value
	Files  []string // the names of those that were read
	// NoOwnerFile says why there is none, if the operator asked for one.
	NoOwnerFile string
}

// File returns the values in force.
func (r RepoFile) File() config.RepoFile { return r.merged.File }

// Inherited returns what lies under a repository's own file. With an error, it has the layers before the faulty one.
func Inherited(ctx context.Context, cfg config.Config, gitHub GitHub, board resume.Board) (r RepoFile, err error) {
	for _, key := range cfg.BoardEntries(board.Name) {
		r.add(entrySource(key), cfg.Boards[key].Repo)
	}
	if wanted := cfg.Board(board.Name).OwnerFile; wanted != nil && *wanted && !board.Local() {
		err = r.addOwners(ctx, gitHub, board)
	}
	return r, err
}

// FromGitHub is Inherited with the repository's own file, for those who have no mirror. A local board's is left out.
func FromGitHub(ctx context.Context, cfg config.Config, gitHub GitHub, board resume.Board) (RepoFile, error) {
	r, err := Inherited(ctx, cfg, gitHub, board)
	if err != nil || board.Local() {
		return r, err
	}
	data, err := gitHub.File(ctx, github.RepoOf(board), config.RepoFilePath, github.MaxFileSize)
	if err == nil {
		err = r.AddFile(config.RepoFilePath, data)
	}
	if github.IsNotFound(err) {
		return r, nil
	}
	return r, err
}

// MistakeError is a mistake in a file. Its text names the file and the line.
type MistakeError struct{ error }

// IsMistake reports whether a file was read, and is wrong.
func IsMistake(err error) bool { return errors.As(err, new(MistakeError)) }

// AddFile lays a file on top.
func (r *RepoFile) AddFile(name string, data []byte) error {
	layer, err := config.ParseRepoLayer(name, data)
	if err != nil {
		return MistakeError{err}
	}
	r.add(name, layer)
	r.Files = append(r.Files, name)
	return nil
}

func (r *RepoFile) add(source string, layer config.RepoLayer) {
	r.merged.Add(layer)
	for _, v := range keyed.Values(layer.File) {
		if slices.Contains(layer.Keys, v.Key) {
			r.Values = put(r.Values, Value{v.Key, inWords(v.Interface()), source})
		}
	}
}

func (r *RepoFile) addOwners(ctx context.Context, gitHub GitHub, board resume.Board) error {
	repo := github.Repo{Installation: board.InstallationID, Owner: github.RepoOf(board).Owner, Name: ".github"}
	found, err := gitHub.Repository(ctx, repo)
	// GitHub follows a repository that has moved, and its new owner's commands must not run here.
	if github.IsNotFound(err) || err == nil && !strings.EqualFold(found.FullName, repo.String()) {
		r.NoOwnerFile = fmt.Sprintf("owner_file is on, but there is no repository %s, or it is private and the App is not installed there", repo)
		return nil
	}
	if err != nil {
		return err
	}
	for _, path := range ownerPaths {
		if data, err := gitHub.File(ctx, repo, path, github.MaxFileSize); err == nil {
			return r.AddFile(repo.String()+": "+path, data)
		} else if !github.IsNotFound(err) {
			return err
		}
	}
	r.NoOwnerFile = fmt.Sprintf("owner_file is on, but %s has neither %s", repo, strings.Join(ownerPaths, " nor "))
	return nil
}
