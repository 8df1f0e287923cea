package laptop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/clone"
)

const unknownPhase = "unknown"

// ErrNothingToResume means that Restore had no task to offer.
var ErrNothingToResume = errors.New("there is nothing to resume")

// Restored is a task in a worktree.
type Restored struct {
	Task    string `json:"task"`
	Slug    string `json:"slug"`
	Phase   string `json:"phase"`
	Branch  string `json:"branch"`
	Path    string `json:"path"`
	Updated bool   `json:"updated"` // the worktree was there already
	Agent   string `json:"agent"`   // whose session came too; empty if none did
}

// Restore puts a task in a worktree, or brings the one that it has up to date.
// With no name, it asks which task.
func (m *Machine) Restore(ctx context.Context, name string) (Restored, error) {
	c, err := openTied(ctx, m.Dir)
	if err != nil {
		return Restored{}, err
	}

	var tasks index
	board, err := m.findBoard(ctx, c, "")
	if err == nil {
		tasks, err = m.refreshIndex(ctx, c, board)
	}
	if err != nil {
		return Restored{}, fmt.Errorf("the task index cannot be refreshed, so nothing was restored: %w", err)
	}
	if err := c.needRemote(ctx, board); err != nil {
		return Restored{}, err
	}

	var task indexEntry
	if name = strings.TrimSpace(name); name == "" {
		task, err = m.offer(ctx, c, tasks)
	} else {
		task, err = m.lookUp(ctx, board, tasks, name)
	}
	if err != nil {
		return Restored{}, err
	}

	saved, err := m.Server.Saved(ctx, task.ID)
	if err != nil {
		return Restored{}, err
	}
	commit, err := m.fetchCheckpoint(ctx, c, task, saved)
	if err != nil {
		return Restored{}, err
	}
	if saved.Unapproved != "" {
		c.Clone = c.WithoutHooks()
	}
	tree, updated, err := m.placeWorktree(ctx, c, task, commit, tasks)
	if err != nil {
		return Restored{}, err
	}
	if saved.Unapproved != "" {
		m.warn("these files build on a fork's commit that nobody has approved, %.12s. Read them before you run anything there.", oneLine(saved.Unapproved))
	}
	lacking, err := tree.Lacking(ctx)
	if err != nil {
		m.warn("%v", err)
	}
	for _, what := range lacking {
		m.warn("%s", what)
	}
	restored := Restored{Task: task.Name, Slug: task.Slug, Phase: c.phase(ctx, commit), Branch: task.Branch, Path: tree.Dir, Updated: updated}
	if restored.Agent, err = m.bringSession(ctx, tree, task, saved); err != nil {
		m.warn("the agent's session did not come too: %v. `bot resume %s --exec` tries again.", err, task.Name)
	}
	return restored, nil
}

// offer lists the active tasks that have no worktree here, and reads the person's choice.
func (m *Machine) offer(ctx context.Context, c *checkout, tasks index) (indexEntry, error) {
	worktrees, err := c.Worktrees(ctx)
	if err != nil {
		return indexEntry{}, err
	}
	offered := slices.DeleteFunc(slices.Clone(tasks.Tasks), func(t indexEntry) bool { return slices.ContainsFunc(worktrees, t.isIn) })
	if len(offered) == 0 {
		return indexEntry{}, ErrNothingToResume
	}
	table := tabwriter.NewWriter(m.Stdout, 0, 0, 2, ' ', 0)
	for i, task := range offered {
		phase := unknownPhase
		if tip, err := c.Fetch(ctx, task.Branch); err == nil {
			phase = c.phase(ctx, tip)
		}
		fmt.Fprintf(table, "%d.\t%s\t%s\tphase: %s\n", i+1, oneLine(task.Slug), oneLine(task.Name), phase)
	}
	if err := table.Flush(); err != nil {
		return indexEntry{}, err
	}
	m.Tell("Which task (1-%d)?", len(offered))
	answer, _ := m.readLine(ctx) // the end of input is no answer
	if answer = strings.Trim(answer, " \t\r."); answer == "" {
		return indexEntry{}, errors.New("no task was chosen: type its number, or run `bot restore SLUG`")
	}
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(offered) {
		return offered[n-1], nil
	}
	if i := slices.IndexFunc(offered, func(t indexEntry) bool { return t.isCalled(answer) }); i >= 0 {
		return offered[i], nil
	}
	return indexEntry{}, fmt.Errorf("%.40q is not on the list: type a number from 1 to %d", answer, len(offered))
}

func (e indexEntry) isCalled(name string) bool {
	return strings.EqualFold(e.Slug, name) || strings.EqualFold(e.Branch, name) || strings.EqualFold(e.Name, name)
}

// lookUp finds a task by its slug, or by any name that the server knows.
func (m *Machine) lookUp(ctx context.Context, board wire.Board, tasks index, name string) (indexEntry, error) {
	if i := slices.IndexFunc(tasks.Tasks, func(t indexEntry) bool { return t.isCalled(name) }); i >= 0 {
		return tasks.Tasks[i], nil
	}
	task, err := m.Server.FindTask(ctx, name)
	switch {
	case isMissing(err):
		return indexEntry{}, fmt.Errorf("%s has no task or active slug %.80q: `bot restore` alone lists what there is", board.Name, name)
	case err != nil:
		return indexEntry{}, err
	case task.BoardID != board.ID:
		return indexEntry{}, fmt.Errorf("%s is on the board %s, but this clone is tied to %s: use a clone of that board's repository", task.Name, task.Board, board.Name)
	default:
		return entryOf(task), nil
	}
}

func (c *checkout) phase(ctx context.Context, commit string) string {
	phase, _ := c.Phase(ctx, commit)
	return cmp.Or(oneLine(phase), unknownPhase)
}

// placeWorktree adds the task's worktree whole or not at all, unless it has one to update.
func (m *Machine) placeWorktree(ctx context.Context, c *checkout, task indexEntry, commit string, tasks index) (tree *checkout, updated bool, err error) {
	if tree, err = c.worktreeFor(ctx, task.Branch); err == nil {
		if err = tree.Update(ctx, commit); errors.Is(err, clone.ErrUnsavedWork) {
			return nil, false, fmt.Errorf("both %[1]s and the saved work of %[2]s have changed: run `bot handoff --replace` there to put yours in its place, "+
				"or drop your changes with `git worktree remove --force %[1]s` and restore again", tree.Dir, task.Name)
		}
		if err == nil && tree.Dir != c.MainDir {
			err = tree.furnish(ctx, tasks)
		}
		return tree, true, err
	} else if !errors.Is(err, errNoWorktree) {
		return nil, false, err
	}

	if !filepath.IsLocal(task.Slug) || filepath.Base(task.Slug) != task.Slug {
		return nil, false, fmt.Errorf("the slug %.80q cannot name a folder", task.Slug)
	}
	dir := filepath.Join(m.worktreesDir(c), task.Slug)
	added, err := c.AddWorktree(ctx, dir, task.Branch, commit)
	if err != nil {
		return nil, false, fmt.Errorf("%w\nNothing was left behind. Mend that, or choose another place with `bot init --container DIR`", err)
	}
	tree = &checkout{added, c.settings}
	if exists(filepath.Join(tree.Dir, localDir)) {
		err = fmt.Errorf("the branch %s carries a %s of its own, which must not stand in for yours: remove it from the branch", task.Branch, localDir)
	} else {
		err = tree.furnish(ctx, tasks)
	}
	if err != nil {
		return nil, false, errors.Join(err, tree.remove(context.WithoutCancel(ctx)))
	}
	return tree, false, nil
}

// bringSession returns the name of the agent whose session is now in the worktree.
func (m *Machine) bringSession(ctx context.Context, tree *checkout, task indexEntry, saved wire.Saved) (string, error) {
	if saved.Session == nil || !saved.Session.Managed {
		return "", nil
	}
	s, err := m.sessionIn(tree, saved)
	if err != nil {
		return "", err
	}
	if err := m.freshen(ctx, tree, task.ID, s, saved.Revision.Transcript); err != nil {
		return "", err
	}
	return saved.Session.Tool, nil
}
