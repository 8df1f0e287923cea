package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/git"
)

// outgoing is a commit on its way out of the server, with what the remote lacks of it.
type outgoing struct {
	tip     string
	changes []git.Change
	lfs     []git.Entry // the pointers among them
}

// screen checks what no one may see, on a remote or elsewhere: a file that has not passed
// its filter, or a known secret. Every commit that leaves has passed it.
func (t *Tree) screen(ctx context.Context, l look, tip string, known []string) (out outgoing, err error) {
	out = outgoing{tip: tip}
	if out.changes, err = t.repo.Changes(ctx, tip, known); err != nil {
		return out, err
	}
	filtered, err := l.filters.Check(ctx, t.top.Git, out.changes)
	if err != nil {
		return out, err
	}
	out.lfs = filtered["lfs"]
	return out, t.mirror.findSecrets(ctx, tip, known, t.secrets())
}

func (t *Tree) secrets() []string {
	if t.task.Secrets == nil {
		return nil
	}
	return t.task.Secrets()
}

// checkDropped refuses to bring back what people removed. Of there, the destination has the history already.
// The error is an ApprovalError where only the contents of files are the same, which may be meant.
func (t *Tree) checkDropped(ctx context.Context, out outgoing, head string, there ...string) error {
	there = append(t.upstream(), there...)
	commit, err := t.droppedIn(ctx, out.tip, there...)
	if err != nil {
		return err
	}
	if commit != "" {
		return &UnfinishedError{
			Kind: "dropped", What: fmt.Sprintf("the work brings back commit %s, which people removed from the repository", short(commit)),
			Remedy: "Rebuild the task's branch on what the repository has now, with your own commits alone.",
		}
	}
	if len(t.ledger.Dropped.Files) == 0 || t.approved(head) {
		return nil
	}
	changes, err := t.repo.Changes(ctx, out.tip, there)
	if files := t.droppedFiles(changes); len(files) > 0 {
		return &ApprovalError{Head: head, Why: sentence("the work brings back " + folder.Names(files) + " exactly as people removed it from the branch's history")}
	}
	return err
}

// checkPrivate refuses commits that change what is never the work.
func (t *Tree) checkPrivate(out outgoing) error {
	private := git.Paths(slices.DeleteFunc(slices.Clone(out.changes), func(c git.Change) bool { return !folder.Under(c.Path, t.task.private()...) }))
	if len(private) == 0 {
		return nil
	}
	return &UnfinishedError{
		Kind: "private", What: fmt.Sprintf("a commit changes %s, which is never published", folder.Names(private)),
		Remedy: "Take that change out of every unpushed commit.",
	}
}

// checkRewrite lets a push replace published commits only if they are all the bot's own.
func (t *Tree) checkRewrite(ctx context.Context, head string) error {
	tip := t.pullTip()
	if forward, err := t.mirror.holds(ctx, head, tip); err != nil || forward || tip == t.ledger.Spent || t.approved(head) {
		return err
	}
	people, err := t.repo.Feed(ctx, git.Revisions([]string{tip}, t.upstream()), "log", "--stdin", "-z", "--format=%H %ae %ce")
	if err != nil {
		return err
	}
	dropped := setOf(t.ledger.Dropped.Commits) // with a rewritten base, its old commits
	own, bot := !t.task.Theirs, t.task.Author.Email
	for _, line := range strings.FieldsFunc(people, func(c rune) bool { return c == 0 }) {
		id, who, _ := strings.Cut(line, " ")
		own = own && (dropped[id] || who == bot+" "+bot || who == bot+" "+t.ledger.Sealed.Signer)
	}
	if own {
		return nil
	}
	return &ApprovalError{Head: head, Why: fmt.Sprintf("The work rewrites the history of %s, which holds people's commits: its tip %s would be replaced by %s.",
		t.task.PullBranch, short(tip), short(head))}
}

// pushOut pushes a commit that has passed the gate, after the contents of its LFS files.
func (t *Tree) pushOut(ctx context.Context, branch string, out outgoing) error {
	if err := t.letOut(ctx, branch, out); err != nil {
		return err
	}
	return t.push(ctx, branch, out.tip)
}

// lendOut is pushOut to a ref that is no branch, for a commit on its way to the pull request.
func (t *Tree) lendOut(ctx context.Context, ref string, out outgoing) error {
	branch := t.task.PullBranch
	if err := t.letOut(ctx, branch, out); err != nil {
		return err
	}
	if t.task.Guard != nil {
		if err := t.task.Guard(ctx, branch); err != nil {
			return err
		}
	}
	said, err := t.mirror.talk(ctx, "", "push", "--porcelain", "--", t.mirror.remote.URL, "+"+out.tip+":"+ref)
	return git.ExplainPush(branch, said, err)
}

func (t *Tree) letOut(ctx context.Context, branch string, out outgoing) error {
	if t.task.Unapproved {
		return &git.RefusedError{Branch: branch, Cause: "the fork's commit has not been approved"}
	}
	return t.uploadLFS(ctx, out.lfs)
}
