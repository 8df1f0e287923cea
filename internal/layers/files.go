package layers

import (
	"context"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/resume"
)

// showTimeout keeps a slow GitHub from holding up a page.
const showTimeout = 5 * time.Second

// FromFiles explains all that only files can set for a board. The notes say what it could not read.
// It may quote the server's settings and a private repository, so it is for a board's admins.
func FromFiles(ctx context.Context, cfg config.Config, gitHub GitHub, board resume.Board) (values []Value, notes []string) {
	ctx, cancel := context.WithTimeout(ctx, showTimeout)
	defer cancel()
	file, err := FromGitHub(ctx, cfg, gitHub, board)
	if file.NoOwnerFile != "" {
		notes = append(notes, file.NoOwnerFile+".")
	}
	if err != nil {
		notes = append(notes, "A file's values are missing here: "+err.Error()+".")
	}
	if board.Local() && board.Remote != "" {
		notes = append(notes, "A local board's own "+config.RepoFilePath+" is read at each run, and is not shown here.")
	}
	return append(file.Values, Additions(cfg, board)...), notes
}
