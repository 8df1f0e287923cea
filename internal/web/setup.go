package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/reprise-bot/reprise/internal/audit"
	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/internal/sandbox"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const defaultsChosen = "defaults_chosen"

// The steps of set-up. Once it is done, the last one's form stays.
const (
	stepCreate = iota + 1
	stepInstall
	stepDefaults
	stepDone
)

type setupView struct {
	Step  int
	Error string

	Form       appForm
	GitHubHost string
	CanPoll    bool
	Left       *leftApp // by starting again

	App           github.App
	InSettings    bool   // the settings name the App, so set-up cannot replace it
	Refusal       string // why GitHub no longer accepts it
	Installations []engine.Installation

	Defaults []settingField
	Usual    resume.Settings // from the server's settings, which the choice here overrides
	Network  networkChoice
}

// networkChoice is offered where the settings make none, and every runner could enforce an allowlist.
type networkChoice struct{ Offered, Allowlist bool }

// Steps names the steps, in order.
func (setupView) Steps() []string { return []string{"Create", "Install", "Defaults"} }

func (s *server) showSetup(v *visit, status int, view setupView) error {
	site, err := url.Parse(s.Config.GitHub.WebURL)
	if err != nil {
		return err
	}
	view.GitHubHost, view.CanPoll = site.Host, s.Config.PublicURL == ""
	view.InSettings = s.Config.GitHub.AppID != 0
	return s.show(v, page{Template: "setup", Title: "Set up", Section: "setup", Status: status, View: view})
}

// setup shows the first step that is not done.
func (s *server) setup(v *visit) error {
	if s.GitHub.AppID() == 0 {
		return s.showSetup(v, http.StatusOK, setupView{Step: stepCreate, Form: s.newAppForm()})
	}
	view, err := s.describeApp(v.Context())
	if err == nil && view.Step == stepDefaults {
		err = s.proposeDefaults(v.Context(), &view)
	}
	if err != nil {
		return err
	}
	return s.showSetup(v, http.StatusOK, view)
}

// describeApp asks GitHub how far the App has come.
func (s *server) describeApp(ctx context.Context) (setupView, error) {
	app, err := s.GitHub.App(ctx)
	if github.IsNotFound(err) || github.IsUnauthorized(err) {
		return setupView{Step: stepCreate, App: github.App{ID: s.GitHub.AppID(), Name: s.Engine.Names().AppSlug}, Refusal: err.Error()}, nil
	}
	var installations []engine.Installation
	if err == nil {
		installations, err = s.Engine.FindBoards(ctx)
	}
	if err != nil && len(installations) == 0 {
		advice := fmt.Sprintf("%s. Try again in a moment, or run bot doctor for the remedy.", sentence(err.Error()))
		return setupView{}, &problem{http.StatusBadGateway, "GitHub would not describe the App", advice}
	}
	view := setupView{Step: stepInstall, App: app, Installations: installations}
	if err != nil {
		view.Error = sentence(err.Error()) + "."
	}
	if slices.ContainsFunc(installations, engine.Installation.Works) {
		view.Step = stepDefaults
	}
	return view, nil
}

// startAgain lets go of an App that does no work, so that another can be made.
func (s *server) startAgain(v *visit) error {
	s.settingUp.Lock()
	defer s.settingUp.Unlock()
	if id := s.GitHub.AppID(); id == 0 || v.PostForm.Get("app") != strconv.FormatInt(id, 10) {
		return v.redirect("/setup") // another tab was first
	}
	was, err := s.describeApp(v.Context())
	switch {
	case err != nil:
		return err
	case s.Config.GitHub.AppID != 0:
		return s.showDetour(v, http.StatusConflict, detour{Title: "The settings name this App", Why: "Remove github.app_id from them, and restart."})
	case was.Step == stepDefaults || was.Error != "":
		return s.showDetour(v, http.StatusConflict, detour{Title: "This App is in use", Why: "Nothing was changed. To replace it, first uninstall it on GitHub."})
	}
	if err := s.ForgetApp(v.Context()); err != nil {
		return err
	}
	s.record(v, "app_forgotten", v.PostForm.Get("app"))
	view := setupView{Step: stepCreate, Form: s.newAppForm()}
	if was.Refusal == "" {
		view.Left = s.leftApp(was.App)
	}
	return s.showSetup(v, http.StatusOK, view)
}

// installed is where GitHub sends whoever has installed the App.
func (s *server) installed(v *visit) error {
	if v.who.Operator {
		return v.redirect("/setup")
	}
	return v.redirect("/boards")
}

func (s *server) hasChosenDefaults(ctx context.Context) (bool, error) {
	chosen, err := s.Store.Value(ctx, defaultsChosen)
	return chosen != "", err
}

// proposeDefaults recommends Auto with follow-up only to an operator who has chosen nothing, here or in the settings.
func (s *server) proposeDefaults(ctx context.Context, view *setupView) error {
	chosen, chosenErr := s.hasChosenDefaults(ctx)
	proposed, err := s.Store.BoardDefaults(ctx)
	switch builtIn := setting.Defaults(); {
	case chosen:
		view.Step = stepDone
	case proposed.Mode == builtIn.Mode && proposed.FollowUp == builtIn.FollowUp:
		proposed.Mode, proposed.FollowUp = resume.Auto, true
	}
	view.Usual = s.Config.BoardSettings()
	view.Defaults = []settingField{{Entry: setting.Mode.Entry, Value: proposed.Mode}, {Entry: setting.FollowUp.Entry, Value: proposed.FollowUp}}
	return errors.Join(chosenErr, err, s.proposeNetwork(ctx, &view.Network, chosen))
}

// proposeNetwork recommends an allowlist to a new install, unless an agent logs in at hosts that Reprise does not know.
func (s *server) proposeNetwork(ctx context.Context, choice *networkChoice, setUpBefore bool) error {
	nodes, nodesErr := s.Store.Nodes(ctx)
	limited, err := hosts.Limited(ctx, s.Store, s.Config)
	unable := len(nodes) == 0 || slices.ContainsFunc(nodes, func(n store.Node) bool { return n.Sandbox != string(sandbox.Bubblewrap) })
	choice.Offered = s.Config.Runner.Network == "" && (limited || !unable)
	choice.Allowlist = limited || !setUpBefore && s.Config.Agents[s.Engine.DefaultAgent()].LoginFile == ""
	return errors.Join(nodesErr, err)
}

// saveDefaults keeps only what differs from the settings, so that the rest goes on following them.
func (s *server) saveDefaults(v *visit) error {
	mode, err := resume.ParseMode(v.PostForm.Get("resume_mode"))
	if err != nil {
		return &problem{http.StatusBadRequest, "Choose a resume mode", sentence(err.Error()) + "."}
	}
	var chosen resume.Overrides
	usual := s.Config.BoardSettings()
	if mode != usual.Mode {
		chosen.Mode = &mode
	}
	if followUp := v.PostForm.Has("follow_up"); followUp != usual.FollowUp {
		chosen.FollowUp = &followUp
	}
	err = s.Store.Update(v.Context(), func(tx *store.Tx) error {
		if err := tx.SetValue(v.Context(), defaultsChosen, "yes"); err != nil {
			return err
		}
		if err := hosts.Choose(v.Context(), tx, v.PostForm.Has("allowlist"), s.Auth.Entry(v.who, "default_changed", "")); err != nil {
			return err
		}
		before, beforeErr := tx.BoardDefaults(v.Context())
		setErr := tx.SetBoardDefaults(v.Context(), chosen)
		after, afterErr := tx.BoardDefaults(v.Context())
		if err := errors.Join(beforeErr, setErr, afterErr); err != nil {
			return err
		}
		return audit.Record(v.Context(), db.Of(tx), s.Auth.Entry(v.who, "default_changed", "").ForDefaults(before, after)...)
	})
	if err != nil {
		return err
	}
	return v.redirect("/")
}
