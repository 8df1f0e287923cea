// Package checks finds out how CI judged a commit, and why.
package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// Reader reads one repository's checks.
type Reader struct {
	GitHub *github.Client
	Repo   github.Repo
	Mask   func(string) string // hides secrets
}

// Result is a check run or a commit status.
type Result struct {
	resume.Check
	State  string // as GitHub words it, such as success or in_progress
	Failed bool
}

// On lists the checks of a commit, the failed ones first. An App that may not read statuses does without.
func (r Reader) On(ctx context.Context, sha string) (results []Result, err error) {
	runs, err := r.GitHub.CheckRuns(ctx, r.Repo, sha)
	if err != nil {
		return nil, err
	}
	statuses, err := r.GitHub.PollStatuses(ctx, r.Repo, sha, "")
	if _, permanent := github.Permanent(err); err != nil && !permanent {
		return nil, err
	}
	for _, run := range runs {
		results = append(results, Result{run.Value.Check(), cmp.Or(run.Value.Conclusion, run.Value.Status), run.Value.Failed()})
	}
	for _, status := range statuses.Items {
		results = append(results, Result{status.Value.Check(), status.Value.State, status.Value.Failed()})
	}
	passed := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Failed })
	return append(slices.DeleteFunc(results, func(r Result) bool { return !r.Failed }), passed...), nil
}

// ErrNoLog means that GitHub has no log for a job. It may have one a moment later.
var ErrNoLog = errors.New("GitHub has no log for the job")

// Explain adds a check's annotations and its job's log to its output, all masked and within limit
// bytes, and says if that leaves nothing to go on. With an error that may pass, the check has the rest.
func (r Reader) Explain(ctx context.Context, check resume.Check, limit int) (resume.Check, error) {
	remarks, remarksErr := r.annotations(ctx, check)
	log, logErr := r.log(ctx, check, limit*3/4)
	said := clip.Head(r.Mask(strings.TrimSpace(remarks+check.Output)), limit-len(log)-len("\n\n"))
	check.Output = strings.TrimSpace(said + "\n\n" + log)

	isStatus := check.ID == 0
	if log == "" && (said == "" || isStatus && isStock(said)) {
		check.Unexplained = whyUnexplained(isStatus, cmp.Or(logErr, remarksErr))
	}
	return check, errors.Join(passing(remarksErr), passing(logErr))
}

func passing(err error) error {
	if _, permanent := github.Permanent(err); permanent {
		return nil
	}
	return err
}

func whyUnexplained(isStatus bool, err error) string {
	switch {
	case github.CauseOf(err) == github.MissingPermission:
		return "its log cannot be read until the App has the Actions permission"
	case errors.Is(err, ErrNoLog):
		return "GitHub has no log for it"
	case err != nil:
		return "GitHub did not hand over its log"
	case isStatus:
		return "its log is with the service that ran it"
	default:
		return "it has no output and no log"
	}
}

// exitOnly is the one annotation that Actions always makes.
var exitOnly = regexp.MustCompile(`^Process completed with exit code \d+\.?$`)

func (r Reader) annotations(ctx context.Context, check resume.Check) (string, error) {
	if check.ID == 0 {
		return "", nil
	}
	annotations, err := r.GitHub.Annotations(ctx, r.Repo, check.ID)
	var text strings.Builder
	for _, a := range annotations {
		// A job's warnings are mostly about its runner and its actions.
		if !exitOnly.MatchString(a.Message) && (check.JobID == 0 || a.Level == "failure") {
			fmt.Fprintf(&text, "%s:%d: %s\n", a.Path, a.StartLine, printable(a.Message))
		}
	}
	return text.String(), err
}

func (r Reader) log(ctx context.Context, check resume.Check, limit int) (string, error) {
	if check.JobID == 0 {
		return "", nil
	}
	job, err := r.GitHub.Job(ctx, r.Repo, check.JobID)
	if err != nil || job.HeadSHA != check.HeadSHA { // a status may link to any job
		return "", err
	}
	log, err := r.GitHub.JobLog(ctx, r.Repo, check.JobID)
	if github.IsNotFound(err) {
		return "", ErrNoLog
	}
	if err != nil {
		return "", err
	}
	heading := "The end of its log:"
	for _, step := range job.Steps {
		if step.Conclusion == "failure" {
			heading = fmt.Sprintf("Its step %.100q failed. From the log:", r.Mask(step.Name))
			break
		}
	}
	excerpt := failedSteps(r.Mask(printable(log)), limit-len(heading)-len(fenced(""))-1)
	if excerpt == "" {
		return "", nil
	}
	return heading + "\n" + fenced(excerpt), nil
}

// stock is what services say of any failure, such as "Your tests failed on CircleCI" or "Build #7 failed (2 minutes)".
var stock = regexp.MustCompile(`(?i)https?://\S+|#\d+|\b(exit code \d+|\d+ ?(s|m|h|sec|min|seconds?|minutes?|hours?)|` +
	`an?|the|this|your|of|on|in|to|due|with|after|has|have|is|was|be|not|could|cannot|looks|like|there|something|wrong|see|details|` +
	`ci|build|built|checks?|commit|deploy|deployment|jobs?|pipeline|process|run|tests?|completed?|error(ed)?|fail(s|ed|ing|ure)?|` +
	`appveyor|bitrise|buildkite|circleci|drone|gitlab|jenkins|semaphore|teamcity|travis)\b|[^\pL\pN]`)

func isStock(description string) bool { return stock.ReplaceAllString(description, "") == "" }
