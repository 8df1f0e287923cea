package githubsim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v60/github"
)

// Reviews returns the submitted reviews, oldest first.
func (p *PullRequest) Reviews() []*Review {
	defer p.sim().lock()()
	return slices.Clone(p.reviews)
}

// Text returns the review's verdict and its summary.
func (r *Review) Text() (Verdict, string) {
	defer r.pull.sim().lock()()
	return r.verdict, r.body
}

// Place returns the file and the line of a comment on a diff.
func (c *Comment) Place() (path string, line int) { return c.place.Path, c.place.Line }

// unprocessable is the refusal of a review, whose errors are plain strings and name no comment.
func unprocessable(why string) reply {
	return result{http.StatusUnprocessableEntity, struct {
		Message string   `json:"message"`
		Errors  []string `json:"errors"`
		Docs    string   `json:"documentation_url"`
	}{"Unprocessable Entity", []string{why}, "https://docs.github.com/rest"}}
}

// createReview takes a review whole or not at all.
func createReview(c *call) reply {
	var want gh.PullRequestReviewRequest
	if refused := cmp.Or(c.decode(&want), checkLength(want.GetBody())); refused != nil {
		return refused
	}
	pull := c.issue.pull
	commit := cmp.Or(want.GetCommitID(), pull.headSHA)
	verdict := map[string]Verdict{"COMMENT": Commented, "APPROVE": Approved, "REQUEST_CHANGES": ChangesRequested}[want.GetEvent()]
	switch _, err := c.repo.git("", "merge-base", "--is-ancestor", commit, pull.headSHA); {
	case c.issue.locked:
		return forbidden("Unable to create comment because issue is locked.")
	case err != nil:
		return unprocessable("The commitOID is not part of the pull request")
	case verdict == "", verdict != Approved && want.GetBody() == "":
		return unprocessable("A submitted review needs an event and a body")
	case verdict != Commented && pull.Author == c.sim.Bot:
		return unprocessable("Can not approve your own pull request")
	case slices.ContainsFunc(want.Comments, func(draft *gh.DraftReviewComment) bool { return !pull.shows(commit, draft) }):
		return unprocessable("Line could not be resolved")
	}
	review := pull.submitReview(c.sim.Bot, verdict, want.GetBody())
	review.commitID = commit
	for _, draft := range want.Comments {
		review.add(DiffComment{Path: draft.GetPath(), Line: draft.GetLine(), Body: draft.GetBody()})
	}
	return ok(review.json())
}

var diffLandmark = regexp.MustCompile(`(?m)^(?:\+\+\+ (?:b/)?([^\t\n]*)|@@ -\S+ \+(\d+)(?:,(\d+))? @@)`)

// shows reports whether one hunk of the diff has all the lines of a comment.
func (p *PullRequest) shows(commit string, draft *gh.DraftReviewComment) bool {
	base := p.baseSHA
	if p.open() {
		base = p.Repo.BranchSHA(p.Base)
	}
	diff, _ := p.Repo.git("", "-c", "core.quotePath=false", "diff", "-M", base+"..."+commit) // without one, nothing is shown
	var path string
	for _, match := range diffLandmark.FindAllStringSubmatch(diff, -1) {
		path = cmp.Or(match[1], path)
		first, err := strconv.Atoi(match[2])
		count, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		start, end := cmp.Or(draft.GetStartLine(), draft.GetLine()), draft.GetLine()
		if err == nil && path == draft.GetPath() && first <= start && end < first+count && draft.GetStartLine() < end {
			return true
		}
	}
	return false
}
