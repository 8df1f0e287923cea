package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/setting"
)

func (e *env) boardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "board",
		Short:   "Make, show and set up boards",
		Example: "  bot board create notes\n  bot board update acme/app --resume-mode auto",
	}
	cmd.AddCommand(e.boardCreateCommand(), e.boardListCommand(), e.boardShowCommand(), e.boardUpdateCommand(), e.boardHostsCommand())
	return cmd
}

func (e *env) boardCreateCommand() *cobra.Command {
	var asked wire.NewBoard
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a local board, which works without GitHub",
		Long: `Make a local board, which works without GitHub.

A repository gets its board when the GitHub App is installed on it.`,
		Example:           "  bot board create notes\n  bot board create app --prefix APP --repo .",
		Args:              takes("NAME"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: e.connected(func(ctx context.Context, args []string) (err error) {
			asked.Name = args[0]
			if asked.Repo, err = e.repoLocation(strings.TrimSpace(asked.Repo)); err != nil {
				return err
			}
			board, err := e.client.CreateBoard(ctx, asked)
			if err != nil {
				return err
			}
			e.warnOf(board)
			return e.print(board, func(s *sheet) {
				s.row(fmt.Sprintf("Created board %s. Add its first task with: bot add TITLE --board %s", board.Name, shellQuote(board.Name)))
			})
		}),
	}
	cmd.Flags().StringVar(&asked.Prefix, "prefix", "", "start of its tasks' names (default WRK for the first board, then from the name)")
	cmd.Flags().StringVar(&asked.Repo, "repo", "", "`path or URL` of the git repository that agents work in")
	return e.withJSON(cmd)
}

// repoLocation makes a path absolute, since the server has another current
// folder. As for git, a colon before the first slash makes it a URL.
func (e *env) repoLocation(repo string) (string, error) {
	if start, _, _ := strings.Cut(repo, "/"); repo == "" || strings.Contains(start, ":") {
		return repo, nil
	}
	if _, err := os.Stat(repo); err != nil && e.namedServer() == "" {
		return "", fmt.Errorf("--repo needs the path or URL of a git repository: %w", err)
	}
	return filepath.Abs(repo)
}

func (e *env) boardListCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:     "list",
		Short:   "List the boards",
		Example: "  bot board list --json",
		Args:    takes(),
		RunE: e.connected(func(ctx context.Context, _ []string) error {
			boards, err := e.client.Boards(ctx)
			if err != nil {
				return err
			}
			return e.print(boards, func(s *sheet) {
				if len(boards) == 0 {
					e.notef("There are no boards. Install the GitHub App on a repository, or run `bot board create NAME`.")
					return
				}
				s.row("BOARD", "RESUME MODE", "STATUS", "PREFIX")
				for _, board := range boards {
					s.row(board.Name, string(board.Settings.Mode), string(board.Status), orDash(board.Prefix))
				}
			})
		}),
	})
}

func (e *env) boardShowCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:               "show BOARD",
		Short:             "Show a board, its settings and where each comes from",
		Example:           "  bot board show acme/app",
		Args:              takes("BOARD"),
		ValidArgsFunction: firstArgument(e.completeBoards),
		RunE: e.connected(func(ctx context.Context, args []string) error {
			board, err := e.client.FindBoard(ctx, args[0])
			if err != nil {
				return err
			}
			if board, err = e.client.BoardWithSources(ctx, board.ID); err != nil {
				return err
			}
			return e.printBoard(board)
		}),
	})
}

func (e *env) warnOf(b wire.Board) {
	for _, warning := range b.Warnings {
		e.notef("Warning: %s", warning)
	}
}

func (e *env) printBoard(b wire.Board) error {
	return e.print(b, func(s *sheet) {
		s.field("Board", b.Name)
		s.field("ID", b.ID)
		s.field("Status", string(b.Status))
		s.field("Task prefix", b.Prefix)
		s.field("Repository", b.Repo)
		if b.Sources != nil {
			s.sources(*b.Sources)
			return
		}
		for _, entry := range setting.All() {
			s.field(entry.Label, entry.Show(entry.Value(b.Settings)))
		}
	})
}

// maxShownValue keeps a long command from pushing every source off the screen.
const maxShownValue = 50

func (s *sheet) sources(sources wire.Sources) {
	s.row()
	s.row("SETTING", "VALUE", "FROM")
	for _, v := range sources.Values {
		if entry, ok := setting.Find(v.Key); ok {
			v.Key = entry.Label
		}
		s.row(v.Key+":", clip.Head(v.Text, maxShownValue), v.Source)
	}
	s.heading("Notes", len(sources.Notes))
	for _, note := range sources.Notes {
		s.block(note)
	}
}
