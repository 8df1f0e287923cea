package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

func (e *env) sessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "session",
		Short:   "Tie an agent's session to a task",
		Example: "  bot session link WRK-1 --tool claude --ref 550e8400-e29b-41d4-a716-446655440000",
	}
	cmd.AddCommand(e.linkCommand())
	return cmd
}

func (e *env) linkCommand() *cobra.Command {
	var link wire.Link
	cmd := &cobra.Command{
		Use:   "link TASK",
		Short: "Link a session that you started yourself",
		Long: `Link a session that you started yourself.

It goes on running in your folder on this machine, with your own login. To have it run on the server instead, use bot handoff.`,
		Example: `  bot session link WRK-1 --tool claude --ref 550e8400-e29b-41d4-a716-446655440000
  bot session link acme/app#12 --tool opencode --ref ses_4f2a --working-dir ~/src/app`,
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.acting(func(ctx context.Context, taskID string, _ []string) (result wire.Result, err error) {
			if link.WorkingDir, err = filepath.Abs(link.WorkingDir); err != nil {
				return result, fmt.Errorf("finding the working folder: %w", err)
			}
			if link.Host, err = os.Hostname(); err != nil {
				return result, fmt.Errorf("finding this host's name: %w", err)
			}
			return e.client.LinkSession(ctx, taskID, link)
		}),
	}
	cmd.Flags().StringVar(&link.Tool, "tool", "", "`name` of the agent")
	cmd.Flags().StringVar(&link.Ref, "ref", "", "the agent's `id` for the session")
	cmd.Flags().StringVar(&link.WorkingDir, "working-dir", "", "`folder` that the session works in (default: the current one)")
	require(cmd, "tool", "ref")
	completeFlag(cmd, "tool", e.completeAgents)
	return e.withJSON(cmd)
}

func (e *env) resumeCommand() *cobra.Command {
	var exec bool
	cmd := &cobra.Command{
		Use:   "resume TASK",
		Short: "Print or run the agent's own command for continuing a task's session",
		Long: `Print the agent's own command for continuing a task's session, quoted for the shell.

--exec runs it here, holding the task meanwhile. To have the server continue it, use bot start.`,
		Example:           "  bot resume WRK-1\n  eval \"$(bot resume WRK-1)\"\n  bot resume WRK-1 --exec",
		Args:              takes("TASK"),
		ValidArgsFunction: firstArgument(e.completeTasks),
		RunE: e.reading(func(ctx context.Context, task wire.Task) error {
			if exec {
				return e.execSession(ctx, task)
			}
			return e.printResumeCommand(ctx, task)
		}),
	}
	cmd.Flags().BoolVar(&exec, "exec", false, "run the session here, and give the result back to the server")
	return e.withJSON(cmd)
}

func (e *env) printResumeCommand(ctx context.Context, task wire.Task) error {
	agent, err := e.client.ResumeCommand(ctx, task.ID)
	if err != nil {
		return err
	}
	command := shellQuote(agent.Argv...)
	if agent.WorkingDir != "" {
		command = "cd " + shellQuote(agent.WorkingDir) + " && " + command
	}
	if agent.Managed {
		defer e.notef("Reprise keeps this session, so your own agent does not have it yet. In your clone, `bot restore %[1]s` brings "+
			"the working tree and the session, and `bot resume %[1]s --exec` continues there.", task.Name)
	}
	if !e.json {
		return e.printf("%s", command)
	}
	return e.print(struct {
		Command string `json:"command"`
		wire.ResumeCommand
	}{command, agent}, nil)
}

var plainInShell = regexp.MustCompile(`^[\w@+:,./-]+$`)

// shellQuote joins words so that a POSIX shell reads them back as they are.
func shellQuote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainInShell.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
