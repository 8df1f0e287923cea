package engine

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/resume"
)

// maxPassedOn bounds how many comments one other can pass on.
const maxPassedOn = 10

var (
	commentAnchor = regexp.MustCompile(`#(issuecomment-|discussion_r|pullrequestreview-|r)(\d+)\b`)
	anchorKinds   = map[string]resume.CommentKind{
		"issuecomment-": resume.IssueComment, "discussion_r": resume.DiffComment, "r": resume.DiffComment, "pullrequestreview-": resume.ReviewComment,
	}
)

// linkedComments returns the keys of the comments that a text links to.
func linkedComments(text string) (keys []string) {
	for _, match := range commentAnchor.FindAllStringSubmatch(text, maxPassedOn) {
		keys = append(keys, resume.Comment{Kind: anchorKinds[match[1]], ID: match[2]}.Key())
	}
	return keys
}

func isReply(c resume.Comment) bool {
	return c.ThreadID != 0 && strconv.FormatInt(c.ThreadID, 10) != c.ID
}

// points reports whether a writer's comment replies or links to another.
func points(settings resume.Settings, c resume.Comment) bool {
	return c.Author.Kind == resume.Human && settings.Trusts(c) && (isReply(c) || commentAnchor.MatchString(c.Body))
}

// pointedAt returns what a comment replies or links to, as it stood when that was written: nobody
// can change afterwards what a writer has passed on. versions holds each comment's oldest first.
func pointedAt(c resume.Comment, versions []resume.Comment) (found []resume.Comment) {
	linked := linkedComments(c.Body)
	for _, other := range versions {
		above := isReply(c) && other.ThreadID == c.ThreadID && writtenBefore(other, c)
		if !above && !slices.Contains(linked, other.Key()) || !stoodAt(other, c) {
			continue
		}
		if i := slices.IndexFunc(found, func(earlier resume.Comment) bool { return earlier.Key() == other.Key() }); i >= 0 {
			found[i] = other
		} else {
			found = append(found, other)
		}
	}
	slices.SortStableFunc(found, func(a, b resume.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	if len(found) > maxPassedOn { // a thread's first comment says what it is about
		found = slices.Delete(found, 1, len(found)-maxPassedOn+1)
	}
	return found
}

// writtenBefore orders two comments of one kind. GitHub's ids rise, and its times have whole seconds.
func writtenBefore(a, b resume.Comment) bool {
	return len(a.ID) < len(b.ID) || len(a.ID) == len(b.ID) && a.ID < b.ID
}

// stoodAt reports whether a version is no newer than a comment. An edit in the same second counts only if it arrived first.
func stoodAt(version, c resume.Comment) bool {
	if version.UpdatedAt.Equal(c.UpdatedAt) && version.Seq > c.Seq && !version.Fetched {
		return false
	}
	return !version.UpdatedAt.After(c.UpdatedAt)
}

// PassOn puts before each writer's comment the strangers' and bots' comments that it points at.
// The access of everyone in record is known; trusted says whether a comment from versions is trusted.
func PassOn(settings resume.Settings, record, versions []resume.Comment, trusted func(resume.Comment) bool) (shown []resume.Comment) {
	passed := map[string]string{} // by key, the text
	for _, c := range record {
		if points(settings, c) {
			for _, other := range pointedAt(c, versions) {
				if body, again := passed[other.Key()]; again && body == other.Body || trusted(other) {
					continue
				}
				other.PassedOn, other.Seq, passed[other.Key()] = true, c.Seq, other.Body
				shown = append(shown, other)
			}
		}
		shown = append(shown, c)
	}
	return slices.DeleteFunc(shown, func(c resume.Comment) bool {
		body, isPassed := passed[c.Key()]
		return isPassed && !c.PassedOn && body == c.Body
	})
}

// passOn is PassOn for part of a task's record.
func (e *Engine) passOn(ctx context.Context, board resume.Board, taskID string, record []resume.Comment) ([]resume.Comment, error) {
	if !slices.ContainsFunc(record, func(c resume.Comment) bool { return points(board.Settings, c) }) {
		return record, nil
	}
	rows, err := db.Of(e.store).CommentVersions(ctx, db.CommentVersionsParams{TaskID: taskID, Most: maxRecordEntries})
	if err != nil {
		return nil, err
	}
	versions := make([]resume.Comment, len(rows))
	for i, row := range rows {
		version := &versions[len(rows)-1-i]
		if err := json.Unmarshal([]byte(row.Doc), version); err != nil {
			return nil, err
		}
		version.Seq = row.Seq
	}
	record = PassOn(board.Settings, record, versions, func(c resume.Comment) bool {
		if err == nil {
			err = e.Vouch(ctx, board, &c)
		}
		return board.Settings.Trusts(c)
	})
	return record, err
}

// Vouch fills in the access of a comment's author and editor.
func (e *Engine) Vouch(ctx context.Context, board resume.Board, c *resume.Comment) (err error) {
	if !c.FromGitHub() {
		return nil
	}
	if c.Author.Access, err = e.authorAccess(ctx, board, c.Author); err == nil {
		c.Editor.Access, err = e.authorAccess(ctx, board, c.Editor)
	}
	return err
}

// IsUs reports whether an account is the App's own.
func (e *Engine) IsUs(a resume.Actor) bool {
	return a.Kind == resume.Bot && a.Login == e.Names().AppSlug+"[bot]"
}
