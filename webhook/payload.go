package webhook

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// payload is the little that we need of all the events that we handle.
type payload struct {
	Action       string `json:"action"`
	Sender       user   `json:"sender"`
	Installation struct {
		ID      int64 `json:"id"`
		Account user  `json:"account"`
	} `json:"installation"`

	Repository   repository   `json:"repository"`
	Repositories []repository `json:"repositories"`
	Added        []repository `json:"repositories_added"`
	Removed      []repository `json:"repositories_removed"`

	Issue       item     `json:"issue"`
	PullRequest item     `json:"pull_request"`
	Comment     comment  `json:"comment"`
	Review      comment  `json:"review"`
	Label       label    `json:"label"`
	CheckRun    checkRun `json:"check_run"`

	Changes struct {
		Body struct {
			From *string `json:"from"`
		} `json:"body"`
		NewIssue      item       `json:"new_issue"`
		NewRepository repository `json:"new_repository"`
	} `json:"changes"`
}

type user struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Slug  string `json:"slug"` // an enterprise has this in place of a login
	Type  string `json:"type"`
}

type repository struct {
	ID        int64     `json:"id"`
	FullName  string    `json:"full_name"`
	UpdatedAt time.Time `json:"updated_at"`
}

type label struct {
	Name string `json:"name"`
}

// authorship is what items, comments and reviews say of who made them.
type authorship struct {
	User        user      `json:"user"`
	Association string    `json:"author_association"`
	ViaApp      *struct{} `json:"performed_via_github_app"`
}

// item is an issue or a pull request.
type item struct {
	authorship
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"`
	Labels    []label   `json:"labels"`
	UpdatedAt time.Time `json:"updated_at"`

	Head     branch    `json:"head"`
	Base     branch    `json:"base"`
	Merged   bool      `json:"merged"`
	MergedAt time.Time `json:"merged_at"`

	// AsPull is set on the issue that stands for a pull request's conversation.
	AsPull *struct {
		MergedAt time.Time `json:"merged_at"`
	} `json:"pull_request"`
}

type branch struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		ID int64 `json:"id"`
	} `json:"repo"`
}

// comment is a comment of either kind, or a review.
type comment struct {
	authorship
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	State       string    `json:"state"`
	SubmittedAt time.Time `json:"submitted_at"`

	ReviewID     int64  `json:"pull_request_review_id"`
	InReplyTo    int64  `json:"in_reply_to_id"`
	Path         string `json:"path"`
	Line         int    `json:"line"`
	OriginalLine int    `json:"original_line"`
	Hunk         string `json:"diff_hunk"`
}

type checkRun struct {
	ID           int64     `json:"id"`
	Name         string    `json:"name"`
	HeadSHA      string    `json:"head_sha"`
	Conclusion   string    `json:"conclusion"`
	CompletedAt  time.Time `json:"completed_at"`
	PullRequests []item    `json:"pull_requests"`
	Output       struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
		Text    string `json:"text"`
	} `json:"output"`
}

// storable strips NUL, which neither PostgreSQL nor a command line can hold.
func storable(s string) string { return strings.ReplaceAll(s, "\x00", "") }

func (u user) is(other user) bool {
	return u.ID == other.ID && (u.ID != 0 || u.Login == other.Login)
}

func (u user) actor() resume.Actor {
	actor := resume.Actor{ID: u.ID, Login: storable(u.Login), Kind: resume.Bot}
	switch {
	case actor.Login == "" || actor.Login == "ghost":
		actor.Login, actor.Kind = "ghost", resume.Ghost
	case u.Type == "User":
		actor.Kind = resume.Human
	}
	return actor
}

func (a authorship) author() resume.Actor {
	actor := a.User.actor()
	if a.ViaApp != nil && actor.Kind == resume.Human {
		actor.Kind = resume.Bot
	}
	actor.Insider = a.Association == "OWNER" || a.Association == "MEMBER" || a.Association == "COLLABORATOR"
	return actor
}

func (r repository) valid() bool { return r.ID > 0 && storable(r.FullName) != "" }

func (r repository) repo() resume.Repo {
	return resume.Repo{ID: r.ID, Name: storable(r.FullName), UpdatedAt: r.UpdatedAt}
}

func (i item) item(isPull bool) resume.Item {
	out := resume.Item{
		Number:    i.Number,
		Title:     storable(i.Title),
		Body:      storable(i.Body),
		Author:    i.author(),
		Closed:    i.State == "closed",
		UpdatedAt: i.UpdatedAt,
	}
	for _, l := range i.Labels {
		out.Labels = append(out.Labels, storable(l.Name))
	}
	if isPull {
		out.Pull = i.pull()
	} else if i.AsPull != nil {
		out.Pull = &resume.PullInfo{Merged: !i.AsPull.MergedAt.IsZero()}
	}
	return out
}

func (i item) pull() *resume.PullInfo {
	return &resume.PullInfo{
		HeadRepoID: i.Head.Repo.ID,
		HeadRef:    storable(i.Head.Ref),
		HeadSHA:    storable(i.Head.SHA),
		Merged:     i.Merged || !i.MergedAt.IsZero(),
	}
}

func (c comment) comment(kind resume.CommentKind) *resume.Comment {
	out := &resume.Comment{
		Kind:      kind,
		ID:        strconv.FormatInt(c.ID, 10),
		Author:    c.author(),
		Body:      storable(c.Body),
		CreatedAt: cmp.Or(c.SubmittedAt, c.CreatedAt),
		UpdatedAt: cmp.Or(c.UpdatedAt, c.SubmittedAt, c.CreatedAt),
	}
	switch kind {
	case resume.ReviewComment:
		out.ReviewID, out.ChangesRequested = c.ID, strings.EqualFold(c.State, "changes_requested")
	case resume.DiffComment:
		out.ReviewID, out.ThreadID = c.ReviewID, cmp.Or(c.InReplyTo, c.ID)
		out.Path, out.Line, out.Hunk = storable(c.Path), cmp.Or(c.Line, c.OriginalLine), storable(c.Hunk)
	}
	return out
}
