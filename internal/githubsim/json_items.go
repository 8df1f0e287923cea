package githubsim

import (
	"fmt"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

func (r *Repo) labelJSON(l *label) *gh.Label {
	return &gh.Label{
		ID: &l.id, NodeID: nodeID("LA", l.id), URL: new(r.apiURL() + "/labels/" + url.PathEscape(l.name)),
		Name: new(l.name), Color: new(l.color), Description: new(l.description), Default: new(false),
	}
}

// itemJSON holds what issues and pull requests have in common.
type itemJSON struct {
	URL               string        `json:"url"`
	HTMLURL           string        `json:"html_url"`
	CommentsURL       string        `json:"comments_url"`
	ID                int64         `json:"id"`
	NodeID            *string       `json:"node_id"`
	Number            int           `json:"number"`
	Title             string        `json:"title"`
	Body              *string       `json:"body"`
	User              *gh.User      `json:"user"`
	AuthorAssociation *string       `json:"author_association"`
	Labels            []*gh.Label   `json:"labels"`
	State             string        `json:"state"`
	Locked            bool          `json:"locked"`
	ActiveLockReason  null          `json:"active_lock_reason"`
	Assignee          null          `json:"assignee"`
	Assignees         [0]gh.User    `json:"assignees"`
	Milestone         null          `json:"milestone"`
	Comments          int           `json:"comments"`
	CreatedAt         *gh.Timestamp `json:"created_at"`
	UpdatedAt         *gh.Timestamp `json:"updated_at"`
	ClosedAt          *gh.Timestamp `json:"closed_at"`
}

func (i *Issue) apiURL() string { return fmt.Sprintf("%s/issues/%d", i.Repo.apiURL(), i.Number) }

func (i *Issue) webURL() string {
	if i.pull != nil {
		return fmt.Sprintf("%s/pull/%d", i.Repo.webURL(), i.Number)
	}
	return fmt.Sprintf("%s/issues/%d", i.Repo.webURL(), i.Number)
}

func (i *Issue) state() string {
	if i.open() {
		return "open"
	}
	return "closed"
}

func (i *Issue) itemJSON() itemJSON {
	return itemJSON{
		URL: i.apiURL(), HTMLURL: i.webURL(), CommentsURL: i.apiURL() + "/comments", ID: i.ID, NodeID: nodeID("I", i.ID),
		Number: i.Number, Title: i.title, Body: orNull(i.body), User: i.sim().userJSON(i.Author), AuthorAssociation: i.Repo.association(i.Author),
		Labels: each(i.labels, i.Repo.labelJSON), State: i.state(), Locked: i.locked, Comments: len(i.comments(false)),
		CreatedAt: timestamp(i.createdAt), UpdatedAt: timestamp(i.updatedAt), ClosedAt: timestamp(i.closedAt),
	}
}

type issueJSON struct {
	itemJSON
	RepositoryURL string        `json:"repository_url"`
	LabelsURL     string        `json:"labels_url"`
	EventsURL     string        `json:"events_url"`
	ViaApp        null          `json:"performed_via_github_app"`
	PullRequest   *pullLinkJSON `json:"pull_request,omitempty"`
}

type pullLinkJSON struct {
	URL      string        `json:"url"`
	HTMLURL  string        `json:"html_url"`
	DiffURL  string        `json:"diff_url"`
	PatchURL string        `json:"patch_url"`
	MergedAt *gh.Timestamp `json:"merged_at"`
}

func (i *Issue) json() *issueJSON {
	j := &issueJSON{itemJSON: i.itemJSON(), RepositoryURL: i.Repo.apiURL(), LabelsURL: i.apiURL() + "/labels{/name}", EventsURL: i.apiURL() + "/events"}
	if p := i.pull; p != nil {
		j.PullRequest = &pullLinkJSON{p.pullURL(), j.HTMLURL, j.HTMLURL + ".diff", j.HTMLURL + ".patch", p.mergedAt()}
	}
	return j
}

type pullJSON struct {
	itemJSON
	IssueURL            string        `json:"issue_url"`
	DiffURL             string        `json:"diff_url"`
	PatchURL            string        `json:"patch_url"`
	CommitsURL          string        `json:"commits_url"`
	ReviewCommentsURL   string        `json:"review_comments_url"`
	ReviewCommentURL    string        `json:"review_comment_url"`
	StatusesURL         string        `json:"statuses_url"`
	Links               linksJSON     `json:"_links"`
	Head                branchJSON    `json:"head"`
	Base                branchJSON    `json:"base"`
	Draft               bool          `json:"draft"`
	Merged              bool          `json:"merged"`
	MergedAt            *gh.Timestamp `json:"merged_at"`
	MergedBy            *gh.User      `json:"merged_by"`
	MergeCommitSHA      *string       `json:"merge_commit_sha"`
	Mergeable           *bool         `json:"mergeable"`
	MergeableState      string        `json:"mergeable_state"`
	AutoMerge           null          `json:"auto_merge"`
	MaintainerCanModify bool          `json:"maintainer_can_modify"`
	ReviewComments      int           `json:"review_comments"`

	// The stand-in does not measure diffs.
	Commits      int `json:"commits"`
	Additions    int `json:"additions"`
	Deletions    int `json:"deletions"`
	ChangedFiles int `json:"changed_files"`
}

type branchJSON struct {
	Label string    `json:"label"`
	Ref   string    `json:"ref"`
	SHA   string    `json:"sha"`
	User  *gh.User  `json:"user"`
	Repo  *repoJSON `json:"repo"`
}

type linksJSON map[string]struct {
	Href string `json:"href"`
}

func (p *PullRequest) pullURL() string { return fmt.Sprintf("%s/pulls/%d", p.Repo.apiURL(), p.Number) }

func (p *PullRequest) mergedAt() *gh.Timestamp {
	if p.mergedBy == nil {
		return nil
	}
	return timestamp(p.closedAt)
}

func (r *Repo) branchJSON(branch, sha string) branchJSON {
	return branchJSON{r.Owner.Login + ":" + branch, branch, sha, r.sim.userJSON(r.Owner), r.json()}
}

func (p *PullRequest) json() *pullJSON {
	api, web := p.pullURL(), p.webURL()
	j := &pullJSON{
		itemJSON: p.itemJSON(), IssueURL: p.apiURL(), DiffURL: web + ".diff", PatchURL: web + ".patch", CommitsURL: api + "/commits",
		ReviewCommentsURL: api + "/comments", ReviewCommentURL: p.Repo.apiURL() + "/pulls/comments{/number}",
		StatusesURL: p.Repo.apiURL() + "/statuses/" + p.headSHA,
		Head:        p.HeadRepo.branchJSON(p.Head, p.headSHA), Base: p.Repo.branchJSON(p.Base, p.baseSHA), Draft: p.Draft,
		Merged: p.mergedBy != nil, MergedAt: p.mergedAt(), MergedBy: p.sim().userJSON(p.mergedBy), MergeCommitSHA: orNull(p.mergeSHA),
		MergeableState: "unknown", ReviewComments: len(p.comments(true)),
	}
	j.URL, j.ID, j.NodeID = api, p.pullID, nodeID("PR", p.pullID)
	j.Links = linksJSON{
		"self": {api}, "html": {web}, "issue": {j.IssueURL}, "comments": {j.CommentsURL}, "commits": {j.CommitsURL},
		"statuses": {j.StatusesURL}, "review_comments": {j.ReviewCommentsURL}, "review_comment": {j.ReviewCommentURL},
	}
	return j
}

type issueCommentJSON struct {
	gh.IssueComment
	ViaApp *appJSON `json:"performed_via_github_app"`
}

type diffCommentJSON struct {
	gh.PullRequestComment
	Links linksJSON `json:"_links"`
}

func (c *Comment) json() any {
	repo, user := c.issue.Repo, c.sim.userJSON(c.Author)
	if !c.onDiff() {
		j := issueCommentJSON{IssueComment: gh.IssueComment{
			ID: &c.ID, NodeID: nodeID("IC", c.ID), Body: new(c.body), User: user, AuthorAssociation: repo.association(c.Author),
			URL: new(fmt.Sprintf("%s/issues/comments/%d", repo.apiURL(), c.ID)), IssueURL: new(c.issue.apiURL()),
			HTMLURL:   new(fmt.Sprintf("%s#issuecomment-%d", c.issue.webURL(), c.ID)),
			CreatedAt: timestamp(c.createdAt), UpdatedAt: timestamp(c.updatedAt),
		}}
		if c.viaApp || c.Author == c.sim.Bot {
			j.ViaApp = c.sim.appJSON()
		}
		return j
	}
	api, web, pull := fmt.Sprintf("%s/pulls/comments/%d", repo.apiURL(), c.ID), fmt.Sprintf("%s#discussion_r%d", c.issue.webURL(), c.ID), c.issue.pull.pullURL()
	j := diffCommentJSON{
		PullRequestComment: gh.PullRequestComment{
			ID: &c.ID, NodeID: nodeID("PRRC", c.ID), Body: new(c.body), User: user, AuthorAssociation: repo.association(c.Author),
			URL: &api, HTMLURL: &web, PullRequestURL: &pull, PullRequestReviewID: &c.review.ID,
			Path: &c.place.Path, Line: &c.place.Line, OriginalLine: &c.place.Line, Side: new("RIGHT"), DiffHunk: &c.place.Hunk,
			CommitID: &c.review.commitID, OriginalCommitID: &c.review.commitID,
			CreatedAt: timestamp(c.createdAt), UpdatedAt: timestamp(c.updatedAt),
		},
		Links: linksJSON{"self": {api}, "html": {web}, "pull_request": {pull}},
	}
	if c.replyTo != nil {
		j.InReplyTo = &c.replyTo.ID
	}
	return j
}

type reviewJSON struct {
	gh.PullRequestReview
	Body  *string   `json:"body"`
	Links linksJSON `json:"_links"`
}

// json is the REST form: the state in capitals, and an empty body as "".
func (r *Review) json() *reviewJSON {
	j := r.webhookJSON()
	j.State, j.Body = new(strings.ToUpper(string(r.verdict))), &r.body
	return j
}

func (r *Review) webhookJSON() *reviewJSON {
	web, pull := fmt.Sprintf("%s#pullrequestreview-%d", r.pull.webURL(), r.ID), r.pull.pullURL()
	return &reviewJSON{
		PullRequestReview: gh.PullRequestReview{
			ID: &r.ID, NodeID: nodeID("PRR", r.ID), User: r.pull.sim().userJSON(r.Author), AuthorAssociation: r.pull.Repo.association(r.Author),
			State: new(string(r.verdict)), CommitID: &r.commitID, SubmittedAt: timestamp(r.at), HTMLURL: &web, PullRequestURL: &pull,
		},
		Body: orNull(r.body), Links: linksJSON{"html": {web}, "pull_request": {pull}},
	}
}

type issueEventJSON struct {
	gh.IssueEvent
	NodeID    *string    `json:"node_id"`
	Issue     *issueJSON `json:"issue"`
	CommitID  null       `json:"commit_id"`
	CommitURL null       `json:"commit_url"`
}

func (e issueEvent) json() issueEventJSON {
	j := issueEventJSON{
		IssueEvent: gh.IssueEvent{
			ID: &e.id, Event: &e.kind, Actor: e.issue.sim().userJSON(e.actor), CreatedAt: timestamp(e.at),
			URL: new(fmt.Sprintf("%s/issues/events/%d", e.issue.Repo.apiURL(), e.id)),
		},
		NodeID: nodeID("IE", e.id), Issue: e.issue.json(),
	}
	if e.label != nil {
		j.Label = &gh.Label{Name: new(e.label.name), Color: new(e.label.color)}
	}
	return j
}

type checkRunJSON struct {
	gh.CheckRun
	App          null              `json:"app"`
	PullRequests []*gh.PullRequest `json:"pull_requests"`
}

func (c *checkRun) json() *checkRunJSON {
	p, repo := c.pull, c.pull.Repo
	api, web := fmt.Sprintf("%s/check-runs/%d", repo.apiURL(), c.id), c.webURL()
	j := &checkRunJSON{
		CheckRun: gh.CheckRun{
			ID: &c.id, NodeID: nodeID("CR", c.id), Name: &c.Name, HeadSHA: &c.sha, ExternalID: new(""), URL: &api, HTMLURL: &web, DetailsURL: &web,
			Status: new("completed"), Conclusion: &c.Conclusion, StartedAt: timestamp(c.at), CompletedAt: timestamp(c.at),
			CheckSuite: &gh.CheckSuite{ID: &c.id, HeadBranch: &p.Head, HeadSHA: &c.sha},
			Output: &gh.CheckRunOutput{
				Title: &c.Title, Summary: &c.Summary, Text: &c.Text,
				AnnotationsCount: new(len(c.Annotations)), AnnotationsURL: new(api + "/annotations"),
			},
		},
		PullRequests: []*gh.PullRequest{},
	}
	if p.HeadRepo == repo { // GitHub lists none from a fork
		brief := &gh.Repository{ID: &repo.ID, Name: new(repo.name), URL: new(repo.apiURL())}
		j.PullRequests = append(j.PullRequests, &gh.PullRequest{
			ID: &p.pullID, Number: &p.Number, URL: new(p.pullURL()),
			Head: &gh.PullRequestBranch{Ref: &p.Head, SHA: &c.sha, Repo: brief},
			Base: &gh.PullRequestBranch{Ref: &p.Base, SHA: &p.baseSHA, Repo: brief},
		})
	}
	return j
}
