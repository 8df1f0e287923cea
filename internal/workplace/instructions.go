package workplace

import (
	"context"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/instructions"
)

// instruct puts the default branch's instructions in an agent's home. It returns what
// has to go in the prompt instead, and notes for people on what was left out.
func (r *Repository) instruct(ctx context.Context, layout instructions.Layout, s agent.Session) (guidance string, notes []string) {
	files := r.mirror.OpenFiles(ctx)
	defer files.Close()
	result, err := instructions.Install(ctx, files, layout, instructions.Home{OnHost: s.HostHome, Seen: s.Home})
	if err != nil {
		result.LeftOut = append(result.LeftOut, "The agent may lack some of the repository's instructions: "+err.Error()+".")
	}
	return result.Prompt, result.LeftOut
}
