package git

import (
	"context"
	"strings"
	"sync"
)

// memory holds what git has said about objects, which never change.
type memory struct {
	answers sync.Map // a command and its input, to its output
	commits sync.Map // the ids of commits that are present
}

// Remembering returns a Repo that asks git each question about objects once. It
// must be given ids, never refs, in ReadCommit, Between, MergeBase and Inspect.
// It suits one short job, in a repository where nothing untrusted runs.
func (r Repo) Remembering() Repo {
	r.memory = new(memory)
	return r
}

// Inspect is List for a command whose output depends on nothing but the objects that it names.
func (r Repo) Inspect(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.recall(ctx, "", args...)
	return fields(out), err
}

func (r Repo) recall(ctx context.Context, input string, args ...string) (string, error) {
	if r.memory == nil {
		return r.Feed(ctx, input, args...)
	}
	key := [2]string{strings.Join(args, "\x00"), input}
	if out, ok := r.memory.answers.Load(key); ok {
		return out.(string), nil
	}
	out, err := r.Feed(ctx, input, args...)
	if err == nil {
		r.memory.answers.Store(key, out)
	}
	return out, err
}

func (m *memory) hasCommit(id string) bool {
	if m == nil {
		return false
	}
	_, ok := m.commits.Load(id)
	return ok
}

func (m *memory) noteCommit(id string) {
	if m != nil && IsID(id) {
		m.commits.Store(id, true)
	}
}

// Pinned is like [Repo.Refs], with symbolic refs too, and remembers that the commits which they name are present.
func (r Repo) Pinned(ctx context.Context, prefixes ...string) (Refs, error) {
	out, err := r.Line(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(objecttype)"}, prefixes...)...)
	refs := Refs{}
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, " "); len(f) == 3 {
			if refs[f[1]] = f[0]; f[2] == "commit" {
				r.memory.noteCommit(f[0])
			}
		}
	}
	return refs, err
}
