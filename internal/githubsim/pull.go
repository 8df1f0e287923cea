package githubsim

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// PullRequest is a pull request. Its conversation, labels and state are its Issue's.
type PullRequest struct {
	*Issue
	HeadRepo   *Repo
	Head, Base string // branches
	Draft      bool

	pullID           int64
	headSHA, baseSHA string
	mergeSHA         string
	mergedBy         *User
	reviews          []*Review
	requested        []string
	mergeability     mergeability
}

// NewPullRequest describes a pull request to open.
type NewPullRequest struct {
	Title, Body string
	Head        string
	HeadRepo    *Repo  // a fork; default the repository itself
	Base        string // default DefaultBranch
	Draft       bool
}

// OpenPullRequest opens a pull request from a branch that has commits of its own.
func (r *Repo) OpenPullRequest(by *User, p NewPullRequest) (*PullRequest, error) {
	defer r.sim.change()()
	return r.openPullRequest(by, p)
}

func (r *Repo) openPullRequest(by *User, p NewPullRequest) (*PullRequest, error) {
	pull := &PullRequest{HeadRepo: cmp.Or(p.HeadRepo, r), Head: p.Head, Base: cmp.Or(p.Base, DefaultBranch), Draft: p.Draft}
	pull.headSHA, pull.baseSHA = pull.HeadRepo.BranchSHA(pull.Head), r.BranchSHA(pull.Base)
	if pull.headSHA == "" || pull.baseSHA == "" {
		return nil, errors.New("the head or base branch does not exist")
	}
	for _, other := range r.pulls() {
		if other.open() && other.HeadRepo == pull.HeadRepo && other.Head == pull.Head && other.Base == pull.Base {
			return nil, fmt.Errorf("a pull request already exists for %s:%s", pull.HeadRepo.Owner.Login, pull.Head)
		}
	}
	if _, err := r.git("", "merge-base", "--is-ancestor", pull.headSHA, pull.baseSHA); err == nil {
		return nil, fmt.Errorf("no commits between %s and %s", pull.Base, pull.Head)
	}
	if err := pull.copyHead(r, len(r.issues)+1); err != nil {
		return nil, err
	}
	pull.Issue, pull.pullID = r.newIssue(by, p.Title, p.Body), r.sim.newID()
	pull.pull = pull
	pull.emit(by, payload{Action: "opened"})
	return pull, nil
}

func (p *PullRequest) copyHead(base *Repo, number int) error {
	_, err := base.git("", "fetch", "--quiet", p.HeadRepo.Dir(), fmt.Sprintf("+refs/heads/%s:refs/pull/%d/head", p.Head, number))
	return err
}

// PullRequests returns the pull requests, open or not, oldest first.
func (r *Repo) PullRequests() []*PullRequest {
	defer r.sim.lock()()
	return r.pulls()
}

func (r *Repo) pulls() []*PullRequest {
	return each(filter(r.issues, func(i *Issue) bool { return i.pull != nil }), func(i *Issue) *PullRequest { return i.pull })
}

// pushed brings up to date the open pull requests from the repository's branches.
func (r *Repo) pushed(by *User) error {
	for _, base := range r.sim.repos {
		for _, pull := range base.pulls() {
			if pull.HeadRepo != r || !pull.open() {
				continue
			}
			before, after := pull.headSHA, r.BranchSHA(pull.Head)
			switch after {
			case before:
			case "":
				pull.close(by)
			default:
				if err := pull.copyHead(base, pull.Number); err != nil {
					return err
				}
				pull.headSHA, pull.updatedAt = after, r.sim.stamp()
				pull.emit(by, payload{Action: "synchronize", Before: before, After: after})
			}
		}
	}
	return nil
}

// HeadSHA returns the commit at the pull request's head.
func (p *PullRequest) HeadSHA() string {
	defer p.sim().lock()()
	return p.headSHA
}

// Merged reports whether it was merged.
func (p *PullRequest) Merged() bool {
	defer p.sim().lock()()
	return p.mergedBy != nil
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

// Merge makes a merge commit on the base branch, and closes the issues that
// the description says it closes. A conflict is an error, and so is a broken rule.
func (p *PullRequest) Merge(by *User) error {
	defer p.sim().change()()
	if !p.open() {
		return fmt.Errorf("merging #%d: it is closed", p.Number)
	}
	if err := p.brokenRules(); err != nil {
		return fmt.Errorf("merging #%d: %w", p.Number, err)
	}
	sha, err := p.Repo.merge(p.Base, p.headSHA, fmt.Sprintf("Merge pull request #%d", p.Number))
	if err != nil {
		return err
	}
	p.mergeSHA, p.mergedBy = sha, by
	p.record(by, "merged", nil)
	p.close(by)
	for _, match := range closingKeyword.FindAllStringSubmatch(p.body, -1) {
		number, _ := strconv.Atoi(match[1]) // one too long to parse names no issue
		if issue := p.Repo.issue(number); issue != nil && p.Base == DefaultBranch {
			issue.close(by)
		}
	}
	return p.Repo.pushed(by)
}

// Verdict is a review's outcome.
type Verdict string

// The verdicts, as webhooks spell them.
const (
	Commented        Verdict = "commented"
	Approved         Verdict = "approved"
	ChangesRequested Verdict = "changes_requested"
)

// DiffComment describes a comment on one line of a diff.
type DiffComment struct {
	Path string
	Line int
	Body string
	Hunk string // default: a header for that line
}

// Review is a submitted review.
type Review struct {
	ID       int64
	Author   *User
	Comments []*Comment

	pull     *PullRequest
	verdict  Verdict
	body     string
	commitID string
	at       time.Time
}

// Review submits a review. It sends one webhook, and one more for each diff comment.
func (p *PullRequest) Review(by *User, verdict Verdict, body string, comments ...DiffComment) *Review {
	defer p.sim().change()()
	review := p.submitReview(by, verdict, body)
	for _, place := range comments {
		review.add(place)
	}
	return review
}

func (r *Review) add(place DiffComment) {
	place.Hunk = cmp.Or(place.Hunk, fmt.Sprintf("@@ -%d,0 +%[1]d,1 @@", place.Line))
	r.Comments = append(r.Comments, r.pull.post(&Comment{Author: r.Author, body: place.Body, review: r, place: place}))
}

func (p *PullRequest) submitReview(by *User, verdict Verdict, body string) *Review {
	review := &Review{ID: p.sim().newID(), Author: by, pull: p, verdict: verdict, body: body, commitID: p.headSHA, at: p.sim().stamp()}
	p.reviews, p.updatedAt = append(p.reviews, review), review.at
	p.Repo.emit("pull_request_review", by, payload{Action: "submitted", Review: review.webhookJSON(), PullRequest: p.json()})
	return review
}

// DiffComments returns every comment on the diff, oldest first.
func (p *PullRequest) DiffComments() []*Comment {
	defer p.sim().lock()()
	return p.comments(true)
}

// Check describes a finished check run.
type Check struct {
	Name                 string
	Conclusion           string // such as success or failure
	Title, Summary, Text string
	Annotations          []Annotation
}

// Annotation is a check's remark on one line.
type Annotation struct {
	Path    string
	Line    int
	Message string
}

type checkRun struct {
	Check
	job  *job // nil unless Actions ran it
	id   int64
	pull *PullRequest
	sha  string
	at   time.Time
}

// CompleteCheck reports a check run on the head commit, and returns its id.
func (p *PullRequest) CompleteCheck(check Check) int64 {
	defer p.sim().change()()
	return p.completeCheck(check, nil)
}

func (p *PullRequest) completeCheck(check Check, of *job) int64 {
	s := p.sim()
	run := &checkRun{Check: check, job: of, id: s.newID(), pull: p, sha: p.headSHA, at: s.stamp()}
	p.Repo.checkRuns = append(p.Repo.checkRuns, run)
	p.Repo.emit("check_run", s.account("github-actions[bot]", "Bot"), payload{Action: "completed", CheckRun: run.json()})
	return run.id
}
