package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/sandbox"
)

// A floor does the least that any bot must.
type floor struct {
	*rig
	project project
	dir     string
	client  *github.Client
	box     *sandbox.Sandbox

	resumes, clones []time.Duration
}

func (r *rig) addFloor(ctx context.Context, p project) (f *floor, err error) {
	f = &floor{rig: r, project: p}
	if f.dir, err = r.folder(); err != nil {
		return nil, err
	}
	if f.box, err = sandbox.New(ctx, sandbox.Required, nil); err != nil {
		return nil, err
	}
	app := github.Credentials{AppID: r.github.App.ID, PrivateKey: r.github.App.PrivateKey}
	if f.client, err = github.New(github.Options{Credentials: app, APIURL: r.github.APIURL, WebURL: r.github.WebURL}); err != nil {
		return nil, err
	}
	// With the default branch alone, so that a fetch never has anything to download.
	return f, f.git(ctx, "clone", "--bare", "--single-branch", r.github.WebURL+p.FullName()+".git", "mirror")
}

func (f *floor) git(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = f.dir, git.CleanEnv()
	return complete(cmd)
}

// resume times one permission call, one fetch and one sandboxed process.
func (f *floor) resume(ctx context.Context) error {
	confined, err := f.box.Confine(sandbox.Command{Argv: []string{"sh", "-c", ":"}, Dir: f.dir}, sandbox.Policy{})
	if err != nil {
		return err
	}
	began := time.Now()
	_, err = f.client.Permission(ctx, github.Repo{Installation: f.project.InstallationID(), Owner: f.project.Owner.Login, Name: f.project.Name()}, f.project.maintainer.Login)
	err = errors.Join(err, f.git(ctx, "-C", "mirror", "fetch", "--no-auto-gc", "origin", "main:main"),
		complete(exec.CommandContext(ctx, confined.Argv[0], confined.Argv[1:]...)))
	f.resumes = append(f.resumes, time.Since(began))
	return err
}

// clone times a local clone of the mirror.
func (f *floor) clone(ctx context.Context) error {
	if err := os.RemoveAll(filepath.Join(f.dir, "tree")); err != nil {
		return err
	}
	began := time.Now()
	err := f.git(ctx, "clone", "mirror", "tree")
	f.clones = append(f.clones, time.Since(began))
	return err
}
