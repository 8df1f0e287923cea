package reading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/checks"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxListedChecks = 40
	maxCheckBytes   = 32 << 10

	// A prompt has the evidence of a few failed checks, and the names of more.
	explainedInPrompt = 3
	promptCheckBytes  = 12 << 10
)

// Pull returns the number of the task's pull request, or 0.
func (r *Reader) Pull() int {
	if r.Task.IsPull {
		return cmp.Or(r.Task.Work.PullNumber, r.Task.Number)
	}
	return r.Task.Work.PullNumber
}

func (r *Reader) checksIn(repo github.Repo) checks.Reader {
	return checks.Reader{GitHub: r.GitHub, Repo: repo, Mask: r.Mask}
}

func (r *Reader) checksOf(ctx context.Context, repo github.Repo, number int) (github.PullRequest, []checks.Result, error) {
	pull, err := r.GitHub.PullRequest(ctx, repo, number)
	if err != nil {
		return pull, nil, err
	}
	results, err := r.checksIn(repo).On(ctx, pull.Head.SHA)
	return pull, results, err
}

// Check returns the output and the log of one check on the task's pull request.
func (r *Reader) Check(ctx context.Context, name string) (string, error) {
	if r.Pull() == 0 {
		return "", errors.New("this task has no pull request yet, so it has no checks")
	}
	return r.fromGitHub(ctx, func(ctx context.Context) (string, error) {
		_, results, err := r.checksOf(ctx, r.own, r.Pull())
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(results, func(result checks.Result) bool { return strings.EqualFold(result.Name, strings.TrimSpace(name)) })
		if i < 0 {
			return "", fmt.Errorf("pull request #%d has no check named %.100q.\n\n%s", r.Pull(), name, r.list(results))
		}
		check, err := r.checksIn(r.own).Explain(ctx, results[i].Check, maxCheckBytes)
		if err != nil && !errors.Is(err, checks.ErrNoLog) {
			return "", err
		}
		if !results[i].Failed {
			check.Unexplained = ""
		}
		text, _ := r.show([]resume.Comment{check.Note(outcome(results[i]))})
		return text, nil
	})
}

func outcome(result checks.Result) string {
	switch {
	case result.Failed:
		return "failed"
	case result.State == "success":
		return "passed"
	default:
		return "is " + strings.ReplaceAll(result.State, "_", " ")
	}
}

func (r *Reader) checkList(ctx context.Context, repo github.Repo, number int) (string, error) {
	_, results, err := r.checksOf(ctx, repo, number)
	if reason, permanent := github.Permanent(err); permanent {
		return "Its checks cannot be read: " + reason + ".", nil
	}
	return r.list(results), err
}

func (r *Reader) list(results []checks.Result) string {
	if len(results) == 0 {
		return "It has no checks."
	}
	var all resume.Comment
	for _, result := range results[:min(len(results), maxListedChecks)] {
		lines := all.Body
		all = resume.Check{Name: result.Name, HeadSHA: result.HeadSHA}.Note(outcome(result))
		all.Body = lines + all.Body + "\n"
	}
	text, _ := r.show([]resume.Comment{all})
	return paragraphs(fmt.Sprintf("Its checks, %d in all, the failed ones first:", len(results)), text)
}

// FailedChecks returns notes for a prompt on the checks that fail on the task's open pull request,
// but for those that its record tells of.
func (r *Reader) FailedChecks(ctx context.Context, record []resume.Comment) (notes []resume.Comment, err error) {
	if r.Pull() == 0 {
		return nil, nil
	}
	ctx = r.allowance.Bind(ctx)
	pull, results, err := r.checksOf(ctx, r.own, r.Pull())
	if err != nil || pull.State != "open" {
		return nil, err
	}
	for _, result := range results {
		check := resume.Check{Name: result.Name, HeadSHA: result.HeadSHA}
		news := check.Note("failed")
		told := slices.ContainsFunc(record, func(c resume.Comment) bool { return c.Author == news.Author && strings.HasPrefix(c.Body, news.Body) })
		if !result.Failed || told || len(notes) == maxListedChecks {
			continue
		}
		if len(notes) < explainedInPrompt {
			check, _ = r.checksIn(r.own).Explain(ctx, result.Check, promptCheckBytes) // the note says what is missing
		}
		notes = append(notes, check.Note("failed"))
	}
	return notes, nil
}
