package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/layers"
)

// maxBoards bounds the calls to GitHub.
const maxBoards = 20

// cloneFile checks the file in the working tree, so that it can be tried before it is pushed.
func (e *exam) cloneFile(context.Context) {
	root, ok := cloneRoot(e.Dir)
	if !ok {
		return
	}
	const check = "this clone"
	data, err := readFile(filepath.Join(root, config.RepoFilePath))
	misnamed := strings.TrimSuffix(config.RepoFilePath, ".yml") + ".yaml"
	_, misnamedErr := os.Stat(filepath.Join(root, misnamed))
	switch {
	case err == nil:
		var file layers.RepoFile
		err := file.AddFile(config.RepoFilePath, data)
		e.repoFile(check, file, err)
	case !errors.Is(err, fs.ErrNotExist):
		e.report(check, Fault, err.Error(), "make it a readable file")
	case misnamedErr == nil:
		e.report(check, Hint, misnamed+" is not read", "rename it to "+config.RepoFilePath)
	default:
		e.ok(check, "it has no %s, and needs none", config.RepoFilePath)
	}
}

func cloneRoot(dir string) (string, bool) {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		return dir, true
	}
	if parent := filepath.Dir(dir); parent != dir {
		return cloneRoot(parent)
	}
	return "", false
}

// readFile reads enough of a file for the parser to tell that it is too large.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, github.MaxFileSize))
}

// boardFiles checks the default branches of the newest boards.
func (e *exam) boardFiles(ctx context.Context) {
	if e.github == nil {
		return
	}
	boards, older := e.newestBoards()
	for _, board := range boards {
		file, err := layers.FromGitHub(ctx, e.Config, e.github, board)
		e.repoFile("board "+board.Name, file, err)
	}
	if older > 0 {
		e.report("boards", Skipped, fmt.Sprintf("%d older ones were not read; bot doctor in a clone checks its file", older), "")
	}
}

// repoFile is given what reading the file returned.
func (e *exam) repoFile(check string, file layers.RepoFile, err error) {
	if file.NoOwnerFile != "" {
		e.report(check, Hint, file.NoOwnerFile, "add the file there, or turn owner_file off")
	}
	switch {
	case layers.IsMistake(err):
		e.report(check, Fault, err.Error(), "correct the file; docs/settings.md lists its keys")
	case github.CauseOf(err) != "":
		e.report(check, Fault, err.Error(), "check the file, and the App's access to the repository")
	case err != nil:
		e.report(check, Hint, err.Error(), networkFix)
	case len(file.Files) == 0:
		e.ok(check, "it has no %s, and needs none", config.RepoFilePath)
	default:
		e.stagesAgents(check, strings.Join(file.Files, " under "), file.File())
	}
}

func (e *exam) stagesAgents(check, name string, file config.RepoFile) {
	var unknown []string
	for _, process := range file.Templates(nil) {
		for _, stage := range process.Stages {
			for _, name := range stage.Agents {
				if _, ok := e.Config.Agent(name); !ok {
					unknown = append(unknown, name)
				}
			}
		}
	}
	if len(unknown) == 0 {
		e.ok(check, "%s is valid", name)
		return
	}
	slices.Sort(unknown)
	e.report(check, Fault, name+" names agents that this server lacks: "+strings.Join(slices.Compact(unknown), ", "),
		"use one of "+strings.Join(e.Config.AgentNames(), ", ")+", or add them under agents in the server's settings")
}
