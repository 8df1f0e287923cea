package resume

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualHasTheTableOfCommands(t *testing.T) {
	page, err := os.ReadFile("../docs/daily-use.md")
	if err != nil {
		t.Fatal(err)
	}
	if table := helpText(DefaultNames()); !strings.Contains(string(page), table) {
		t.Errorf("docs/daily-use.md should have this table:\n%s", table)
	}
}
