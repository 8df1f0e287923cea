package worktree

import (
	"cmp"
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/git"
)

// maxPushAttempts bounds how often a push starts again because someone pushed at the same moment.
const maxPushAttempts = 4

// Outcome is what became of finished work.
type Outcome int

// The outcomes of Publish.
const (
	Unchanged  Outcome = iota // there is no work to offer, and nothing was pushed
	Standing                  // the pull request's branch has the work from an earlier run
	Pushed                    // it has it now
	Unapproved                // the fork's commit is, so nothing was pushed
)

// Publish commits what is uncommitted, saves, and pushes the real commits to the pull request's
// branch. With no message, what is uncommitted is withheld. It is safe to repeat.
// The errors to expect are UnfinishedError, ApprovalError,
// SecretError, checkpoint.FilterError, git.RefusedError and git.UnreachableError.
func (t *Tree) Publish(ctx context.Context, message string) (outcome Outcome, head string, err error) {
	defer wrap(&err, "publishing")
	t.ledger.Tell, t.finished, t.idle = nil, true, false
	for range maxPushAttempts {
		if outcome, err = t.publish(ctx, message); !errors.Is(err, errMoved) {
			break
		}
	}
	if errors.Is(err, errMoved) {
		err = &git.UnreachableError{Err: err}
	}
	t.tellOfFailure(ctx, err)
	if d := t.ledger.Doers; err == nil && outcome != Unapproved && (message != "" || len(t.ledger.Withheld) == 0) {
		t.ledger.Doers = doers{Files: d.Files, ChangedAt: d.ChangedAt}
	}
	return outcome, t.ledger.Head, err
}

// tellOfFailure keeps for the next run what stood in the way of publishing, if anything.
func (t *Tree) tellOfFailure(ctx context.Context, err error) {
	if _, asks := errors.AsType[*ApprovalError](err); err != nil && !asks && ctx.Err() == nil {
		t.ledger.Tell = []string{"Your last run's work was not published: " + err.Error()}
	}
}

func (t *Tree) publish(ctx context.Context, message string) (Outcome, error) {
	f, objection := t.finish(ctx, message)
	if _, asks := errors.AsType[*ApprovalError](objection); objection != nil && !asks {
		return 0, objection
	}
	// What a person is asked about is committed too, so that the approval names it.
	head := f.out.tip
	if t.ledger.Head = head; head != f.Head {
		if err := t.move(ctx, f.look, f.files, head, f.files, "commit the finished work"); err != nil {
			return 0, err
		}
	}
	if message == "" || len(t.ledger.Withheld) > 0 {
		if err := t.withhold(ctx, head, f.files); err != nil {
			return 0, err
		}
	}
	t.ledger.Aside = append(f.aside, t.ledger.Aside...)
	for _, advice := range f.advice {
		t.note("%s", advice.What)
	}
	if outcome, err := t.outcomeOf(ctx, head); err != nil || outcome != Pushed {
		t.idle = err == nil
		return outcome, err
	}
	if t.task.Unapproved {
		return Unapproved, nil
	}
	if err := cmp.Or(objection, t.checkDeleted(head), t.checkRewrite(ctx, head)); err != nil {
		return 0, err
	}
	out, err := t.seal(ctx, f)
	if err != nil {
		return 0, t.catchUp(ctx, head, true, err)
	}
	head, before := out.tip, t.pullTip()
	t.ledger.Offered, t.offers = head, true
	if err := t.Save(ctx); err != nil {
		return 0, err
	}
	if err := t.pushOut(ctx, t.task.PullBranch, out); err != nil {
		return 0, t.catchUp(ctx, head, true, err)
	}
	t.ledger.Pull, t.ledger.Spent = followed{head, head}, ""
	return Pushed, t.forgive(ctx, cmp.Or(before, t.baseTip()), head) // what was approved
}

// outcomeOf says whether head is anything to publish.
func (t *Tree) outcomeOf(ctx context.Context, head string) (Outcome, error) {
	tip := t.pullTip()
	switch {
	case head == tip && head == t.ledger.Offered && head != t.task.Offered:
		return Pushed, nil // by a run that did not live to say so
	case head != tip && tip != "" && tip != t.ledger.Spent:
		// Once its branch is merged, catching up with the base is nothing to offer.
		if merged, err := t.repo.Reached(ctx, tip, t.baseTip()); err != nil || !merged || t.task.Theirs {
			return Pushed, err
		}
	}
	fork, err := t.repo.MergeBase(ctx, head, t.start())
	if err != nil {
		return 0, err
	}
	switch changes, err := t.repo.Diff(ctx, cmp.Or(fork, t.start()), head); {
	case err != nil || len(changes) == 0:
		return Unchanged, err
	case head == tip:
		return Standing, nil
	}
	return Pushed, nil
}
