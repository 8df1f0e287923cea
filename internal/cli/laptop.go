package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/laptop"
	"github.com/reprise-bot/reprise/resume"
)

// onMachine adapts the code of a command that works in a person's own folders.
func (e *env) onMachine(run func(ctx context.Context, m *laptop.Machine, name string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		m, err := e.machine(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), m, strings.Join(args, ""))
	}
}

func (e *env) machine(ctx context.Context) (*laptop.Machine, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("finding the current folder: %w", err)
	}
	settings, err := e.settings(nil)
	if err != nil {
		return nil, err
	}
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	m := &laptop.Machine{Server: e.client, Config: settings, Dir: dir, Environ: e.environ, Stdin: e.stdin, Stdout: e.stdout, Stderr: e.stderr, Tell: e.notef}
	if e.json {
		m.Stdout = e.stderr
	}
	return m, nil
}

func (e *env) initCommand() *cobra.Command {
	var wanted laptop.Settings
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Tie this clone to a server and a board",
		Long: `Tie this clone to a server and a board, in .reprise.local/, which git is told to ignore.

Every command in the clone and its worktrees then calls that server. A token is kept only if it is given with --token.`,
		Example: "  bot init --server https://reprise.example.com\n  bot init --board work --container ~/src",
		Args:    takes(),
		RunE: e.onMachine(func(ctx context.Context, m *laptop.Machine, _ string) (err error) {
			if wanted.Server, _, err = e.chosenServer(ctx); err != nil {
				return err
			}
			if wanted.Server != "" {
				wanted.Token = strings.TrimSpace(e.token)
			}
			tie, err := m.Init(ctx, wanted)
			if err != nil {
				return err
			}
			return e.print(tie, func(s *sheet) {
				s.field("Clone", tie.Clone)
				s.field("Server", cmp.Or(tie.Server, "the one that your settings describe"))
				s.field("Board", tie.Board)
				s.field("Remote", tie.Remote)
				s.field("Worktrees", tie.Worktrees)
			})
		}),
	}
	cmd.Flags().StringVar(&wanted.Board, "board", "", "the `board` (default: that of the clone's remote)")
	cmd.Flags().StringVar(&wanted.Remote, "remote", "", "`name` of the git remote that is the board's repository (default: found by its address)")
	cmd.Flags().StringVar(&wanted.Container, "container", "", "`folder` whose wts/ holds the worktrees (default: the one that holds the clone)")
	completeFlag(cmd, "board", e.completeBoards)
	return e.withJSON(cmd)
}

func (e *env) restoreCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:   "restore [TASK|SLUG]",
		Short: "Bring a task's files and session into a worktree of this clone",
		Long: `Bring a task's files and session into a worktree of this clone, or bring its worktree up to date.

With no argument, it offers the active tasks that have no worktree here.`,
		Example:           "  bot restore\n  bot restore acme/app#12\n  bot restore 12-add-login",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Asked first, since it is bot init that says which server to connect to.
			if err := laptop.CheckInit(cmd.Context(), "."); err != nil {
				return err
			}
			return e.onMachine(e.restore)(cmd, args)
		},
	})
}

func (e *env) restore(ctx context.Context, m *laptop.Machine, name string) error {
	restored, err := m.Restore(ctx, name)
	if errors.Is(err, laptop.ErrNothingToResume) {
		return e.print(nil, func(s *sheet) { s.lines("There is nothing to resume: no active task lacks a worktree here.") })
	}
	if err != nil {
		return err
	}
	return e.print(restored, func(s *sheet) {
		if restored.Updated {
			s.row(restored.Task + " already has a worktree, which is up to date now.")
		} else {
			s.row(restored.Task + " is restored.")
		}
		s.field("Slug", restored.Slug)
		s.field("Phase", restored.Phase)
		s.field("Branch", restored.Branch)
		s.field("Path", restored.Path)
		s.field("Session", restored.Agent)
		s.lines("\nNext: cd " + shellQuote(restored.Path) + " && bot resume " + shellQuote(restored.Task) + " --exec")
		if strings.Contains(strings.ToLower(restored.Phase), "review") {
			s.lines("A review phase starts again from its beginning.")
		}
	})
}

func (e *env) handoffCommand() *cobra.Command {
	var opts laptop.HandoffOptions
	cmd := &cobra.Command{
		Use:   "handoff [TASK]",
		Short: "Give this folder's latest agent session to the bot",
		Long: `Give this folder's latest agent session to the bot, with every file that git does not ignore.

With no TASK it makes one, unless the session or this worktree has one. Your branch, index and files stay as they are.`,
		Example: `  bot handoff --title "Add login"
  bot handoff acme/app#12 --tool codex
  bot handoff --tool mine --ref 42 --state-dir ~/.my-agent/42`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case opts.Ref != "" && opts.Tool == "":
				return errors.New("--ref needs --tool")
			case len(args) > 0 && (opts.Title != "" || opts.Board != ""):
				return errors.New("--title and --board are for a new task: leave them out, or TASK")
			default:
				return cobra.MaximumNArgs(1)(cmd, args)
			}
		},
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.onMachine(func(ctx context.Context, m *laptop.Machine, task string) error {
			opts.Task = task
			handed, err := m.Handoff(ctx, opts)
			if err != nil {
				return err
			}
			return e.print(handed, func(s *sheet) {
				task := handed.Task
				s.row(fmt.Sprintf("%s has your %s session and working tree.", task.Name, task.Session.Tool))
				s.field("Title", task.Title)
				s.field("URL", task.URL)
				s.field("Branch", task.Branch)
				s.lines("\nAnswer it in its thread, or have the server carry on now with: bot start " + shellQuote(task.Name))
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Title, "title", "", "`title` of a new task (default: made from the branch's name)")
	flags.StringVar(&opts.Board, "board", "", "`board` of a new task (default: that of bot init, or of the clone's remote)")
	flags.StringVar(&opts.Tool, "tool", "", "`name` of the agent (default: the one that was used last here)")
	flags.StringVar(&opts.Ref, "ref", "", "the agent's `id` for the session (default: the latest)")
	flags.StringVar(&opts.StateDir, "state-dir", "", "`folder` that holds a custom agent's session")
	flags.BoolVar(&opts.Replace, "replace", false, "replace a saved session that this folder has not seen")
	completeFlag(cmd, "board", e.completeBoards)
	completeFlag(cmd, "tool", e.completeAgents)
	return e.withJSON(cmd)
}

// execSession is bot resume --exec.
func (e *env) execSession(ctx context.Context, task wire.Task) error {
	m, err := e.machine(ctx)
	if err != nil {
		return err
	}
	done, err := m.Exec(ctx, task)
	if err != nil {
		if ctx.Err() != nil {
			e.notef("%v", err) // Main will say no more than "interrupted"
		}
		return err
	}
	err = e.print(done, func(s *sheet) {
		s.row(fmt.Sprintf("%s is now in %s.", task.Name, done.Task.Column))
		if done.Pushed {
			s.row("The checkpoint is pushed to " + done.Task.Branch + ".")
		}
		if done.Saved && done.Task.Column != resume.InProgress && done.Task.Column != resume.Done {
			s.lines("The server has the session and the files, and carries on with: bot start " + shellQuote(task.Name))
		}
	})
	if done.Failure != "" {
		return errors.New(done.Failure)
	}
	return err
}
