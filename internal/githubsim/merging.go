package githubsim

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// MergeRules are what a repository requires of a pull request. A draft is never merged.
type MergeRules struct {
	Signatures      bool           // every commit is verified
	SignOff         bool           // every commit but a merge is signed off by its author or committer, as the DCO check has it
	Subjects        *regexp.Regexp // that the title, and every such commit's subject, must match
	ResolvedThreads bool
}

// RequireToMerge replaces the rules that Merge holds to.
func (r *Repo) RequireToMerge(rules MergeRules) {
	defer r.sim.change()()
	r.rules.merge = rules
}

// SwitchOffDrafts makes the API refuse to open one, as on some plans.
func (r *Repo) SwitchOffDrafts() {
	defer r.sim.change()()
	r.rules.noDrafts = true
}

// MarkReady ends a draft.
func (p *PullRequest) MarkReady(by *User) {
	defer p.sim().change()()
	p.Draft, p.updatedAt = false, p.sim().stamp()
	p.emit(by, payload{Action: "ready_for_review"})
}

func (p *PullRequest) brokenRules() error {
	rules := p.Repo.rules.merge
	var broken []error
	breaks := func(does bool, format string, args ...any) {
		if does {
			broken = append(broken, fmt.Errorf(format, args...))
		}
	}
	breaks(p.Draft, "it is still a draft")
	breaks(rules.Subjects != nil && !rules.Subjects.MatchString(p.title), "the title %q does not match", p.title)
	for _, top := range p.threads() {
		breaks(rules.ResolvedThreads && !top.resolved, "the thread of comment %d is not resolved", top.ID)
	}
	log, err := p.Repo.git("", "log", "-z", "--format=%H%n%P%n%an <%ae>%n%cn <%ce>%n%B", p.headSHA, "^refs/heads/"+p.Base)
	for _, entry := range strings.FieldsFunc(log, func(c rune) bool { return c == 0 }) {
		lines := strings.Split(entry, "\n")
		id, plain, message := lines[0], !strings.Contains(lines[1], " "), lines[4:]
		signedOff := slices.Contains(message, "Signed-off-by: "+lines[2]) || slices.Contains(message, "Signed-off-by: "+lines[3])
		breaks(rules.Signatures && !p.Repo.verified(id), "commit %s has no verified signature", id)
		breaks(rules.SignOff && plain && !signedOff, "commit %s is not signed off", id)
		breaks(rules.Subjects != nil && plain && !rules.Subjects.MatchString(message[0]), "the subject %q does not match", message[0])
	}
	return errors.Join(append(broken, err)...)
}

// mergeability is GitHub's last test merge.
type mergeability struct {
	of     [2]string // the head and the base's tip
	result *bool
}

// testMerge answers nil when first asked about a head and a base, as GitHub does while it works in the background.
func (p *PullRequest) testMerge() *bool {
	if !p.open() {
		return nil
	}
	if of := [2]string{p.headSHA, p.Repo.BranchSHA(p.Base)}; of != p.mergeability.of {
		p.mergeability = mergeability{of: of}
	} else if p.mergeability.result == nil {
		_, err := p.Repo.git("", "merge-tree", "--write-tree", of[1], of[0])
		p.mergeability.result = new(err == nil)
	}
	return p.mergeability.result
}

// RequestedReviewers returns the logins, and the teams' slugs, whose review was requested.
func (p *PullRequest) RequestedReviewers() []string {
	defer p.sim().lock()()
	return slices.Clone(p.requested)
}

// requestReviewers takes all of the names or none. Every team counts as a collaborator.
func requestReviewers(c *call) reply {
	var want gh.ReviewersRequest
	if refused := c.decode(&want); refused != nil {
		return refused
	}
	for _, login := range want.Reviewers {
		if user := c.sim.findUser(login); user == nil || c.repo.roles[user] == None {
			return &refusal{status: http.StatusUnprocessableEntity, message: "Reviews may only be requested from collaborators. " +
				"One or more of the users or teams you specified is not a collaborator of the " + c.repo.fullName() + " repository."}
		}
	}
	pull := c.issue.pull
	pull.requested = slices.Compact(slices.Sorted(slices.Values(slices.Concat(pull.requested, want.Reviewers, want.TeamReviewers))))
	return created(pull.json())
}

// signature stands in for GitHub's: it covers the whole commit, and no copy keeps it.
func (r *Repo) signature(commit string) string {
	return fmt.Sprintf("gpgsig -----BEGIN PGP SIGNATURE-----\n \n %x\n -----END PGP SIGNATURE-----\n", sha256.Sum256([]byte(r.sim.App.ClientSecret+commit)))
}

var signatureHeader = regexp.MustCompile(`(?m)^gpgsig .*\n( .*\n)*`)

func (r *Repo) verified(id string) bool {
	raw, _ := r.git("", "cat-file", "commit", id) // what is not there is not verified
	header := signatureHeader.FindString(raw)
	return header == r.signature(strings.Replace(raw, header, "", 1))
}

// createCommit signs a commit only if the request names nobody.
func createCommit(c *call) reply {
	var want struct {
		Message, Tree     string
		Parents           []string
		Author, Committer *gh.CommitAuthor
	}
	if refused := c.decode(&want); refused != nil {
		return refused
	}
	if kind, _ := c.repo.gitWord("cat-file", "-t", "--", want.Tree); kind != "tree" {
		return &refusal{status: http.StatusUnprocessableEntity, message: "Tree SHA does not exist"}
	}
	link := func(kind, sha string) *gitLinkJSON {
		return &gitLinkJSON{sha, c.repo.apiURL() + "/git/" + kind + "/" + sha, c.repo.webURL() + "/commit/" + sha}
	}
	j := commitJSON{Message: want.Message, Tree: link("trees", want.Tree), Parents: []*gitLinkJSON{}}
	header, now := "tree "+want.Tree+"\n", c.sim.stamp()
	for _, parent := range want.Parents {
		if kind, _ := c.repo.gitWord("cat-file", "-t", "--", parent); kind != "commit" {
			return &refusal{status: http.StatusUnprocessableEntity, message: "Parent SHA does not exist or is not a commit object"}
		}
		header, j.Parents = header+"parent "+parent+"\n", append(j.Parents, link("commits", parent))
	}
	bot, host := c.sim.Bot, strings.Split(c.Host, ":")[0]
	j.Author = cmp.Or(want.Author, &gh.CommitAuthor{Name: &bot.Login, Email: new(fmt.Sprintf("%d+%s@users.noreply.%s", bot.ID, bot.Login, host))})
	j.Committer = cmp.Or(want.Committer, want.Author, &gh.CommitAuthor{Name: new("GitHub"), Email: new("noreply@" + host)})
	j.Author.Date, j.Committer.Date = timestamp(now), timestamp(now)
	header += fmt.Sprintf("author %s <%s> %d +0000\ncommitter %s <%s> %[3]d +0000\n", j.Author.GetName(), j.Author.GetEmail(), now.Unix(), j.Committer.GetName(), j.Committer.GetEmail())
	if j.Verification.Reason = "unsigned"; want.Author == nil && want.Committer == nil {
		header += c.repo.signature(header + "\n" + want.Message)
		j.Verification.Verified, j.Verification.Reason = true, "valid"
	}
	sha, err := c.repo.git(header+"\n"+want.Message, "hash-object", "-t", "commit", "-w", "--stdin")
	if err != nil {
		return invalid(detail{Code: "custom", Message: err.Error()})
	}
	j.gitLinkJSON = *link("commits", strings.TrimSpace(sha))
	j.NodeID = "C_" + j.SHA
	return created(j)
}

type gitLinkJSON struct {
	SHA     string `json:"sha"`
	URL     string `json:"url"`
	HTMLURL string `json:"html_url"`
}

type commitJSON struct {
	gitLinkJSON
	NodeID       string           `json:"node_id"`
	Author       *gh.CommitAuthor `json:"author"`
	Committer    *gh.CommitAuthor `json:"committer"`
	Message      string           `json:"message"`
	Tree         *gitLinkJSON     `json:"tree"`
	Parents      []*gitLinkJSON   `json:"parents"`
	Verification struct {
		Verified   bool   `json:"verified"`
		Reason     string `json:"reason"`
		Signature  null   `json:"signature"`
		Payload    null   `json:"payload"`
		VerifiedAt null   `json:"verified_at"`
	} `json:"verification"`
}
