package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
)

// tellOfBase tells a resumed agent that its base has commits which its branch lacks.
// parted is where the work left the base when it was last saved, if that is known.
func (t *Tree) tellOfBase(ctx context.Context, parted string) error {
	if t.ledger.Save+t.ledger.Checkpoint == "" || parted == t.baseTip() {
		return nil
	}
	l, err := t.look(ctx)
	if err != nil {
		return err
	}
	head, err := t.workHead(ctx, l)
	if err != nil {
		return err
	}
	news, err := t.between(ctx, t.baseTip(), head)
	if err != nil || len(news) == 0 {
		return err
	}
	_, conflicts, err := t.mergeCommits(ctx, head, t.baseTip())
	advice := "That does not conflict with your commits, so merge it only if you need it"
	if len(conflicts) > 0 {
		advice = fmt.Sprintf("That conflicts with your commits in %s. Once your work is committed, run `git merge origin/%s`, resolve the conflicts, and commit",
			folder.Names(conflicts), t.baseName())
	}
	t.tell("the base has moved: `git log HEAD..origin/%s` shows what your branch lacks, %d in all. %s", t.baseName(), len(news), advice)
	return err
}

// Start is [Mirror.Apart] for the commit that the work builds on.
func (t *Tree) Start(ctx context.Context, apart Task) (*Fresh, error) {
	commit, err := t.repo.MergeBase(ctx, t.ledger.Head, t.start())
	if err != nil || commit == "" {
		return nil, errors.Join(errors.New("the work shares no history with its base"), err)
	}
	tree := t.mirror.Apart(apart)
	tree.Commit, tree.Trusted = commit, false
	return tree, nil
}

// Conventions are what the default branch shows of how a change is worded.
type Conventions struct {
	Template string   // for a pull request
	Subjects []string // of recent commits, newest first
}

const recentSubjects = "--max-count=12"

// Conventions finds the template where GitHub does, in any letter case.
func (m *Mirror) Conventions(ctx context.Context) (c Conventions, err error) {
	if c.Subjects, err = m.repo.Browse(ctx, "log", "-z", "--no-merges", recentSubjects, "--format=%<(120,trunc)%s", m.DefaultTip()); err != nil {
		return c, err
	}
	for i := range c.Subjects {
		c.Subjects[i] = strings.TrimSpace(c.Subjects[i])
	}
	names, err := m.repo.Browse(ctx, "ls-tree", "-z", "--name-only", m.DefaultTip(), "--", ".", ".github/", "docs/")
	for _, dir := range []string{".github", ".", "docs"} {
		for _, name := range names {
			if path.Dir(name) != dir || !slices.Contains([]string{".md", ".txt", ""}, strings.TrimPrefix(strings.ToLower(path.Base(name)), "pull_request_template")) {
				continue
			}
			if data, err := m.ReadFile(ctx, name); !errors.Is(err, fs.ErrNotExist) { // as a folder of templates is
				c.Template = string(data)
				return c, err
			}
		}
	}
	return c, err
}
