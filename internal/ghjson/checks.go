package ghjson

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// CheckRun is one check's result on a commit.
type CheckRun struct {
	ID          int64     `json:"id"`
	Name        string    `json:"name"`
	HeadSHA     string    `json:"head_sha"`
	Status      string    `json:"status"`
	Conclusion  string    `json:"conclusion"` // empty until it is completed
	HTMLURL     string    `json:"html_url"`
	CompletedAt time.Time `json:"completed_at"`
	Output      struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
		Text    string `json:"text"`
	} `json:"output"`
}

// Failed reports whether the check failed or timed out.
func (r CheckRun) Failed() bool { return r.Conclusion == "failure" || r.Conclusion == "timed_out" }

// Check returns the run in Reprise's terms.
func (r CheckRun) Check() resume.Check {
	return resume.Check{
		ID: r.ID, JobID: jobAt(r.HTMLURL), Name: Storable(r.Name), HeadSHA: Storable(r.HeadSHA),
		Output: paragraphs(r.Output.Title, r.Output.Summary, r.Output.Text),
	}
}

// Status is what a CI service has said of a commit.
type Status struct {
	ID          int64     `json:"id"`
	SHA         string    `json:"sha"` // the API has it once, beside the list
	Context     string    `json:"context"`
	State       string    `json:"state"` // pending, success, failure or error
	Description string    `json:"description"`
	TargetURL   string    `json:"target_url"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// Failed reports whether the service says that the commit is bad, or could not tell.
func (s Status) Failed() bool { return s.State == "failure" || s.State == "error" }

// Check returns the status as a check that has no id.
func (s Status) Check() resume.Check {
	return resume.Check{JobID: jobAt(s.TargetURL), Name: Storable(s.Context), HeadSHA: Storable(s.SHA), Output: paragraphs(s.Description, s.TargetURL)}
}

var jobPage = regexp.MustCompile(`/actions/runs/\d+/job/(\d{1,18})\b`)

// jobAt returns the id of the Actions job that a page shows, or 0.
func jobAt(page string) (id int64) {
	if match := jobPage.FindStringSubmatch(page); match != nil {
		id, _ = strconv.ParseInt(match[1], 10, 64) // it has 18 digits at most
	}
	return id
}

func paragraphs(texts ...string) string {
	return Storable(strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n"))
}
