package cli

import (
	"context"
	"io"
	"maps"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/client"
)

// env is what the commands of one call share.
type env struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	environ        []string

	configFile, dataDir, server, token string // the global flags
	json                               bool   // --json, on the commands that have it

	began  bool           // a command's own code has started
	client *client.Client // set by connect
	opened io.Closer      // the app that the client calls in process, if no server runs
}

// settings loads the server's settings. flags are a command's own, by setting key.
func (e *env) settings(flags map[string]string) (config.Config, error) {
	given := map[string]string{}
	maps.Copy(given, flags)
	if e.dataDir != "" {
		given["data_dir"] = e.dataDir
	}
	return config.Load(config.Sources{File: e.configFile, Environ: e.environ, Flags: given})
}

type runFunc = func(cmd *cobra.Command, args []string) error

// connected adapts the code of a command that uses e.client.
func (e *env) connected(run func(ctx context.Context, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if err := e.connect(cmd.Context()); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// reading adapts the code of a command that reads the task in its first argument.
func (e *env) reading(run func(ctx context.Context, task wire.Task) error) runFunc {
	return e.connected(func(ctx context.Context, args []string) error {
		task, err := e.client.FindTask(ctx, args[0])
		if err != nil {
			return err
		}
		return run(ctx, task)
	})
}

// acting adapts the code of a command that changes the task in its first
// argument, and reports the result.
func (e *env) acting(act func(ctx context.Context, taskID string, args []string) (wire.Result, error)) runFunc {
	return e.connected(func(ctx context.Context, args []string) error {
		task, err := e.client.AdoptTask(ctx, args[0])
		if err != nil {
			return err
		}
		result, err := act(ctx, task.ID, args[1:])
		if err != nil {
			return err
		}
		return e.report(result)
	})
}
