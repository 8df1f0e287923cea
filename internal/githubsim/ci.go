package githubsim

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
	"github.com/gorilla/mux"
)

// Step is one step of an Actions job.
type Step struct {
	Name, Command string
	Output        string
	ExitCode      int
}

type job struct {
	id    int64 // not its check run's
	steps []Step
}

// CompleteJob reports an Actions job on the head commit. As on GitHub, its check run has no
// output, and one annotation for each failed step, which says only how that exited.
func (p *PullRequest) CompleteJob(name string, steps ...Step) {
	check := Check{Name: name, Conclusion: "success"}
	for _, step := range steps {
		if step.ExitCode != 0 {
			check.Conclusion = "failure"
			check.Annotations = append(check.Annotations, Annotation{Path: ".github", Line: 1, Message: step.exitMessage()})
		}
	}
	defer p.sim().change()()
	p.completeCheck(check, &job{id: p.sim().newID(), steps: steps})
}

func (s Step) exitMessage() string {
	return fmt.Sprintf("Process completed with exit code %d.", s.ExitCode)
}

func (c *checkRun) webURL() string {
	if c.job != nil {
		return fmt.Sprintf("%s/actions/runs/%d/job/%d", c.pull.Repo.webURL(), c.id, c.job.id)
	}
	return fmt.Sprintf("%s/runs/%d", c.pull.Repo.webURL(), c.id)
}

// log has a byte order mark, a time on each line, colours, and clean-up after the last step.
func (c *checkRun) log() string {
	lines := []string{"Current runner version: '2.330.0'", "##[group]Operating System", "Ubuntu", "##[endgroup]"}
	for _, step := range c.job.steps {
		lines = append(lines, "##[group]Run "+step.Command, "\x1b[36;1m"+step.Command+"\x1b[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]")
		if step.Output != "" {
			lines = append(lines, strings.Split(step.Output, "\n")...)
		}
		if step.ExitCode != 0 {
			lines = append(lines, "##[error]"+step.exitMessage())
		}
	}
	var log strings.Builder
	log.WriteString("\uFEFF")
	for _, line := range append(lines, "Post job cleanup.", "[command]/usr/bin/git version", "Cleaning up orphan processes") {
		fmt.Fprintf(&log, "%s %s\n", c.at.UTC().Format("2006-01-02T15:04:05.0000000Z"), line)
	}
	return log.String()
}

func (r *Repo) findJob(id int64) *checkRun {
	return find(r.checkRuns, func(run *checkRun) bool { return run.job != nil && run.job.id == id })
}

func getJob(c *call) reply {
	run := c.repo.findJob(c.id("id"))
	if run == nil {
		return notFound()
	}
	api, at := c.repo.apiURL(), timestamp(run.at)
	j := gh.WorkflowJob{
		ID: &run.job.id, NodeID: nodeID("CR", run.job.id), RunID: &run.id, RunURL: new(fmt.Sprintf("%s/actions/runs/%d", api, run.id)),
		URL: new(fmt.Sprintf("%s/actions/jobs/%d", api, run.job.id)), HTMLURL: new(run.webURL()), CheckRunURL: run.json().URL,
		Name: &run.Name, WorkflowName: new("CI"), HeadSHA: &run.sha, HeadBranch: &run.pull.Head, Status: new("completed"), Conclusion: &run.Conclusion,
		CreatedAt: at, StartedAt: at, CompletedAt: at, Labels: []string{"ubuntu-latest"},
		RunnerID: new(int64(1)), RunnerName: new("GitHub Actions 1"), RunnerGroupID: new(int64(0)), RunnerGroupName: new("GitHub Actions"),
	}
	for i, step := range run.job.steps {
		conclusion := "success"
		if step.ExitCode != 0 {
			conclusion = "failure"
		}
		j.Steps = append(j.Steps, &gh.TaskStep{Name: &step.Name, Number: new(int64(i + 1)), Status: new("completed"), Conclusion: &conclusion})
	}
	return ok(j)
}

// getJobLog redirects to another host's name, as GitHub does to its store.
func getJobLog(c *call) reply {
	if c.repo.findJob(c.id("id")) == nil {
		return notFound()
	}
	store := strings.Replace(c.sim.WebURL, "127.0.0.1", "localhost", 1)
	c.header.Set("Location", fmt.Sprintf("%sjob-logs/%d?sig=signed", store, c.id("id")))
	return &refusal{status: http.StatusFound}
}

func (s *Sim) serveJobLog(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	id, _ := strconv.ParseInt(mux.Vars(r)["id"], 10, 64) // zero names no job
	repo := find(s.repos, func(r *Repo) bool { return r.findJob(id) != nil })
	switch {
	case r.Header.Get("Authorization") != "":
		http.Error(w, "InvalidAuthenticationInfo", http.StatusUnauthorized)
	case repo == nil:
		http.Error(w, "BlobNotFound", http.StatusNotFound)
	default:
		_, _ = io.WriteString(w, repo.findJob(id).log()) // the client may have gone
	}
}

// Status is what a CI service says of a commit.
type Status struct {
	Context, State         string
	Description, TargetURL string
}

type commitStatus struct {
	Status
	id  int64
	sha string
	at  time.Time
}

type statusJSON struct {
	ID          int64         `json:"id"`
	NodeID      *string       `json:"node_id"`
	URL         string        `json:"url"`
	AvatarURL   null          `json:"avatar_url"`
	Context     string        `json:"context"`
	State       string        `json:"state"`
	Description *string       `json:"description"`
	TargetURL   *string       `json:"target_url"`
	CreatedAt   *gh.Timestamp `json:"created_at"`
	UpdatedAt   *gh.Timestamp `json:"updated_at"`
}

// StatusEvent is the top level of a status webhook, which names branches and no pull request.
type StatusEvent struct {
	statusJSON
	SHA      string       `json:"sha"`
	Branches []*gh.Branch `json:"branches"`
}

func (r *Repo) statusJSON(s *commitStatus) statusJSON {
	return statusJSON{
		ID: s.id, NodeID: nodeID("SC", s.id), URL: r.apiURL() + "/statuses/" + s.sha, Context: s.Context, State: s.State,
		Description: orNull(s.Description), TargetURL: orNull(s.TargetURL), CreatedAt: timestamp(s.at), UpdatedAt: timestamp(s.at),
	}
}

// SetStatus reports a status on the head commit, in place of any with the same context.
func (p *PullRequest) SetStatus(status Status) {
	s, repo := p.sim(), p.Repo
	defer s.change()()
	set := &commitStatus{Status: status, id: s.newID(), sha: p.headSHA, at: s.stamp()}
	repo.statuses = append(slices.DeleteFunc(repo.statuses, func(old *commitStatus) bool { return old.sha == set.sha && old.Context == set.Context }), set)
	event := &StatusEvent{statusJSON: repo.statusJSON(set), SHA: set.sha, Branches: []*gh.Branch{}}
	names, _ := repo.git("", "branch", "--format=%(refname:short)", "--contains", set.sha) // none has a fork's commit
	for _, name := range strings.Fields(names) {
		event.Branches = append(event.Branches, &gh.Branch{Name: &name, Commit: &gh.RepositoryCommit{SHA: new(repo.BranchSHA(name))}})
	}
	repo.emit("status", s.account("ci[bot]", "Bot"), payload{StatusEvent: event})
}

// commit returns the commit that the path names by its id or its branch.
func (c *call) commit() (string, *refusal) {
	sha, err := c.repo.gitWord("rev-parse", "--verify", "--end-of-options", c.text("ref")+"^{commit}")
	if err != nil {
		return "", invalid(detail{Code: "custom", Message: "No commit found for SHA: " + c.text("ref")})
	}
	return sha, nil
}

func getCombinedStatus(c *call) reply {
	sha, refused := c.commit()
	if refused != nil {
		return notFound()
	}
	statuses := filter(c.repo.statuses, func(s *commitStatus) bool { return s.sha == sha })
	has := func(states ...string) bool {
		return slices.ContainsFunc(statuses, func(s *commitStatus) bool { return slices.Contains(states, s.State) })
	}
	state := "success"
	if has("failure", "error") {
		state = "failure"
	} else if len(statuses) == 0 || has("pending") {
		state = "pending"
	}
	commit := c.repo.apiURL() + "/commits/" + sha
	return ok(struct {
		State      string       `json:"state"`
		SHA        string       `json:"sha"`
		TotalCount int          `json:"total_count"`
		Statuses   []statusJSON `json:"statuses"`
		Repository *repoJSON    `json:"repository"`
		CommitURL  string       `json:"commit_url"`
		URL        string       `json:"url"`
	}{state, sha, len(statuses), page(c, statuses, c.repo.statusJSON), c.repo.json(), commit, commit + "/status"})
}
