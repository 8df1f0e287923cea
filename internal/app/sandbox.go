package app

import (
	"fmt"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/sandbox"
)

// sandboxWarning says plainly that agents are not confined, or "" if they are.
func sandboxWarning(setting config.Sandbox, status sandbox.Status) string {
	switch {
	case status.Reason == "":
		return ""
	case setting == config.SandboxRequired:
		return fmt.Sprintf("There is no sandbox, so every run will be refused: %s. To mend that, %s.", status.Reason, status.Fix)
	default:
		return fmt.Sprintf("Agents run without a sandbox, and can read whatever this user can: %s. To mend that, %s.", status.Reason, status.Fix)
	}
}
