package worktree

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

func (t *Tree) setUp(ctx context.Context, pristine bool) error {
	if t.task.Setup == nil {
		return nil
	}
	return t.task.Setup(ctx, pristine)
}

// setUpAgain runs setup over the work. A failure is the agent's to hear of: the work may be its cause.
func (t *Tree) setUpAgain(ctx context.Context) error {
	if err := t.setUp(ctx, false); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		t.note("the repository's setup command failed when it ran again over the work; the agent was told")
		t.ForAgent = append(t.ForAgent, "The repository's setup command had to run again over your work. You may be the one to mend it: "+err.Error())
	}
	t.record.Ready = true
	return nil
}

// dependencyFile matches the names of files that say what a project installs.
var dependencyFile = regexp.MustCompile(`(?i)^(.*[.-]lock(\.\w+|b|file)?|package\.json|go\.(mod|sum|work)|requirements.*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|` +
	`pipfile|environment\.ya?ml|gemfile|.*\.gemspec|cargo\.toml|pom\.xml|.*\.gradle(\.kts)?|composer\.json|mix\.exs|.*\.[cf]sproj|pubspec\.yaml|` +
	`package\.swift|makefile|\.tool-versions|\.nvmrc)$`)

// needsSetup reports whether the work changes a file that setup, run at start, may have relied on:
// a list of dependencies, or one that the command names.
func (t *Tree) needsSetup(ctx context.Context, start string, w *work) (bool, error) {
	if t.task.Setup == nil || w.head == "" {
		return false, nil
	}
	changed, err := t.top.Git.Diff(ctx, start, w.head)
	named := strings.FieldsFunc(t.task.SetupScript, func(c rune) bool { return strings.ContainsRune(" \t\r\n;&|<>()'\"`=", c) })
	return slices.ContainsFunc(append(git.Paths(changed), w.files...), func(name string) bool {
		return dependencyFile.MatchString(path.Base(name)) || slices.Contains(named, name) || slices.Contains(named, "./"+name)
	}), err
}
