package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	adminToken = "bench-admin-token-0123456789"
	agentName  = "bench"
)

// A site is one installation of Reprise: a database and the project that it serves.
type site struct {
	project
	dir         string
	databaseURL string       // empty for SQLite
	store       *store.Store // the benchmark's own way in
}

func (r *rig) addSite(ctx context.Context, p project, databaseURL string) (*site, error) {
	dir, err := r.folder()
	if err != nil {
		return nil, err
	}
	s := &site{project: p, dir: dir, databaseURL: databaseURL}
	if err := os.Mkdir(dataDir(dir), 0o700); err != nil {
		return nil, err
	}
	if s.store, err = store.Open(ctx, store.Options{URL: databaseURL, DataDir: dataDir(dir)}); err != nil {
		return nil, err
	}
	r.atClose(func() { _ = s.store.Close() })
	return s, nil
}

func dataDir(home string) string { return filepath.Join(home, "data") }

func (s *site) boardID() string { return strconv.FormatInt(s.ID, 10) }

// serve runs bot serve in home, with agent as the default agent's command.
func (r *rig) serve(ctx context.Context, s *site, home string, agent []string, more ...string) (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	app, keyFile := r.github.App, filepath.Join(home, "app.pem")
	if err := os.WriteFile(keyFile, app.PrivateKey, 0o600); err != nil {
		return nil, err
	}
	command, err := json.Marshal(agent)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(r.tools.bot, "serve")
	cmd.Dir = home
	cmd.Env = append([]string{
		"REPRISE_LISTEN=" + address.String(),
		"REPRISE_PUBLIC_URL=http://" + address.String(),
		"REPRISE_DATA_DIR=" + dataDir(home),
		"REPRISE_DATABASE_URL=" + s.databaseURL,
		"REPRISE_ADMIN_TOKEN=" + adminToken,
		"REPRISE_GITHUB_APP_ID=" + strconv.FormatInt(app.ID, 10),
		"REPRISE_GITHUB_PRIVATE_KEY_FILE=" + keyFile,
		"REPRISE_GITHUB_WEBHOOK_SECRET=" + app.WebhookSecret,
		"REPRISE_GITHUB_API_URL=" + r.github.APIURL,
		"REPRISE_GITHUB_WEB_URL=" + r.github.WebURL,
		// The stand-in has no quota, and held-back writes would leave less to do.
		"REPRISE_GITHUB_WRITES_PER_MINUTE=100000",
		"REPRISE_GITHUB_WRITES_PER_HOUR=100000",
		"REPRISE_BOARD_DEFAULTS_RESUME_MODE=auto",
		"REPRISE_LIMITS_AUTO_RESUMES_PER_HOUR=0",
		"REPRISE_RUNNER_SANDBOX=off",
		"REPRISE_RUNNER_SHUTDOWN_GRACE=0s",
		"REPRISE_DEFAULT_AGENT=" + agentName,
		"REPRISE_AGENTS_BENCH_START=" + string(command),
		"REPRISE_AGENTS_BENCH_TOOLS=ask_user",
	}, more...)
	return r.start(ctx, cmd, address.String(), syscall.SIGTERM, func(s *server) error { return s.get(ctx, "/readyz") })
}

// idleAgent is for scenarios that start no run.
func idleAgent() []string { return []string{"true"} }

// settle waits until no event, write or run waits, and so many runs are under way.
func (s *site) settle(ctx context.Context, running int) error {
	return until(ctx, "the server has done its work", func() (bool, error) {
		backlog, err := s.store.Backlog(ctx)
		return backlog == store.Backlog{Running: running}, err
	})
}

// finished waits until so many tasks have reached review.
func (s *site) finished(ctx context.Context, tasks int) error {
	return until(ctx, fmt.Sprintf("%d tasks are in review", tasks), func() (bool, error) {
		ids, err := s.store.TaskIDs(ctx, s.boardID(), resume.Review)
		return len(ids) == tasks, err
	})
}

// fill makes tasks 1 to n wait, each with a linked session and a pending
// question. The real rules decide that; only the writes to GitHub are dropped.
func (s *site) fill(ctx context.Context, n int) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	folder := filepath.Join(s.dir, "work")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	by := resume.Actor{ID: s.maintainer.ID, Login: s.maintainer.Login, Kind: resume.Human, Access: resume.WriteAccess}
	repo := resume.Repo{ID: s.ID, Name: s.FullName()}
	blank := resume.State{
		Policy: resume.Policy{Names: resume.DefaultNames(), Agents: []string{agentName}},
		Now:    time.Now().UTC().Add(-time.Hour), NewID: store.NewID,
	}
	// SQLite's driver is far quicker with a context that cannot end.
	lasting := context.WithoutCancel(ctx)
	return s.store.Update(ctx, func(tx *store.Tx) error {
		boardID, err := tx.SeeRepo(ctx, repo, s.InstallationID())
		if err != nil {
			return err
		}
		if blank.Board, err = tx.Board(ctx, boardID); err != nil {
			return err
		}
		for number := 1; number <= n; number++ {
			state, item := blank, resume.Item{Number: number, Title: issueTitle, Body: issueBody}
			id, _, err := tx.SeeItem(lasting, repo, boardID, item)
			if err != nil {
				return err
			}
			state.Task = resume.Task{ID: id, BoardID: boardID, Number: number, Title: item.Title, Body: item.Body, Column: resume.Todo}
			err = decideAll(lasting, tx, state,
				resume.Link{By: by, Tool: agentName, Ref: store.NewID(), WorkingDir: folder, Host: host},
				resume.Request{By: by, Command: resume.Command{Verb: "block", Args: "Should the login use sessions or JWT?"}})
			if err != nil {
				return fmt.Errorf("making task %d wait: %w", number, err)
			}
		}
		return nil
	})
}

// decideAll saves the outcome of several events at once. They may start no run.
func decideAll(ctx context.Context, tx *store.Tx, state resume.State, events ...resume.Event) error {
	var all resume.Decision
	for _, event := range events {
		d := resume.Decide(state, event)
		if d.Refusal != nil {
			return d.Refusal
		}
		state.Task, all.Task = d.Task, d.Task
		all.Questions, all.Notes, all.History = append(all.Questions, d.Questions...), append(all.Notes, d.Notes...), append(all.History, d.History...)
	}
	return tx.Apply(ctx, state, all)
}
