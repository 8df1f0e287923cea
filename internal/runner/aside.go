package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/review"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

// aside is the purpose of a run that answers or reviews: one turn of a session that is never saved.
type aside struct {
	unsaved
	talk    *conversation
	subject workplace.Subject
	tree    *workplace.Throwaway // once it is open

	mu       sync.Mutex
	findings *resume.Findings
}

// asidesDir holds a folder for each such run, with its tree and its home, for as long as it lasts.
func (r *Runner) asidesDir() string { return filepath.Join(r.config.DataDir, "asides") }

func (r *Runner) planAside(ctx context.Context, x *execution, p *plan, occupant *agent.Agent) (err error) {
	p.task, p.scratch = p.task.SeenBy(p.run), filepath.Join(r.asidesDir(), p.run.ID)
	a := &aside{talk: r.newConversation(x, occupant, p.task, p.run)}
	if err := p.fetch(ctx, x, r.places); err != nil {
		return err
	}
	if a.subject, err = r.places.FindSubject(ctx, p.repo, x.board, p.task, *p.run.Aside); err != nil {
		return err
	}
	c := a.talk
	c.home, c.review = home(p.scratch), a.submit
	c.tools = slices.DeleteFunc(c.tools, func(tool string) bool { return !slices.Contains(readingTools, tool) })
	if p.run.Aside.Review != 0 && slices.Contains(occupant.Tools(gateway.ToolNames()...), gateway.SubmitReview) {
		c.tools = append(c.tools, gateway.SubmitReview)
	}
	if a.subject.Fork { // its words are posted without anyone's approval
		c.servers, c.reader = nil, r.newReader(x, p.task, nil)
	}
	p.purpose = a
	return nil
}

var readingTools = []string{gateway.ReadItem, gateway.SearchItems, gateway.ReadCheck, gateway.SearchAnswers}

func (r *Runner) planThrowaway(x *execution, p *plan, a *aside, run workplace.Run) error {
	if a.subject.Fork {
		run.Board, run.Occupant = workplace.Board{Board: x.board}, r.needsOf(a.talk.agent, nil)
	}
	run.Home = filepath.Join(p.scratch, managedHome)
	p.open = func(ctx context.Context) (_ workplace.Place, err error) {
		a.tree, err = r.places.OpenThrowaway(ctx, run, p.repo, a.subject, filepath.Join(p.scratch, "tree"))
		return a.tree, err
	}
	return errors.Join(folder.RemoveAll(p.scratch), os.MkdirAll(run.Home, 0o700))
}

// pursue takes the final message for the review of an agent that has submitted none.
func (a *aside) pursue(ctx context.Context, place workplace.Place) (bool, error) {
	_, err := a.talk.pursue(ctx, place)
	a.mu.Lock()
	defer a.mu.Unlock()
	report := a.talk.x.report
	report.Summary = report.public(report.Summary)
	if a.findings == nil && a.talk.run.Aside.Review != 0 && err == nil && report.Summary != "" {
		a.findings, report.Summary = &resume.Findings{Commit: a.tree.Head(), Body: report.Summary}, ""
	}
	if f := a.findings; f != nil {
		f.Body = report.public(f.Body)
		for i, c := range f.Comments {
			f.Comments[i].Path, f.Comments[i].Body = report.public(c.Path), report.public(c.Body)
		}
	}
	report.Findings = a.findings
	return false, err
}

// submit answers submit_review. The review stays here until the run ends, since a run that is interrupted begins anew.
func (a *aside) submit(ctx context.Context, given resume.Findings) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	given.Commit = a.tree.Head()
	checked, err := review.Check(ctx, given, func(ctx context.Context, path string) (string, error) {
		patch, err := a.tree.Patch(ctx, path)
		if err != nil { // the comment goes into the body
			a.talk.x.report.tellOperator("A file's diff could not be read", err)
		}
		return patch, ctx.Err()
	})
	if err != nil {
		return "", err
	}
	a.findings = &checked
	return review.Receipt(checked), nil
}
