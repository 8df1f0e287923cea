package githubsim

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	gh "github.com/google/go-github/v60/github"
)

const (
	maxBodyLength        = 65536
	maxLabelLength       = 50
	maxDescriptionLength = 100
)

func getIssue(c *call) reply { return c.withHTML(c.issue.json(), c.issue.body) }

func createIssue(c *call) reply {
	var want gh.IssueRequest
	if refused := cmp.Or(c.decode(&want), checkLength(want.GetBody())); refused != nil {
		return refused
	}
	if strings.TrimSpace(want.GetTitle()) == "" {
		return invalid(detail{Code: "missing_field", Field: "title"})
	}
	issue := c.repo.newIssue(c.sim.Bot, want.GetTitle(), want.GetBody())
	issue.emit(c.sim.Bot, payload{Action: "opened"})
	return created(issue.json())
}

func (c *call) wantsState(i *Issue) bool {
	state := cmp.Or(c.query("state"), "open")
	return state == "all" || state == i.state()
}

// selected applies the since, sort and direction parameters to a list that is oldest first.
func selected[T any](c *call, all []T, defaultDirection string, updated func(T) time.Time) []T {
	since, _ := time.Parse(time.RFC3339, c.query("since")) // zero when absent
	all = filter(all, func(v T) bool { return !updated(v).Before(since) })
	if c.query("sort") == "updated" {
		slices.SortStableFunc(all, func(a, b T) int { return updated(a).Compare(updated(b)) })
	}
	if cmp.Or(c.query("direction"), defaultDirection) == "desc" {
		slices.Reverse(all)
	}
	return all
}

// listIssues links to the next page by number and by cursor, and refuses a deep number alone.
func listIssues(c *call) reply {
	issues := filter(c.repo.issues, func(i *Issue) bool { return i.present() && c.wantsState(i) })
	issues = selected(c, issues, "desc", func(i *Issue) time.Time { return i.updatedAt })
	size, number := c.pageSize(), c.positive("page", 1)
	start := (number - 1) * size
	if after := c.query("after"); after != "" {
		start = 1 + slices.IndexFunc(issues, func(i *Issue) bool { return issueCursor(i) == after })
	} else if number > c.sim.opts.MaxPageDepth {
		return &refusal{
			status:  http.StatusUnprocessableEntity,
			message: "Pagination with the page parameter is not supported for large datasets, please use cursor based pagination (after/before)",
		}
	}
	if issues = issues[min(start, len(issues)):]; len(issues) > size {
		issues = issues[:size]
		c.header.Set("Link", c.link("next", url.Values{"page": {strconv.Itoa(number + 1)}, "after": {issueCursor(issues[size-1])}}))
	}
	return ok(each(issues, (*Issue).json))
}

func issueCursor(i *Issue) string {
	return base64.StdEncoding.EncodeToString(fmt.Append(nil, "cursor:v2:", i.Number))
}

func listIssueEvents(c *call) reply {
	events := filter(c.repo.events, func(e issueEvent) bool { return e.issue.present() })
	slices.Reverse(events)
	return ok(page(c, events, issueEvent.json))
}

func (c *call) commentPage(comments []*Comment) reply {
	return ok(page(c, selected(c, comments, "asc", func(c *Comment) time.Time { return c.updatedAt }), (*Comment).json))
}

func listComments(c *call) reply { return c.commentPage(c.issue.comments(c.underPulls())) }

func listRepoComments(c *call) reply {
	onDiff := c.underPulls()
	return c.commentPage(filter(c.repo.comments, func(c *Comment) bool { return c.onDiff() == onDiff && c.issue.present() }))
}

func checkLength(body string) *refusal {
	if utf8.RuneCountInString(body) > maxBodyLength {
		return invalid(detail{Code: "unprocessable", Field: "body", Message: "Body is too long (maximum is 65536 characters)"})
	}
	return nil
}

func (c *call) commentBody() (string, *refusal) {
	var want struct{ Body string }
	if refused := c.decode(&want); refused != nil {
		return "", refused
	}
	if strings.TrimSpace(want.Body) == "" {
		return "", invalid(detail{Code: "unprocessable", Field: "body", Message: "Body cannot be blank"})
	}
	return want.Body, checkLength(want.Body)
}

func createComment(c *call) reply {
	body, refused := c.commentBody()
	switch {
	case refused != nil:
		return refused
	case c.issue.locked:
		return forbidden("Unable to create comment because issue is locked.")
	case c.comment == nil:
		return created(c.issue.post(&Comment{Author: c.sim.Bot, body: body}).json())
	case c.comment.replyTo != nil:
		return invalid(detail{Code: "invalid", Field: "in_reply_to", Message: "Replies to replies are not supported"})
	default:
		return created(c.comment.reply(c.sim.Bot, body).json())
	}
}

func editComment(c *call) reply {
	body, refused := c.commentBody()
	if refused != nil {
		return refused
	}
	c.comment.edit(c.sim.Bot, body)
	return ok(c.comment.json())
}

func createReaction(c *call) reply {
	var want struct{ Content string }
	if refused := c.decode(&want); refused != nil {
		return refused
	}
	if !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, want.Content) {
		return invalid(detail{Code: "invalid", Field: "content"})
	}
	if c.issue.locked {
		return forbidden("Unable to react because issue is locked.")
	}
	s, comment, status := c.sim, c.comment, http.StatusOK
	i := slices.IndexFunc(comment.reactions, func(r reaction) bool { return r.content == want.Content })
	if i < 0 {
		i, status = len(comment.reactions), http.StatusCreated
		comment.reactions = append(comment.reactions, reaction{s.newID(), s.Bot, want.Content, s.stamp()})
	}
	r := comment.reactions[i]
	return result{status, struct {
		gh.Reaction
		CreatedAt time.Time `json:"created_at"`
	}{gh.Reaction{ID: &r.id, NodeID: nodeID("REA", r.id), User: s.userJSON(r.user), Content: &r.content}, r.at}}
}

func listRepoLabels(c *call) reply { return ok(page(c, c.repo.labels, c.repo.labelJSON)) }
func listLabels(c *call) reply     { return ok(page(c, c.issue.labels, c.repo.labelJSON)) }

func createLabel(c *call) reply {
	var want struct{ Name, Color, Description string }
	refused := c.decode(&want)
	switch {
	case refused != nil:
		return refused
	case want.Name == "" || utf8.RuneCountInString(want.Name) > maxLabelLength:
		return invalid(detail{Code: "invalid", Field: "name"})
	case strings.HasPrefix(want.Color, "#"):
		return invalid(detail{Code: "invalid", Field: "color"})
	case utf8.RuneCountInString(want.Description) > maxDescriptionLength:
		return invalid(detail{Code: "invalid", Field: "description"})
	case findLabel(c.repo.labels, want.Name) != nil:
		return invalid(detail{Code: "already_exists", Field: "name"})
	}
	l := c.repo.label(want.Name)
	l.color, l.description = cmp.Or(want.Color, l.color), want.Description
	return created(c.repo.labelJSON(l))
}

func addLabels(c *call) reply {
	var want struct{ Labels []string }
	if refused := c.decode(&want); refused != nil {
		return refused
	}
	for _, name := range want.Labels {
		c.issue.addLabel(c.sim.Bot, name)
	}
	return ok(each(c.issue.labels, c.repo.labelJSON))
}

func removeLabel(c *call) reply {
	if !c.issue.removeLabel(c.sim.Bot, c.text("name")) {
		return &refusal{status: http.StatusNotFound, message: "Label does not exist"}
	}
	return ok(each(c.issue.labels, c.repo.labelJSON))
}
