package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// maxDropped bounds each list of what was dropped, and how many commits are read to make them.
const maxDropped = 5000

// dropped is what people have removed by rewriting a branch. A plain "git merge" or "git rebase"
// would bring it back, so the gate has to know it, also on a runner that never had those commits.
type dropped struct {
	Commits []string `json:"commits,omitempty"`
	Copies  []string `json:"copies,omitempty"` // of each, what a cherry-pick keeps: see [commitFacts.copy]
	Files   []string `json:"files,omitempty"`  // versions of files that nothing else brought: see fileMark
}

func mark(parts ...string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func fileMark(c git.Change) string { return mark(c.Path, c.ID) }

// commitFacts are what tells a commit from others, and stays when it is copied.
type commitFacts struct {
	id       string
	identity string // its author, date and subject
	paths    string
}

func (c commitFacts) copy() string { return mark(c.identity, c.paths) }

// factsBetween describes the commits that tip reaches and known does not, less merges, oldest first.
func (t *Tree) factsBetween(ctx context.Context, tip string, known ...string) (facts []commitFacts, err error) {
	out, err := t.repo.Feed(ctx, git.Revisions([]string{tip}, known), "log", "--stdin", "--no-merges", "--topo-order", "--reverse",
		"--max-count="+strconv.Itoa(maxDropped), "--no-renames", "--name-only", "--format=%x00%H %at %ae %s")
	for _, entry := range strings.Split(out, "\x00")[1:] {
		header, paths, _ := strings.Cut(entry, "\n")
		id, identity, _ := strings.Cut(header, " ")
		facts = append(facts, commitFacts{id, identity, strings.TrimSpace(paths)})
	}
	return facts, err
}

// remember enters what old had and tip lacks, unless one of elsewhere still has it.
func (t *Tree) remember(ctx context.Context, old, tip string, elsewhere ...string) error {
	known := append(slices.Clone(elsewhere), tip)
	commits, err := t.between(ctx, old, known...)
	if err != nil || len(commits) == 0 {
		return err
	}
	gone, err := t.marksBetween(ctx, old, known...)
	if err != nil {
		return err
	}
	// What the new history has too was amended or rebased, not removed.
	stays, err := t.marksBetween(ctx, tip, old)
	if err != nil {
		return err
	}
	d := &t.ledger.Dropped
	// Whoever has any of these commits has one of the oldest.
	d.Commits = bounded(commits, d.Commits)
	d.Copies = without(bounded(gone.Copies, d.Copies), stays.Copies)
	d.Files = without(bounded(gone.Files, d.Files), stays.Files)
	t.ledger.Kept = "" // it may reach them
	return nil
}

// forgive takes out what people have put back themselves, between old and tip.
func (t *Tree) forgive(ctx context.Context, old, tip string) error {
	d := &t.ledger.Dropped
	if len(d.Commits) == 0 {
		return nil
	}
	commits, err := t.between(ctx, tip, old)
	if err != nil {
		return err
	}
	back, err := t.marksBetween(ctx, tip, old)
	d.Commits, d.Copies, d.Files = without(d.Commits, commits), without(d.Copies, back.Copies), without(d.Files, back.Files)
	return err
}

func (t *Tree) marksBetween(ctx context.Context, tip string, known ...string) (marks dropped, err error) {
	facts, err := t.factsBetween(ctx, tip, known...)
	if err != nil {
		return marks, err
	}
	for _, c := range facts {
		marks.Copies = append(marks.Copies, c.copy())
	}
	changes, err := t.repo.Changes(ctx, tip, known, "--max-count="+strconv.Itoa(maxDropped))
	for _, c := range changes {
		if c.Mode != git.ModeAbsent {
			marks.Files = append(marks.Files, fileMark(c))
		}
	}
	return marks, err
}

func bounded(newer, older []string) []string {
	all := git.Distinct(slices.Concat(newer, older)...)
	return all[:min(len(all), maxDropped)]
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func without(items, others []string) []string {
	set := setOf(others)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return set[item] })
}

// droppedIn returns a commit between known and tip that people dropped, or a copy of one, or "".
func (t *Tree) droppedIn(ctx context.Context, tip string, known ...string) (string, error) {
	d := t.ledger.Dropped
	if len(d.Commits) == 0 {
		return "", nil
	}
	commits, err := t.between(ctx, tip, known...)
	if err != nil {
		return "", err
	}
	ids, copies := setOf(d.Commits), setOf(d.Copies)
	if i := slices.IndexFunc(commits, func(id string) bool { return ids[id] }); i >= 0 {
		return commits[i], nil
	}
	facts, err := t.factsBetween(ctx, tip, known...)
	if i := slices.IndexFunc(facts, func(c commitFacts) bool { return copies[c.copy()] }); i >= 0 {
		return facts[i].id, err
	}
	return "", err
}

// droppedFiles returns the paths at which changes bring back a version that people removed.
func (t *Tree) droppedFiles(changes []git.Change) []string {
	files := setOf(t.ledger.Dropped.Files)
	return git.Paths(slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return !files[fileMark(c)] }))
}
