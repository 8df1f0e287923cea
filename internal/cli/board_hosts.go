package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/network"
)

func (e *env) boardHostsCommand() *cobra.Command {
	var remove string
	cmd := &cobra.Command{
		Use:     "hosts BOARD",
		Short:   "List the hosts that a board's agents may connect to under an allowlist",
		Example: "  bot board hosts acme/app\n  bot board hosts acme/app --remove files.example.com",
		Args:    takes("BOARD"),
		RunE: e.connected(func(ctx context.Context, args []string) error {
			board, err := e.client.FindBoard(ctx, args[0])
			if err != nil {
				return err
			}
			hosts, err := e.client.Hosts(ctx, board.ID)
			if err == nil && remove != "" {
				hosts, err = e.removeHost(ctx, board, hosts, remove)
			}
			if err != nil {
				return err
			}
			return e.print(hosts, func(s *sheet) { describeHosts(s, hosts) })
		}),
	}
	cmd.Flags().StringVar(&remove, "remove", "", "take this `host` off the list, for the board and for its tasks")
	return e.withJSON(cmd)
}

// removeHost removes every entry for a host, the operator's last since that is refused, and returns what is left.
func (e *env) removeHost(ctx context.Context, board wire.Board, all []wire.AllowedHost, text string) (left []wire.AllowedHost, err error) {
	host, err := network.ParseHost(text)
	if err != nil {
		return nil, fmt.Errorf("--remove: %w", err)
	}
	entries := slices.DeleteFunc(all, func(h wire.AllowedHost) bool { return h.Host != host.String() })
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s is not among the allowed hosts of %s", host, board.Name)
	}
	for _, entry := range slices.Backward(entries) {
		if left, err = e.client.RemoveHost(ctx, board.ID, entry); err != nil {
			break
		}
	}
	return left, err
}

func describeHosts(s *sheet, hosts []wire.AllowedHost) {
	s.row("HOST", "FOR", "FROM")
	for _, h := range hosts {
		scope := "the board"
		if h.TaskID != "" {
			scope = h.Task
		}
		s.row(h.Host, scope, map[string]string{
			"operator": "the server's settings", "setup": "setup, in " + h.Task, "request": h.AddedBy + ", asked in " + h.Task,
		}[h.Source])
	}
}
