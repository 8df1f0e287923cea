package cache

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reprise-bot/reprise/internal/folder"
)

// Key is a repository's cache_key: files, folders and patterns of them.
type Key []string

// Covers reports whether a path is one that the key names, or a submodule that holds one.
func (k Key) Covers(name string) bool {
	return slices.ContainsFunc(k, func(pattern string) bool { return names(pattern, name) || folder.Under(pattern, name) })
}

// HasPattern reports whether it may name files in any submodule.
func (k Key) HasPattern() bool {
	return slices.ContainsFunc(k, func(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") })
}

// Unmatched lists the patterns that name nothing in a tree.
func (k Key) Unmatched(tree Snapshot) []string {
	return slices.DeleteFunc(slices.Clone(k), func(pattern string) bool {
		for name := range tree {
			if names(pattern, name) {
				return true
			}
		}
		return false
	})
}

func names(pattern, name string) bool {
	return folder.Under(name, pattern) || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// dependencyFile matches the names of files that say what a project installs.
var dependencyFile = regexp.MustCompile(`(?i)^(.*[.-]lock(\.\w+|b|file)?|package\.json|go\.(mod|sum|work)|requirements.*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|` +
	`pipfile|environment\.ya?ml|gemfile|.*\.gemspec|cargo\.toml|pom\.xml|.*\.gradle(\.kts)?|composer\.json|mix\.exs|.*\.[cf]sproj|pubspec\.yaml|` +
	`package\.swift|makefile|\.tool-versions|\.nvmrc)$`)

// LikelyInputs returns a test for the files that a script probably relies on: lists of dependencies, and those that it names.
func LikelyInputs(script string) func(name string) bool {
	named := strings.FieldsFunc(script, func(c rune) bool { return strings.ContainsRune(" \t\r\n;&|<>()'\"`=", c) })
	return func(name string) bool {
		return dependencyFile.MatchString(path.Base(name)) || slices.Contains(named, name) || slices.Contains(named, "./"+name)
	}
}
