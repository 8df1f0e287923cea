// Package trial takes a scratch repository on the real GitHub through the whole
// loop, with the demo's scripted agent and no model.
//
// The work is done by a throw-away server, so the install's own need not run
// and its database is left alone. Only the webhook's delivery goes to it.
package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/client"
	"github.com/reprise-bot/reprise/internal/demo"
	"github.com/reprise-bot/reprise/internal/doctor"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

const agentName = "reprise-trial"

// ErrDeclined means that the person did not agree, and that nothing was written.
var ErrDeclined = errors.New("nothing was written")

// Options are a trial's surroundings.
type Options struct {
	Config  config.Config
	Environ []string
	Repo    Name
	Agent   []string // the command that runs the demo's agent
	Version string

	// Confirm is asked once, before the first write.
	Confirm func(plan string) bool
	// Show hears of each step as it ends.
	Show func(doctor.Finding)
}

// Name is a repository's.
type Name struct{ Owner, Repo string }

var namePattern = regexp.MustCompile(`^(?:(?:https?|ssh)://[^/]+/|[\w-]+\.[\w.-]+/|git@[\w.-]+:)?([\w-]+)/([\w.-]+?)(?:\.git)?/?$`)

// ParseName reads OWNER/REPO, or a repository's address for the web or for git.
func ParseName(text string) (Name, error) {
	match := namePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || strings.Trim(match[2], ".") == "" {
		return Name{}, fmt.Errorf("%.80q is not a repository: write it as OWNER/REPO", text)
	}
	return Name{match[1], match[2]}, nil
}

type trial struct {
	Options
	findings []doctor.Finding

	server app.Scratch
	github *github.Client
	api    *client.Client
	app    github.App
	repo   github.Repo
	issue  github.Issue
	task   wire.TaskDetail // as last seen
}

// Run returns an error only if the trial could not begin or was declined. Once
// it has written anything it cleans up, even when ctx has ended.
func Run(ctx context.Context, opts Options) (Report, error) {
	dir, err := os.MkdirTemp("", "reprise-trial-")
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = folder.RemoveAll(dir) }()
	server, err := app.OpenScratch(ctx, withScriptedAgent(opts.Config, opts.Agent), dir, app.Options{Environ: opts.Environ})
	if err != nil {
		return Report{}, err
	}
	defer server.Close()
	t := &trial{Options: opts, server: server, github: server.GitHub()}

	if t.steps(ctx, step{"repository", t.findRepository}) && t.checkAccess(ctx) {
		err = t.whileServing(ctx, func(ctx context.Context) error {
			if !t.Confirm(t.plan()) {
				return ErrDeclined
			}
			t.steps(ctx, step{"issue", t.openIssue}, step{"delivery", t.awaitDelivery}, step{"question", t.awaitQuestion},
				step{"answer", t.answer}, step{"push", t.awaitPush}, step{"pull request", t.awaitPullRequest})
			t.showNotes()
			return nil
		})
		if errors.Is(err, ErrDeclined) {
			return Report{}, err
		} else if err != nil {
			t.note(doctor.NewFinding("server", doctor.Fault, err.Error(), "run bot doctor, and apply its fixes"))
		}
	}
	if t.issue.Number != 0 {
		t.steps(context.WithoutCancel(ctx), step{"clean-up", t.cleanUp})
	}
	return t.report(), nil
}

func withScriptedAgent(cfg config.Config, command []string) config.Config {
	cfg.Agents = maps.Clone(cfg.Agents)
	cfg.Agents[agentName] = config.Agent{Name: agentName, Start: command, Resume: command, Tools: demo.Tools()}
	return cfg
}

func (t *trial) plan() string {
	return fmt.Sprintf("As the App %s, this opens an issue in %s, comments on it, pushes two branches and opens a pull request.\n"+
		"It then closes both and deletes the branches. The closed items and Reprise's labels stay.\n"+
		"The repository's setup and verify commands run here, and its CI may run. No model is called.", t.app.Slug, t.repo)
}

// whileServing runs work against the throw-away server, and returns once that has stopped.
func (t *trial) whileServing(ctx context.Context, work func(context.Context) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ready, served := make(chan app.Started, 1), make(chan error, 1)
	go func() {
		defer stop()
		served <- t.server.Serve(ctx, listener, func(started app.Started) { ready <- started })
	}()
	select {
	case err := <-served:
		return err
	case started := <-ready:
		t.api = client.New(started.URL, t.server.Token())
		defer t.api.Close()
	}
	err = work(ctx)
	stop()
	return errors.Join(err, <-served)
}

// step returns what it saw hold. Its error is a failure, or else says what went wrong.
type step struct {
	name string
	take func(context.Context) (string, error)
}

// stepTimeout leaves room for the repository's setup command.
const stepTimeout = 10 * time.Minute

// failure is a step's error with its own remedy.
type failure struct {
	error
	fix     string
	passing bool // the later steps do not depend on this one
}

// steps takes them in order, as far as they hold.
func (t *trial) steps(ctx context.Context, steps ...step) (held bool) {
	held = true
	for _, s := range steps {
		if !held {
			t.note(doctor.NewFinding(s.name, doctor.Skipped, "an earlier step failed", ""))
			continue
		}
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		detail, err := s.take(stepCtx)
		cancel()
		if err == nil {
			t.note(doctor.NewFinding(s.name, doctor.OK, detail, ""))
			continue
		}
		f, ok := errors.AsType[failure](err)
		if !ok {
			f.fix = "mend that, or send the report below with a bug report"
		}
		held = f.passing && ctx.Err() == nil
		t.note(doctor.NewFinding(s.name, doctor.Fault, err.Error(), f.fix))
	}
	return held
}

func (t *trial) note(finding doctor.Finding) {
	finding.Detail = t.server.Redactor().String(finding.Detail)
	t.findings = append(t.findings, finding)
	t.Show(finding)
}

func (t *trial) findRepository(ctx context.Context) (_ string, err error) {
	t.repo = github.Repo{Owner: t.Repo.Owner, Name: t.Repo.Repo}
	if t.app, err = t.github.App(ctx); err != nil {
		return "", failure{error: err, fix: "run bot doctor, and apply its fixes"}
	}
	if !t.github.Serves(t.repo.Owner, t.Config.GitHub.AllowedAccounts) {
		return "", failure{error: fmt.Errorf("the server ignores %s", t.repo.Owner), fix: "add it to github.allowed_accounts"}
	}
	installation, err := t.github.InstallationOf(ctx, t.repo)
	if github.IsNotFound(err) {
		return "", failure{error: fmt.Errorf("the App is not installed on %s, or there is no such repository", t.repo), fix: "install it at " + t.app.InstallURL()}
	} else if err != nil {
		return "", err
	}
	t.repo.Installation = installation.ID
	found, err := patiently(ctx, func() (github.Repository, error) { return t.github.Repository(ctx, t.repo) })
	if err != nil {
		return "", err
	}
	t.repo.ID, t.repo.Owner, t.repo.Name = found.ID, found.Owner.Login, found.Name
	if found.Archived {
		return "", failure{error: fmt.Errorf("%s is archived", t.repo), fix: "try another repository"}
	}
	// The install's defaults may name an agent, or stages with agents, that call a model.
	own := resume.Overrides{Mode: new(resume.OnCommand), Agent: new(agentName), Process: new("")}
	return "the App is installed on " + t.repo.String(), t.server.AddBoard(ctx, t.repo, own)
}

// checkAccess reports whether git can work with the repository.
func (t *trial) checkAccess(ctx context.Context) bool {
	access := doctor.CheckGit(ctx, t.github, t.repo)
	if access.Status != doctor.OK {
		access.Status = doctor.Fault // even an empty repository stops a trial
		t.note(access)
		return false
	}
	t.note(access)
	for _, finding := range doctor.CheckRules(ctx, t.github, t.repo, t.settings()) {
		t.note(finding)
	}
	return true
}
