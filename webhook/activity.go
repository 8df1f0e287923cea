package webhook

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/ghjson"
	"github.com/reprise-bot/reprise/resume"
)

// labelLag is how long after an item GitHub may date the labels that it was opened with.
const labelLag = 5 * time.Second

// readItem starts the activity that every event on an issue or pull request has.
func readItem(p *payload, d *resume.Delivery) string {
	subject, isPull := p.Issue, strings.HasPrefix(d.Event, "pull_request")
	if isPull {
		subject = p.PullRequest
	}
	if !p.Repository.valid() {
		return "no repository"
	}
	if subject.Number <= 0 {
		return "no issue or pull request"
	}
	a := &resume.Activity{Kind: resume.ItemSeen, At: subject.UpdatedAt, Sender: p.Sender.Actor(), Item: subject.item(isPull)}
	if p.Sender.Is(subject.User) {
		a.Sender.Insider = a.Item.Author.Insider
		if p.Action == "opened" && a.Item.Author.Kind == resume.Bot {
			a.Sender.Kind = resume.Bot
		}
		fresh := p.Action == "opened" && p.Changes.OldIssue.Number == 0 || p.Action == "labeled" && subject.UpdatedAt.Sub(subject.CreatedAt) <= labelLag
		a.Opened = fresh && a.Item.Author.Kind == resume.Human && a.Item.Body != ""
	}
	d.Repos, d.Activity = []resume.Repo{p.Repository.repo()}, a
	return ""
}

func readItemEvent(p *payload, d *resume.Delivery) string {
	if ignored := readItem(p, d); ignored != "" {
		return ignored
	}
	switch a := d.Activity; p.Action {
	case "closed":
		a.Kind = resume.ItemClosed
	case "reopened":
		a.Kind = resume.ItemReopened
	case "deleted":
		a.Kind = resume.ItemDeleted
	case "labeled":
		a.Kind, a.Label = resume.Labeled, ghjson.Storable(p.Label.Name)
	case "unlabeled":
		a.Kind, a.Label = resume.Unlabeled, ghjson.Storable(p.Label.Name)
	case "transferred":
		repo, number := p.Changes.NewRepository, p.Changes.NewIssue.Number
		if !repo.valid() || number <= 0 {
			return "a transfer that does not say where to"
		}
		a.Kind, a.MovedTo = resume.ItemTransferred, &resume.Place{Repo: repo.repo(), Number: number}
	}
	return ""
}

func readCommentEvent(p *payload, d *resume.Delivery) string {
	if ignored := readItem(p, d); ignored != "" {
		return ignored
	}
	source, kind := p.Comment, resume.IssueComment
	switch d.Event {
	case "pull_request_review_comment":
		kind = resume.DiffComment
	case "pull_request_review":
		source, kind = p.Review, resume.ReviewComment
	}
	if source.ID <= 0 {
		return "no comment"
	}
	if strings.EqualFold(source.State, "pending") {
		return "a review that is not yet submitted"
	}

	a, c := d.Activity, new(source.As(kind))
	byAuthor := p.Sender.Is(source.User)
	if byAuthor {
		a.Sender.Insider = c.Author.Insider
	}
	// Only the comment says whether a person acted through an App.
	if source.ViaApp != nil && byAuthor && a.Sender.Kind == resume.Human {
		a.Sender.Kind = resume.Bot
	}
	switch p.Action {
	case "created", "submitted":
		a.Kind, a.Comment, a.At = resume.Commented, c, cmp.Or(c.CreatedAt, a.At)
	case "edited":
		c.UpdatedAt = cmp.Or(source.UpdatedAt, a.At) // a review may not say when
		a.Kind, a.Comment, a.At = resume.CommentEdited, c, c.UpdatedAt
		if from := p.Changes.Body.From; from != nil {
			a.Previous = new(ghjson.Storable(*from))
		}
		if !byAuthor {
			c.Editor = a.Sender
		}
	case "deleted":
		a.Kind, a.Comment = resume.CommentDeleted, c
	}
	return ""
}

func readCheckRun(p *payload, d *resume.Delivery) string {
	run := p.CheckRun
	if p.Action != "completed" || !run.Failed() {
		return "not a failed check"
	}
	// The list also has pull requests that take this branch into other repositories.
	i := slices.IndexFunc(run.PullRequests, func(pull item) bool {
		return pull.Number > 0 && pull.Head.SHA == run.HeadSHA && cmp.Or(pull.Base.Repo.ID, p.Repository.ID) == p.Repository.ID
	})
	if i < 0 || !p.Repository.valid() {
		return "not on the head of a pull request"
	}
	d.Repos = []resume.Repo{p.Repository.repo()}
	d.Activity = &resume.Activity{
		Kind:   resume.CheckFailed,
		At:     run.CompletedAt,
		Sender: p.Sender.Actor(),
		Item:   resume.Item{Number: run.PullRequests[i].Number, Pull: run.PullRequests[i].pull()},
		Check:  new(run.Check()),
	}
	return ""
}

func readStatus(p *payload, d *resume.Delivery) string {
	if !p.Failed() {
		return "not a failed check"
	}
	check := p.Check()
	for _, branch := range p.Branches {
		if branch.Commit.SHA == p.SHA {
			check.Branches += ghjson.Storable(branch.Name) + "\n"
		}
	}
	if check.Branches == "" || !p.Repository.valid() {
		return "not on the head of a branch"
	}
	d.Repos = []resume.Repo{p.Repository.repo()}
	d.Activity = &resume.Activity{Kind: resume.CheckFailed, At: p.UpdatedAt, Sender: p.Sender.Actor(), Check: &check}
	return ""
}
