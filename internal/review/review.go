// Package review checks an agent's review against its pull request's diff. GitHub takes a review
// whole or not at all, and does not say which of its comments it refuses.
package review

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/resume"
)

const (
	maxComments = 50
	// maxLength bounds a whole review, in characters, so that it fits GitHub's body even with all its comments there.
	maxLength    = 50_000
	maxPathBytes = 1000
)

// Patch returns the changes to a file as a unified diff with three lines of context, or "" if it has none.
type Patch func(ctx context.Context, path string) (string, error)

// Check cleans a review, and marks the comments that cannot go on their lines. Its error is for the agent.
func Check(ctx context.Context, given resume.Findings, patch Patch) (resume.Findings, error) {
	f := resume.Findings{Commit: given.Commit, Body: clean(given.Body)}
	if len(given.Comments) > maxComments {
		return f, fmt.Errorf("a review can have %d comments, and this has %d; keep those that matter most", maxComments, len(given.Comments))
	}
	length := utf8.RuneCountInString(f.Body)
	for i, c := range given.Comments {
		c.Path, c.Body = path.Clean(strings.TrimSpace(c.Path)), clean(c.Body)
		if c.StartLine == c.Line {
			c.StartLine = 0
		}
		switch {
		case c.Body == "":
			return f, fmt.Errorf("comment %d has no body", i+1)
		case c.Path == "." || path.IsAbs(c.Path) || len(c.Path) > maxPathBytes:
			return f, fmt.Errorf("comment %d needs a path from the top of the repository", i+1)
		case c.Line < 1 || c.StartLine < 0 || c.StartLine > c.Line:
			return f, fmt.Errorf("comment %d needs a line from 1 on, and no start_line after that", i+1)
		}
		length += utf8.RuneCountInString(c.Place() + c.Body)
		f.Comments = append(f.Comments, c)
	}
	if length == 0 {
		return f, errors.New("the review is empty; give a body, even if you found nothing")
	}
	if length > maxLength {
		return f, fmt.Errorf("the review has %d characters in all, and may have %d", length, maxLength)
	}
	return f, place(ctx, f.Comments, patch)
}

func clean(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\ufeff", "", "\x00", "").Replace(text))
}

func place(ctx context.Context, comments []resume.LineComment, patch Patch) error {
	known := map[string][]hunk{}
	for i, c := range comments {
		if _, ok := known[c.Path]; !ok {
			text, err := patch(ctx, c.Path)
			if err != nil {
				return err
			}
			known[c.Path] = hunksIn(text)
		}
		comments[i].Outside = !slices.ContainsFunc(known[c.Path], func(h hunk) bool { return h.has(c.Line) && (c.StartLine == 0 || h.has(c.StartLine)) })
	}
	return nil
}

// hunk is a stretch of the new file's lines that a diff shows.
type hunk struct{ first, count int }

func (h hunk) has(line int) bool { return h.first <= line && line < h.first+h.count }

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

func hunksIn(patch string) (hunks []hunk) {
	for _, match := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		h := hunk{count: 1}
		h.first, _ = strconv.Atoi(match[1]) // git wrote them
		if match[2] != "" {
			h.count, _ = strconv.Atoi(match[2])
		}
		hunks = append(hunks, h)
	}
	return hunks
}

// Receipt tells the agent what will become of a checked review.
func Receipt(f resume.Findings) string {
	const recorded = "Recorded. It is posted when you end your turn, and another call replaces it."
	var outside []string
	for _, c := range f.Comments {
		if c.Outside {
			outside = append(outside, c.Place())
		}
	}
	if len(outside) == 0 {
		return recorded
	}
	return fmt.Sprintf("%s These are not within one hunk of the diff, so they go into the review's body unless you move them: %s.", recorded, strings.Join(outside, ", "))
}
