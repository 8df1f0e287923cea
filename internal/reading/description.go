package reading

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

const recordEntries = 2000

// itemText is the kind of an item's title and description.
const itemText resume.CommentKind = "item"

// anyEditor marks such a text as untrusted, as the task's own is: review bots write into descriptions.
var anyEditor = resume.Actor{Login: "ghost", Kind: resume.Ghost}

// ownTexts returns what items say themselves. A stranger's is shown if a writer has pointed at it as it stands.
func (r *Reader) ownTexts(ctx context.Context, repo github.Repo, items []github.Summary, withBody bool) (texts []resume.Comment, err error) {
	record, err := r.Store.Record(ctx, r.Task.ID, 0, math.MaxInt64, recordEntries)
	if err != nil {
		return nil, errStore
	}
	for _, item := range items {
		texts = append(texts, resume.Comment{Kind: itemText, ID: fmt.Sprintf("%s#%d", repo, item.Number), Author: item.Author()})
	}
	if err := r.vouch(ctx, texts); err != nil {
		return nil, err
	}
	for i, item := range items {
		switch c := &texts[i]; {
		case repo == r.own && item.Number == r.Task.Number: // its author may have changed it since a writer last looked
			item.Title, item.Body, c.PassedOn = r.Task.Brief.Title, r.Task.Brief.Body, true
		case r.Engine.IsUs(c.Author), r.Board.Settings.Trusts(*c), r.Board.Settings.IncludeStrangers:
			c.PassedOn = true
		default:
			if c.PassedOn, err = r.vetted(ctx, repo, &item, record, withBody); err != nil {
				return nil, err
			}
		}
		texts[i].Body, texts[i].Editor = describe(item, withBody), anyEditor
	}
	return texts, nil
}

func describe(item github.Summary, withBody bool) string {
	text := fmt.Sprintf("#%d, %s: %s", item.Number, standing(item), strings.ReplaceAll(item.Title, "<", `\<`))
	for _, label := range item.Labels {
		text += fmt.Sprintf(" [%s]", label.Name)
	}
	if withBody {
		text = paragraphs(text, item.Body)
	}
	return ghjson.Storable(text)
}

// vetted reports whether a stranger's item says what it said when a writer last pointed at it. GitHub
// dates the edits of a description alone, so the title is dropped if anything has happened there since.
func (r *Reader) vetted(ctx context.Context, repo github.Repo, item *github.Summary, record []resume.Comment, withBody bool) (bool, error) {
	at, err := r.pointedAt(ctx, repo, item.Number, record)
	switch {
	case err != nil, at.IsZero(), item.CreatedAt.After(at):
		return false, err
	case !item.UpdatedAt.After(at):
		return true, nil
	case !withBody:
		return false, nil
	}
	item.Title = "(the title is left out, since it may have changed)"
	edit, err := r.GitHub.LastEdit(ctx, repo, item.NodeID)
	if _, unknowable := github.Permanent(err); unknowable {
		return false, nil
	}
	return !edit.At.After(at) && edit.Body == item.Body, err
}

// pointedAt returns when the task's text, or a writer's comment on it, last referred to an item. It is zero if none does.
func (r *Reader) pointedAt(ctx context.Context, repo github.Repo, number int, record []resume.Comment) (at time.Time, err error) {
	forms := `(^|[^\w.-])` + regexp.QuoteMeta(repo.String()) + `(#|/issues/|/pull/)`
	if repo == r.own {
		forms += `|(^|[^\w&])#`
	}
	reference := regexp.MustCompile(fmt.Sprintf(`(?i)(%s)%d\b`, forms, number))
	if reference.MatchString(r.Task.Brief.Title + "\n" + r.Task.Brief.Body) {
		at = r.Task.Memory.TriggerAt
	}
	referring := slices.DeleteFunc(slices.Clone(record), func(c resume.Comment) bool { return c.Author.Kind != resume.Human || !reference.MatchString(c.Body) })
	err = r.vouch(ctx, referring)
	for _, c := range referring {
		if r.Board.Settings.Trusts(c) && c.UpdatedAt.After(at) {
			at = c.UpdatedAt
		}
	}
	return at, err
}
