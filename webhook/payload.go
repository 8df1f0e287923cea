package webhook

import (
	"time"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/resume"
)

// payload is the little that we need of all the events that we handle.
type payload struct {
	Action       string      `json:"action"`
	Sender       ghjson.User `json:"sender"`
	Installation struct {
		ID      int64       `json:"id"`
		Account ghjson.User `json:"account"`
	} `json:"installation"`

	Repository   repository   `json:"repository"`
	Repositories []repository `json:"repositories"`
	Added        []repository `json:"repositories_added"`
	Removed      []repository `json:"repositories_removed"`

	Issue       item           `json:"issue"`
	PullRequest item           `json:"pull_request"`
	Comment     ghjson.Comment `json:"comment"`
	Review      ghjson.Comment `json:"review"`
	Label       label          `json:"label"`
	CheckRun    checkRun       `json:"check_run"`
	commitStatus

	Changes struct {
		Body struct {
			From *string `json:"from"`
		} `json:"body"`
		OldIssue      item       `json:"old_issue"` // of one that is opened by a transfer
		NewIssue      item       `json:"new_issue"`
		NewRepository repository `json:"new_repository"`
	} `json:"changes"`
}

type repository struct {
	ID        int64     `json:"id"`
	FullName  string    `json:"full_name"`
	UpdatedAt time.Time `json:"updated_at"`
}

type label struct {
	Name string `json:"name"`
}

// item is an issue or a pull request.
type item struct {
	ghjson.Authorship
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"`
	Labels    []label   `json:"labels"`
	CreatedAt time.Time `json:"created_at"`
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

type checkRun struct {
	ghjson.CheckRun
	PullRequests []item `json:"pull_requests"`
}

// commitStatus is the top level of a status event.
type commitStatus struct {
	ghjson.Status
	Branches []struct {
		Name   string `json:"name"`
		Commit struct {
			SHA string `json:"sha"`
		} `json:"commit"`
	} `json:"branches"` // that hold the commit
}

func (r repository) valid() bool { return r.ID > 0 && ghjson.Storable(r.FullName) != "" }

func (r repository) repo() resume.Repo {
	return resume.Repo{ID: r.ID, Name: ghjson.Storable(r.FullName), UpdatedAt: r.UpdatedAt}
}

func (i item) item(isPull bool) resume.Item {
	out := resume.Item{
		Number:    i.Number,
		Title:     ghjson.Storable(i.Title),
		Body:      ghjson.Storable(i.Body),
		Author:    i.Author(),
		Closed:    i.State == "closed",
		UpdatedAt: i.UpdatedAt,
	}
	for _, l := range i.Labels {
		out.Labels = append(out.Labels, ghjson.Storable(l.Name))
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
		HeadRef:    ghjson.Storable(i.Head.Ref),
		HeadSHA:    ghjson.Storable(i.Head.SHA),
		Merged:     i.Merged || !i.MergedAt.IsZero(),
	}
}
