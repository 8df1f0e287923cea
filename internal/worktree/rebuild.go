package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/save"
)

// work is what a new tree is to hold.
type work struct {
	head   string                      // the commit that it mostly consists of, if the tree is to have one
	files  []string                    // that differ from head
	unpack func(context.Context) error // safe to repeat

	committed bool   // all of it is known to be
	over      string // if set, it is unpacked over a checkout of this commit that nothing has touched
}

// rebuild makes the tree anew: the start of the work, then setup, then the work.
// Setup comes first because it installs the filters that the work's files need.
func (t *Tree) rebuild(ctx context.Context, shelved Ledger, shelvedCheckpoint string) error {
	t.ledger = shelved
	t.ledger.Local, t.ledger.Submodules = cmp.Or(shelved.Local, t.task.Branch), nil
	var w *work
	var err error
	switch {
	case shelvedCheckpoint != shelved.Checkpoint && shelvedCheckpoint != "":
		w, err = t.fromCheckpoint(ctx)
	case shelved.Save != "":
		w, err = t.fromImage(ctx, shelved.Submodules)
	default:
		w, err = t.fromRemote(ctx)
	}
	if err != nil {
		return err
	}
	fork := t.task.ForkCommit
	if err := t.fetchFork(ctx); err != nil && w == nil {
		return err
	} else if err != nil { // the fork has dropped its commit, and the saved work has it
		t.task.ForkCommit = ""
	}
	start := t.start()
	if err := t.prepare(ctx, start, w); err != nil {
		return err
	}
	t.record.Ready = true
	if t.task.Setup != nil && (w == nil || w.committed) {
		defer t.noteLeftovers(ctx)
	}
	if w == nil {
		t.ledger.Head = start
		t.ledger.Doers.Files, err = t.treeOf(ctx, start)
		return err
	}
	if t.task.Setup == nil {
		w.over = start
	}
	if err := t.unpack(ctx, w); err != nil {
		return err
	}
	t.task.ForkCommit = fork
	if err := t.fetchFork(ctx); err != nil {
		return err
	}
	if t.task.Setup != nil {
		t.tell("your working tree was made anew from saved work. Files that git ignores, such as installed packages and build output, are as the repository's setup command made them")
	}
	if again, err := t.needsSetup(ctx, start, w); err != nil || !again {
		return err
	}
	if err := t.setUpAgain(ctx); err != nil {
		return err
	}
	return t.unpack(ctx, w)
}

func (t *Tree) unpack(ctx context.Context, w *work) error {
	return errors.Join(t.unshield(ctx, t.top.Git), w.unpack(ctx), t.shield(ctx))
}

// checkOut makes the folder, as a clone that has the task's branch at start.
func (t *Tree) checkOut(ctx context.Context, start string) error {
	if err := t.makeFolder(); err != nil {
		return err
	}
	return t.fill(ctx, start)
}

// fill is checkOut in a folder that is there and empty.
func (t *Tree) fill(ctx context.Context, start string) error {
	if err := t.initGit(ctx, start); err != nil {
		return err
	}
	if err := t.top.Git.WithConfig("checkout.workers", "0").Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", "-u", start); err != nil {
		return err
	}
	t.ledger.Shielded = nil
	return errors.Join(t.shield(ctx), t.checkOutSubmodules(ctx, t.top, nil))
}

func (t *Tree) fromImage(ctx context.Context, submodules map[string]string) (*work, error) {
	data, err := t.task.Shelf.Image(ctx)
	if err != nil {
		return nil, err
	}
	image, err := save.Open(data)
	if err != nil {
		return nil, err
	}
	top := image.Parts[0]
	if lost, err := t.mirror.fetchIfKept(ctx, top.Needs...); err != nil {
		return nil, err
	} else if len(lost) > 0 {
		return t.fromPatch(ctx, image)
	}
	if len(image.LeftOut) > 0 {
		t.announce("these did not fit into the save, and are missing from the working tree on this runner: %s", folder.Names(image.LeftOut))
	}
	shielded := t.ledger.Shielded
	w := &work{head: top.Head, files: image.Files(top)}
	w.unpack = func(ctx context.Context) error {
		t.ledger.Shielded = shielded // the saved index has their marks
		return t.unpackImage(ctx, image, submodules, w.over)
	}
	return w, nil
}

func (t *Tree) unpackImage(ctx context.Context, image *save.Image, submodules map[string]string, over string) error {
	wanted := maps.Collect(maps.All(submodules))
	for _, part := range image.Parts {
		wanted[part.Path] = "" // it is unpacked, not checked out
	}
	for _, part := range image.Parts {
		to := save.Target{Repo: t.top, Keep: t.task.shielded(), Untouched: over}
		var err error
		if part.Path == "." {
			err = t.supply(ctx, t.mirror, to.Repo, part)
		} else {
			to = save.Target{}
			to.Repo, err = t.readyInner(ctx, part)
			if commit := submodules[part.Path]; commit != "" {
				t.checkedOut(part.Path, commit)
			}
		}
		if err != nil {
			return err
		}
		if err := image.Unpack(ctx, t.root, part, to); err != nil {
			return err
		}
		if err := t.checkOutSubmodules(ctx, to.Repo, wanted); err != nil {
			return err
		}
	}
	return nil
}

// supply gives a repository in the tree what a part of a save relies on upstream for.
func (t *Tree) supply(ctx context.Context, from *Mirror, to save.Repo, part save.Part) error {
	commits := slices.Concat(part.Needs, part.Wants)
	tips := slices.Collect(maps.Values(from.branches))
	doubtful := without(commits, tips)
	if err := from.fetch(ctx, without(commits, doubtful)...); err != nil {
		return err
	}
	lost, err := from.fetchIfKept(ctx, doubtful...)
	if err != nil {
		return err
	}
	if err := t.send(ctx, from, to, without(commits, lost), tips); err != nil {
		return err
	}
	t.giveLFSObjects(ctx, from, to, part.LFS)
	return nil
}

const patchFile = checkpoint.StateDir + "/saved-work.patch"

// fromPatch is the last resort, when the remote has lost commits that the save builds on.
func (t *Tree) fromPatch(ctx context.Context, image *save.Image) (*work, error) {
	patch, err := image.Patch()
	if err != nil {
		return nil, err
	}
	const lost = "the commits that the saved work builds on are gone from the repository, so "
	t.ledger = Ledger{Save: t.ledger.Save, Checkpoint: t.ledger.Checkpoint, Local: t.ledger.Local, Lineage: t.ledger.Lineage, Dropped: t.ledger.Dropped}
	t.setAside = true
	if len(patch) == 0 {
		t.announce(lost+"the work starts anew from %s. The save is kept in the database", t.baseName())
		return nil, nil
	}
	return &work{unpack: func(ctx context.Context) error {
		err := t.top.Git.Stream(ctx, bytes.NewReader(patch), io.Discard, "apply", "--whitespace=nowarn")
		if _, refused := errors.AsType[*git.Error](err); refused {
			t.announce(lost+"it could not be carried over. Its changes are in %s, for the agent to apply by hand. The save is kept in the database", patchFile)
			return checkpoint.WriteState(t.Dir, patchFile, patch)
		}
		t.announce(lost+"its changes were applied to the new tip of %s as uncommitted ones, without its commits and stashes. The save is kept in the database", t.baseName())
		return err
	}}, nil
}
