package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise-bot/reprise/resume"
)

// completionTimeout keeps a server that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

// A completer returns candidates, each with an optional description after a tab.
type completer func(context.Context) ([]cobra.Completion, error)

func (complete completer) offer(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	candidates, err := complete(ctx)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.DeleteFunc(candidates, func(candidate cobra.Completion) bool {
		return !strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(typed))
	}), cobra.ShellCompDirectiveNoFileComp
}

func firstArgument(complete completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete.offer(cmd, args, typed)
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete completer) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete.offer))
}

func words[T ~string](all ...T) completer {
	return func(context.Context) (candidates []cobra.Completion, _ error) {
		for _, word := range all {
			candidates = append(candidates, string(word))
		}
		return candidates, nil
	}
}

func (e *env) completeBoards(ctx context.Context) (candidates []cobra.Completion, err error) {
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	boards, err := e.client.Boards(ctx)
	for _, board := range boards {
		candidates = append(candidates, oneLine(board.Name))
	}
	return candidates, err
}

func (e *env) completeTasks(ctx context.Context) (candidates []cobra.Completion, err error) {
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	tasks, err := e.tasks(ctx, "", "")
	for _, task := range tasks {
		if task.Column != resume.Done {
			candidates = append(candidates, cobra.CompletionWithDesc(oneLine(task.Name), oneLine(task.Title)))
		}
	}
	return candidates, err
}

func (e *env) completeQuestions(ctx context.Context) (candidates []cobra.Completion, err error) {
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	questions, err := e.client.Questions(ctx, "", string(resume.Pending))
	for _, q := range questions {
		candidates = append(candidates, cobra.CompletionWithDesc(oneLine(q.Task), oneLine(q.Question)))
	}
	return candidates, err
}

func (e *env) completeAgents(context.Context) ([]cobra.Completion, error) {
	cfg, err := e.settings(nil)
	return cfg.AgentNames(), err
}

func (e *env) completeProcesses(context.Context) (candidates []cobra.Completion, err error) {
	cfg, err := e.settings(nil)
	for _, template := range cfg.Templates() {
		candidates = append(candidates, template.Name)
	}
	return candidates, err
}
