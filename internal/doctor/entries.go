package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/keyed"
)

// boardEntries finds entries under boards that reach no board, or more than is safe.
func (e *exam) boardEntries(context.Context) {
	const check = "boards"
	used := map[string]bool{}
	for _, board := range e.boards {
		for _, key := range e.Config.BoardEntries(board.Name) {
			used[key] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(e.Config.Boards)) {
		if !used[key] {
			e.report(check, Hint, fmt.Sprintf("the entry %q matches no board", key),
				"compare it with bot board list; a repository gets its board when the App is installed there, and keeps it under a new name")
		}
		owner, _, _ := strings.Cut(key, "/")
		holdsSecrets := slices.ContainsFunc(keyed.Values(e.Config.Boards[key]), func(v keyed.Value) bool { return v.InMap })
		if holdsSecrets && strings.Contains(owner, "*") && len(e.Config.GitHub.AllowedAccounts) == 0 {
			e.report(check, Hint, fmt.Sprintf("the entry %q gives its variables, files or servers to any account that installs the App", key),
				"name the owner in the pattern, or set github.allowed_accounts")
		}
	}
}
