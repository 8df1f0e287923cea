// Package checkpoint is the view of a task's work that people get: its real commits, topped by
// one commit of the uncommitted work and .reprise/. Servers and laptops of every release exchange
// checkpoints, so their form is fixed.
package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

const (
	// MaxBundleSize bounds a checkpoint's bundle.
	MaxBundleSize = 64 << 20
	// Subject begins the message of every checkpoint commit.
	Subject = "Save a Reprise checkpoint [skip ci]"

	mergingTrailer  = "Reprise-Merging: "
	replacesTrailer = "Reprise-Replaces: "
	maxLineage      = 32
)

// Checkpoint is the stored form. With the remote, it is enough to make a working tree.
type Checkpoint struct {
	Head   string // the last real commit
	Commit string // on top of Head: uncommitted work and .reprise/
	Bundle []byte // what the remote may lack
}

// Snapshot is the state of a working tree. A checkpoint commit is its stored form.
type Snapshot struct {
	Head    string // the last real commit
	Files   string // a tree: every file, with uncommitted work and .reprise/
	Merging string // the other side of an unfinished merge

	// Kept are commits that people made on top of a checkpoint. The real commits hold copies
	// without .reprise/, and the originals stay on the task's branch as further parents.
	Kept []string
	// Replaces are earlier checkpoints, newest first, that this one may be pushed over.
	Replaces []string
}

// Write stores the snapshot as a checkpoint commit.
func (s Snapshot) Write(ctx context.Context, repo git.Repo) (string, error) {
	message := Subject + "\n\nThis commit holds unfinished work and .reprise/. The next checkpoint replaces it.\n\n"
	if s.Merging != "" {
		message += mergingTrailer + s.Merging + "\n"
	}
	for _, id := range s.Replaces {
		message += replacesTrailer + id + "\n"
	}
	return repo.NewCommit(ctx, s.Files, message, append([]string{s.Head, s.Merging}, s.Kept...)...)
}

// Is reports whether a commit is a checkpoint.
func Is(c git.Commit) bool {
	return len(c.Parents) > 0 && strings.HasPrefix(c.Message, Subject+"\n")
}

// Read unpacks a checkpoint commit. Any other commit is its own head.
func Read(ctx context.Context, repo git.Repo, id string) (Snapshot, error) {
	c, err := repo.ReadCommit(ctx, id)
	if err != nil || !Is(c) {
		return Snapshot{Head: id, Files: c.Tree}, err
	}
	s := Snapshot{Head: c.Parents[0], Files: c.Tree}
	for _, parent := range c.Parents[1:] {
		if strings.Contains(c.Message, mergingTrailer+parent) {
			s.Merging = parent
		} else {
			s.Kept = append(s.Kept, parent)
		}
	}
	for line := range strings.SplitSeq(c.Message, "\n") {
		if old, ok := strings.CutPrefix(line, replacesTrailer); ok && git.IsID(old) && len(s.Replaces) < maxLineage {
			s.Replaces = append(s.Replaces, old)
		}
	}
	return s, nil
}

// Lineage puts newer checkpoints before older ones and forgets the oldest.
func Lineage(older []string, newer ...string) []string {
	all := git.Distinct(slices.Concat(newer, older)...)
	return all[:min(len(all), maxLineage)]
}

// Bundle packs what commit reaches and known does not. It fails with git.ErrTooLarge.
func Bundle(ctx context.Context, repo git.Repo, commit string, known []string) ([]byte, error) {
	var bundle bytes.Buffer
	if err := repo.WriteBundle(ctx, git.Limit(&bundle, MaxBundleSize), []string{commit}, known); err != nil {
		return nil, fmt.Errorf("bundling unpushed work: %w", err)
	}
	return bundle.Bytes(), nil
}
