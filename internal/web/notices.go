package web

import (
	"context"
	"errors"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
)

const (
	lookGap     = 15 * time.Second
	lookTimeout = 3 * time.Second
)

// notices say what the operator has left unfinished. They stand above every page.
type notices struct {
	Sandbox    string
	NoAgent    bool
	NoApp      bool
	NoBoard    bool
	NoDefaults bool
}

func (s *server) notices(ctx context.Context) (notices, error) {
	agents, agentsErr := s.Engine.InstalledAgents(ctx)
	hasBoard, boardErr := db.Of(s.Store).HasBoardOnGitHub(ctx)
	chosen, chosenErr := s.hasChosenDefaults(ctx)
	if err := errors.Join(agentsErr, boardErr, chosenErr); err != nil {
		return notices{}, err
	}
	return notices{
		Sandbox: s.SandboxWarning(), NoAgent: agents.None(), NoApp: s.GitHub.AppID() == 0, NoBoard: !hasBoard,
		NoDefaults: !chosen && s.Config.GitHub.AppID == 0, // whoever names an App in the settings has their defaults there too
	}, nil
}

// lookForFirstBoards asks GitHub now and then while no repository has a board,
// since an App that was installed earlier sends no event about it.
func (s *server) lookForFirstBoards(ctx context.Context) {
	if hasBoard, err := db.Of(s.Store).HasBoardOnGitHub(ctx); hasBoard || err != nil || s.GitHub.AppID() == 0 || !s.looks.AllowN(s.Store.Now(), 1) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if _, err := s.Engine.FindBoards(ctx); err != nil {
		s.Log.Warn("looking for the App's repositories", "error", err)
	}
}
