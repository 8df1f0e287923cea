package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// IsID reports whether s is a full object id, and so safe to pass as an argument.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// ObjectFormat names the hash that made an id.
func ObjectFormat(id string) string {
	if len(id) == 64 {
		return "sha256"
	}
	return "sha1"
}

// ID runs a command that prints one object id.
func (r Repo) ID(ctx context.Context, input string, args ...string) (string, error) {
	out, err := r.Feed(ctx, input, args...)
	if err != nil {
		return "", err
	}
	if out = strings.TrimSpace(out); !IsID(out) {
		return "", fmt.Errorf("git %s: got %.80q in place of an object id", args[0], out)
	}
	return out, nil
}

// Resolve returns the commit that name stands for, or "" if there is none.
func (r Repo) Resolve(ctx context.Context, name string) (string, error) {
	if name == "" || r.memory.hasCommit(name) {
		return name, nil
	}
	id, err := r.ID(ctx, "", "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if IsNo(err) {
		return "", nil
	}
	r.memory.noteCommit(id)
	return id, err
}

// Present returns those of the ids that name a commit here, in order and once each.
func (r Repo) Present(ctx context.Context, ids ...string) ([]string, error) {
	ids = Distinct(ids...)
	if !slices.ContainsFunc(ids, func(id string) bool { return !r.memory.hasCommit(id) }) {
		return ids, nil
	}
	out, err := r.Feed(ctx, strings.Join(ids, "\n"), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	var present []string
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, " commit\n"); ok {
			present = append(present, id)
			r.memory.noteCommit(id)
		}
	}
	return present, err
}

// Missing returns those of the ids that name no object here, in order and once each.
func (r Repo) Missing(ctx context.Context, ids ...string) ([]string, error) {
	ids = slices.DeleteFunc(Distinct(ids...), r.memory.hasCommit)
	present, err := r.Objects(ctx, ids...)
	return slices.DeleteFunc(ids, func(id string) bool { return present[id].ID != "" }), err
}

// Object is a stored object.
type Object struct {
	ID, Type string
	Size     int64
}

// Objects looks names up, and returns the objects of those that exist, by name.
func (r Repo) Objects(ctx context.Context, names ...string) (map[string]Object, error) {
	objects := map[string]Object{}
	if names = Distinct(names...); len(names) == 0 {
		return objects, nil
	}
	out, err := r.Feed(ctx, strings.Join(names, "\n"), "cat-file", "--batch-check")
	for i, line := range strings.Split(out, "\n") {
		var o Object
		if _, missing := fmt.Sscan(line, &o.ID, &o.Type, &o.Size); missing == nil && i < len(names) && IsID(o.ID) {
			if objects[names[i]] = o; o.Type == "commit" {
				r.memory.noteCommit(o.ID)
			}
		}
	}
	return objects, err
}

// Distinct returns ids in order, without repeats and empty strings.
func Distinct(ids ...string) []string {
	var out []string
	seen := map[string]bool{"": true}
	for _, id := range ids {
		if !seen[id] {
			out, seen[id] = append(out, id), true
		}
	}
	return out
}

// Between lists the commits that tip reaches and none of known does. Options go to rev-list.
func (r Repo) Between(ctx context.Context, tip string, known []string, options ...string) ([]string, error) {
	if slices.Contains(known, tip) {
		return nil, nil
	}
	out, err := r.recall(ctx, Revisions([]string{tip}, known), append([]string{"rev-list", "--stdin"}, options...)...)
	return strings.Fields(out), err
}

// Revisions formats "tips but not known" for a command that reads revisions on standard input.
func Revisions(tips, known []string) string {
	var b strings.Builder
	for _, id := range Distinct(tips...) {
		b.WriteString(id + "\n")
	}
	for _, id := range Distinct(known...) {
		b.WriteString("^" + id + "\n")
	}
	return b.String()
}

// Reached reports whether commit is one of tips or an ancestor of one.
func (r Repo) Reached(ctx context.Context, commit string, tips ...string) (bool, error) {
	beyond, err := r.Between(ctx, commit, tips, "--max-count=1")
	return err == nil && len(beyond) == 0, err
}

// MergeBase returns the best common ancestor, or "" for unrelated commits.
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if a == b {
		return a, nil
	}
	id, err := r.recall(ctx, "", "merge-base", a, b)
	if IsNo(err) {
		return "", nil
	}
	return strings.TrimSpace(id), err
}

// Commit is a commit object, less any signature.
type Commit struct {
	Tree    string
	Parents []string
	People  string // the author, committer and encoding lines, verbatim
	Message string
}

// ReadCommit parses the commit with the given id.
func (r Repo) ReadCommit(ctx context.Context, id string) (Commit, error) {
	raw, err := r.recall(ctx, "", "cat-file", "commit", id)
	header, message, _ := strings.Cut(raw, "\n\n")
	c := Commit{Message: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, value)
		case "author", "committer", "encoding":
			c.People += line + "\n"
		}
	}
	return c, err
}

// WriteCommit stores c as it is, dates included, so equal commits get equal ids.
func (r Repo) WriteCommit(ctx context.Context, c Commit) (string, error) {
	raw := "tree " + c.Tree + "\n"
	for _, parent := range c.Parents {
		raw += "parent " + parent + "\n"
	}
	id, err := r.ID(ctx, raw+c.People+"\n"+c.Message, "hash-object", "-t", "commit", "-w", "--stdin")
	r.memory.noteCommit(id)
	return id, err
}

// NewCommit stores a commit made now by the configured author.
func (r Repo) NewCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range Distinct(parents...) {
		args = append(args, "-p", parent)
	}
	id, err := r.ID(ctx, strings.TrimSpace(strings.ReplaceAll(message, "\x00", ""))+"\n", args...)
	r.memory.noteCommit(id)
	return id, err
}
