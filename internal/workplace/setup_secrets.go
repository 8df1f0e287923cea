package workplace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/cache"
	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/folder"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/worktree"
)

// SetupSecrets returns the texts that give away one of the board's variables for trusted setups.
func (b Board) SetupSecrets() []string {
	secrets := redact.New()
	for _, entry := range b.SetupEnv {
		_, value, _ := strings.Cut(entry, "=")
		secrets.Add(value, redact.URLPassword(value))
	}
	return secrets.Known()
}

// removeSecrets removes every file to which a trusted setup wrote one. The repository's own come back as they were.
func (s *setup) removeSecrets(ctx context.Context, tree *worktree.Fresh, before *treeState) error {
	secrets := s.run.Board.SetupSecrets()
	if len(secrets) == 0 {
		return nil
	}
	changes, err := before.files.Changes(tree.Dir)
	if err != nil {
		return err
	}
	inTree, treeErr := cache.Search(ctx, tree.Dir, changes.Written, secrets)
	inHome, err := cache.Search(ctx, s.run.Home, []string{"."}, secrets)
	if err := errors.Join(treeErr, err); err != nil {
		return fmt.Errorf("looking for setup_env's values in what setup wrote: %w", err)
	}
	var removed []string
	for _, name := range inHome {
		removed, err = append(removed, "~/"+name), errors.Join(err, folder.RemoveAll(filepath.Join(s.run.Home, name)))
	}
	for _, name := range inTree {
		if inGitFolder(name) && before.files.Has(name) {
			return fmt.Errorf("the setup command wrote a value of setup_env to %s, where the agent could read it: write it to the home instead, as `git config --global` does", name)
		}
		removed, err = append(removed, name), errors.Join(err, folder.RemoveAll(filepath.Join(tree.Dir, name)))
	}
	if slices.ContainsFunc(inTree, before.files.Has) {
		err = errors.Join(err, tree.Restore(ctx, inTree))
	}
	if len(removed) > 0 {
		s.run.Log.Notice("What setup wrote to these files is gone, since it held a value of setup_env: " + s.run.Secrets.Mask(folder.Names(removed)) + ".")
	}
	return err
}

func inGitFolder(name string) bool { return strings.Contains("/"+name, "/.git/") }

// What tells package managers of a registry or a login.
var (
	registryFiles = []string{
		".npmrc", ".yarnrc.yml", ".netrc", ".config/go/env", ".config/pip/pip.conf", ".pip/pip.conf", ".cargo/config.toml", ".m2/settings.xml", ".bundle/config",
	}
	registryVariables = []string{"NPM_CONFIG_REGISTRY", "npm_config_registry", "NPM_TOKEN", "GOPROXY", "GOPRIVATE", "PIP_INDEX_URL", "UV_INDEX_URL"}
)

// RegistrySettings names those of the server's user. No setup gets them.
func RegistrySettings(serverEnv []string) (names []string) {
	if home := environ.Get(serverEnv, "HOME"); home != "" {
		for _, name := range registryFiles {
			if _, err := os.Stat(filepath.Join(home, name)); err == nil {
				names = append(names, "~/"+name)
			}
		}
	}
	for _, name := range registryVariables {
		if environ.Get(serverEnv, name) != "" {
			names = append(names, name)
		}
	}
	return names
}
