package worktree

import (
	"errors"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

const maxNamedFiles = 20

var (
	// ErrEmptyRepository means that there is no commit to start from.
	ErrEmptyRepository = errors.New("the repository is empty: push a first commit to its default branch")
	// ErrNoBranch means that the remote lacks a branch.
	ErrNoBranch = errors.New("no such branch on the remote")
	// ErrTooLarge means that work is past MaxBundleSize, or a file past MaxFileSize.
	ErrTooLarge = git.ErrTooLarge
)

// ConflictError means that people's commits and the task's work change the same lines.
// Both are kept. Open the tree with Resolve to let the agent settle it.
type ConflictError struct {
	Branch string // empty when the markers of an earlier conflict are still in Files
	Files  []string
}

func (e *ConflictError) Error() string {
	files := NameFiles(e.Files)
	if e.Branch == "" {
		return "conflict markers remain in " + files
	}
	return fmt.Sprintf("commits pushed to %s conflict with the task's work in %s", e.Branch, files)
}

// NameFiles lists paths for a message, and only counts them past the first few.
func NameFiles(paths []string) string {
	names := strings.Join(paths[:min(len(paths), maxNamedFiles)], ", ")
	if more := len(paths) - maxNamedFiles; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return names
}

// RefusedError means that a push is not allowed, and that trying again will not help.
type RefusedError struct {
	Branch string
	Cause  string // a sentence for a person
	Detail string // the remote's own words, if any
}

func (e *RefusedError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the push to %s was refused: %s\n%s", e.Branch, e.Cause, e.Detail))
}

// SecretError means that nothing was pushed, because the work holds a known secret.
type SecretError struct {
	Where string // never the secret itself
}

func (e *SecretError) Error() string {
	return fmt.Sprintf("nothing was pushed: %s holds a secret, which must be removed from every unpushed commit", e.Where)
}

// UnreachableError means that the remote could not be read or written. It may pass.
type UnreachableError struct{ Err error }

func (e *UnreachableError) Error() string { return "reaching the repository: " + e.Err.Error() }
func (e *UnreachableError) Unwrap() error { return e.Err }
