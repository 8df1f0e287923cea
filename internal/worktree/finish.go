package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// What an agent hears of before it is published, since it is seldom meant.
const (
	manyNewFiles  = 1000
	largeFileSize = 50 << 20 // where GitHub warns
)

// finished is the work as it would be published.
type finished struct {
	look
	files  string
	out    outgoing // its tip is HEAD, or a new commit of what was uncommitted
	advice []*UnfinishedError
	aside  []string // see leftAside

	unsealed []string // see seal
}

// Review takes in people's commits, and returns what the agent should hear before its work is
// published, or "". It returns each kind of problem once: Publish puts what remains to a person,
// as it does what the agent cannot mend.
func (t *Tree) Review(ctx context.Context) (forAgent string, err error) {
	defer wrap(&err, "looking over the work")
	f, err := t.finish(ctx, "Finish the work")
	problems := f.advice
	if problem, ok := errors.AsType[*UnfinishedError](err); ok {
		problems = append(problems, problem)
	} else if approval, ok := errors.AsType[*ApprovalError](err); ok {
		problems = append(problems, &UnfinishedError{Kind: "approval", What: approval.Why,
			Remedy: "If that is not what you were asked for, take it out of every unpushed commit. If it is, finish again, and a person is asked."})
	} else if _, passing := errors.AsType[*git.UnreachableError](err); passing || ctx.Err() != nil {
		return "", cmp.Or(err, ctx.Err())
	}
	var unheard []string
	for _, p := range problems {
		if !t.heard[p.Kind] {
			t.heard[p.Kind], unheard = true, append(unheard, p.ForAgent())
		}
	}
	return strings.Join(unheard, "\n\n"), nil
}

// finish looks at the work of an agent that has finished, and commits nothing in the tree.
func (t *Tree) finish(ctx context.Context, message string) (f finished, err error) {
	t.saved = false
	if err := t.refresh(ctx); err != nil {
		return f, err
	}
	if t.task.Theirs && t.pullTip() == "" {
		return f, &git.RefusedError{Branch: t.task.PullBranch, Cause: "the pull request's branch has been deleted"}
	}
	if f.look, err = t.look(ctx); err != nil {
		return f, err
	}
	moves := t.moves
	pending, err := t.takeIn(ctx)
	if err == nil && t.moves != moves {
		f.look, err = t.look(ctx)
	}
	if err != nil {
		return f, err
	}
	if problem := t.atRest(f.look); problem != nil {
		return f, problem
	}
	if len(pending) > 0 {
		return f, pending[0]
	}
	if f.advice, err = t.checkInner(ctx, f.look); err != nil {
		return f, err
	}
	if aside, err := t.leftAside(ctx, f.look); err != nil {
		return f, err
	} else if aside = without(aside, t.ledger.Aside); len(aside) > 0 {
		f.aside = aside
		f.advice = append(f.advice, &UnfinishedError{
			Kind: "aside", What: "there is work that is not on the task's branch, and so is not published: " + strings.Join(aside, ", "),
			Remedy: "If it belongs to the task, bring it there. If not, finish again.",
		})
	}
	head, err := t.commitInMirror(ctx, &f, message)
	if err != nil {
		return f, err
	}
	if f.out, err = t.screen(ctx, f.look, head, t.public()); err != nil {
		return f, err
	}
	bulk, err := t.checkBulk(ctx, f.out)
	f.advice = append(f.advice, bulk...)
	if err := cmp.Or(err, t.checkPrivate(f.out), t.checkMarkers(ctx, f), t.checkSubmoduleCommits(ctx, f.out)); err != nil {
		return f, err
	}
	if f.unsealed, err = t.unsealed(ctx, head); err != nil {
		return f, err
	}
	return f, t.checkDropped(ctx, f.out, head, t.pullTip())
}

func (t *Tree) commitInMirror(ctx context.Context, f *finished, message string) (head string, err error) {
	if f.files, err = t.files(ctx, f.look); err != nil {
		return "", err
	}
	files, err := t.filesToCommit(ctx, f.Head, f.files)
	if err != nil {
		return "", err
	}
	if committed, err := t.treeOf(ctx, f.Head); err != nil || committed == files || message == "" {
		return f.Head, err
	}
	if only, err := t.onlyLeftovers(ctx, *f); err != nil || only {
		return f.Head, err
	}
	author := t.commitAuthor()
	return t.repo.WithEnv("GIT_AUTHOR_NAME="+author.Name, "GIT_AUTHOR_EMAIL="+author.Email).NewCommit(ctx, files, message, f.Head)
}

// checkMarkers finds the conflict markers that the first release left in files for the agent.
func (t *Tree) checkMarkers(ctx context.Context, f finished) error {
	if len(f.out.changes) == 0 {
		return nil
	}
	files, err := t.repo.Inspect(ctx, "diff-tree", "-r", "-z", "--name-only", "-S<<<<<<< "+taskRefs(t.task.Slug)+"ours", t.start(), f.files)
	if err != nil || len(files) == 0 {
		return err
	}
	return &UnfinishedError{Kind: "markers", What: "conflict markers remain in " + folder.Names(files), Remedy: "Resolve them."}
}

func (t *Tree) checkBulk(ctx context.Context, out outgoing) (advice []*UnfinishedError, err error) {
	const remedy = "If that is not meant, remove it from every unpushed commit, and list it in .gitignore. If it is, finish again."
	added, ids := map[string]int{}, []string{}
	total := 0
	for _, c := range out.changes {
		if c.IsFile() {
			ids = append(ids, c.ID)
		}
		if top, _, _ := strings.Cut(c.Path, "/"); c.Added {
			added[top], total = added[top]+1, total+1
		}
	}
	if total >= manyNewFiles {
		most := slices.MaxFunc(slices.Sorted(maps.Keys(added)), func(a, b string) int { return added[a] - added[b] })
		advice = append(advice, &UnfinishedError{Kind: "many", What: fmt.Sprintf("the work adds %d files, %d of them in %s", total, added[most], most), Remedy: remedy})
	}
	objects, err := t.repo.Objects(ctx, ids...)
	large := git.Paths(slices.DeleteFunc(slices.Clone(out.changes), func(c git.Change) bool { return objects[c.ID].Size < largeFileSize }))
	if len(large) > 0 {
		advice = append(advice, &UnfinishedError{Kind: "large", What: fmt.Sprintf("the work has files of over %d MiB: %s", largeFileSize>>20, folder.Names(large)), Remedy: remedy})
	}
	return advice, err
}
