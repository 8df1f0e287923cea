package worktree

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/checkpoint"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/git"
)

// This file keeps track of who did the unpublished work and what they said of it, so that it can be worded and credited.

const (
	maxAccounts     = 5
	maxAccountBytes = 16 << 10
	maxMessages     = 50
)

// doers is the ledger's entry for that.
type doers struct {
	Files     string    `json:"files,omitempty"`     // the working files as a tree, when last seen
	ChangedAt time.Time `json:"changed_at,omitzero"` // the RunAt of the last run that changed them, or got them from a person
	Due       bool      `json:"due,omitempty"`       // that run has given no account yet
	Accounts  []account `json:"accounts,omitempty"`
	ByHand    bool      `json:"by_hand,omitempty"` // a person changed them last
	People    []Author  `json:"people,omitempty"`  // who handed over uncommitted work, the latest first
}

// account is the final message of a run that changed the files.
type account struct {
	RunAt time.Time `json:"run_at"`
	Text  string    `json:"text"`
}

// Work is what is there to publish.
type Work struct {
	Uncommitted []string  // paths, less those that are withheld
	Messages    []string  // of the unpublished commits, less merges, oldest first
	Account     string    // what agents said at the end of the runs that did it
	ChangedAt   time.Time // the RunAt of the last run that changed it
	ByHand      bool      // a person changed it last, so no agent's message tells of that
}

// Survey looks at the work after an agent's turn. It is zero while the tree is not at rest.
// Whatever changes the files after it, such as a hook, is not taken for the agent's work.
func (t *Tree) Survey(ctx context.Context) (w Work, err error) {
	defer wrap(&err, "looking over the work")
	defer func() { t.tellOfFailure(ctx, err) }()
	l, err := t.look(ctx)
	if err != nil || t.atRest(l) != nil {
		return w, err
	}
	files, err := t.files(ctx, l)
	if err == nil && t.areLeftovers(l.Head, files) {
		files, err = t.treeOf(ctx, l.Head)
	}
	if err != nil {
		return w, err
	}
	t.surveyed = false
	t.seeFiles(files)
	t.surveyed = true
	d := t.ledger.Doers
	for _, a := range d.Accounts {
		w.Account = strings.TrimSpace(w.Account + "\n\n" + a.Text)
	}
	w.ChangedAt, w.ByHand = d.ChangedAt, d.ByHand
	if w.Uncommitted, _, err = t.uncommitted(ctx, l.Head, files); err != nil {
		return w, err
	}
	ids, err := t.repo.Between(ctx, l.Head, t.public(), "--topo-order", "--reverse", "--no-merges")
	for _, id := range ids[:min(len(ids), maxMessages)] {
		c, err := t.repo.ReadCommit(ctx, id)
		if err != nil {
			return w, err
		}
		w.Messages = append(w.Messages, c.Message)
	}
	return w, err
}

// seeFiles enters the working files, and if they have changed, who is to account for that.
func (t *Tree) seeFiles(files string) {
	d := &t.ledger.Doers
	if files != d.Files && !t.surveyed {
		d.ChangedAt, d.Due, d.ByHand = t.task.RunAt, true, false
	}
	if d.Files = files; !d.Due || t.task.Account == nil {
		return
	}
	if text := t.task.Account(); text != "" {
		earlier := slices.DeleteFunc(slices.Clone(d.Accounts), func(a account) bool { return a.RunAt.Equal(t.task.RunAt) })
		earlier = earlier[max(0, len(earlier)-maxAccounts+1):]
		d.Accounts, d.Due = append(earlier, account{t.task.RunAt, clip.Head(text, maxAccountBytes)}), false
	}
}

// seeCheckpoint is seeFiles for a tree that is made from a checkpoint, which may be a person's.
func (t *Tree) seeCheckpoint(ctx context.Context, commit string, s checkpoint.Snapshot) error {
	c, err := t.repo.ReadCommit(ctx, commit)
	if err != nil {
		return err
	}
	files, err := t.withPathsOf(ctx, s.Files, s.Head, t.task.private())
	if err != nil {
		return err
	}
	committed, err := t.treeOf(ctx, s.Head)
	d := &t.ledger.Doers
	if by := personOf(c, "author"); by.Email != t.task.Author.Email && files != d.Files {
		d.ChangedAt, d.Due, d.ByHand = t.task.RunAt, false, true
		if files != committed {
			d.People = append([]Author{by}, slices.DeleteFunc(slices.Clone(d.People), func(a Author) bool { return a == by })...)
		}
	}
	d.Files = files
	return err
}

// commitAuthor is whom the commit of the uncommitted work is by.
func (t *Tree) commitAuthor() Author {
	if d := t.ledger.Doers; d.ByHand && len(d.People) > 0 {
		return d.People[0]
	}
	return t.task.Author
}

// Trailers lists the lines that end the message of a commit by the agent.
func (t *Tree) Trailers() []string { return t.trailersFor(t.task.Author) }

func (t *Tree) trailersFor(author Author) (lines []string) {
	for _, person := range slices.Concat(t.ledger.Doers.People, t.task.CoAuthors) {
		if person.Email != author.Email {
			lines = append(lines, coAuthoredBy+person.String())
		}
	}
	if t.task.SignOff {
		lines = append(lines, signedOffBy+t.task.Author.String())
	}
	return lines
}

const (
	coAuthoredBy = "Co-authored-by: "
	signedOffBy  = "Signed-off-by: "
)

// withTrailers adds those that the message lacks.
func (t *Tree) withTrailers(ctx context.Context, message string, lines []string) (string, error) {
	lines = without(git.Distinct(lines...), strings.Split(message, "\n"))
	if len(lines) == 0 {
		return message, nil
	}
	args := []string{"interpret-trailers", "--no-divider"}
	for _, line := range lines {
		args = append(args, "--trailer="+line)
	}
	return t.repo.Feed(ctx, strings.TrimSpace(message)+"\n", args...)
}

// personOf returns a commit's "author" or "committer".
func personOf(c git.Commit, role string) Author {
	_, line, _ := strings.Cut("\n"+c.People, "\n"+role+" ")
	name, rest, _ := strings.Cut(line, "<")
	email, _, _ := strings.Cut(rest, ">")
	return Author{strings.TrimSpace(name), email}
}
