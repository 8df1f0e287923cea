package cli

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reprise-bot/reprise/internal/demo"
)

func (e *env) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the whole loop, with no account or key",
		Long: "Run the real server against a stand-in GitHub, with a scripted agent. The agent asks a question, " +
			"you answer, and its session resumes. Without a terminal the answer is played for you. Nothing is kept.",
		Example: "  bot demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options := demo.Options{Out: e.stdout, Environ: e.environ, Agent: []string{self, "demo", "agent"}}
			if in, ok := e.stdin.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
				options.Keyboard = in
			}
			return demo.Run(cmd.Context(), options)
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use: "agent", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Agent(cmd.Context(), e.stdin, e.stdout) },
	})
	return cmd
}
