package save

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// history is git's part of a save.
type history struct {
	part  Part
	state map[string][]byte // by path in the git folder
	pack  []byte
	lost  string // what had to go for it to fit

	fetched []string // the commits of [Source.Fetched]
}

// mentioned finds the objects that a state file names. A sequence of picks has them abbreviated.
var mentioned = regexp.MustCompile(`(?m)\b([0-9a-f]{64}|[0-9a-f]{40})\b|^(?:pick|revert) ([0-9a-f]{4,})`)

// readHistory gives up on ever more of the history until it fits.
func readHistory(ctx context.Context, top *os.Root, s Source, room int64) (history, error) {
	whole, vital, optional, err := readState(ctx, top, s, room)
	if err != nil {
		return history{}, err
	}
	// What is published need not be saved, though people can take it away.
	published := slices.Concat(s.Upstream, s.Pinned)
	for _, upstream := range [][]string{s.Upstream, published} {
		if err = whole.packObjects(ctx, s.Git, room, vital, optional, upstream, "--indexed-objects"); !errors.Is(err, git.ErrTooLarge) {
			return whole, err
		}
	}
	if s.Status.Head == "" {
		return history{}, err
	}
	h := headAlone(s, s.Status.Head, "the stashes, the other branches, what is staged and any unfinished merge or rebase")
	if err = h.packObjects(ctx, s.Git, room, []string{h.part.Head}, nil, published); !errors.Is(err, git.ErrTooLarge) || len(h.part.Needs) == 0 {
		return h, err
	}
	h = headAlone(s, h.part.Needs[0], "the unpublished commits, whose changes are saved as uncommitted ones, and the stashes and other branches")
	return h, h.packObjects(ctx, s.Git, room, []string{h.part.Head}, nil, published)
}

// readState reads the refs and the state files, and lists the objects that they cannot and can do without.
func readState(ctx context.Context, top *os.Root, s Source, room int64) (h history, vital, optional []string, err error) {
	h = history{part: Part{Head: s.Status.Head}, state: map[string][]byte{}}
	if h.part.Refs, err = s.Git.Refs(ctx); err != nil {
		return h, nil, nil, err
	}
	vital, optional = []string{s.Status.Head}, slices.Clone(s.Pinned)
	for name, id := range h.part.Refs {
		switch fetched := s.Fetched != "" && strings.HasPrefix(name, s.Fetched); {
		case s.Given[name] == id, fetched && s.Given[name] != "":
			delete(h.part.Refs, name)
		case fetched:
			h.fetched = append(h.fetched, id)
		default:
			optional = append(optional, id)
		}
	}
	err = walkState(top, s.GitDir, func(name string) error {
		if info, err := top.Lstat(path.Join(s.GitDir, name)); err != nil || info.Size() > room {
			return cmp.Or(err, fmt.Errorf("git's %s is %w", name, git.ErrTooLarge))
		}
		data, err := top.ReadFile(path.Join(s.GitDir, name))
		h.state[name] = data
		if strings.Contains(name, "index") || name == "shallow" {
			return err
		}
		for _, match := range mentioned.FindAllSubmatch(data, -1) {
			if id := string(match[1]) + string(match[2]); strings.HasPrefix(name, "logs/") || name == "ORIG_HEAD" {
				optional = append(optional, id)
			} else {
				vital = append(vital, id)
			}
		}
		return err
	})
	return h, vital, optional, err
}

func headAlone(s Source, head, lost string) history {
	h := history{part: Part{Head: head, Refs: git.Refs{}}, state: map[string][]byte{"HEAD": []byte(head + "\n")}, lost: lost}
	if branch := "refs/heads/" + s.Status.Branch; s.Status.Branch != "" {
		h.part.Refs[branch], h.state["HEAD"] = head, []byte("ref: "+branch+"\n")
	}
	return h
}

// packObjects packs what vital and optional reach and upstream does not, and notes what upstream must supply.
func (h *history) packObjects(ctx context.Context, repo git.Repo, room int64, vital, optional, upstream []string, options ...string) error {
	objects, err := repo.Objects(ctx, slices.Concat(vital, optional, upstream)...)
	if err != nil {
		return err
	}
	ids := func(names []string, types ...string) (found []string) {
		for _, name := range names {
			if slices.Contains(types, objects[name].Type) {
				found = append(found, objects[name].ID)
			}
		}
		return git.Distinct(found...)
	}
	all := slices.Concat(vital, optional)
	out, err := repo.Feed(ctx, git.Revisions(ids(all, "commit", "tag"), ids(upstream, "commit", "tag")), "rev-list", "--boundary", "--stdin")
	if err != nil {
		return err
	}
	own, needs := map[string]bool{}, []string{}
	for line := range strings.FieldsSeq(out) {
		if id, boundary := strings.CutPrefix(line, "-"); boundary {
			needs = append(needs, id)
		} else {
			own[id] = true
		}
	}
	isOwn := func(id string) bool { return own[id] }
	h.part.Format = git.ObjectFormat(h.part.Head)
	h.part.Needs = git.Distinct(append(needs, slices.DeleteFunc(ids(vital, "commit"), isOwn)...)...)
	h.part.Wants = slices.DeleteFunc(append(ids(optional, "commit"), h.fetched...), isOwn)

	// With no new commit, git would not know that upstream has the files of the index.
	known := ids(upstream, "commit", "tag")
	for _, need := range h.part.Needs {
		known = append(known, need+"^{tree}")
	}
	var pack bytes.Buffer
	err = repo.Stream(ctx, strings.NewReader(git.Revisions(ids(all, "commit", "tag", "tree"), known)), git.Limit(&pack, room),
		append([]string{"pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout"}, options...)...)
	h.pack = pack.Bytes()
	return err
}
