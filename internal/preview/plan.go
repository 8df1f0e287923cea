package preview

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/git"
)

const (
	planDir  = checkpoint.StateDir + "/plan/"
	mainPlan = planDir + "plan.md"

	maxPlans     = 20        // that are read; the rest are only named
	maxPlanBytes = 128 << 10 // of all of them
)

// Plan is a file in .reprise/plan/.
type Plan struct {
	Path   string `json:"path"`
	Text   string `json:"text"`
	Binary bool   `json:"binary"` // or encrypted
	Cut    bool   `json:"cut"`    // Text is not whole
}

// plans reads plan.md first.
func (r reader) plans(ctx context.Context, commit string) (plans []Plan, err error) {
	names, err := r.repo.List(ctx, "ls-tree", "-r", "-z", "--name-only", commit, "--", planDir)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(names, mainPlan); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, mainPlan)
	}
	room := maxPlanBytes
	for i, name := range names[:min(len(names), maxFiles)] {
		plan := Plan{Path: r.path(name)}
		if i >= maxPlans {
			plans = append(plans, Plan{Path: plan.Path, Cut: true})
			continue
		}
		switch data, err := r.repo.ReadFile(ctx, commit, name); {
		case errors.Is(err, git.ErrTooLarge), errors.Is(err, fs.ErrNotExist): // such as a link that leads outside
			plan.Cut = true
		case err != nil:
			return nil, err
		case slices.Contains(data, 0):
			plan.Binary = true
		default:
			plan.Text, plan.Cut = r.start(strings.TrimPrefix(string(data), "\ufeff"), room)
			room -= len(plan.Text)
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

// start returns the first lines of a text that fit in room.
func (r reader) start(text string, room int) (start string, cut bool) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line, _ = r.line(line, room)
		if out.Len()+len(line) >= room {
			return out.String(), true
		}
		out.WriteString(line + "\n")
	}
	return out.String(), false
}
