// Package preview is a task's work as people read it beside a question or an
// approval: its diff and its plan, bounded and masked.
//
// A runner makes it from the checkpoint, which has passed the repository's
// filters, and never from the save, which is secret. It is kept in the database,
// so a node with no mirror can show it. The JSON tags are both its stored form
// and the API's.
package preview

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/reprise-bot/reprise/internal/git"
)

// Preview shows one checkpoint. The zero value means that no work is saved.
type Preview struct {
	Summary
	Contents
}

// Summary is the part that is cheap to list.
type Summary struct {
	Commit  string `json:"commit"`  // the checkpoint
	Missing string `json:"missing"` // a sentence on why saved work cannot be shown, if so
	HasPlan bool   `json:"has_plan"`

	// These count the whole diff, with what Contents leaves out.
	ChangedFiles int `json:"changed_files"`
	Added        int `json:"added"`
	Removed      int `json:"removed"`
}

// Contents is the text itself.
type Contents struct {
	Plans []Plan `json:"plans"`
	Files []File `json:"files"`
}

// Make previews a checkpoint as a change to the commit base. Every text goes through mask.
func Make(ctx context.Context, repo git.Repo, base, commit string, mask func(string) string) (Preview, error) {
	r := reader{repo: repo, mask: mask}
	p := Preview{Summary: Summary{Commit: commit}}
	files, err := r.diff(ctx, base, commit)
	if err != nil {
		return Preview{}, fmt.Errorf("reading the diff: %w", err)
	}
	for _, file := range files {
		p.ChangedFiles, p.Added, p.Removed = p.ChangedFiles+1, p.Added+file.Added, p.Removed+file.Removed
	}
	p.Files = files[:min(len(files), maxFiles)]
	if p.Plans, err = r.plans(ctx, commit); err != nil {
		return Preview{}, fmt.Errorf("reading the plan: %w", err)
	}
	p.HasPlan = len(p.Plans) > 0
	return p, nil
}

// Unavailable stands in for work that cannot be shown. commit is the checkpoint that is stored, if any.
func Unavailable(commit, why string) Preview {
	return Preview{Summary: Summary{Commit: commit, Missing: why}}
}

type reader struct {
	repo git.Repo
	mask func(string) string
}

// line masks one line, and only then cuts it to limit bytes. It spells out the
// characters that would make a reader see another text than a compiler does.
func (r reader) line(text string, limit int) (shown string, cut bool) {
	var out strings.Builder
	for _, c := range r.mask(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")) {
		switch {
		case out.Len() >= limit:
			return out.String() + "…", true
		case c != '\t' && unicode.In(c, unicode.Cc, unicode.Bidi_Control):
			fmt.Fprintf(&out, "⟨%U⟩", c)
		default:
			out.WriteRune(c)
		}
	}
	return out.String(), false
}

const maxPathBytes = 300

func (r reader) path(name string) string {
	name, _ = r.line(name, maxPathBytes)
	return name
}
