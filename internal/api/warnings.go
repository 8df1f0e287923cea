package api

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/resume"
)

// boardWarnings says what of a board is valid, but will not work as things stand.
// Each may yet be put right elsewhere, so none is a reason to refuse.
func (s *server) boardWarnings(ctx context.Context, board resume.Board) []string {
	warnings := []string{s.agentWarning(ctx, board), s.processWarning(ctx, board), repoWarning(board)}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

func (s *server) agentWarning(ctx context.Context, board resume.Board) string {
	installed, err := s.Engine.InstalledAgents(ctx)
	if err != nil {
		s.Log.Warn("reading which agents the runners have", "error", err)
	}
	if name := cmp.Or(board.Settings.Agent, s.Engine.DefaultAgent()); name != "" && installed.Lacks(name) {
		return fmt.Sprintf("No runner has %s installed, so new tasks will fail until one does.", name)
	}
	return ""
}

func (s *server) processWarning(ctx context.Context, board resume.Board) string {
	name, templates := board.Settings.Process, s.Config.Templates()
	has := func(t resume.Template) bool { return t.Name == name }
	if name == "" || slices.ContainsFunc(templates, has) {
		return ""
	}
	// A file that cannot be read or parsed adds no process, and the warning stands.
	file, _ := layers.FromGitHub(ctx, s.Config, s.GitHub, board)
	if templates = file.File().Templates(templates); slices.ContainsFunc(templates, has) {
		return ""
	}
	names := convert(templates, func(t resume.Template) string { return t.Name })
	return fmt.Sprintf("No process %q was found. New tasks run without stages unless the repository's %s defines it. The known ones are %s.",
		name, config.RepoFilePath, strings.Join(names, ", "))
}

func repoWarning(board resume.Board) string {
	if !filepath.IsAbs(board.Remote) {
		return ""
	}
	if _, err := os.Stat(board.Remote); err != nil {
		return fmt.Sprintf("The server cannot see the folder %s, so agents may have nothing to work in.", board.Remote)
	}
	_, cloneErr := os.Stat(filepath.Join(board.Remote, ".git"))
	if _, bareErr := os.Stat(filepath.Join(board.Remote, "HEAD")); cloneErr != nil && bareErr != nil {
		return fmt.Sprintf("%s is not the top folder of a git repository, so agents will have nothing to work in.", board.Remote)
	}
	return ""
}
