package git

import (
	"context"
	"fmt"
	"strings"
)

// Modes of entries in a tree or the index.
const (
	ModeAbsent    = "000000"
	ModeSubmodule = "160000"
)

// Entry is a path as a tree or the index has it.
type Entry struct{ Mode, ID, Path string }

// IsFile reports whether the entry is a plain file, executable or not.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// Status is a working tree as "git status" sees it.
type Status struct {
	Head      string // empty on a branch that has no commit yet
	Branch    string // empty when HEAD is detached
	Changed   []Changed
	Untracked []string
	Nested    []string // untracked folders that are repositories of their own
}

// Changed is a tracked path that differs between HEAD, the index and the working tree.
type Changed struct {
	Path         string
	InHead       Entry
	InIndex      Entry // zero while unmerged
	Mode         string
	Staged       bool
	Edited       bool // the working tree differs from the index
	Unmerged     bool
	HasSubmodule bool
}

// Status changes nothing, and runs no git inside submodules.
func (r Repo) Status(ctx context.Context) (Status, error) {
	lines, err := r.WithEnv("GIT_OPTIONAL_LOCKS=0").List(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return Status{}, err
	}
	var s Status
	for _, line := range lines {
		kind, rest, _ := strings.Cut(line, " ")
		switch f := strings.SplitN(rest, " ", map[string]int{"#": 2, "1": 8, "u": 10}[kind]); {
		case kind == "?" && strings.HasSuffix(rest, "/"):
			s.Nested = append(s.Nested, strings.TrimSuffix(rest, "/"))
		case kind == "?":
			s.Untracked = append(s.Untracked, rest)
		case kind == "#" && len(f) == 2:
			if f[0] == "branch.oid" && IsID(f[1]) {
				s.Head = f[1]
			} else if f[0] == "branch.head" && f[1] != "(detached)" {
				s.Branch = f[1]
			}
		case kind == "1" && len(f) == 8:
			s.Changed = append(s.Changed, Changed{
				Path: f[7], InHead: Entry{f[2], f[5], f[7]}, InIndex: Entry{f[3], f[6], f[7]}, Mode: f[4],
				Staged: !strings.HasPrefix(f[0], "."), Edited: !strings.HasSuffix(f[0], "."), HasSubmodule: f[4] == ModeSubmodule,
			})
		case kind == "u" && len(f) == 10:
			s.Changed = append(s.Changed, Changed{
				Path: f[9], InHead: Entry{f[3], f[7], f[9]}, Mode: f[5], Staged: true, Edited: true, Unmerged: true, HasSubmodule: f[5] == ModeSubmodule,
			})
		default:
			return Status{}, fmt.Errorf("git status: cannot read %.80q", line)
		}
	}
	return s, nil
}

// Unmerged lists the paths whose conflicts are not resolved.
func (s Status) Unmerged() (paths []string) {
	for _, c := range s.Changed {
		if c.Unmerged {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// Stage sets entries of the index, and removes those of ModeAbsent.
func (r Repo) Stage(ctx context.Context, entries []Entry) error {
	lines := make([]string, len(entries))
	for i, e := range entries {
		lines[i] = e.Mode + " " + e.ID + "\t" + e.Path
	}
	return r.UpdateIndex(ctx, lines, "--index-info")
}

// UpdateIndex gives lines to "git update-index", whose last option must read them.
func (r Repo) UpdateIndex(ctx context.Context, lines []string, options ...string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := r.Feed(ctx, Terminated(lines), append([]string{"update-index", "-z"}, options...)...)
	return err
}

// Terminated ends each item with a NUL, as git reads lists under -z.
func Terminated(items []string) string { return strings.Join(items, "\x00") + "\x00" }

// Staged lists the entries of the index. Options go to ls-files.
func (r Repo) Staged(ctx context.Context, options ...string) ([]Entry, error) {
	lines, err := r.List(ctx, append([]string{"ls-files", "-z", "--stage"}, options...)...)
	var entries []Entry
	for _, line := range lines {
		about, name, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 3 {
			entries = append(entries, Entry{f[0], f[1], name})
		}
	}
	return entries, err
}
