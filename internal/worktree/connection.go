package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// connection is the mirror, set up to reach its remote.
type connection struct {
	repo  git.Repo
	scrub *strings.Replacer
}

// talk runs one git command that reaches the remote, which it knows as "origin" too.
func (m *Mirror) talk(ctx context.Context, input string, args ...string) (out string, err error) {
	err = m.connect(ctx, func(c connection) (err error) {
		if args[0] == "lfs" {
			c.repo = m.withLFSServer(ctx, c.repo)
		}
		out, err = c.run(ctx, input, args...)
		return err
	})
	return out, err
}

// connect calls use, more than once if [Remote.Access] does.
func (m *Mirror) connect(ctx context.Context, use func(connection) error) error {
	repo := m.repo
	if _, err := os.Stat(repo.Dir); err != nil {
		repo.Dir = m.dir // the first listing says which kind of repository to make
	}
	if m.remote.Access == nil {
		repo.Env = git.UserEnv()
		return use(m.connection(repo.WithEnv("GIT_DIR=.", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C").Inert(), m.remote.URL, strings.NewReplacer()))
	}
	var failure error
	err := m.remote.Access(ctx, func(url, token string) error {
		repo, scrub := repo.WithToken(url, token)
		failure = use(m.connection(repo.WithEnv(m.remote.Env...), url, scrub))
		return failure
	})
	if err != nil && !errors.Is(err, failure) {
		return &git.UnreachableError{Err: fmt.Errorf("getting a token: %w", err)}
	}
	return err
}

func (m *Mirror) connection(repo git.Repo, url string, scrub *strings.Replacer) connection {
	if url != m.remote.URL {
		repo = repo.WithConfig("url."+url+".insteadOf", m.remote.URL)
	}
	repo = repo.WithEnv("GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=300").
		WithConfig("protocol.version", "2").
		WithConfig("fetch.unpackLimit", "1"). // a pack arrives whole or not at all
		WithConfig("remote.origin.url", url)
	return connection{repo, scrub}
}

func (c connection) run(ctx context.Context, input string, args ...string) (string, error) {
	out, err := c.repo.Feed(ctx, input, args...)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		failure.Stderr = c.scrub.Replace(failure.Stderr)
		err = &git.UnreachableError{Err: failure}
	}
	return c.scrub.Replace(out), err
}
