package githubsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Comment is a comment in a conversation or on a diff.
type Comment struct {
	ID     int64
	Author *User

	sim                  *Sim
	issue                *Issue
	body                 string
	editor               *User // the last
	viaApp               bool
	reactions            []reaction
	createdAt, updatedAt time.Time

	// For diff comments.
	review   *Review
	place    DiffComment
	replyTo  *Comment
	resolved bool // the thread that it began
}

type reaction struct {
	id      int64
	user    *User
	content string
	at      time.Time
}

// Comment writes in the conversation.
func (i *Issue) Comment(by *User, body string) *Comment {
	defer i.sim().change()()
	return i.post(&Comment{Author: by, body: body})
}

// CommentViaApp writes as an App does with a person's token: under the person's name.
func (i *Issue) CommentViaApp(by *User, body string) *Comment {
	defer i.sim().change()()
	return i.post(&Comment{Author: by, body: body, viaApp: true})
}

func (i *Issue) post(c *Comment) *Comment {
	now := i.sim().stamp()
	c.ID, c.sim, c.issue, c.createdAt, c.updatedAt = i.sim().newID(), i.sim(), i, now, now
	i.updatedAt = now
	i.Repo.comments = append(i.Repo.comments, c)
	c.emit(c.Author, payload{Action: "created"})
	return c
}

// Comments returns the conversation, oldest first.
func (i *Issue) Comments() []*Comment {
	defer i.sim().lock()()
	return i.comments(false)
}

// BotComments returns the App's part of the conversation, oldest first.
func (i *Issue) BotComments() []*Comment {
	return filter(i.Comments(), func(c *Comment) bool { return c.Author == i.sim().Bot })
}

// BotComment returns the App's newest comment in the conversation that contains text, or nil.
func (i *Issue) BotComment(text string) *Comment {
	comments := i.BotComments()
	slices.Reverse(comments)
	return find(comments, func(c *Comment) bool { return strings.Contains(c.Body(), text) })
}

func (i *Issue) comments(onDiff bool) []*Comment {
	return filter(i.Repo.comments, func(c *Comment) bool { return c.issue == i && c.onDiff() == onDiff })
}

func (c *Comment) onDiff() bool { return c.review != nil }

// Body returns the text as it stands.
func (c *Comment) Body() string {
	defer c.sim.lock()()
	return c.body
}

// String returns the author and text, for a test's failure message.
func (c *Comment) String() string { return c.Author.Login + ": " + c.Body() }

// Reactions returns the reactions' names, such as "eyes".
func (c *Comment) Reactions() []string {
	defer c.sim.lock()()
	return each(c.reactions, func(r reaction) string { return r.content })
}

// Edit replaces the text. The editor need not be the author.
func (c *Comment) Edit(by *User, body string) {
	defer c.sim.change()()
	c.edit(by, body)
}

func (c *Comment) edit(by *User, body string) {
	if body == c.body {
		return
	}
	changes := &changesJSON{Body: &fromJSON{c.body}}
	c.body, c.editor, c.updatedAt = body, by, c.sim.stamp()
	c.issue.updatedAt = c.updatedAt
	c.emit(by, payload{Action: "edited", Changes: changes})
}

// TickBox ticks the first empty checkbox whose line contains text.
func (c *Comment) TickBox(by *User, text string) error {
	defer c.sim.change()()
	lines := strings.Split(c.body, "\n")
	for n, line := range lines {
		if strings.Contains(line, " [ ] ") && strings.Contains(line, text) {
			lines[n] = strings.Replace(line, " [ ] ", " [x] ", 1)
			c.edit(by, strings.Join(lines, "\n"))
			return nil
		}
	}
	return fmt.Errorf("ticking %q: no such empty box in %q", text, c.body)
}

// Delete removes the comment.
func (c *Comment) Delete(by *User) {
	defer c.sim.change()()
	repo := c.issue.Repo
	repo.comments = slices.DeleteFunc(repo.comments, func(other *Comment) bool { return other == c })
	c.issue.updatedAt = c.sim.stamp()
	c.emit(by, payload{Action: "deleted"})
}

// Reply writes in the same diff thread or conversation.
func (c *Comment) Reply(by *User, body string) *Comment {
	defer c.sim.change()()
	return c.reply(by, body)
}

func (c *Comment) reply(by *User, body string) *Comment {
	if !c.onDiff() {
		return c.issue.post(&Comment{Author: by, body: body})
	}
	top := c
	if c.replyTo != nil {
		top = c.replyTo
	}
	// GitHub wraps every reply in a review of its own.
	review := c.issue.pull.submitReview(by, Commented, "")
	return c.issue.post(&Comment{Author: by, body: body, review: review, place: top.place, replyTo: top})
}

// Replies returns the rest of the diff thread that this comment began.
func (c *Comment) Replies() []*Comment {
	defer c.sim.lock()()
	return filter(c.issue.Repo.comments, func(other *Comment) bool { return other.replyTo == c })
}

func (c *Comment) emit(by *User, p payload) {
	p.Comment = c.json()
	if c.onDiff() {
		p.PullRequest = c.issue.pull.json()
		c.issue.Repo.emit("pull_request_review_comment", by, p)
		return
	}
	p.Issue = c.issue.json()
	c.issue.Repo.emit("issue_comment", by, p)
}
