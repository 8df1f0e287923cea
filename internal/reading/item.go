package reading

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// What one reply may cost.
const (
	discussionPages = 3
	editorLookups   = 10
	accessLookups   = 20
)

// Item returns an issue or pull request with its discussion, and a pull request's checks.
func (r *Reader) Item(ctx context.Context, repoName string, number int) (string, error) {
	if number <= 0 {
		return "", errors.New("give the number of an issue or pull request")
	}
	return r.fromGitHub(ctx, func(ctx context.Context) (string, error) {
		repo, err := r.repo(ctx, repoName)
		if err != nil {
			return "", err
		}
		item, err := r.summary(ctx, repo, number)
		if err != nil {
			return "", err
		}
		texts, skipped, err := r.discussion(ctx, repo, item)
		if err != nil {
			return "", err
		}
		text, withheld := r.show(texts)
		text = paragraphs(fmt.Sprintf("%s#%d: %s.", repo, number, standing(item)), text, omissions(texts[0], withheld, skipped))
		if item.PullRequest == nil {
			return text, nil
		}
		checks, err := r.checkList(ctx, repo, number)
		return paragraphs(text, checks), err
	})
}

// summary reads an item that is still in the repository. GitHub would follow it anywhere.
func (r *Reader) summary(ctx context.Context, repo github.Repo, number int) (github.Summary, error) {
	item, err := r.GitHub.Summary(ctx, repo, number)
	if err != nil || item.In(repo.String()) {
		return item, err
	}
	if renamed, err := r.GitHub.Repository(ctx, repo); err != nil || item.In(renamed.FullName) && renamed.ID == repo.ID {
		return item, err
	}
	return github.Summary{}, fmt.Errorf("%s#%d has been transferred to another repository", repo, number)
}

func standing(item github.Summary) string {
	text := item.State + " issue"
	if pull := item.PullRequest; pull != nil && !pull.MergedAt.IsZero() {
		text = "merged pull request"
	} else if pull != nil {
		text = item.State + " pull request"
	}
	return text + " from " + item.CreatedAt.UTC().Format("2006-01-02")
}

// discussion returns the item's own text, then its comments.
func (r *Reader) discussion(ctx context.Context, repo github.Repo, item github.Summary) (texts []resume.Comment, skipped int, err error) {
	listed, err := r.GitHub.Discussion(ctx, repo, item.Number, item.PullRequest != nil, discussionPages)
	if err != nil {
		return nil, 0, err
	}
	comments, err := r.Engine.Attribute(ctx, r.Board, repo, listed.Remarks, editorLookups)
	if err != nil {
		return nil, 0, err
	}
	if texts, err = r.ownTexts(ctx, repo, []github.Summary{item}, true); err != nil {
		return nil, 0, err
	}
	for i := range comments {
		comments[i].PassedOn = r.Engine.IsUs(comments[i].Author)
	}
	if err := r.vouch(ctx, comments); err != nil {
		return nil, 0, err
	}
	settings := r.Board.Settings
	return append(texts, engine.PassOn(settings, comments, comments, settings.Trusts)...), listed.Skipped, nil
}

// vouch fills in the access that texts' writers have to the board. Members come first, then
// the newest, and anyone past the bound stays a stranger.
func (r *Reader) vouch(ctx context.Context, texts []resume.Comment) error {
	asked := map[int64]bool{}
	for _, members := range []bool{true, false} {
		for i := range slices.Backward(texts) {
			author := texts[i].Author
			if author.Insider != members || !asked[author.ID] && len(asked) >= accessLookups {
				continue
			}
			asked[author.ID] = true
			if err := r.Engine.Vouch(ctx, r.Board, &texts[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func omissions(own resume.Comment, withheld []resume.Comment, skipped int) string {
	var lines []string
	comments := slices.DeleteFunc(slices.Clone(withheld), func(c resume.Comment) bool { return c.Key() == own.Key() })
	if len(comments) < len(withheld) {
		lines = append(lines, "Its title and description are left out: their author has no write access, and no maintainer has referred to it in this task since it last changed.")
	}
	if len(comments) > 0 {
		lines = append(lines, fmt.Sprintf("Comments left out because their authors are bots or have no write access: %d.", len(comments)))
	}
	if skipped > 0 {
		lines = append(lines, fmt.Sprintf("Comments from the middle of this long discussion that were not read: %d.", skipped))
	}
	return strings.Join(lines, "\n")
}
