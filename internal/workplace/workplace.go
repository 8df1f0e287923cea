// Package workplace is where an agent works: a tree that Reprise manages (managed.go), or the
// folder of a session that a person linked (linked.go). A run opens one [Place], and never asks
// which kind it has.
//
// In the data folder, repos/<board> holds a board's mirror and trees, and caches/<board> its cache.
package workplace

import (
	"context"
	"path/filepath"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/cache"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/instructions"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/supervisor"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Place is open for one run. Call its methods one at a time.
type Place interface {
	// Session says where the agent's session lies. Its Ref is the caller's to fill in.
	Session() agent.Session
	// Env holds the operator's variables for the agent.
	Env() []string
	// Exec runs one of the agent's commands, confined and under the run's lease.
	Exec(context.Context, agent.Command) (exitCode int, err error)
	// Brief adds what the agent has to know about the place.
	Brief(context.Context, *resume.Briefing)

	// Remind returns a prompt about finished work that the agent has yet to describe, or "".
	Remind(context.Context) string
	// Check looks over work that the agent calls finished, and returns a prompt about what it
	// should mend first, or "". It fails once the agent has had its chances.
	Check(context.Context) (prompt string, err error)
	// Verify is Check for work that has no agent to go back to.
	Verify(context.Context) error

	// Deliver offers finished work for review, and enters in the report what became of it.
	// It tries an unreachable remote again until patience ends.
	Deliver(ctx, patience context.Context, report *resume.Ended) error
	// Save stores the work, however the run has ended, together with its session.
	Save(context.Context) error
	// Notes tells people what was left out, or done unasked. A sentence each.
	Notes() []string
	Close() error
}

// Run is all that a place knows of the run which works in it.
type Run struct {
	Board    Board
	Task     resume.Task // as of the plan
	Home     string      // the agent's, which exists
	Occupant Occupant
	Network  Network
	Lease    Lease
	Log      Log
	Secrets  Secrets

	// Account returns the agent's final message, or "" while it has not finished a turn.
	Account func() string
	// Toolless reports whether the occupant has turned out to lack its tools.
	Toolless func() bool
	// State describes the task as it will stand once the run has reported.
	State func(context.Context) (State, error)
	// Store commits a write in one transaction with the run's session, if the lease still holds.
	Store func(context.Context, func(*store.Tx) error) error
}

// Board is a board with what the operator has added to it.
type Board struct {
	resume.Board
	Env       []string
	SetupEnv  []string          // for trusted setups alone
	Files     map[string][]byte // by path in the tree
	ReadRepos []string          // patterns, in lower case
}

// Occupant is what an agent needs of the sandbox.
type Occupant struct {
	Programs, Scripts []string
	Hidden            []string // paths of a tree that it must not load
	Own               []string // what it uses of a person's home, in a linked session
	Instructions      instructions.Layout
	DescribeTool      string // its name for describe_change, if it has that
}

// Network is what a run's commands can connect to.
type Network struct {
	Offline bool
	Exit    *sandbox.Exit // if it is Offline
	// Trusted runs a trusted setup, with the wider exit that it is to have.
	Trusted func(ctx context.Context, setup func(*sandbox.Exit) error) error
}

// Lease is a run's hold on its task.
type Lease interface {
	// Latest returns the task and the run as of the last renewal.
	Latest() (resume.Task, resume.Run)
	// Confirm renews the lease now.
	Confirm(context.Context) error
	Submit(context.Context, resume.Event) (resume.Decision, error)
	// Supervise runs a command that must not outlast the lease.
	Supervise(context.Context, supervisor.Command) (exitCode int, err error)
}

// Log is a run's log.
type Log interface {
	// Doing also shows the text as the run's progress.
	Doing(text string)
	Notice(text string)
	Output(line []byte)
}

// Secrets are what a run may neither show nor push.
type Secrets interface {
	Mask(text string) string
	Unpushable() []string
}

// State is what .reprise/ says about a task. An empty Discussion leaves the last one.
type State struct{ Phase, Status, Discussion string }

// GitHub is what places ask of it.
type GitHub interface {
	CloneURL(github.Repo) string
	WithGit(ctx context.Context, repo github.Repo, command func(url, token string) error) error
	Repository(context.Context, github.Repo) (github.Repository, error)
	PullRequest(ctx context.Context, repo github.Repo, number int) (github.PullRequest, error)
	BotUser(ctx context.Context, installationID int64) (github.User, error)
	CommitEmail(github.User) string
	SignedCommit(ctx context.Context, repo github.Repo, message, tree string, parents []string) (id string, err error)
}

// Places opens and removes the places of one runner. It is safe for concurrent use.
type Places struct {
	DataDir string
	Host    string
	Environ []string // the server's
	Sandbox *sandbox.Sandbox
	Policy  sandbox.Policy // what every command may reach, beside its folder and its home
	GitHub  GitHub
	Saves   Saves
	Caches  cache.Store
	// Inherited returns what lies under a board's own repository file.
	Inherited func(context.Context, resume.Board) (layers.RepoFile, error)
	// Conceal hears of each token that git is given.
	Conceal func(token string)
}

func (p *Places) boardDir(boardID string) string { return filepath.Join(p.DataDir, "repos", boardID) }
