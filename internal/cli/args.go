package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/internal/api/wire"
)

// takes accepts exactly the named arguments, and names the one that is missing.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("%q is one argument too many; put quotes around text that has spaces", args[len(names)])
		default:
			return nil
		}
	}
}

func needSubcommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	valid := "use one of " + strings.Join(names, ", ")
	if len(args) == 0 {
		return errors.New("a command is missing: " + valid)
	}
	return fmt.Errorf("unknown command %q for %q: %s", args[0], cmd.CommandPath(), valid)
}

// text returns an argument, or standard input if it is "-".
func (e *env) text(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	data, err := io.ReadAll(io.LimitReader(e.stdin, wire.MaxTextBytes+1))
	if err != nil {
		return "", fmt.Errorf("reading standard input: %w", err)
	}
	if len(data) > wire.MaxTextBytes {
		return "", fmt.Errorf("standard input has more than %d bytes: shorten it", wire.MaxTextBytes)
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), nil
}

// require marks flags that a command cannot do without.
func require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
}
