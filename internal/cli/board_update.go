package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

func (e *env) boardUpdateCommand() *cobra.Command {
	var u wire.BoardUpdate
	cmd := &cobra.Command{
		Use:   "update BOARD",
		Short: "Change a board's settings",
		Long: `Change a board's settings. Those that you leave out stay as they are, and a limit of 0 is no limit.

The resume mode says what resumes a waiting task:
  manual   nothing; people run the session themselves
  command  /agent resume, or an answer to a question
  auto     those, or a mention of @agent`,
		Example: `  bot board update acme/app --resume-mode auto --follow-up=true
  bot board update notes --agent codex --budget 5 --question-expiry 7d
  bot board update notes --reset agent,budget`,
		Args:              takes("BOARD"),
		ValidArgsFunction: firstArgument(e.completeBoards),
		PreRunE: func(*cobra.Command, []string) error {
			if u.Settings == (resume.Overrides{}) && len(u.Reset) == 0 && u.Repo == nil {
				return errors.New("name a setting to change, such as --resume-mode auto")
			}
			return nil
		},
		RunE: e.connected(func(ctx context.Context, args []string) (err error) {
			if u.Repo != nil {
				if *u.Repo, err = e.repoLocation(*u.Repo); err != nil {
					return err
				}
			}
			board, err := e.client.FindBoard(ctx, args[0])
			if err == nil {
				board, err = e.client.UpdateBoard(ctx, board.ID, u)
			}
			if err != nil {
				return err
			}
			e.warnOf(board)
			return e.printBoard(board)
		}),
	}
	var names []string
	for _, entry := range setting.All() {
		flag := cmd.Flags().VarPF(settingFlag{entry, &u.Settings}, entry.Flag, "", flagUsage(entry))
		if _, isSwitch := entry.Default.(bool); isSwitch {
			flag.NoOptDefVal = "true"
		}
		names = append(names, entry.Flag)
	}
	cmd.Flags().StringSliceVar(&u.Reset, "reset", nil, "`settings` that are to follow their defaults again, named as their flags are")
	cmd.Flags().Func("repo", "`path or URL` of a local board's git repository", func(repo string) error {
		u.Repo = new(strings.TrimSpace(repo))
		return nil
	})
	completeFlag(cmd, "reset", words(names...))
	completeFlag(cmd, setting.Mode.Flag, words(resume.Manual, resume.OnCommand, resume.Auto))
	completeFlag(cmd, setting.Agent.Flag, e.completeAgents)
	completeFlag(cmd, setting.Process.Flag, e.completeProcesses)
	return e.withJSON(cmd)
}

// flagUsage is the first sentence of a setting's help, in the style of the other flags.
func flagUsage(entry *setting.Entry) string {
	first, _, _ := strings.Cut(strings.TrimSuffix(entry.Help, "."), ". ")
	usage := strings.ToLower(first[:1]) + first[1:]
	if entry.Default == "" {
		usage += fmt.Sprintf("; empty for %s", entry.Zero)
	}
	return usage
}

// A settingFlag gives a setting a value only if the flag is used.
type settingFlag struct {
	entry *setting.Entry
	into  *resume.Overrides
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return f.entry.Placeholder }

func (f settingFlag) Set(text string) error {
	value, err := f.entry.Parse(text)
	if err == nil {
		f.entry.Give(f.into, value)
	}
	return err
}
