// Package demo plays Reprise's whole loop in a terminal: the real server, a
// stand-in GitHub and a scripted agent.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
)

// Options are the demo's surroundings.
type Options struct {
	Out      io.Writer
	Keyboard io.Reader // nil: the reply is played
	Environ  []string
	Agent    []string // the command that calls [Agent]
}

// Run returns nil once the agent's session has resumed and finished. It leaves nothing behind.
func Run(ctx context.Context, opts Options) error {
	dir, err := os.MkdirTemp("", "reprise-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	url := "http://" + listener.Addr().String()
	github, err := githubsim.Start(githubsim.Options{WebhookURL: url + "/webhook"})
	if err != nil {
		return fmt.Errorf("starting the stand-in GitHub: %w", err)
	}
	defer github.Close()

	cfg, err := settings(dir, url, github, opts.Agent)
	if err != nil {
		return err
	}
	reprise, err := app.Open(ctx, cfg, app.Options{Environ: opts.Environ})
	if err != nil {
		return err
	}
	defer reprise.Close()

	group, ctx := errgroup.WithContext(ctx)
	serving, stop := context.WithCancel(ctx)
	defer stop()
	group.Go(func() error {
		return reprise.Serve(serving, listener, func(started app.Started) {
			group.Go(func() error {
				defer stop()
				return play(ctx, github, started, opts)
			})
		})
	})
	return group.Wait()
}

func settings(dir, url string, github *githubsim.Sim, agent []string) (config.Config, error) {
	cfg := config.Default()
	cfg.DataDir, cfg.PublicURL = filepath.Join(dir, "data"), url
	cfg.BoardDefaults.Mode = resume.Auto
	cfg.Runner.Sandbox, cfg.Runner.ShutdownGrace = config.SandboxOff, 0
	cfg.DefaultAgent = "demo"
	cfg.Agents["demo"] = config.Agent{Name: "demo", Start: agent, Resume: agent, Tools: Tools()}
	cfg.GitHub.AppID, cfg.GitHub.WebhookSecret = github.App.ID, github.App.WebhookSecret
	cfg.GitHub.APIURL, cfg.GitHub.WebURL = github.APIURL, github.WebURL
	cfg.GitHub.PrivateKeyFile = filepath.Join(dir, "app.pem")
	return cfg, os.WriteFile(cfg.GitHub.PrivateKeyFile, github.App.PrivateKey, 0o600)
}

func play(ctx context.Context, github *githubsim.Sim, started app.Started, opts Options) error {
	fmt.Fprintf(opts.Out, "This is the real Reprise server, talking to a stand-in GitHub and a scripted agent.\n"+
		"No account, key or network is used, and nothing is kept.\n\nIts dashboard, while the demo lasts:\n  %s\n", started.SignInLink)
	repo, err := github.AddRepo("acme/shop", githubsim.Files{"README.md": "# Shop\n"})
	if err != nil {
		return err
	}
	you := repo.AddMember("you", githubsim.Admin)
	issue := repo.OpenIssue(you, "Add login", "Customers should be able to sign in.")
	thread := &screen{out: opts.Out, github: github, issue: issue}
	thread.say("%s: %s", issue.Ref(), issue.Title())
	thread.say("You add the label \"agent\".")
	issue.Label(you, "agent")

	err = thread.follow(ctx, func() bool {
		return issue.HasLabel("need-input") && issue.BotComment("Paused") != nil && issue.BotComment(question) != nil || issue.BotComment("Failed") != nil
	})
	if err != nil {
		return err
	}
	if issue.BotComment(question) == nil {
		return errors.New("the scripted agent did not get as far as its question")
	}
	thread.say("The agent has asked, and its runner is free again. The task could wait like this for weeks.")
	keys := listen(ctx, opts.Keyboard)
	if keys == nil {
		thread.say("There is no terminal to type in, so the reply is played.")
		issue.Comment(you, playedReply)
	} else {
		fmt.Fprint(opts.Out, "Answer in the dashboard, or here with a number or your own words.\n\n@agent ")
	}
	answered := make(chan error, 1)
	go func() { answered <- github.Wait(ctx, func() bool { return !issue.HasLabel("need-input") }) }()
	typed, err := keys.postUntil(answered, func(reply string) { issue.Comment(you, reply) })
	if err != nil {
		return err
	}

	finished := func() bool { return issue.HasLabel("agent:review") && len(repo.PullRequests()) > 0 }
	err = thread.follow(ctx, func() bool { return finished() && issue.BotComment(Remembered) != nil || issue.HasLabel("need-input") })
	if err != nil {
		return err
	}
	if !finished() {
		return errors.New("the scripted agent's session did not finish")
	}
	pull := repo.PullRequests()[0]
	thread.say("The same session resumed with your answer, and opened pull request #%d from %s, in its own words: %q.", pull.Number, pull.Head, pull.Title())
	thread.say("For the real thing, run: bot serve")
	if keys != nil && !typed {
		thread.say("You answered in the dashboard, so it stays open. Press Enter to end the demo.")
		keys.awaitLine(ctx)
	}
	return nil
}
