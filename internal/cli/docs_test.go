package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func leafCommands(cmd *cobra.Command) (leaves []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		switch {
		case sub.Hidden || sub.Name() == "completion":
		case sub.HasAvailableSubCommands():
			leaves = append(leaves, leafCommands(sub)...)
		default:
			leaves = append(leaves, sub)
		}
	}
	return leaves
}

func TestManualListsEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `bot .*$").FindAllString(string(manual), -1) {
		documented[row] = true
	}
	for _, cmd := range leafCommands(new(env).rootCommand()) {
		row := fmt.Sprintf("| `%s %s` | %s |", cmd.Parent().CommandPath(), strings.ReplaceAll(cmd.Use, "|", `\|`), cmd.Short)
		if !documented[row] {
			t.Errorf("docs/cli.md lacks the row\n%s", row)
		}
		delete(documented, row)
	}
	for row := range documented {
		t.Errorf("docs/cli.md has a row for no command:\n%s", row)
	}
}
