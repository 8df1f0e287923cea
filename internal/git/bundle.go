package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// bundleSignatures begin a bundle, by its object format.
var bundleSignatures = map[string]string{"sha1": "# v2 git bundle\n", "sha256": "# v3 git bundle\n@object-format=sha256\n"}

// WriteBundle writes a bundle of what tips reach and known does not, or nothing if that is empty.
// Unlike "git bundle" it needs no refs, and it skips known commits that this repository lacks.
func (r Repo) WriteBundle(ctx context.Context, w io.Writer, tips, known []string) error {
	if !slices.ContainsFunc(tips, func(tip string) bool { return !slices.Contains(known, tip) }) {
		return nil
	}
	commits, err := r.Feed(ctx, Revisions(tips, known), "rev-list", "--boundary", "--ignore-missing", "--stdin")
	if err != nil || commits == "" {
		return err
	}
	var header strings.Builder
	var needs []string
	header.WriteString(bundleSignatures[ObjectFormat(tips[0])])
	for line := range strings.Lines(commits) {
		if id, ok := strings.CutPrefix(line, "-"); ok {
			header.WriteString(line)
			needs = append(needs, strings.TrimSpace(id))
		}
	}
	var packed []string
	for _, tip := range Distinct(tips...) {
		if strings.Contains("\n"+commits, "\n"+tip) {
			fmt.Fprintf(&header, "%s refs/reprise/%d\n", tip, len(packed))
			packed = append(packed, tip)
		}
	}
	if _, err := io.WriteString(w, header.String()+"\n"); err != nil {
		return err
	}
	return r.Stream(ctx, strings.NewReader(Revisions(packed, needs)), w,
		"pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout")
}

// Bundle is a bundle whose header has been read.
type Bundle struct {
	Needs []string // commits that the receiver must already have
	pack  io.Reader
}

// ReadBundle reads a bundle's header.
func ReadBundle(r io.Reader) (*Bundle, error) {
	in := bufio.NewReader(r)
	if line, _ := in.ReadSlice('\n'); string(line) != "# v2 git bundle\n" && string(line) != "# v3 git bundle\n" {
		return nil, errors.New("reading bundle: not a git bundle")
	}
	b := &Bundle{pack: in}
	for {
		line, err := in.ReadSlice('\n')
		if err != nil {
			return nil, fmt.Errorf("reading bundle header: %w", err)
		}
		first, _, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		if first == "" {
			return b, nil
		}
		if id, ok := strings.CutPrefix(first, "-"); ok && IsID(id) {
			b.Needs = append(b.Needs, id)
		}
	}
}

// Unbundle stores a bundle's objects and changes no ref. Options go to index-pack, which is
// called directly because "git bundle" can neither read standard input nor check objects.
func (r Repo) Unbundle(ctx context.Context, b *Bundle, options ...string) error {
	return r.Stream(ctx, b.pack, io.Discard, append([]string{"index-pack", "--stdin", "--fix-thin"}, options...)...)
}
