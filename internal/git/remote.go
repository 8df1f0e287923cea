package git

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const maxBranchLength = 200

// What a remote may lack.
var (
	ErrEmptyRepository = errors.New("the repository is empty: push a first commit to its default branch")
	ErrNoBranch        = errors.New("no such branch on the remote")
)

// RefusedError means that a push is not allowed, and that trying again will not help.
type RefusedError struct {
	Branch string
	Cause  string // a sentence for a person
	Detail string // the remote's own words, if any

	Workflows bool // GitHub wants the Workflows permission for it

	failure error // git's own
}

func (e *RefusedError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the push to %s was refused: %s\n%s", e.Branch, e.Cause, e.Detail))
}

func (e *RefusedError) Unwrap() error { return e.failure }

// UnreachableError means that the remote could not be read or written. It may pass.
type UnreachableError struct{ Err error }

func (e *UnreachableError) Error() string { return "reaching the repository: " + e.Err.Error() }
func (e *UnreachableError) Unwrap() error { return e.Err }

// turnedAway is how git and Git LFS report HTTP's 301, 401, 403 and 404.
var turnedAway = regexp.MustCompile(`returned error: (301|40[134])|RPC failed; HTTP (301|40[134])|Authentication (failed|required)|could not read Username|` +
	`fatal: repository '.*' not found|Git credentials for .* not found|batch response: (Authorization error|Repository (or object )?not found|Permission to)`)

// IsTurnedAway reports whether a command failed for its credentials, or because the repository has another address.
func IsTurnedAway(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && turnedAway.MatchString(failure.Stderr)
}

// passingFailure is how GitHub rejects a push that it would take a moment later.
var passingFailure = regexp.MustCompile(`internal server error|fatal error in commit_refs|due to timeout`)

var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(/|$)|^(@|HEAD|)$|^refs/`)

// CheckBranch says why name cannot be a branch. To check a prefix, add a slug to it.
func CheckBranch(name string) error {
	if len(name) > maxBranchLength {
		return fmt.Errorf("invalid branch name %.40q…: longer than %d bytes", name, maxBranchLength)
	}
	if badBranch.MatchString(name) {
		return fmt.Errorf("invalid branch name %q: see git check-ref-format", name)
	}
	return nil
}

// PushArgs moves branch from old to commit; an empty one of these stands for no branch.
func PushArgs(remote, branch, old, commit string) []string {
	ref := "refs/heads/" + branch
	return []string{
		"push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease=" + ref + ":" + old, "--", remote, commit + ":" + ref,
	}
}

// ExplainPush turns a failed push into a RefusedError if the remote answered and said no, and meant it.
func ExplainPush(branch, out string, err error) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	var said []string
	for line := range strings.Lines(failure.Stderr) {
		if text, ok := strings.CutPrefix(line, "remote:"); ok && strings.TrimSpace(text) != "" {
			said = append(said, strings.TrimSpace(text))
		}
	}
	_, reason, rejected := strings.Cut(out, "rejected] ")
	reason, _, _ = strings.Cut(reason, "\n")
	refused := &RefusedError{Branch: branch, failure: failure, Detail: strings.TrimSpace(strings.Join(append(said, reason), "\n"))}
	detail := strings.ToLower(refused.Detail)
	switch {
	case passingFailure.MatchString(detail):
		return &UnreachableError{fmt.Errorf("the push to %s failed on the remote's side: %s", branch, refused.Detail)}
	case strings.Contains(detail, "refusing to allow") && strings.Contains(detail, "workflow"):
		refused.Cause, refused.Workflows = "it changes a workflow file, which needs the Workflows permission", true
	case strings.Contains(detail, "protected branch") || strings.Contains(detail, "rule violation"):
		refused.Cause = "a branch protection or repository rule forbids it"
	case strings.Contains(detail, "checked out"):
		refused.Cause = "the branch is checked out in that repository"
	case strings.Contains(failure.Stderr, "error: 403"):
		refused.Cause = "there is no permission to write to the repository"
	case rejected:
		refused.Cause = "the repository declined it"
	default:
		return err
	}
	return refused
}
