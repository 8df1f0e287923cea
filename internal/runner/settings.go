package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
)

// This file turns the server's settings into what a place needs of them.

// needsOf says what an agent, if there is one, needs of the sandbox.
func (r *Runner) needsOf(a *agent.Agent, servers map[string]config.MCPServer) (needs workplace.Occupant) {
	if a == nil {
		return needs
	}
	needs.Hidden, needs.Own, needs.Instructions = a.HiddenPaths(), a.LinkedPaths(), a.InstructionLayout()
	if len(a.Tools(gateway.DescribeChange)) > 0 {
		needs.DescribeTool = a.ToolSeenAs(gateway.DescribeChange)
	}
	if program, err := a.Program(); err == nil && filepath.IsAbs(program) {
		needs.Programs = []string{program}
	}
	// A command such as [python3, /home/me/agent.py] needs its script.
	settings := r.config.Agents[a.Name()]
	args := slices.Concat(settings.Start, settings.Resume)
	for _, server := range servers {
		args = append(args, server.Command...)
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && filepath.IsAbs(arg) && info.Mode().IsRegular() && !slices.Contains(r.places.Policy.Hidden, arg) {
			needs.Scripts = append(needs.Scripts, arg)
		}
	}
	return needs
}

// basePolicy is what every command may reach, beside its folder and its home.
func (r *Runner) basePolicy() sandbox.Policy {
	cfg := r.config
	hidden := []string{cfg.DataDir, cfg.File, cfg.GitHub.PrivateKeyFile, r.getenv("HOME")}
	for _, a := range cfg.Agents {
		hidden = append(hidden, a.LoginFile)
	}
	for _, board := range cfg.Boards {
		hidden = slices.AppendSeq(hidden, maps.Values(board.Files))
	}
	return sandbox.Policy{
		Hidden:   slices.DeleteFunc(hidden, func(path string) bool { return path == "" }),
		ReadOnly: cfg.Runner.SandboxRead, Writable: cfg.Runner.SandboxWrite,
	}
}

// operatorsBoard adds what the server's settings give a board's managed trees.
func (r *Runner) operatorsBoard(board resume.Board) (workplace.Board, error) {
	settings := r.config.Board(board.Name)
	b := workplace.Board{Board: board, Files: map[string][]byte{}, ReadRepos: settings.ReadRepos}
	for name, value := range settings.Env {
		b.Env = append(b.Env, name+"="+value)
	}
	for name, value := range settings.SetupEnv {
		b.SetupEnv = append(b.SetupEnv, name+"="+value)
	}
	for name, source := range settings.Files {
		data, err := os.ReadFile(source)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return b, fmt.Errorf("reading the board's file %s, which the server's settings name: %w", name, pathErr.Err)
		}
		b.Files[name] = data
	}
	return b, nil
}
