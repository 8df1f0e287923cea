package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/save"
)

// maxTransfer bounds the compressed objects that leave a tree at once.
const maxTransfer = 1 << 30

// strictly has git check an agent's objects, less the flaws that are common in the history of real projects.
const strictly = "--strict=zeroPaddedFilemode=ignore,zeroPaddedDate=ignore,badTimezone=ignore,missingSpaceBeforeDate=ignore," +
	"missingSpaceBeforeEmail=ignore,badEmail=ignore,missingEmail=ignore"

// copyObjects brings what ids reach from one repository to another. Of shared, both have the history.
func copyObjects(ctx context.Context, from, to git.Repo, ids, shared []string, limit int64, unpack ...string) error {
	return git.Pipe(
		func(w io.Writer) error {
			return from.Stream(ctx, strings.NewReader(git.Revisions(ids, shared)), git.Limit(w, limit),
				"pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout")
		},
		func(r io.Reader) error { return to.Stream(ctx, r, io.Discard, unpack...) })
}

// receive brings commits and trees from the tree to the mirror, after checking them.
func (t *Tree) receive(ctx context.Context, ids ...string) error {
	missing, err := t.repo.Missing(ctx, ids...)
	if err != nil || len(missing) == 0 {
		return err
	}
	l := t.ledger
	known, err := t.repo.Present(ctx, slices.Concat(t.public(), ids, []string{l.Head, l.Base.Seen, l.Base.Taken, l.Pull.Seen})...)
	if err != nil {
		return err
	}
	shared, err := t.top.Git.Present(ctx, known...)
	if err != nil {
		return err
	}
	// As loose objects, so that a file which comes again at each run is stored once.
	unpack := func(strict string) error {
		return copyObjects(ctx, t.top.Git, t.repo, missing, withTrees(shared), maxTransfer, "unpack-objects", "-q", strict)
	}
	err = unpack(strictly)
	if excused := t.inheritedFlaws(ctx, err); excused != "" {
		err = unpack(strictly + excused)
	}
	if errors.Is(err, git.ErrTooLarge) {
		return fmt.Errorf("the work is %w: it may take %d MiB compressed, so delete or ignore large files", git.ErrTooLarge, maxTransfer>>20)
	}
	return err
}

// flawedFile is git's complaint about a .gitmodules or .gitattributes, which it checks in each new tree, changed or not.
var flawedFile = regexp.MustCompile(`error: object ([0-9a-f]+): (git(?:modules|attributes)\w+):`)

// inheritedFlaws returns an addition to strictly if git has refused only such files as the work started with.
func (t *Tree) inheritedFlaws(ctx context.Context, refusal error) (excused string) {
	failure, ok := errors.AsType[*git.Error](refusal)
	if !ok {
		return ""
	}
	for _, flaw := range flawedFile.FindAllStringSubmatch(failure.Stderr, -1) {
		blobs, err := t.repo.Inspect(ctx, "ls-tree", "-r", "-z", "--object-only", t.start())
		if err != nil || !slices.Contains(blobs, flaw[1]) {
			return ""
		}
		excused += "," + flaw[2] + "=ignore"
	}
	return excused
}

// withTrees adds the commits' trees, without which git would pack the unchanged files of a tree that no commit leads to.
func withTrees(commits []string) []string {
	for _, commit := range commits {
		commits = append(commits, commit+"^{tree}")
	}
	return commits
}

// send brings objects from a mirror to a repository in the tree, which may have those in known.
func (t *Tree) send(ctx context.Context, from *Mirror, to save.Repo, ids, known []string) error {
	inMirror, err := from.repo.Present(ctx, slices.Concat(known, ids)...)
	if err != nil {
		return err
	}
	there, err := to.Git.Objects(ctx, slices.Concat(inMirror, ids)...)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(git.Distinct(ids...), func(id string) bool { return there[id].ID != "" })
	if len(ids) == 0 {
		return nil
	}
	if err := t.copyShallow(from, to); err != nil {
		return err
	}
	shared := slices.DeleteFunc(inMirror, func(id string) bool { return there[id].ID == "" })
	return copyObjects(ctx, from.repo, to.Git, ids, withTrees(shared), 1<<62, "index-pack", "--stdin")
}

// seed is send for a .git that has just been made, and so leads nowhere else. The mirror's git
// writes the pack there itself, which spares reading every object again to index it.
func (t *Tree) seed(ctx context.Context, ids []string) error {
	objects := filepath.Join(t.Dir, ".git", "objects")
	repo := t.mirror.repo.WithEnv("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES=objects")
	_, err := repo.Feed(ctx, git.Revisions(ids, nil), "pack-objects", "--quiet", "--revs", "--delta-base-offset", filepath.Join(objects, "pack", "pack"))
	return errors.Join(err, t.copyShallow(t.mirror, t.top))
}

// copyShallow is for a local board whose repository is itself a shallow clone.
func (t *Tree) copyShallow(from *Mirror, to save.Repo) error {
	edges, err := os.ReadFile(filepath.Join(from.repo.Dir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return folder.ReplaceFile(t.root, path.Join(to.GitDir, "shallow"), edges)
}

const originRefs = "refs/remotes/origin/"

// giveRefs brings the tree's view of the remote up to date, as "git fetch --prune" would.
// theirs is what people have put on the task's branch, if anything.
func (t *Tree) giveRefs(ctx context.Context, theirs string) error {
	m := t.mirror
	tips := git.Refs{
		originRefs + m.defaultBranch: m.DefaultTip(), originRefs + t.baseName(): t.baseTip(),
		originRefs + t.task.PullBranch: t.pullTip(), originRefs + t.task.Branch: theirs, forkRef: t.task.ForkCommit,
	}
	maps.DeleteFunc(tips, func(_, id string) bool { return id == "" })
	want := maps.Clone(m.tags)
	maps.Copy(want, tips)
	if maps.Equal(want, git.Refs(t.record.Given)) {
		return nil
	}
	if err := t.send(ctx, m, t.top, slices.Collect(maps.Values(want)), slices.Collect(maps.Values(t.record.Given))); err != nil {
		return err
	}
	for name, tip := range tips {
		if t.record.Given[name] != tip {
			t.giveLFS(ctx, m, t.top, tip)
		}
	}
	if err := t.top.Git.ChangeRefs(ctx, t.record.Given, want); err != nil {
		return err
	}
	t.record.Given = want
	return folder.ReplaceFile(t.root, path.Join(t.top.GitDir, originRefs, "HEAD"), []byte("ref: "+originRefs+m.defaultBranch+"\n"))
}

// forkRef is where the tree has the fork's commit.
const forkRef = "refs/remotes/fork/head"

// move takes the task's branch from one commit to another, and the working files from one tree to another.
// What is staged stays so, unless the commits differ there.
func (t *Tree) move(ctx context.Context, l look, files, newHead, newFiles, why string) error {
	t.saved, t.moves = false, t.moves+1
	if err := t.send(ctx, t.mirror, t.top, []string{newHead, newFiles}, append(t.public(), l.Head)); err != nil {
		return err
	}
	// Files go first: after a crash between the two, they merge cleanly with the same commits again.
	if newFiles != files {
		err := t.withScratchIndex(func(repo git.Repo) error {
			if _, err := checkpoint.Scan(ctx, l.filters.Required(repo), l.Status, t.task.shielded()); err != nil {
				return err
			}
			if err := t.unshield(ctx, repo); err != nil {
				return err
			}
			// Given both trees, git leaves alone what they agree on, such as an edit that it was told not to look at.
			return repo.Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", "-u", files, newFiles)
		})
		if err != nil {
			return err
		}
	}
	changes, err := t.repo.Diff(ctx, l.Head, newHead)
	if err != nil {
		return err
	}
	if err := t.top.Git.Stage(ctx, git.Entries(changes)); err != nil {
		return err
	}
	if err := t.keepSparse(ctx, changes, newHead, newFiles); err != nil {
		return err
	}
	if err := t.top.Git.Run(ctx, "update-ref", "-m", "reprise: "+why, "HEAD", newHead, l.Head); err != nil {
		return err
	}
	if t.ledger.Head = newHead; t.areLeftovers(l.Head, files) {
		t.ledger.Leftovers = mark(newHead, newFiles)
	}
	return t.settle(ctx, newFiles != files)
}

// keepSparse marks the newly staged files that a sparse checkout leaves out. Unmarked, they would pass for deleted.
func (t *Tree) keepSparse(ctx context.Context, staged []git.Change, head, files string) error {
	absent := git.Paths(slices.DeleteFunc(slices.Clone(staged), func(c git.Change) bool {
		_, err := t.root.Lstat(c.Path)
		return c.Mode == git.ModeAbsent || !errors.Is(err, fs.ErrNotExist)
	}))
	if len(absent) == 0 {
		return nil
	}
	uncommitted, err := t.repo.Diff(ctx, head, files)
	if err != nil {
		return err
	}
	return t.top.Git.UpdateIndex(ctx, without(absent, git.Paths(uncommitted)), "--skip-worktree", "--stdin")
}

// settle follows a change of the index. If files were checked out, submodules follow too.
func (t *Tree) settle(ctx context.Context, checkedOut bool) error {
	// If a filter fails here, that only makes git slower.
	_ = t.top.Git.Run(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	if !checkedOut {
		return nil
	}
	return errors.Join(t.shield(ctx), t.checkOutSubmodules(ctx, t.top, nil))
}
