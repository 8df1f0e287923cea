package githubsim

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// maxInlineFile is the size past which GitHub leaves a file's content out.
const maxInlineFile = 1 << 20

func getRepo(c *call) reply { return ok(c.repo.json()) }

func getPermission(c *call) reply {
	user := c.sim.findUser(c.text("login"))
	if user == nil {
		return notFound()
	}
	role := c.repo.roleOf(user)
	level := map[Role]string{None: "none", Read: "read", Triage: "read", Write: "write", Maintain: "write", Admin: "admin"}[role]
	j := c.sim.userJSON(user)
	j.RoleName, j.Permissions = new(string(role)), role.json()
	return ok(struct {
		Permission string   `json:"permission"`
		RoleName   Role     `json:"role_name"`
		User       *gh.User `json:"user"`
	}{level, role, j})
}

func getFile(c *call) reply {
	name, ref := c.text("path"), cmp.Or(c.query("ref"), DefaultBranch)
	sha, err := c.repo.gitWord("rev-parse", "--verify", "--end-of-options", ref+":"+name)
	if err != nil {
		return notFound()
	}
	content, err := c.repo.git("", "cat-file", "blob", sha)
	if err != nil {
		return ok([]struct{}{}) // a folder, whose entries the stand-in does not list
	}
	escaped := (&url.URL{Path: name}).EscapedPath()
	api, blob, web := c.repo.apiURL()+"/contents/"+escaped, c.repo.apiURL()+"/git/blobs/"+sha, c.repo.webURL()+"/blob/"+ref+"/"+escaped
	file := gh.RepositoryContent{
		Type: new("file"), Name: new(path.Base(name)), Path: &name, SHA: &sha, Size: new(len(content)),
		URL: &api, GitURL: &blob, HTMLURL: &web, DownloadURL: &web, Encoding: new("none"), Content: new(""),
	}
	if len(content) <= maxInlineFile {
		file.Encoding, file.Content = new("base64"), new(base64.StdEncoding.EncodeToString([]byte(content))+"\n")
	}
	return ok(struct {
		gh.RepositoryContent
		Links map[string]string `json:"_links"`
	}{file, map[string]string{"self": api, "git": blob, "html": web}})
}

func (c *call) checkRun() *checkRun {
	return find(c.repo.checkRuns, func(run *checkRun) bool { return run.id == c.id("id") })
}

func getCheckRun(c *call) reply {
	if run := c.checkRun(); run != nil {
		return ok(run.json())
	}
	return notFound()
}

func listCheckRuns(c *call) reply {
	sha, refused := c.commit()
	if refused != nil {
		return refused
	}
	var runs []*checkRun // the latest of each name
	for _, run := range filter(c.repo.checkRuns, func(run *checkRun) bool { return run.sha == sha }) {
		runs = append(filter(runs, func(earlier *checkRun) bool { return earlier.Name != run.Name }), run)
	}
	return ok(struct {
		TotalCount int             `json:"total_count"`
		CheckRuns  []*checkRunJSON `json:"check_runs"`
	}{len(runs), page(c, runs, (*checkRun).json)})
}

func listAnnotations(c *call) reply {
	run := c.checkRun()
	if run == nil {
		return notFound()
	}
	type annotationJSON struct {
		gh.CheckRunAnnotation
		BlobHref    string `json:"blob_href"`
		StartColumn null   `json:"start_column"`
		EndColumn   null   `json:"end_column"`
		Title       null   `json:"title"`
		RawDetails  null   `json:"raw_details"`
	}
	return ok(page(c, run.Annotations, func(a Annotation) annotationJSON {
		return annotationJSON{
			CheckRunAnnotation: gh.CheckRunAnnotation{Path: &a.Path, StartLine: &a.Line, EndLine: &a.Line, AnnotationLevel: new("failure"), Message: &a.Message},
			BlobHref:           fmt.Sprintf("%s/blob/%s/%s", c.repo.webURL(), run.sha, a.Path),
		}
	}))
}

func getPull(c *call) reply {
	j := c.issue.pull.json()
	if j.Mergeable = c.issue.pull.testMerge(); j.Mergeable != nil {
		j.MergeableState = map[bool]string{true: "clean", false: "dirty"}[*j.Mergeable]
	}
	return ok(j)
}

func listPulls(c *call) reply {
	head := c.query("head")
	pulls := filter(c.repo.pulls(), func(p *PullRequest) bool {
		owner, branch, filtered := strings.Cut(head, ":") // GitHub ignores a head without an owner
		return c.wantsState(p.Issue) && (!filtered || (strings.EqualFold(owner, p.HeadRepo.Owner.Login) && branch == p.Head))
	})
	slices.Reverse(pulls)
	return ok(page(c, pulls, (*PullRequest).json))
}

func createPull(c *call) reply {
	var want gh.NewPullRequest
	if refused := cmp.Or(c.decode(&want), checkLength(want.GetBody())); refused != nil {
		return refused
	}
	if want.GetTitle() == "" {
		return invalid(detail{Code: "missing_field", Field: "title"})
	}
	if want.GetDraft() && c.repo.rules.noDrafts {
		return invalid(detail{Code: "custom", Message: "Draft pull requests are not supported in this repository."})
	}
	head := strings.TrimPrefix(want.GetHead(), c.repo.Owner.Login+":")
	if c.repo.BranchSHA(head) == "" {
		return invalid(detail{Code: "invalid", Field: "head"})
	}
	pull, err := c.repo.openPullRequest(c.sim.Bot, NewPullRequest{
		Title: want.GetTitle(), Body: want.GetBody(), Base: want.GetBase(), Draft: want.GetDraft(),
		Head: head,
	})
	if err != nil {
		return invalid(detail{Code: "custom", Message: err.Error()})
	}
	return created(pull.json())
}

func editPull(c *call) reply {
	if refused := editItem(c); refused != nil {
		return refused
	}
	return getPull(c)
}

func editIssue(c *call) reply {
	if refused := editItem(c); refused != nil {
		return refused
	}
	return getIssue(c)
}

func editItem(c *call) *refusal {
	want := struct{ Title, Body, State string }{Title: c.issue.title, Body: c.issue.body}
	if refused := cmp.Or(c.decode(&want), checkLength(want.Body)); refused != nil {
		return refused
	}
	if want.Title != c.issue.title || want.Body != c.issue.body {
		c.issue.edit(c.sim.Bot, want.Title, want.Body)
	}
	if want.State == "closed" {
		c.issue.close(c.sim.Bot)
	}
	return nil
}

func listReviews(c *call) reply { return ok(page(c, c.issue.pull.reviews, (*Review).json)) }

func getReview(c *call) reply {
	if review := find(c.issue.pull.reviews, func(r *Review) bool { return r.ID == c.id("id") }); review != nil {
		return c.withHTML(review.json(), review.body)
	}
	return notFound()
}
