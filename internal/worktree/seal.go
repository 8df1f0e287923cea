package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

// This file re-creates unpublished commits with the sign-off and the signature that a repository requires.

// maxSignedCommits bounds a push whose commits each cost a write to GitHub.
const maxSignedCommits = 100

// sealed is the last head that was re-created, before and after.
type sealed struct {
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	Signer string `json:"signer,omitempty"` // the address of the committer in a commit that the remote made
}

// unsealed lists the commits that are still to be re-created, oldest first.
func (t *Tree) unsealed(ctx context.Context, head string) ([]string, error) {
	if !t.task.SignOff && t.task.Sign == nil {
		return nil, nil
	}
	done, err := t.repo.Present(ctx, t.ledger.Sealed.To)
	if err != nil {
		return nil, err
	}
	ids, err := t.between(ctx, head, append(t.public(), done...)...)
	if t.task.Sign != nil && len(ids) > maxSignedCommits {
		return nil, &UnfinishedError{
			Kind: "signing", What: fmt.Sprintf("the work has %d new commits, and %d can be signed at once", len(ids), maxSignedCommits), Remedy: "Squash them into fewer.",
		}
	}
	return ids, err
}

// seal moves the task's branch to re-created commits, and returns those as they pass the gate.
// They have the same files, so an approval of the one head holds for the other.
func (t *Tree) seal(ctx context.Context, f finished) (_ outgoing, err error) {
	if len(f.unsealed) == 0 {
		return f.out, nil
	}
	var head string
	if t.task.Sign == nil {
		head, err = t.recreate(ctx, f.unsealed, t.signOff)
	} else {
		head, err = t.signAll(ctx, f)
	}
	if err != nil || head == f.out.tip {
		return f.out, err
	}
	l, err := t.look(ctx)
	if err != nil {
		return f.out, err
	}
	out, err := t.screen(ctx, l, head, t.public())
	if err != nil {
		return f.out, err
	}
	t.ledger.Sealed.From, t.ledger.Sealed.To = f.out.tip, head
	return out, t.move(ctx, l, f.files, head, f.files, "sign the finished work")
}

// approved reports whether a person has let this head be pushed.
func (t *Tree) approved(head string) bool {
	return head == t.task.ApprovedPush || t.task.ApprovedPush != "" && t.task.ApprovedPush == t.ledger.Sealed.From && head == t.ledger.Sealed.To
}

// recreate gives each commit, with its parents' new ids, to write, and returns the last one's.
// write is told the old id if the parents are the same.
func (t *Tree) recreate(ctx context.Context, ids []string, write func(ctx context.Context, c git.Commit, same string) (string, error)) (head string, err error) {
	copies := map[string]string{}
	for _, id := range ids {
		c, err := t.repo.ReadCommit(ctx, id)
		if err != nil {
			return "", err
		}
		same := id
		for i, parent := range c.Parents {
			if c.Parents[i] = cmp.Or(copies[parent], parent); c.Parents[i] != parent {
				same = ""
			}
		}
		if head, err = write(ctx, c, same); err != nil {
			return "", err
		}
		copies[id] = head
	}
	return head, nil
}

// signOff never signs for a person. Like "git rebase --signoff", it makes the App the committer who does.
func (t *Tree) signOff(ctx context.Context, c git.Commit, same string) (_ string, err error) {
	author, app := personOf(c, "author"), t.task.Author
	var lines []string
	if author.Email == app.Email {
		lines = t.Trailers()
	} else if !slices.Contains(strings.Split(c.Message, "\n"), signedOffBy+author.String()) {
		lines = []string{signedOffBy + app.String()}
		c.People = strings.Replace(c.People, "\ncommitter "+personOf(c, "committer").String(), "\ncommitter "+app.String(), 1)
	}
	message, err := t.withTrailers(ctx, c.Message, lines)
	if err != nil || same != "" && message == c.Message {
		return same, err
	}
	c.Message = message
	return t.repo.WriteCommit(ctx, c)
}

// signAll has the remote make the commits, from trees that it is lent under a ref which is
// no branch: branch rules would refuse the unsigned commits, and CI would build them.
func (t *Tree) signAll(ctx context.Context, f finished) (head string, err error) {
	ref := "refs/reprise/" + t.task.Slug
	if err := t.lendOut(ctx, ref, f.out); err != nil {
		return "", err
	}
	defer func() {
		if _, err := t.mirror.talk(ctx, "", "push", "--", t.mirror.remote.URL, ":"+ref); err != nil {
			t.note("the ref %s, which was pushed to have the commits signed, could not be deleted: %v", ref, err)
		}
	}()
	if head, err = t.recreate(ctx, f.unsealed, t.sign); err != nil {
		return "", err
	}
	if err := t.mirror.fetch(ctx, head); err != nil {
		return "", err
	}
	if changes, err := t.repo.Diff(ctx, f.out.tip, head); err != nil || len(changes) > 0 {
		return "", cmp.Or(err, fmt.Errorf("the signed commit %s does not hold the work's files", short(head)))
	}
	c, err := t.repo.ReadCommit(ctx, head)
	t.ledger.Sealed.Signer = personOf(c, "committer").Email
	return head, err
}

// sign credits a person as co-author, since the remote signs only what is the App's.
func (t *Tree) sign(ctx context.Context, c git.Commit, _ string) (_ string, err error) {
	lines := t.Trailers()
	if author := personOf(c, "author"); author.Email != t.task.Author.Email {
		lines = slices.Insert(t.trailersFor(author), 0, coAuthoredBy+author.String())
	}
	if c.Message, err = t.withTrailers(ctx, c.Message, lines); err != nil {
		return "", err
	}
	id, err := t.task.Sign(ctx, c)
	if err == nil && !git.IsID(id) {
		err = fmt.Errorf("got %.80q in place of a signed commit", id)
	}
	return id, err
}
