package workplace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/worktree"
	"github.com/reprise-bot/reprise/resume"
)

// This file words finished work: as its agent described it, else as its commits do, else as the runs that did it.

const (
	maxTemplateBytes    = 16 << 10
	maxDescriptionBytes = 64 << 10
)

// ownPull reports whether the work goes into a pull request that Reprise opens.
func (m *managed) ownPull() bool { return !m.run.Board.Local() && !m.task.Theirs }

// describeTool is the agent's name for describe_change, or "" if it lacks that.
func (m *managed) describeTool() string {
	if m.run.Toolless() {
		return ""
	}
	return m.run.Occupant.DescribeTool
}

// wording tells the agent how changes are worded here.
func (m *managed) wording(ctx context.Context) (paragraphs []string) {
	conventions, err := m.repo.mirror.Conventions(ctx)
	if err != nil {
		m.note("The pull request template is left out of the prompt", err)
	}
	if len(conventions.Subjects) > 0 {
		paragraphs = append(paragraphs, "Word commits and titles in the style of the repository's recent subjects, which are only samples:\n"+indented(strings.Join(conventions.Subjects, "\n")))
	}
	if trailers := m.tree.Trailers(); len(trailers) > 0 {
		paragraphs = append(paragraphs, "If you commit by yourself, end each message with:\n"+indented(strings.Join(trailers, "\n")))
	}
	if withheld := m.tree.Withheld(); len(withheld) > 0 {
		paragraphs = append(paragraphs, "Earlier changes to "+folder.Names(withheld)+" were not pushed. They stay out unless you change or commit those files.")
	}
	task, _ := m.run.Lease.Latest()
	switch {
	case m.describeTool() == "":
	case m.task.Theirs:
		paragraphs = append(paragraphs, "The pull request is a person's, and keeps its title and body. Only what you commit or describe is pushed to it. "+
			"Describing takes in every file that you change and leave uncommitted, so delete scratch files first.")
	case !m.ownPull():
	case task.Proposal.Title != "":
		paragraphs = append(paragraphs, "The pull request was last described as follows. A new title and body replace these, so they must cover all of it.\n"+
			indented(task.Proposal.Title+"\n\n"+clip.Head(task.Proposal.Body, maxTemplateBytes)))
	case strings.TrimSpace(conventions.Template) != "":
		paragraphs = append(paragraphs, "Write the pull request's body by filling in the repository's template. Tick only what is true.\n"+
			indented(clip.Head(conventions.Template, maxTemplateBytes)))
	}
	for i, text := range paragraphs {
		paragraphs[i] = m.run.Secrets.Mask(agent.Printable(text))
	}
	return paragraphs
}

func indented(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	return "\n    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}

// described reports whether the work has been described since it last changed.
func described(task resume.Task, work worktree.Work) bool {
	at := task.Memory.Described.RunAt
	return !at.IsZero() && !at.Before(work.ChangedAt)
}

func (m *managed) Remind(ctx context.Context) string {
	tool := m.describeTool()
	task, run := m.run.Lease.Latest()
	if tool == "" || task.Memory.Described.RunAt.Equal(run.CreatedAt) {
		return ""
	}
	work, err := m.tree.Survey(ctx)
	switch {
	case err != nil, described(task, work): // Check meets the same error
		return ""
	case m.task.Theirs && len(work.Uncommitted) > 0:
		return fmt.Sprintf("You left changes to %s uncommitted. If they belong on this person's branch, call %s. Otherwise do nothing, and they are not pushed.",
			m.run.Secrets.Mask(agent.Printable(folder.Names(work.Uncommitted))), tool)
	case len(work.Uncommitted) > 0, len(work.Messages) > 0 && m.ownPull():
		return fmt.Sprintf("The work on this branch has not been described as it now stands. Call %s for it, whoever did it.", tool)
	}
	return ""
}

// account is what to say of work that nobody has described.
func (m *managed) account(task resume.Task, work worktree.Work) string {
	if work.Account != "" || work.ByHand {
		return work.Account
	}
	return cmp.Or(m.run.Account(), task.Work.Summary)
}

// commitMessage is for the uncommitted work. It is empty if that is not to be published.
func (m *managed) commitMessage(task resume.Task, work worktree.Work) string {
	said, account := task.Memory.Described, m.account(task, work)
	switch {
	case m.task.Theirs && m.describeTool() != "" && (!described(task, work) || len(work.Uncommitted) == 0):
		return ""
	case said.Commit != "" || said.Title != "":
		return inertButScope(cmp.Or(said.Commit, said.Title)) + "\n"
	case m.task.Theirs || task.Work.Head != "":
		subject, body := headline(account)
		return commitMessage(subject, m.run.Board.TaskName(task.Number), body)
	default:
		return commitMessage(m.run.Secrets.Mask(task.Brief.Title), m.run.Board.TaskName(task.Number), account)
	}
}

// proposal is the pull request as it is to stand with this work in it.
func (m *managed) proposal(task resume.Task, work worktree.Work) *resume.Proposal {
	said, earlier, settings := task.Memory.Described, task.Proposal, m.repo.File.PullRequest
	if earlier.Title == "" && task.Work.PullNumber != 0 && !task.Work.PullClosed { // the first release opened it
		earlier.Title, earlier.Body = task.Brief.Title, task.Work.Summary
	}
	title, body := "", m.account(task, work)
	if len(work.Messages) > 0 && (len(work.Uncommitted) == 0 || body == "") {
		title, body = fromCommits(work.Messages, body)
	}
	if fresh := len(work.Messages)+len(work.Uncommitted) > 0; earlier.Title != "" && (!fresh || strings.Contains(earlier.Body, body)) {
		body = earlier.Body
	} else if earlier.Body != "" {
		body = earlier.Body + "\n\n" + body
	}
	subject, _ := splitMessage(said.Commit)
	return &resume.Proposal{
		Title: m.run.Secrets.Mask(cmp.Or(inertButScope(said.Title), earlier.Title, inertButScope(cmp.Or(title, subject)), task.Brief.Title)),
		Body:  clip.Head(m.run.Secrets.Mask(cmp.Or(said.Body, body)), maxDescriptionBytes),
		Draft: settings.Draft, Reviewers: settings.Reviewers, Labels: settings.Labels, Unverified: task.Memory.Waived,
	}
}

// fromCommits words a pull request as its commits do. The account stands in if they have subjects alone.
func fromCommits(messages []string, account string) (title, body string) {
	var parts, bodies []string
	for _, message := range messages {
		subject, text := splitMessage(strings.ToValidUTF8(message, ""))
		title, bodies = cmp.Or(title, subject), append(bodies, text)
		if len(messages) > 1 {
			text = "**" + subject + "**\n\n" + text
		}
		parts = append(parts, strings.TrimSpace(text))
	}
	if slices.Max(bodies) == "" {
		parts = slices.Insert(parts, 0, account)
	}
	return title, strings.TrimSpace(strings.Join(parts, "\n\n"))
}
