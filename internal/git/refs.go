package git

import (
	"context"
	"fmt"
	"strings"
)

// Refs are object ids by the full names of refs.
type Refs map[string]string

// Refs lists the refs under prefixes, or all of them, less the symbolic ones.
func (r Repo) Refs(ctx context.Context, prefixes ...string) (Refs, error) {
	out, err := r.Line(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref)"}, prefixes...)...)
	refs := Refs{}
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, " "); len(f) == 3 && f[2] == "" {
			refs[f[1]] = f[0]
		}
	}
	return refs, err
}

// ChangeRefs turns the refs in from into those in to. An empty id stands for no ref.
func (r Repo) ChangeRefs(ctx context.Context, from, to Refs) error {
	var deleted, updated strings.Builder
	for name, id := range from {
		if id != "" && to[name] == "" {
			fmt.Fprintf(&deleted, "delete %s\n", name)
		}
	}
	for name, id := range to {
		if id != "" && from[name] != id {
			fmt.Fprintf(&updated, "update %s %s\n", name, id)
		}
	}
	if deleted.Len()+updated.Len() == 0 {
		return nil
	}
	// Two transactions, since a new ref may need the place of an old one, as a/b does of a.
	_, err := r.Feed(ctx, "start\n"+deleted.String()+"commit\nstart\n"+updated.String()+"commit\n", "update-ref", "--no-deref", "--stdin")
	return err
}
