// Package cli is the bot command. Most of its commands are clients of the HTTP
// API, which they call in process when no server is running.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// Exit codes.
const (
	exitFailure   = 1
	exitWrongCall = 2
)

// Main runs the command that args name, without the program's own name, and
// returns its exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, environ []string) int {
	e := &env{stdin: stdin, stdout: stdout, stderr: stderr, environ: environ}
	root := e.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	cmd, err := root.ExecuteContextC(ctx)
	if err = errors.Join(err, e.disconnect()); err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	e.notef("bot: %v", err)
	problem, _ := errors.AsType[*wire.Problem](err)
	_, wrong := errors.AsType[wrongCall](err)
	switch {
	case wrong || !e.began:
		e.notef("Run '%s --help' for usage.", cmd.CommandPath())
		return exitWrongCall
	case problem != nil && problem.Status == http.StatusBadRequest:
		return exitWrongCall
	case problem != nil && problem.Status == http.StatusUnauthorized:
		e.notef("Give the server's admin token (its admin_token setting, or the file admin-token in its data folder), or a personal one from its dashboard, with --token or REPRISE_TOKEN.")
	}
	return exitFailure
}

func (e *env) commands() []*cobra.Command {
	return []*cobra.Command{
		e.serveCommand(),
		e.demoCommand(),
		e.versionCommand(),
		e.boardCommand(),
		e.addCommand(),
		e.listCommand(),
		e.showCommand(),
		e.logsCommand(),
		e.sessionCommand(),
		e.blockCommand(),
		e.commentCommand(),
		e.startCommand(),
		e.stopCommand(),
		e.resumeCommand(),
		e.handoffCommand(),
		e.initCommand(),
		e.restoreCommand(),
		e.questionsCommand(),
		e.answerCommand(),
		e.whyCommand(),
		e.retryCommand(),
		e.usageCommand(),
		e.auditCommand(),
		e.doctorCommand(),
		e.backupCommand(),
		e.migrateDBCommand(),
	}
}

func (e *env) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bot",
		Short: "Reprise resumes a coding agent's session when a person answers it",
		Long: `Reprise resumes a coding agent's session when a person answers it.

TASK is owner/repo#12, its URL, or WRK-1. BOARD is owner/repo, or a local board's name.`,
		Example: `  bot demo     # see it work, with no account or key
  bot serve    # start the server
  bot list     # the tasks on every board`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(e.stdin)
	root.SetOut(e.stdout)
	root.SetErr(e.stderr)
	root.SetVersionTemplate("bot {{.Version}}\n")

	flags := root.PersistentFlags()
	flags.StringVar(&e.configFile, "config", "", "settings `file` (REPRISE_CONFIG)")
	flags.StringVar(&e.dataDir, "data-dir", "", "`folder` of the database and working trees (REPRISE_DATA_DIR)")
	flags.StringVar(&e.server, "server", "", "`URL` of the server to call (REPRISE_SERVER)")
	flags.StringVar(&e.token, "token", "", "API `token` (REPRISE_TOKEN)")

	root.AddCommand(e.commands()...)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		e.sortErrors(cmd)
	}
	return root
}

// sortErrors tells a wrong call from a failure: whatever cobra refuses before a
// command's own code begins is a wrong call.
func (e *env) sortErrors(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			e.began = true
			return run(cmd, args)
		}
	} else if cmd.HasSubCommands() {
		// Left alone, cobra answers a mistyped subcommand with help and success.
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, needSubcommand
	}
	for _, sub := range cmd.Commands() {
		e.sortErrors(sub)
	}
}

// wrongCall is an error that exits with 2.
type wrongCall struct{ error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }
