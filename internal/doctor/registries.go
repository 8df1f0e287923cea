package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/workplace"
)

// registries looks for logins that setup lacks, or that agents can read.
func (e *exam) registries(context.Context) {
	const check = "registries"
	if e.Config.Role == config.RoleWeb {
		return
	}
	given := false
	for _, entry := range slices.Sorted(maps.Keys(e.Config.Boards)) {
		variables := e.Config.Boards[entry].SetupEnv
		given = given || len(variables) > 0
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			if len(strings.TrimSpace(variables[name])) < redact.MinLength {
				e.report(check, Hint, "boards."+entry+".setup_env."+name+" is too short to be looked for in what setup writes", "if it is no secret, move it to env")
			}
		}
	}
	if unused := workplace.RegistrySettings(e.Environ); len(unused) > 0 && !given {
		e.report(check, Hint, "a repository's setup command does not get this user's "+strings.Join(unused, ", "),
			"for a private registry, give its address in boards.NAME.env and its token in boards.NAME.setup_env")
	}
}
