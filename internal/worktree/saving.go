package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/preview"
	"github.com/reprise-bot/reprise/internal/save"
)

// Save puts the tree on the shelf: its exact image, and the checkpoint that shows it to people.
// What does not fit, and a checkpoint that cannot be made, are noted and fail nothing.
func (t *Tree) Save(ctx context.Context) (err error) {
	defer wrap(&err, "saving the working tree")
	if t.saved {
		return t.putLedger(ctx)
	}
	l, err := t.look(ctx)
	if err != nil {
		return err
	}
	sources, linked, err := t.sources(ctx, l)
	if err != nil {
		return err
	}
	draft, err := save.Make(ctx, t.root, sources)
	if err != nil {
		return err
	}
	s, err := t.show(ctx, l, slices.Concat(linked, draft.LeftOut))
	if err != nil && ctx.Err() == nil {
		t.note("the work is saved, but its checkpoint could not be made, so `bot restore` and the branch %s do not have it: %v", t.task.Branch, err)
	}
	ledger, isShown := t.ledger, err == nil
	if ledger.Beyond, err = t.beyond(ctx, l, sources, isShown); err != nil {
		return err
	}
	saved := Saved{Checkpoint: s.Checkpoint, SetAside: t.setAside}
	if saved.Image, err = draft.Finish(s.patch); err != nil {
		return err
	}
	if s.Commit != "" {
		ledger.Checkpoint, ledger.Lineage = s.Commit, t.lineageWith(s.Commit)
	}
	if isShown {
		saved.Preview = t.preview(ctx, ledger.Checkpoint)
	} else {
		saved.Preview = preview.Unavailable(ledger.Checkpoint, "The latest work is saved, but has no checkpoint to show. The run's notes say why.")
	}
	whole := t.reportLosses(&ledger, linked, draft)
	ledger.Save, ledger.Tree = rand.Text(), t.record.ID
	saved.Ledger = ledger
	if err := t.task.Shelf.Put(ctx, saved); err != nil {
		return err
	}
	t.ledger, t.saved, t.setAside, t.record.Settled = ledger, true, false, whole
	t.record.Sound = t.isShielded(ctx)
	if t.shown = nil; s.Commit != "" {
		t.shown = &s
	}
	// On a full disk these fail, which only makes this runner keep too much.
	_, _ = t.pinWork(ctx), t.writeRecord()
	return nil
}

// putLedger stores what has been learnt since the image was made.
func (t *Tree) putLedger(ctx context.Context) error {
	if err := t.task.Shelf.Put(ctx, Saved{Ledger: t.ledger}); err != nil {
		return err
	}
	_, _ = t.pinWork(ctx), t.writeRecord() // Offered and Lineage tell the next run what was pushed
	return nil
}

// reportLosses tells people, and the agent at its next run, what the image lacks.
func (t *Tree) reportLosses(ledger *Ledger, linked []string, draft *save.Draft) (whole bool) {
	var causes []string
	if large := git.Distinct(folder.Names(draft.LeftOut), draft.HistoryLost); len(large) > 0 {
		causes = append(causes, fmt.Sprintf("a save may take %d MiB, which leaves no room for %s", save.MaxSize>>20, strings.Join(large, "; ")))
	}
	if len(linked) > 0 {
		causes = append(causes, "a save cannot hold a linked worktree, or files in a submodule that is not checked out: "+folder.Names(linked))
	}
	for _, cause := range causes {
		text := cause + ". That is on one runner alone, and is lost if the task goes on elsewhere. All else is saved"
		t.note("%s", text)
		ledger.Tell = git.Distinct(append(slices.Clone(ledger.Tell), sentence(text))...)
	}
	return len(causes) == 0
}

// sources lists the repositories to save, and the folders of those that cannot be.
func (t *Tree) sources(ctx context.Context, l look) (sources []save.Source, unsaved []string, err error) {
	top := t.source(l)
	// In a public repository the agent's own "git fetch" works, and brings every branch.
	top.Skip, top.Given, top.Fetched = t.task.shielded(), t.record.Given, originRefs
	for name, id := range t.record.Given {
		if strings.HasPrefix(name, "refs/tags/") || name == originRefs+t.baseName() || name == originRefs+t.mirror.defaultBranch {
			top.Upstream = append(top.Upstream, id)
		} else {
			top.Pinned = append(top.Pinned, id)
		}
	}
	top.Pinned = append(top.Pinned, t.ledger.Pull.Seen, t.ledger.Pull.Taken, t.ledger.Fork.Taken, t.ledger.Base.Seen)
	if top.Also, err = t.stateFiles(func(string, fs.DirEntry) bool { return true }); err != nil {
		return nil, nil, err
	}
	sources = []save.Source{top}
	unsaved, err = t.walkInner(ctx, l, func(in inner) error {
		source := t.source(in.look)
		refs, err := in.repo.Git.Refs(ctx)
		if err != nil {
			return err
		}
		if in.origin {
			source.Given = maps.Clone(refs)
			maps.DeleteFunc(source.Given, func(name, _ string) bool {
				return !strings.HasPrefix(name, "refs/remotes/") && !strings.HasPrefix(name, "refs/tags/")
			})
			for name, id := range source.Given {
				if delete(refs, name); strings.HasPrefix(name, originRefs) {
					source.Upstream = append(source.Upstream, id)
				}
			}
			source.Upstream = append(source.Upstream, t.ledger.Submodules[in.repo.Path])
		}
		if !in.origin || len(refs) > 0 || t.touched(in) || in.operation != "" {
			sources = append(sources, source)
		}
		return nil
	})
	return sources, unsaved, err
}

func (t *Tree) source(l look) save.Source {
	repo := l.repo
	repo.Git = l.filters.Off(repo.Git)
	return save.Source{Repo: repo, Status: l.Status, UpstreamLFS: func(oid string) bool { return t.record.LFS[oid] }}
}

// beyond names the work that an image holds and its checkpoint does not.
func (t *Tree) beyond(ctx context.Context, l look, sources []save.Source, shown bool) (beyond []string, err error) {
	if !shown {
		beyond = append(beyond, "work that had no checkpoint")
	}
	if l.operation != "" {
		beyond = append(beyond, "an unfinished "+l.operation)
	}
	for _, inner := range sources[1:] {
		beyond = append(beyond, "work in "+inner.Path)
	}
	aside, err := t.leftAside(ctx, l)
	return append(beyond, aside...), err
}

// leftAside names the stashes and other branches whose work HEAD lacks.
func (t *Tree) leftAside(ctx context.Context, l look) (aside []string, err error) {
	args := []string{"for-each-ref", "--format=%(refname)", "--no-merged=" + originRefs + t.baseName()}
	if l.Head != "" {
		args = append(args, "--no-merged=HEAD")
	}
	names, err := t.top.Git.Line(ctx, append(args, "refs/heads", "refs/stash")...)
	if _, unanswerable := errors.AsType[*git.Error](err); unanswerable { // the agent has deleted the base's ref
		return []string{"any stashes and other branches"}, nil
	}
	for name := range strings.FieldsSeq(names) {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); !ok {
			aside = append(aside, "a stash")
		} else if branch != t.baseName() {
			aside = append(aside, "the branch "+branch)
		}
	}
	return aside, err
}
