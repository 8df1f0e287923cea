package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// A settingsChange has the settings that change, each with its new value, or
// with nil if it is to follow its default.
type settingsChange map[*setting.Entry]any

func (change settingsChange) applyTo(layer *resume.Overrides) {
	for e, value := range change {
		e.Give(layer, value)
	}
}

func (s *server) updateBoard(c *call, in scope) error {
	if in.actor.Access < resume.AdminAccess {
		return forbidden("Changing a board's settings needs admin access to its repository.")
	}
	var update wire.BoardUpdate
	if err := c.read(&update); err != nil {
		return err
	}
	change, err := s.readChange(update)
	if err != nil {
		return err
	}
	remote := in.board.Remote
	err = s.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
		var before resume.Overrides
		err = tx.ChangeBoard(c.ctx, in.board.ID, func(own *resume.Overrides) {
			before = *own
			change.applyTo(own)
		})
		if err == nil && update.Repo != nil {
			err = changeRepo(c, tx, in.board, tidy(*update.Repo))
		}
		if err == nil {
			in.board, err = tx.Board(c.ctx, in.board.ID)
		}
		if err == nil {
			err = s.recordChange(c, tx, in.board, before, remote)
		}
		if err == nil {
			err = s.guardCaps(c, tx, in.board, before, change)
		}
		if err == nil {
			in.board, err = tx.Board(c.ctx, in.board.ID) // under the caps that the operator has just set
		}
		return err
	})
	if err != nil {
		return err
	}
	s.Log.Info("board settings changed", "board", in.board.Name, "by", in.actor.Login)
	// The change is saved, so its effect must not depend on the caller staying.
	if err := s.Engine.ApplyLimits(context.WithoutCancel(c.ctx), in.board.ID, in.actor); err != nil {
		return err
	}
	return s.showChangedBoard(c, http.StatusOK, in.board)
}

// recordChange is given the changed board, and the settings and repository that it had.
func (s *server) recordChange(c *call, tx *store.Tx, board resume.Board, before resume.Overrides, remote string) error {
	defaults, err := layers.Usual(c.ctx, tx, s.Config, board)
	if err != nil {
		return err
	}
	entry := s.Auth.Entry(c.principal, "setting_changed", "repo")
	entry.BoardID, entry.Before, entry.After = board.ID, redact.WithoutCredentials(remote), redact.WithoutCredentials(board.Remote)
	entries := entry.ForSettings(defaults, before, board.Own)
	if remote != board.Remote {
		entries = append(entries, entry)
	}
	return audit.Record(c.ctx, db.Of(tx), entries...)
}

// readChange adds the checks that depend on this server to those of the table.
func (s *server) readChange(update wire.BoardUpdate) (settingsChange, error) {
	change := settingsChange{}
	for _, e := range setting.All() {
		if value := e.Given(update.Settings); value != nil {
			change[e] = value
		}
	}
	if name, given := setting.Agent.In(update.Settings); given {
		switch agent, known := s.Config.Agent(name); {
		case name == "":
			change[setting.Agent.Entry] = nil
		case known:
			change[setting.Agent.Entry] = agent.Name
		default:
			return nil, invalidSetting(setting.Agent.Entry, "There is no agent %.80q. The server's settings have %s.", name, strings.Join(s.Config.AgentNames(), ", "))
		}
	}
	if prefix, _ := setting.BranchPrefix.In(update.Settings); prefix != "" {
		if err := git.CheckBranch(prefix + "/1-task"); err != nil {
			return nil, invalidSetting(setting.BranchPrefix.Entry, "%q cannot be a branch prefix: %v.", prefix, err)
		}
	}
	if usd, given := setting.BudgetUSD.In(update.Settings); given && setting.Looser(usd, s.Config.Limits.MaxBudgetUSD) {
		return nil, invalidSetting(setting.BudgetUSD.Entry, "The operator allows a budget above $0 and of $%.2f at most.", s.Config.Limits.MaxBudgetUSD)
	}
	for _, name := range update.Reset {
		e, known := setting.Find(name)
		if !known {
			return nil, invalidf("There is no setting %.80q to reset.", name)
		}
		if change[e] != nil {
			return nil, invalidSetting(e, "%s cannot both get a value and follow its default.", e.Label)
		}
		change[e] = nil
	}
	return change, nil
}

func invalidSetting(e *setting.Entry, format string, args ...any) error {
	return wire.SettingProblem(http.StatusBadRequest, e, fmt.Sprintf(format, args...))
}

// guardCaps keeps a repository's admin within the caps that guard the operator's
// bill and runners, and notes those that the operator sets. The board has been
// changed, and before is what it was given until now.
func (s *server) guardCaps(c *call, tx *store.Tx, board resume.Board, before resume.Overrides, change settingsChange) error {
	defaults, err := layers.Usual(c.ctx, tx, s.Config, board)
	if err != nil {
		return err
	}
	operators, err := setting.Operators(c.ctx, tx, board.ID, before)
	if err != nil {
		return err
	}
	if c.principal.Operator {
		change.applyTo(&operators)
	}
	for _, e := range setting.All() {
		now, ceiling := e.Value(defaults.With(board.Own)), e.Value(defaults.With(operators))
		if _, changed := change[e]; changed && e.Cap && setting.Looser(now, ceiling) {
			return wire.SettingProblem(http.StatusForbidden, e, fmt.Sprintf("Only the operator can raise “%s” above %s, or remove it.", e.Label, e.Show(ceiling)))
		}
	}
	doc, err := json.Marshal(operators)
	if err != nil {
		return err
	}
	return tx.SetValue(c.ctx, setting.OperatorsKey(board.ID), string(doc))
}

// sources says where each of a board's values comes from.
func (s *server) sources(ctx context.Context, in scope) (*wire.Sources, error) {
	values, err := layers.Settings(ctx, s.Store, s.Config, in.board)
	var sources wire.Sources
	if err == nil && in.actor.Access >= resume.AdminAccess {
		more, notes := layers.FromFiles(ctx, s.Config, s.GitHub, in.board)
		values, sources.Notes = append(values, more...), notes
	}
	sources.Values = convert(values, func(v layers.Value) wire.SourcedValue { return wire.SourcedValue(v) })
	return &sources, err
}
