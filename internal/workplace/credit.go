package workplace

import (
	"context"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// credit says whom the task's commits name, and who signs them.
func (m *managed) credit() worktree.Credit {
	settings := m.repo.File.PullRequest
	credit := worktree.Credit{SignOff: settings.SignOff}
	if m.run.Board.Local() {
		if settings.Signed {
			m.notes = append(m.notes, "The repository's file asks for signed commits, which only GitHub can make, so a local board's are not signed.")
		}
		return credit
	}
	for _, asker := range m.run.Task.Memory.Askers {
		credit.CoAuthors = append(credit.CoAuthors, worktree.Author{Name: asker.Login, Email: m.places.GitHub.CommitEmail(github.User{ID: asker.ID, Login: asker.Login})})
	}
	if settings.Signed {
		credit.Sign = func(ctx context.Context, c git.Commit) (string, error) {
			// Each call waits out the pace of writes by itself, or a long push would start over for ever.
			return retry.Get(ctx, remoteRetries, func() (string, error) {
				return m.places.GitHub.SignedCommit(ctx, github.RepoOf(m.run.Board.Board), c.Message, c.Tree, c.Parents)
			})
		}
	}
	return credit
}
