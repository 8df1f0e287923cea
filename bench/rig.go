package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/internal/retry"
)

const (
	module = "github.com/reprise-bot/reprise"

	patience     = 5 * time.Minute // bounds every wait
	pollInterval = 10 * time.Millisecond
)

// tools are the programs that a run builds.
type tools struct{ dir, bot, puppet string }

func buildTools(ctx context.Context, bot string) (t tools, err error) {
	if t.dir, err = os.MkdirTemp("", "reprise-bench-"); err != nil {
		return t, err
	}
	t.bot, t.puppet = filepath.Join(t.dir, "bot"), filepath.Join(t.dir, "puppet")
	build := exec.CommandContext(ctx, "go", "build", "-o", t.dir, module+"/e2e/puppet")
	if bot == "" {
		build.Args = append(build.Args, module+"/cmd/bot")
	} else {
		t.bot, err = filepath.Abs(bot)
	}
	if err = errors.Join(err, complete(build)); err != nil {
		t.remove()
	}
	return t, err
}

func (t tools) remove() { _ = os.RemoveAll(t.dir) }

// complete runs a command, and puts its output into any error.
func complete(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("running %s: %w\n%s", cmd, err, output)
	}
	return nil
}

// A rig is one scenario's stand-in GitHub and all that the scenario starts.
type rig struct {
	options
	tools    tools
	github   *githubsim.Sim
	cleanups []func()
}

func newRig(opts options, t tools) (*rig, error) {
	sim, err := githubsim.Start(githubsim.Options{})
	if err != nil {
		return nil, fmt.Errorf("starting the stand-in GitHub: %w", err)
	}
	r := &rig{options: opts, tools: t, github: sim}
	r.atClose(func() { _ = sim.Close() })
	return r, nil
}

func (r *rig) atClose(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *rig) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

// folder makes a folder that lasts as long as the rig.
func (r *rig) folder() (string, error) {
	dir, err := os.MkdirTemp("", "reprise-bench-")
	r.atClose(func() { _ = folder.RemoveAll(dir) })
	return dir, err
}

// A project is a repository on the stand-in, and someone with write access to it.
type project struct {
	*githubsim.Repo
	maintainer *githubsim.User
}

func (r *rig) addProject(name string) (project, error) {
	repo, err := r.github.AddRepo("acme/"+name, githubsim.Files{"README.md": "# " + name + "\n"})
	if err != nil {
		return project{}, fmt.Errorf("adding a repository: %w", err)
	}
	return project{repo, repo.AddMember("alice", githubsim.Write)}, nil
}

// comment writes as the maintainer, and returns the webhook unsent.
func (r *rig) comment(p project, issue *githubsim.Issue, body string) (*githubsim.Comment, *githubsim.Webhook) {
	r.github.Hold()
	comment := issue.Comment(p.maintainer, body)
	return comment, r.github.Unhold()[0]
}

// until polls for something that nothing signals from outside a server.
func until(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		ok, err := done()
		if err == nil && !ok {
			err = pause(ctx, pollInterval)
		}
		if err != nil {
			return fmt.Errorf("waiting until %s: %w", what, err)
		}
		if ok {
			return nil
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	retry.Sleep(ctx, d)
	return ctx.Err()
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
