package github

import (
	"context"
	"errors"
	"fmt"

	"github.com/reprise-bot/reprise/internal/git"
)

// CloneURL returns a repository's git remote, which holds no credentials.
func (c *Client) CloneURL(repo Repo) string {
	return c.webURL.JoinPath(repo.Owner, repo.Name+".git").String()
}

// WithGit calls command with the repository's present address and a [Client.GitToken], which is kept for its life.
// It calls again, for a few seconds at most, if git is turned away or the App has just been granted Workflows.
// The error is command's last, unless no token could be had.
func (c *Client) WithGit(ctx context.Context, repo Repo, command func(url, token string) error) error {
	inst, err := c.installation(repo.Installation)
	if err != nil {
		return err
	}
	// The name is part of the key, since another repository may take a former one.
	keeper, _ := inst.git.LoadOrStore(repo, &tokenKeeper{now: c.now, mint: func(ctx context.Context) (*keptToken, error) {
		return c.mintForGit(ctx, repo)
	}})
	var failure, verdict error
	err = keeper.(*tokenKeeper).use(ctx, func(token Token) error {
		present := repo
		for _, r := range token.Repositories {
			present.Owner, present.Name = r.Owner.Login, r.Name
		}
		failure = command(c.CloneURL(present), token.Value)
		verdict = nil // whatever else went wrong, the token was good
		if refused, ok := errors.AsType[*git.RefusedError](failure); ok && refused.Workflows {
			verdict = &PermanentError{Cause: MissingPermission, Reason: refused.Detail, accepted: "workflows=write"}
		} else if git.IsTurnedAway(failure) {
			verdict = errTurnedAway
		}
		return verdict
	})
	if err != nil && !errors.Is(err, verdict) {
		return err
	}
	return failure
}

// errTurnedAway is mended by waiting or by a new token, which also comes with a new name.
var errTurnedAway = fmt.Errorf("git: %w", errUnauthorized)

// GitToken mints a token that can read and write one repository's contents, with its
// workflows if the installation grants that, and do nothing else.
func (c *Client) GitToken(ctx context.Context, repo Repo) (Token, error) {
	token, err := c.mintForGit(ctx, repo)
	if err != nil {
		return Token{}, err
	}
	return token.Token, nil
}

func (c *Client) mintForGit(ctx context.Context, repo Repo) (*keptToken, error) {
	activity := "getting git access to " + repo.String()
	var granted Installation
	if _, err := c.asApp(ctx, request{path: fmt.Sprintf("app/installations/%d", repo.Installation), into: &granted}); err != nil {
		return nil, during(activity, orUninstalled(err))
	}
	scope := tokenScope{Permissions: map[string]string{"contents": "write"}}
	if granted.Permissions["workflows"] == "write" {
		scope.Permissions["workflows"] = "write"
	}
	if repo.ID != 0 {
		scope.RepositoryIDs = []int64{repo.ID}
	} else {
		scope.Repositories = []string{repo.Name}
	}
	token, err := c.mint(ctx, repo.Installation, scope)
	return token, during(activity, err)
}
