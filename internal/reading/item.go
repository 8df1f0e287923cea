package reading

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// What one reply may cost.
const (
	discussionPages = 3
	editorLookups   = 10
	accessLookups   = 20

	recordEntries = 2000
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

// ownTexts returns what items say themselves. A stranger's is shown, as the task's own is, if a writer has pointed at it.
func (r *Reader) ownTexts(ctx context.Context, repo github.Repo, items []github.Summary, withBody bool) (texts []resume.Comment, err error) {
	record, err := r.Store.Record(ctx, r.Task.ID, 0, math.MaxInt64, recordEntries)
	if err != nil {
		return nil, errStore
	}
	for _, item := range items {
		isTask := repo == r.own && item.Number == r.Task.Number
		if isTask { // its author may have changed it since a writer last looked
			item.Title, item.Body = r.Task.Brief.Title, r.Task.Brief.Body
		}
		text := fmt.Sprintf("#%d, %s: %s", item.Number, standing(item), strings.ReplaceAll(item.Title, "<", `\<`))
		for _, label := range item.Labels {
			text += fmt.Sprintf(" [%s]", label.Name)
		}
		if withBody {
			text = paragraphs(text, item.Body)
		}
		c := resume.Comment{Kind: itemText, ID: fmt.Sprintf("%s#%d", repo, item.Number), Author: item.Author(), Body: ghjson.Storable(text)}
		if c.PassedOn = isTask || r.Engine.IsUs(c.Author); !c.PassedOn {
			if c.PassedOn, err = r.pointedAt(ctx, repo, item.Number, record); err != nil {
				return nil, err
			}
		}
		texts = append(texts, c)
	}
	return texts, r.vouch(ctx, texts)
}

// itemText is the kind of an item's title and description.
const itemText resume.CommentKind = "item"

// pointedAt reports whether the task's text, or a writer's comment on it, refers to an item.
func (r *Reader) pointedAt(ctx context.Context, repo github.Repo, number int, record []resume.Comment) (bool, error) {
	forms := `(^|[^\w.-])` + regexp.QuoteMeta(repo.String()) + `(#|/issues/|/pull/)`
	if repo == r.own {
		forms += `|(^|[^\w&])#`
	}
	reference := regexp.MustCompile(fmt.Sprintf(`(?i)(%s)%d\b`, forms, number))
	if reference.MatchString(r.Task.Brief.Title + "\n" + r.Task.Brief.Body) {
		return true, nil
	}
	referring := slices.DeleteFunc(slices.Clone(record), func(c resume.Comment) bool { return c.Author.Kind != resume.Human || !reference.MatchString(c.Body) })
	err := r.vouch(ctx, referring)
	return slices.ContainsFunc(referring, r.Board.Settings.Trusts), err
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
		lines = append(lines, "Its title and description are left out: their author has no write access, and no maintainer has referred to it in this task.")
	}
	if len(comments) > 0 {
		lines = append(lines, fmt.Sprintf("Comments left out because their authors are bots or have no write access: %d.", len(comments)))
	}
	if skipped > 0 {
		lines = append(lines, fmt.Sprintf("Comments from the middle of this long discussion that were not read: %d.", skipped))
	}
	return strings.Join(lines, "\n")
}
