package web

import (
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/preview"
)

// maxOpenLines is the most changed lines of a file that is shown unfolded.
const maxOpenLines = 200

// previewView is the work so far, for someone who must decide on it.
type previewView struct {
	preview.Preview
	Task item
}

// preview returns nil if the task has no saved work, or waits on no decision that this page offers.
func (s *server) preview(v *visit, task item, cards []card, gated bool) (*previewView, error) {
	if !gated && !slices.ContainsFunc(cards, card.Answerable) {
		return nil, nil
	}
	p, err := preview.Load(v.Context(), s.Store, task.Task)
	if err != nil || p.Summary == (preview.Summary{}) {
		return nil, err
	}
	return &previewView{p, task}, nil
}

// Unlisted counts the changed files that the preview has no room for.
func (p previewView) Unlisted() int { return p.ChangedFiles - len(p.Files) }

// Partial reports whether there is more to the work than the page shows.
func (p previewView) Partial() bool {
	return p.Missing != "" || p.Unlisted() > 0 ||
		slices.ContainsFunc(p.Files, func(f preview.File) bool { return f.Cut || f.Binary }) ||
		slices.ContainsFunc(p.Plans, func(plan preview.Plan) bool { return plan.Cut || plan.Binary })
}

// Unfolded reports whether a file's change is short enough to show at once.
func (previewView) Unfolded(f preview.File) bool {
	return f.Patch != "" && f.Status != "deleted" && f.Added+f.Removed <= maxOpenLines
}

// IsMarkdown reports whether a plan should be rendered.
func (previewView) IsMarkdown(plan preview.Plan) bool {
	return strings.EqualFold(path.Ext(plan.Path), ".md")
}

type diffLine struct{ Kind, Text string }

// Lines sorts the lines of a file's patch.
func (previewView) Lines(f preview.File) (lines []diffLine) {
	for text := range strings.Lines(f.Patch) {
		kind := "hunk"
		switch text[0] {
		case '+':
			kind = "added"
		case '-':
			kind = "removed"
		case ' ':
			kind = "kept"
		}
		lines = append(lines, diffLine{kind, text})
	}
	return lines
}
