package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/lfs"
	"github.com/reprise-bot/reprise/internal/save"
)

// The mirror talks to the LFS server, and the contents are copied between its store and the tree's.

func hasLFS() bool {
	_, err := exec.LookPath("git-lfs")
	return err == nil
}

func lfsSettings() []git.Setting {
	if !hasLFS() {
		return nil
	}
	return []git.Setting{
		{Key: "filter.lfs.clean", Value: "git-lfs clean -- %f"}, {Key: "filter.lfs.smudge", Value: "git-lfs smudge -- %f"},
		{Key: "filter.lfs.process", Value: "git-lfs filter-process"}, {Key: "filter.lfs.required", Value: "true"},
		{Key: "lfs.skipDownloadErrors", Value: "true"}, // an old commit's files stay pointers, and its checkout goes on
	}
}

// withLFSServer names the server that the default branch's .lfsconfig names, if it does.
func (m *Mirror) withLFSServer(ctx context.Context, repo git.Repo) git.Repo {
	repo = repo.WithConfig("lfs.locksVerify", "false")
	if url, err := m.repo.Line(ctx, "config", "--blob", m.DefaultTip()+":.lfsconfig", "lfs.url"); err == nil {
		return repo.WithConfig("lfs.url", url)
	}
	return repo
}

// giveLFS brings the contents of the LFS files in a commit or tree to a repository in the tree.
func (t *Tree) giveLFS(ctx context.Context, from *Mirror, to save.Repo, treeish string) {
	err := from.repo.WithEnv("GIT_LITERAL_PATHSPECS=0").Run(ctx, "grep", "--quiet", "--fixed-strings", "filter=lfs", treeish, "--", ":(glob)**/.gitattributes")
	if git.IsNo(err) {
		return
	}
	var pointers []lfs.Pointer
	if err == nil {
		pointers, err = from.pointersIn(ctx, treeish)
	}
	if err != nil {
		t.lacksLFS(err)
	}
	t.giveLFSObjects(ctx, from, to, pointers)
}

func (m *Mirror) pointersIn(ctx context.Context, treeish string) ([]lfs.Pointer, error) {
	lines, err := m.repo.List(ctx, "ls-tree", "-r", "-z", "--format=%(objectname) %(objectsize)", treeish)
	if err != nil {
		return nil, err
	}
	var small []string
	for _, line := range lines {
		var blob git.Object
		if _, err := fmt.Sscan(line, &blob.ID, &blob.Size); err == nil && blob.Size <= lfs.MaxPointerSize {
			small = append(small, blob.ID)
		}
	}
	return m.readPointers(ctx, small)
}

func (m *Mirror) readPointers(ctx context.Context, blobs []string) (pointers []lfs.Pointer, err error) {
	for some := range slices.Chunk(git.Distinct(blobs...), 10_000) {
		text, err := m.repo.Feed(ctx, strings.Join(some, "\n"), "cat-file", "--batch")
		if err != nil {
			return nil, err
		}
		pointers = append(pointers, lfs.Pointers(text)...)
	}
	return pointers, nil
}

// giveLFSObjects gives what it can. Like a missing git-lfs, a missing object leaves pointers, and is said.
func (t *Tree) giveLFSObjects(ctx context.Context, from *Mirror, to save.Repo, pointers []lfs.Pointer) {
	if len(pointers) == 0 {
		return
	}
	if !hasLFS() {
		t.lacksLFS(errors.New("git-lfs is not installed on the runner"))
		return
	}
	inTree := lfs.Store{Root: t.root, GitDir: to.GitDir}
	err := folder.In(from.repo.Dir, func(root *os.Root) error {
		inMirror := lfs.Store{Root: root, GitDir: "."}
		failure := from.downloadLFS(ctx, slices.DeleteFunc(slices.Clone(pointers), func(p lfs.Pointer) bool { return inMirror.Has(p.OID) || inTree.Has(p.OID) }))
		for _, p := range pointers {
			if err := inTree.Copy(inMirror, p.OID); err == nil {
				t.remoteHasLFS(p.OID)
			} else if failure == nil {
				failure = err
			}
		}
		return failure
	})
	if err != nil {
		t.lacksLFS(err)
	}
}

func (t *Tree) remoteHasLFS(oid string) {
	if t.record.LFS == nil {
		t.record.LFS = map[string]bool{}
	}
	t.record.LFS[oid] = true
}

func (t *Tree) lacksLFS(cause error) {
	if !t.saidPointers {
		t.announce("some files that the repository keeps in Git LFS hold pointers in place of their contents: %v", cause)
	}
	t.record.Pointers, t.saidPointers = true, true
}

// fillPointers tries again where an earlier run could not get the contents.
func (t *Tree) fillPointers(ctx context.Context) {
	if !t.record.Pointers {
		return
	}
	t.record.Pointers = false
	t.giveLFS(ctx, t.mirror, t.top, t.start())
	if len(t.record.LFS) == 0 {
		return
	}
	err := errors.Join(folder.Append(t.root, ".git/config", git.ConfigText(lfsSettings())), t.top.Git.Run(ctx, "lfs", "checkout"))
	if err != nil {
		t.lacksLFS(err)
	}
}

// downloadLFS fetches objects by a commit made of their pointers, since git-lfs fetches nothing else.
func (m *Mirror) downloadLFS(ctx context.Context, pointers []lfs.Pointer) error {
	if len(pointers) == 0 {
		return nil
	}
	const ref = "refs/pointers"
	var script strings.Builder
	script.WriteString("commit " + ref + "\nmark :1\ncommitter Reprise <> 0 +0000\ndata 0\n")
	for _, p := range pointers {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", p.OID, len(p.String()), p)
	}
	script.WriteString("\nget-mark :1\nreset " + ref + "\n\n") // with no commit to start from, the ref is never written
	commit, err := m.repo.ID(ctx, script.String(), "fast-import", "--quiet")
	if err == nil {
		_, err = m.talk(ctx, "", "lfs", "fetch", "origin", commit)
	}
	return err
}

// uploadLFS sends the contents of new pointers, which the remote must have before it gets those.
func (t *Tree) uploadLFS(ctx context.Context, entries []git.Entry) error {
	var blobs []string
	for _, e := range entries {
		blobs = append(blobs, e.ID)
	}
	pointers, err := t.mirror.readPointers(ctx, blobs)
	if pointers = slices.DeleteFunc(pointers, func(p lfs.Pointer) bool { return t.record.LFS[p.OID] }); err != nil || len(pointers) == 0 {
		return err
	}
	var oids []string
	err = folder.In(t.repo.Dir, func(root *os.Root) error {
		inMirror := lfs.Store{Root: root, GitDir: "."}
		for _, p := range pointers {
			err := inMirror.Copy(lfs.Store{Root: t.root, GitDir: t.top.GitDir}, p.OID)
			if errors.Is(err, fs.ErrNotExist) && t.mirror.downloadLFS(ctx, []lfs.Pointer{p}) == nil {
				continue // a pointer from history, whose contents the remote has
			}
			if err != nil {
				return fmt.Errorf("a new LFS pointer has no contents to upload: %w", err)
			}
			if err := findSecretsIn(inMirror, p.OID, t.secrets()); err != nil {
				return err
			}
			oids = append(oids, p.OID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(oids, 500) {
		if _, err := t.mirror.talk(ctx, "", append([]string{"lfs", "push", "--object-id", "origin"}, some...)...); err != nil {
			return fmt.Errorf("uploading the contents of LFS files: %w", err)
		}
	}
	for _, p := range pointers {
		t.remoteHasLFS(p.OID)
	}
	return nil
}
