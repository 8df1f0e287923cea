package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
)

// youngToken waits for GitHub's git servers to learn of a new token.
var youngToken = retry.Policy{First: 500 * time.Millisecond, Max: 2 * time.Second, Tries: 4, Judge: func(err error) (retry.Verdict, time.Time) {
	if failure, ok := errors.AsType[*git.Error](err); ok && !strings.Contains(failure.Stderr, "unable to access") || strings.Contains(err.Error(), "error: 403") {
		return retry.Again, time.Time{}
	}
	return retry.Stop, time.Time{}
}}

// CheckGit has git reach a repository with the App's token, as every run does.
func CheckGit(ctx context.Context, client *github.Client, repo github.Repo) Finding {
	const check = "git access"
	token, err := client.GitToken(ctx, repo)
	if err != nil {
		return NewFinding(check, Fault, err.Error(), "check the App's access to the repository")
	}
	address := client.CloneURL(repo)
	nowhere := git.Repo{Dir: os.TempDir(), Env: append(git.CleanEnv(), "GIT_DIR="+os.DevNull), Exec: git.Unconfined}
	probe, scrub := nowhere.WithToken(address, token.Value)
	head, err := retry.Get(ctx, youngToken, func() (string, error) { return probe.Line(ctx, "ls-remote", "--", address, "HEAD") })
	switch {
	case err != nil:
		return NewFinding(check, Fault, scrub.Replace(err.Error()), "check github.web_url, and the proxy and certificates in the server's environment")
	case head == "":
		return NewFinding(check, Hint, "git reaches "+repo.String()+", which is empty", "push a first commit to it")
	}
	return NewFinding(check, OK, "git reaches "+repo.String(), "")
}

// gitAccess tries one repository: the newest board's, or else any that the App can see.
func (e *exam) gitAccess(ctx context.Context) {
	if e.github == nil {
		return
	}
	repo, err := e.anyRepository(ctx)
	if err != nil {
		e.report("git access", Skipped, err.Error(), "")
		return
	}
	e.findings = append(e.findings, CheckGit(ctx, e.github, repo))
}

func (e *exam) anyRepository(ctx context.Context) (github.Repo, error) {
	installations, err := e.github.Installations(ctx)
	if err != nil {
		return github.Repo{}, err
	}
	installations = slices.DeleteFunc(installations, func(i github.Installation) bool {
		return !i.SuspendedAt.IsZero() || !e.github.Serves(i.Account.Login, e.Config.GitHub.AllowedAccounts)
	})
	boards, _ := e.newestBoards()
	for _, board := range slices.Backward(boards) {
		if slices.ContainsFunc(installations, func(i github.Installation) bool { return i.ID == board.InstallationID }) {
			return github.RepoOf(board), nil
		}
	}
	for _, installation := range installations {
		listing, err := e.github.PollRepositories(ctx, installation.ID, "")
		if err != nil {
			return github.Repo{}, err
		}
		if len(listing.Items) > 0 {
			first := listing.Items[0].Value
			return github.Repo{Installation: installation.ID, ID: first.ID, Owner: first.Owner.Login, Name: first.Name}, nil
		}
	}
	return github.Repo{}, errors.New("the App has no repository to try")
}

// newestBoards returns the active GitHub boards that are examined, and how many older ones are not.
func (e *exam) newestBoards() (boards []resume.Board, older int) {
	boards = slices.DeleteFunc(slices.Clone(e.boards), func(b resume.Board) bool { return b.RepoID == 0 || b.Status != resume.BoardActive })
	older = max(0, len(boards)-maxBoards)
	return boards[older:], older
}

func (e *exam) rulesets(ctx context.Context) {
	if e.github == nil {
		return
	}
	boards, _ := e.newestBoards()
	if len(boards) == 0 { // as before the first start
		if repo, err := e.anyRepository(ctx); err == nil { // gitAccess has told of the error
			e.rulesOf(ctx, repo, e.Config.BoardSettings().With(e.Config.Board(repo.String()).Settings))
		}
	}
	for i, board := range boards {
		if ctx.Err() != nil {
			e.report("rules", Skipped, fmt.Sprintf("there was no time for %d boards", len(boards)-i), "")
			return
		}
		e.rulesOf(ctx, github.RepoOf(board), board.Settings)
	}
}

func (e *exam) rulesOf(ctx context.Context, repo github.Repo, settings resume.Settings) {
	for _, finding := range CheckRules(ctx, e.github, repo, settings) {
		finding.Check += " " + printable(repo.String())
		e.findings = append(e.findings, finding)
	}
}
