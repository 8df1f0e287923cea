package githubsim

import (
	"fmt"
	"slices"
	"time"
)

// Issue is an issue, or what a pull request shares with one.
type Issue struct {
	ID     int64
	Number int
	Repo   *Repo
	Author *User

	title, body          string
	editor               *User // of the body, last
	editedAt             time.Time
	locked, deleted      bool
	labels               []*label
	createdAt, updatedAt time.Time
	closedAt             time.Time
	movedTo              *Issue
	pull                 *PullRequest
}

type issueEvent struct {
	id    int64
	kind  string
	issue *Issue
	actor *User
	label *label
	at    time.Time
}

// OpenIssue opens an issue, with any labels given.
func (r *Repo) OpenIssue(by *User, title, body string, labels ...string) *Issue {
	defer r.sim.change()()
	issue := r.newIssue(by, title, body)
	for _, name := range labels {
		issue.labels = append(issue.labels, r.label(name))
	}
	issue.emit(by, payload{Action: "opened"})
	for _, l := range issue.labels {
		issue.happened(by, "labeled", l)
	}
	return issue
}

func (r *Repo) newIssue(by *User, title, body string) *Issue {
	now := r.sim.stamp()
	issue := &Issue{ID: r.sim.newID(), Number: len(r.issues) + 1, Repo: r, Author: by, title: title, body: body, createdAt: now, updatedAt: now}
	r.issues = append(r.issues, issue)
	return issue
}

// Issue returns the issue or pull request with that number, or nil.
func (r *Repo) Issue(number int) *Issue {
	defer r.sim.lock()()
	return r.issue(number)
}

func (r *Repo) issue(number int) *Issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

func (i *Issue) sim() *Sim     { return i.Repo.sim }
func (i *Issue) open() bool    { return i.closedAt.IsZero() }
func (i *Issue) present() bool { return !i.deleted && i.movedTo == nil }

// Ref returns "owner/name#number".
func (i *Issue) Ref() string { return fmt.Sprintf("%s#%d", i.Repo.FullName(), i.Number) }

// Title returns the title.
func (i *Issue) Title() string {
	defer i.sim().lock()()
	return i.title
}

// Body returns the description.
func (i *Issue) Body() string {
	defer i.sim().lock()()
	return i.body
}

// IsOpen reports whether it is neither closed nor merged.
func (i *Issue) IsOpen() bool {
	defer i.sim().lock()()
	return i.open()
}

// Labels returns the names of its labels, in the order that they were added.
func (i *Issue) Labels() []string {
	defer i.sim().lock()()
	return labelNames(i.labels)
}

// HasLabel reports whether it has the label, in any letter case.
func (i *Issue) HasLabel(name string) bool {
	defer i.sim().lock()()
	return findLabel(i.labels, name) != nil
}

// Label adds a label, which the repository gains if it lacks it.
func (i *Issue) Label(by *User, name string) {
	defer i.sim().change()()
	i.addLabel(by, name)
}

func (i *Issue) addLabel(by *User, name string) {
	if findLabel(i.labels, name) == nil {
		l := i.Repo.label(name)
		i.labels = append(i.labels, l)
		i.happened(by, "labeled", l)
	}
}

// Unlabel removes a label, if it is there.
func (i *Issue) Unlabel(by *User, name string) {
	defer i.sim().change()()
	i.removeLabel(by, name)
}

func (i *Issue) removeLabel(by *User, name string) (found bool) {
	l := findLabel(i.labels, name)
	if l != nil {
		i.labels = slices.DeleteFunc(i.labels, func(other *label) bool { return other == l })
		i.happened(by, "unlabeled", l)
	}
	return l != nil
}

// Edit replaces the title and description.
func (i *Issue) Edit(by *User, title, body string) {
	defer i.sim().change()()
	i.edit(by, title, body)
}

func (i *Issue) edit(by *User, title, body string) {
	var changes changesJSON
	if title != i.title {
		changes.Title = &fromJSON{i.title}
	}
	if body != i.body {
		changes.Body, i.editor, i.editedAt = &fromJSON{i.body}, by, i.sim().now()
	}
	if changes != (changesJSON{}) {
		i.title, i.body, i.updatedAt = title, body, i.sim().stamp()
		i.emit(by, payload{Action: "edited", Changes: &changes})
	}
}

// Close closes it, without merging.
func (i *Issue) Close(by *User) {
	defer i.sim().change()()
	i.close(by)
}

func (i *Issue) close(by *User) {
	if i.open() {
		i.closedAt = i.sim().stamp()
		i.happened(by, "closed", nil)
	}
}

// Reopen undoes Close.
func (i *Issue) Reopen(by *User) {
	defer i.sim().change()()
	if !i.open() {
		i.closedAt = time.Time{}
		i.happened(by, "reopened", nil)
	}
}

// Lock locks the conversation, so that the App's comments and reactions are refused.
func (i *Issue) Lock(by *User) {
	defer i.sim().change()()
	i.locked = true
	i.happened(by, "locked", nil)
}

// Unlock undoes Lock.
func (i *Issue) Unlock(by *User) {
	defer i.sim().change()()
	i.locked = false
	i.happened(by, "unlocked", nil)
}

// Delete deletes the issue, which answers 410 from then on.
func (i *Issue) Delete(by *User) {
	defer i.sim().change()()
	i.deleted = true
	i.emit(by, payload{Action: "deleted"})
}

// Transfer moves the issue and returns it under its new id and number. Its
// comments follow, and those labels that the other repository has.
func (i *Issue) Transfer(by *User, to *Repo) *Issue {
	defer i.sim().change()()
	moved := to.newIssue(i.Author, i.title, i.body)
	moved.createdAt, moved.closedAt, moved.locked = i.createdAt, i.closedAt, i.locked
	for _, l := range i.labels {
		if same := findLabel(to.labels, l.name); same != nil {
			moved.labels = append(moved.labels, same)
		}
	}
	for _, comment := range i.comments(false) {
		comment.issue = moved
		to.comments = append(to.comments, comment)
	}
	i.Repo.comments = filter(i.Repo.comments, func(c *Comment) bool { return c.issue != moved })
	i.movedTo = moved
	i.emit(by, payload{Action: "transferred", Changes: &changesJSON{NewIssue: moved.json(), NewRepository: to.json()}})
	moved.emit(by, payload{Action: "opened", Changes: &changesJSON{OldIssue: i.json(), OldRepository: i.Repo.json()}})
	return moved
}

// happened records an issue event and sends its webhook.
func (i *Issue) happened(by *User, action string, l *label) {
	i.updatedAt = i.sim().stamp()
	i.record(by, action, l)
	p := payload{Action: action}
	if l != nil {
		p.Label = i.Repo.labelJSON(l)
	}
	i.emit(by, p)
}

func (i *Issue) record(by *User, kind string, l *label) {
	i.Repo.events = append(i.Repo.events, issueEvent{i.sim().newID(), kind, i, by, l, i.sim().stamp()})
}

func (i *Issue) emit(by *User, p payload) {
	if i.pull != nil {
		p.Number, p.PullRequest = i.Number, i.pull.json()
		i.Repo.emit("pull_request", by, p)
		return
	}
	p.Issue = i.json()
	i.Repo.emit("issues", by, p)
}
