package worktree

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

const (
	checkpointSubject = "Save a Reprise checkpoint [skip ci]"
	mergingTrailer    = "Reprise-Merging: "
	replacesTrailer   = "Reprise-Replaces: "
	maxLineage        = 32

	scratchIndexPrefix = "reprise-index-"
)

// snapshot is the state of a working tree. A checkpoint commit is its stored form.
type snapshot struct {
	head    string // the last real commit
	files   string // a tree: every file, with uncommitted work and .reprise/
	merging string // the other side of an unfinished merge

	// kept are commits that people made on top of a checkpoint. The real commits hold copies
	// without .reprise/, and the originals stay on the task's branch as further parents.
	kept []string
	// replaces are earlier checkpoints, newest first, that this one may be pushed over.
	replaces []string
}

func (s snapshot) sameWork(other snapshot) bool {
	return s.head == other.head && s.files == other.files && s.merging == other.merging
}

func (s snapshot) write(ctx context.Context, repo git.Repo) (string, error) {
	message := checkpointSubject + "\n\nThis commit holds unfinished work and .reprise/. The next checkpoint replaces it.\n\n"
	if s.merging != "" {
		message += mergingTrailer + s.merging + "\n"
	}
	for _, id := range s.replaces {
		message += replacesTrailer + id + "\n"
	}
	return repo.NewCommit(ctx, s.files, message, append([]string{s.head, s.merging}, s.kept...)...)
}

func isCheckpoint(c git.Commit) bool {
	return len(c.Parents) > 0 && strings.HasPrefix(c.Message, checkpointSubject+"\n")
}

// readSnapshot unpacks a checkpoint commit. Any other commit is its own head.
func readSnapshot(ctx context.Context, repo git.Repo, id string) (snapshot, error) {
	c, err := repo.ReadCommit(ctx, id)
	if err != nil || !isCheckpoint(c) {
		return snapshot{head: id, files: c.Tree}, err
	}
	s := snapshot{head: c.Parents[0], files: c.Tree}
	for _, parent := range c.Parents[1:] {
		if strings.Contains(c.Message, mergingTrailer+parent) {
			s.merging = parent
		} else {
			s.kept = append(s.kept, parent)
		}
	}
	for line := range strings.SplitSeq(c.Message, "\n") {
		if old, ok := strings.CutPrefix(line, replacesTrailer); ok && git.IsID(old) && len(s.replaces) < maxLineage {
			s.replaces = append(s.replaces, old)
		}
	}
	return s, nil
}

// lineage puts newer checkpoints before older ones and forgets the oldest.
func lineage(older []string, newer ...string) []string {
	all := git.Distinct(slices.Concat(newer, older)...)
	return all[:min(len(all), maxLineage)]
}

// scratchIndex names an index file that nothing else uses.
func scratchIndex(gitDir string) string { return filepath.Join(gitDir, scratchIndexPrefix+rand.Text()) }

// scanFiles stores the working files as a tree, through the scratch file index. Paths in skip stay
// as head has them. It avoids "git add", which runs git in submodules under their own settings.
// Folders that are repositories of their own are left out, and returned as nested.
func scanFiles(ctx context.Context, repo git.Repo, index, head string, skip []string) (files string, nested []string, err error) {
	// Files staged with "add --force" are work although they are ignored.
	paths, err := repo.List(ctx, "diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", head)
	if err != nil {
		return "", nil, err
	}
	// Starting from the real index keeps its timestamps, so unchanged files are not read.
	if err := repo.Run(ctx, "read-tree", "--reset", "--no-recurse-submodules", "--index-output="+index, head); err != nil {
		return "", nil, err
	}
	repo = repo.WithEnv("GIT_INDEX_FILE=" + index)
	changes, err := repo.List(ctx, "diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
	if err != nil {
		return "", nil, err
	}
	var deleted []string
	for change := range slices.Chunk(changes, 2) {
		if name := change[len(change)-1]; change[0] == "D" {
			deleted = append(deleted, name)
		} else {
			paths = append(paths, name)
		}
	}
	for _, filter := range []string{"--exclude-standard", stateDir + "/"} {
		untracked, err := repo.List(ctx, "ls-files", "-z", "--others", filter)
		if err != nil {
			return "", nil, err
		}
		paths = append(paths, untracked...)
	}
	nested = slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !strings.HasSuffix(name, "/") || under(name, skip...) })
	update := func(paths []string, options ...string) error {
		paths = slices.DeleteFunc(paths, func(name string) bool { return name == stateDir || under(name, skip...) })
		if len(paths) == 0 {
			return nil
		}
		_, err := repo.Feed(ctx, strings.Join(paths, "\x00")+"\x00", slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
		return err
	}
	if err := update(deleted, "--force-remove"); err != nil {
		return "", nil, err
	}
	if err := update(paths, "--add", "--remove", "--replace"); err != nil {
		return "", nil, err
	}
	files, err = repo.ID(ctx, "", "write-tree")
	return files, nested, err
}

// unpackFiles turns the working files from the tree old into s.files, and the index into s.head,
// so that what was uncommitted is uncommitted again. With no old, the index says what is there.
func unpackFiles(ctx context.Context, repo git.Repo, old string, s snapshot) error {
	readTree := func(args ...string) error {
		return repo.Run(ctx, append([]string{"read-tree", "--reset", "--no-recurse-submodules"}, args...)...)
	}
	if old != "" {
		if err := readTree(old); err != nil {
			return err
		}
	}
	if old != s.files {
		if err := readTree("-u", s.files); err != nil {
			return err
		}
	}
	// Ignored files have to stay staged, or the next scan would miss them.
	ignored, err := repo.List(ctx, "ls-files", "-z", "--stage", "--cached", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	if err := readTree(s.head); err != nil {
		return err
	}
	ignored = slices.DeleteFunc(ignored, func(entry string) bool { return under(entryPath(entry), stateDir) })
	return updateIndex(ctx, repo, ignored)
}

// entryPath returns the path in a line of ls-tree or "ls-files --stage".
func entryPath(entry string) string {
	_, name, _ := strings.Cut(entry, "\t")
	return name
}

func updateIndex(ctx context.Context, repo git.Repo, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	_, err := repo.Feed(ctx, strings.Join(entries, "\x00")+"\x00", "update-index", "-z", "--index-info")
	return err
}
