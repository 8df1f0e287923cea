package worktree

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/network"
)

// Remote is a board's repository.
type Remote struct {
	URL string // or a local path
	// Token is called for each network operation. When it is nil, git uses the operator's own
	// settings and credentials; otherwise it uses none of them.
	Token func(context.Context) (string, error)
}

// harmlessFlaws are fsck findings common in the early history of real projects.
func harmlessFlaws() []string {
	return []string{"zeroPaddedFilemode", "zeroPaddedDate", "badTimezone", "missingSpaceBeforeDate", "missingSpaceBeforeEmail", "badEmail", "missingEmail"}
}

// talk runs one git command that reaches the remote.
func (m *Mirror) talk(ctx context.Context, args ...string) (string, error) {
	repo, scrub := m.repo, strings.NewReplacer()
	if m.remote.Token == nil {
		repo.Env = git.UserEnv()
		repo = repo.WithEnv("GIT_DIR=.", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C").Inert()
	} else {
		token, err := m.remote.Token(ctx)
		if err != nil {
			return "", &UnreachableError{fmt.Errorf("getting a token: %w", err)}
		}
		basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
		if token != "" {
			scrub = strings.NewReplacer(basic, "***", token, "***")
		}
		// A redirect would carry the header to another address.
		repo = repo.WithEnv(network.GitEnv(os.Environ())...).
			WithConfig("http.extraHeader", "Authorization: Basic "+basic).
			WithConfig("http.followRedirects", "false")
	}
	repo = repo.WithEnv("GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=300").
		WithConfig("protocol.version", "2").
		WithConfig("fetch.fsckObjects", "true").
		WithConfig("fetch.unpackLimit", "1") // a pack arrives whole or not at all
	for _, flaw := range harmlessFlaws() {
		repo = repo.WithConfig("fetch.fsck."+flaw, "ignore")
	}
	out, err := repo.Line(ctx, args...)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		failure.Stderr = scrub.Replace(failure.Stderr)
		err = &UnreachableError{failure}
	}
	return scrub.Replace(out), err
}

// remoteHeads is what the remote said about some branches at one moment.
type remoteHeads struct {
	defaultBranch string
	tips          map[string]string
}

func (h remoteHeads) defaultTip() string { return h.tips[h.defaultBranch] }

func (h remoteHeads) with(branch, tip string) remoteHeads {
	h.tips = maps.Clone(h.tips)
	h.tips[branch] = tip
	return h
}

// list asks the remote for its default branch and the given ones.
func (m *Mirror) list(ctx context.Context, branches ...string) (remoteHeads, error) {
	args := []string{"ls-remote", "--symref", "--", m.remote.URL, "HEAD", "refs/heads/main", "refs/heads/master"}
	for _, branch := range branches {
		args = append(args, "refs/heads/"+branch)
	}
	out, err := m.talk(ctx, args...)
	if err != nil {
		return remoteHeads{}, err
	}
	heads, refs := remoteHeads{tips: map[string]string{}}, map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		value, name, _ := strings.Cut(line, "\t")
		if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			heads.defaultBranch = branch
		} else if git.IsID(value) {
			refs[name] = value
		}
	}
	for _, branch := range branches {
		heads.tips[branch] = refs["refs/heads/"+branch]
	}
	if heads.defaultBranch != "" && refs["HEAD"] != "" {
		heads.tips[heads.defaultBranch] = refs["HEAD"]
		return heads, nil
	}
	// A local repository's HEAD may be detached, or name a branch that was never made.
	for _, branch := range []string{"main", "master"} {
		if tip := refs["refs/heads/"+branch]; tip != "" {
			heads.defaultBranch, heads.tips[branch] = branch, tip
			return heads, nil
		}
	}
	if refs["HEAD"] != "" {
		return heads, errors.New("the repository has no default branch: check out a branch there")
	}
	return heads, ErrEmptyRepository
}

// fetch brings those of the commits that the mirror lacks.
func (m *Mirror) fetch(ctx context.Context, commits ...string) error {
	present, err := m.repo.Present(ctx, commits...)
	missing := slices.DeleteFunc(git.Distinct(commits...), func(id string) bool { return slices.Contains(present, id) })
	if err != nil || len(missing) == 0 {
		return err
	}
	return m.download(ctx, missing...)
}

// download fetches commits or refs. It writes no ref, so tasks need not wait for each other.
func (m *Mirror) download(ctx context.Context, names ...string) error {
	_, err := m.talk(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", m.remote.URL}, names...)...)
	return err
}

// fetchIfKept fetches commits that the remote may have dropped; the caller checks what came.
func (m *Mirror) fetchIfKept(ctx context.Context, commits ...string) error {
	err := m.fetch(ctx, commits...)
	if failure, ok := errors.AsType[*git.Error](err); ok &&
		(strings.Contains(failure.Stderr, "not our ref") || strings.Contains(failure.Stderr, "unadvertised object")) {
		return nil
	}
	return err
}

// errMoved means that a branch was not where a push expected it.
var errMoved = errors.New("the branch changed during the push")

// pushArgs moves branch from old to commit; an empty one of these stands for no branch.
func pushArgs(remote, branch, old, commit string) []string {
	ref := "refs/heads/" + branch
	return []string{
		"push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease=" + ref + ":" + old, "--", remote, commit + ":" + ref,
	}
}

// push moves one of the task's two branches from old to commit, or deletes it if commit is empty.
func (m *Mirror) push(ctx context.Context, task Task, branch, old, commit string, guard func(context.Context) error) error {
	if branch != task.Branch() && branch != task.PullRequestBranch() || branch == m.DefaultBranch() {
		return &RefusedError{Branch: branch, Cause: "the bot pushes only a task's own branches, and never the default branch"}
	}
	if guard != nil {
		if err := guard(ctx); err != nil {
			return err
		}
	}
	out, pushErr := m.talk(ctx, pushArgs(m.remote.URL, branch, old, commit)...)
	// Only the remote can say what happened: a push may arrive although its reply was lost.
	now, err := m.list(ctx, branch)
	switch {
	case err == nil && now.tips[branch] == commit:
		return nil
	case err == nil && now.tips[branch] != old:
		return errMoved
	case pushErr != nil:
		return explainPush(branch, out, pushErr)
	case err != nil:
		return err
	}
	return &UnreachableError{fmt.Errorf("the push to %s succeeded, but the branch has not changed", branch)}
}

// explainPush turns a failed push into a RefusedError if the remote answered and said no.
func explainPush(branch, out string, err error) error {
	failure, ok := errors.AsType[*git.Error](err)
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
	refused := &RefusedError{Branch: branch, Detail: strings.TrimSpace(strings.Join(append(said, reason), "\n"))}
	detail := strings.ToLower(refused.Detail)
	switch {
	case strings.Contains(detail, "refusing to allow") && strings.Contains(detail, "workflow"):
		refused.Cause = "it changes a workflow file, which needs the Workflows permission"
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
