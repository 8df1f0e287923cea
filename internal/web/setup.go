package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

const (
	setupCookie = "setup"
	publicState = "-public" // ends the state of a public App's set-up
	setupTime   = time.Hour // GitHub's limit for the whole flow
	maxAppName  = 34        // GitHub's too

	defaultsChosen = "defaults_chosen"
)

var organisationName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,38}$`)

var errAppExists = &problem{http.StatusConflict, "This server has an App already", "Nothing was changed."}

// appForm is the first step's form, as it was filled in.
type appForm struct {
	Name         string
	ForOrg       bool
	Organisation string
	Public       bool // so that people outside the owning account can sign in
	Webhooks     bool
	Address      string // where webhooks go
}

type setupView struct {
	Step  int // 1 create, 2 install, 3 defaults
	Error string

	Form       appForm
	GitHubHost string
	CanPoll    bool

	App           github.App
	Installations []github.Installation
	Defaults      []settingField
}

// Steps names the steps, in order.
func (setupView) Steps() []string { return []string{"Create", "Install", "Defaults"} }

func (s *server) showSetup(v *visit, status int, view setupView) error {
	site, err := url.Parse(s.Config.GitHub.WebURL)
	if err != nil {
		return err
	}
	view.GitHubHost, view.CanPoll = site.Host, s.Config.PublicURL == ""
	return s.show(v, page{Template: "setup", Title: "Set up", Section: "setup", Status: status, View: view})
}

// setup shows the first step that is not done.
func (s *server) setup(v *visit) (err error) {
	ctx := v.Context()
	if s.GitHub.AppID() == 0 {
		// App names are unique across GitHub.
		form := appForm{Name: "Reprise " + strings.ToLower(rand.Text()[:4]), Webhooks: s.Config.PublicURL != "", Address: s.Config.PublicURL}
		return s.showSetup(v, http.StatusOK, setupView{Step: 1, Form: form})
	}
	view := setupView{Step: 2}
	if view.App, err = s.GitHub.App(ctx); err == nil {
		view.Installations, err = s.GitHub.Installations(ctx)
	}
	if err != nil {
		return &problem{http.StatusBadGateway, "GitHub would not describe the App", fmt.Sprintf("%s. Run bot doctor for the remedy.", sentence(err.Error()))}
	}
	if len(view.Installations) > 0 {
		view.Step = 3
		defaults, err := s.proposedDefaults(ctx)
		if err != nil {
			return err
		}
		view.Defaults = []settingField{{Entry: setting.Mode.Entry, Value: defaults.Mode}, {Entry: setting.FollowUp.Entry, Value: defaults.FollowUp}}
	}
	return s.showSetup(v, http.StatusOK, view)
}

// proposedDefaults are the recommended ones until the operator has chosen.
func (s *server) proposedDefaults(ctx context.Context) (resume.Settings, error) {
	chosen, err := s.Store.Value(ctx, defaultsChosen)
	if err != nil || chosen == "" {
		return resume.Settings{Mode: resume.Auto, FollowUp: true}, err
	}
	return s.Store.BoardDefaults(ctx)
}

func (s *server) readAppForm(v *visit) appForm {
	field := func(name string) string { return strings.TrimSpace(v.PostForm.Get(name)) }
	return appForm{
		Name: field("name"), ForOrg: field("owner") == "organisation", Organisation: strings.TrimPrefix(field("organisation"), "@"),
		Public:   v.PostForm.Has("public"),
		Webhooks: s.Config.PublicURL != "" || field("delivery") == "webhooks",
		Address:  cmp.Or(s.Config.PublicURL, strings.TrimSuffix(strings.TrimRight(field("address"), "/"), "/webhook")),
	}
}

func (s *server) complaintAbout(f appForm) string {
	address, err := url.Parse(f.Address)
	switch {
	case f.Name == "" || utf8.RuneCountInString(f.Name) > maxAppName:
		return fmt.Sprintf("Give the App a name of 1 to %d characters.", maxAppName)
	case f.ForOrg && !organisationName.MatchString(f.Organisation):
		return "Give the organisation's name as it stands in its address on GitHub, such as acme."
	case f.Webhooks && (err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" || address.RequestURI() != "/" || address.Fragment != ""):
		return "Webhooks need the address at which GitHub can reach this server, such as https://reprise.example.com."
	case f.Webhooks && !s.GitHub.CanReach(address) && s.Config.PublicURL != "":
		return fmt.Sprintf("GitHub cannot send webhooks to %s. Set public_url to an address that it can reach, or remove it to use polling, and restart.", address.Hostname())
	case f.Webhooks && !s.GitHub.CanReach(address):
		return fmt.Sprintf("GitHub cannot send webhooks to %s. Give an address that it can reach, or choose polling.", address.Hostname())
	}
	return ""
}

type handOverView struct{ URL, Manifest string }

// sendManifest has the browser post the App's description to GitHub.
func (s *server) sendManifest(v *visit) error {
	if s.GitHub.AppID() != 0 {
		return errAppExists
	}
	form := s.readAppForm(v)
	if complaint := s.complaintAbout(form); complaint != "" {
		return s.showSetup(v, http.StatusBadRequest, setupView{Step: 1, Form: form, Error: complaint})
	}
	if !form.ForOrg {
		form.Organisation = ""
	}
	if !form.Webhooks {
		form.Address = ""
	}
	base := s.baseURL(v)
	description, err := json.Marshal(newManifest(form, base, cmp.Or(v.Header.Get("Origin"), base)))
	if err != nil {
		return err
	}
	state := rand.Text()
	if form.Public {
		state += publicState
	}
	s.Auth.SetCookie(v.w, setupCookie, state, setupTime)
	v.w.Header().Set("Content-Security-Policy", contentPolicy+" "+s.Config.GitHub.WebURL) // form-action comes last
	view := handOverView{s.GitHub.ManifestURL(form.Organisation, state), string(description)}
	return s.show(v, page{Template: "handover", Title: "On to GitHub", Section: "setup", View: view})
}

func (s *server) receiveApp(v *visit) error {
	if s.GitHub.AppID() != 0 {
		return errAppExists
	}
	if !sameState(s.Auth.Cookie(v.Request, setupCookie), v.Form.Get("state")) {
		return &problem{http.StatusBadRequest, "That set-up did not begin here", "It took over an hour or began in another browser. Please start again."}
	}
	// GitHub shows the secrets once, so a closed tab must not stop us keeping them.
	ctx := context.WithoutCancel(v.Context())
	app, err := s.GitHub.ConvertManifest(ctx, v.Form.Get("code"))
	if err != nil {
		return &problem{http.StatusBadGateway, "GitHub did not hand over the App", fmt.Sprintf("%s. Reload this page to try again.", sentence(err.Error()))}
	}
	app.Public = strings.HasSuffix(v.Form.Get("state"), publicState)
	s.Auth.ClearCookie(v.w, setupCookie)
	if err := s.SaveApp(ctx, app); err != nil {
		s.Log.Error("saving the new App", "app", app.Slug, "error", err)
		return &problem{http.StatusInternalServerError, "The App was created, but could not be saved",
			fmt.Sprintf("%s. Put that right, delete %s on GitHub and start again.", sentence(err.Error()), app.Name)}
	}
	return v.redirect("/setup")
}

// installed is where GitHub sends whoever has installed the App.
func (s *server) installed(v *visit) error {
	if v.who.Operator {
		return v.redirect("/setup")
	}
	return v.redirect("/boards")
}

func (s *server) saveDefaults(v *visit) error {
	mode, err := resume.ParseMode(v.PostForm.Get("resume_mode"))
	if err != nil {
		return &problem{http.StatusBadRequest, "Choose a resume mode", sentence(err.Error()) + "."}
	}
	err = s.Store.Update(v.Context(), func(tx *store.Tx) error {
		if err := tx.SetValue(v.Context(), defaultsChosen, "yes"); err != nil {
			return err
		}
		return tx.SetBoardDefaults(v.Context(), resume.Overrides{Mode: &mode, FollowUp: new(v.PostForm.Has("follow_up"))})
	})
	if err != nil {
		return err
	}
	return v.redirect("/")
}
