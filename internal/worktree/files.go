package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

const maxArtifacts = 200

// WriteState writes the files of .reprise/ that describe the task. An empty discussion leaves that as it is.
func (t *Tree) WriteState(phase, status, discussion string) error {
	before := t.describedState()
	err := checkpoint.WriteStatus(t.Dir, phase, status)
	if discussion != "" {
		err = errors.Join(err, checkpoint.WriteState(t.Dir, checkpoint.DiscussionFile, []byte(discussion)))
	}
	t.saved = t.saved && bytes.Equal(before, t.describedState())
	return err
}

// describedState reads back what WriteState wrote, while that is known to be plain files.
func (t *Tree) describedState() []byte {
	if !t.saved {
		return nil
	}
	status, _ := t.root.ReadFile(checkpoint.StatusFile)
	discussion, _ := t.root.ReadFile(checkpoint.DiscussionFile)
	return append(status, discussion...)
}

// stateFiles lists what is in .reprise/, in order. Links are not followed.
func (t *Tree) stateFiles(wanted func(name string, entry fs.DirEntry) bool) (names []string, err error) {
	if info, absent := t.root.Lstat(checkpoint.StateDir); absent != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // no folder, no files
	}
	err = fs.WalkDir(t.root.FS(), checkpoint.StateDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && wanted(name, entry) {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// Artifacts lists the first 200 plain files in .reprise/plan/ and .reprise/reviews/, in order,
// by their paths in the tree.
func (t *Tree) Artifacts() ([]string, error) {
	names, err := t.stateFiles(func(name string, entry fs.DirEntry) bool {
		return entry.Type().IsRegular() && folder.Under(path.Dir(name), checkpoint.StateDir+"/plan", checkpoint.StateDir+"/reviews")
	})
	if err != nil {
		return nil, fmt.Errorf("listing artifacts: %w", err)
	}
	return names[:min(len(names), maxArtifacts)], nil
}

// shield writes the operator's files, and keeps the agent's own git from seeing them, the
// sandbox's masks and .reprise/ as changes: by ignoring what is untracked, and marking what is tracked.
func (t *Tree) shield(ctx context.Context) error {
	now := t.task.shielded()
	former := slices.DeleteFunc(slices.Concat(t.ledger.Shielded, t.record.Files), func(name string) bool { return slices.Contains(now, name) })
	for _, name := range t.record.Files {
		if slices.Contains(former, name) {
			folder.Prune(t.root, name)
		}
	}
	// Where such a file stood in for one of the repository's, that one comes back.
	if freed, err := markTracked(ctx, t.top.Git, former, "--no-skip-worktree"); err != nil {
		return err
	} else if len(freed) > 0 {
		if _, err := t.top.Git.Feed(ctx, git.Terminated(freed), "checkout-index", "--force", "--index", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if _, err := markTracked(ctx, t.top.Git, now, "--skip-worktree"); err != nil {
		return err
	}
	t.ledger.Shielded, t.record.Files = now, t.task.fileNames()
	return t.writeOperatorsFiles()
}

// isShielded reports whether the index still has the marks that shield gave it.
func (t *Tree) isShielded(ctx context.Context) bool {
	paths := t.task.shielded()
	if len(paths) == 0 {
		return true
	}
	lines, err := t.top.Git.List(ctx, append([]string{"ls-files", "-z", "-t", "--"}, paths...)...)
	return err == nil && !slices.ContainsFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "S ") })
}

// writeOperatorsFiles also has git ignore them, with all else that is shielded.
func (t *Tree) writeOperatorsFiles() error {
	for name, data := range t.task.Files {
		if err := folder.ReplaceFile(t.root, name, data); err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `)
	patterns := "/" + checkpoint.StateDir + "\n"
	for _, name := range t.task.shielded() {
		patterns += "/" + escape.Replace(name) + "\n"
	}
	return folder.ReplaceFile(t.root, excludeFile, []byte(patterns))
}

// unshield readies an index for a checkout, which git refuses over a marked file. Call shield afterwards.
func (t *Tree) unshield(ctx context.Context, repo git.Repo) error {
	_, err := markTracked(ctx, repo, t.task.shielded(), "--no-skip-worktree")
	return err
}

// markTracked gives update-index an option for the tracked files at or under paths, and returns those.
func markTracked(ctx context.Context, repo git.Repo, paths []string, option string) (tracked []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	lines, err := repo.List(ctx, append([]string{"ls-files", "-z", "-t", "--"}, paths...)...)
	for _, line := range lines {
		if tag, name, _ := strings.Cut(line, " "); tag != "M" { // unmerged, and so without marks
			tracked = append(tracked, name)
		}
	}
	return tracked, errors.Join(err, repo.UpdateIndex(ctx, tracked, option, "--stdin"))
}
