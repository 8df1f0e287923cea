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

	"github.com/reprise-bot/reprise/internal/auth"
	"github.com/reprise-bot/reprise/internal/github"
)

const maxAppName = 34 // GitHub's limit

// setupTrip outlasts the hour that GitHub allows, so that a late return can still name its App.
var setupTrip = auth.Trip{Kind: "setup", Life: 24 * time.Hour}

var organisationName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,38}$`)

// appForm is the first step's form, as it was filled in.
type appForm struct {
	Name         string
	ForOrg       bool
	Organisation string
	Public       bool // so that people outside the owning account can sign in
	Webhooks     bool
	Address      string // where webhooks go
}

func (s *server) newAppForm() appForm {
	// App names are unique across GitHub.
	return appForm{Name: "Reprise " + strings.ToLower(rand.Text()[:4]), Webhooks: s.Config.PublicURL != "", Address: s.Config.PublicURL}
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
		return s.showDetour(v, http.StatusConflict, detour{Title: hasAppTitle, Why: "It may have been set up in another tab. Nothing was changed."})
	}
	form := s.readAppForm(v)
	if complaint := s.complaintAbout(form); complaint != "" {
		return s.showSetup(v, http.StatusBadRequest, setupView{Step: stepCreate, Form: form, Error: complaint})
	}
	if !form.ForOrg {
		form.Organisation = ""
	}
	if !form.Webhooks {
		form.Address = ""
	}
	origin := cmp.Or(v.Header.Get("Origin"), s.baseURL(v))
	base := cmp.Or(s.Config.PublicURL, origin)
	description, err := json.Marshal(newManifest(form, base, origin))
	if err != nil {
		return err
	}
	kept := url.Values{"name": {form.Name}, "organisation": {form.Organisation}, "addresses": {strings.TrimSpace(form.Address + " " + base)}}
	if form.Public {
		kept.Set("public", "yes")
	}
	state := s.Auth.BeginTrip(v.w, v.Request, setupTrip, kept)
	v.w.Header().Set("Content-Security-Policy", contentPolicy+" "+s.Config.GitHub.WebURL) // form-action comes last
	view := handOverView{s.GitHub.ManifestURL(form.Organisation, state), string(description)}
	return s.show(v, page{Template: "handover", Title: "On to GitHub", Section: "setup", View: view})
}

const hasAppTitle = "This server has an App already"

// A leftApp is on GitHub, and of no use to this server.
type leftApp struct {
	Name string // empty if it is not known
	URL  string // of its owner's list of Apps
}

// A detour is a set-up that went wrong, and the way on from there.
type detour struct {
	Title, Why string
	Left       *leftApp
	HasApp     bool
}

func (s *server) showDetour(v *visit, status int, view detour) error {
	view.HasApp = s.GitHub.AppID() != 0
	return s.show(v, page{Template: "detour", Title: view.Title, Section: "setup", Status: status, View: view})
}

func (s *server) receiveApp(v *visit) error {
	s.settingUp.Lock()
	defer s.settingUp.Unlock()
	state := v.Form.Get("state")
	kept, ours := s.Auth.TripValues(v.Request, setupTrip, state)
	left := &leftApp{kept.Get("name"), s.GitHub.AppsURL(kept.Get("organisation"))}
	switch hasApp := s.GitHub.AppID() != 0; {
	case hasApp && (!ours || state == s.savedState): // the page was loaded again
		return v.redirect("/setup")
	case hasApp:
		return s.showDetour(v, http.StatusConflict, detour{Title: hasAppTitle, Why: "It was set up in another tab, and stays in use.", Left: left})
	case !ours:
		return s.showDetour(v, http.StatusBadRequest, detour{Title: "That set-up did not begin here", Why: "It began in another browser, or over a day ago.", Left: left})
	}
	// GitHub shows the secrets once, so a closed tab must not stop us keeping them.
	ctx := context.WithoutCancel(v.Context())
	app, err := s.GitHub.ConvertManifest(ctx, v.Form.Get("code"))
	if _, spent := github.Permanent(err); spent {
		return s.showDetour(v, http.StatusGone, detour{Title: "GitHub will not hand over the App", Why: sentence(err.Error()) + ".", Left: left})
	}
	if err != nil {
		return &problem{http.StatusBadGateway, "GitHub did not hand over the App", fmt.Sprintf("%s. Reload this page to try again.", sentence(err.Error()))}
	}
	app.Public = kept.Has("public")
	if err := s.SaveApp(ctx, app); err != nil {
		s.Log.Error("saving the new App", "app", app.Slug, "error", err)
		return s.showDetour(v, http.StatusInternalServerError, detour{
			Title: "The App was created, but could not be saved", Why: sentence(err.Error()) + ". Put that right first.", Left: s.leftApp(app.App),
		})
	}
	s.record(v, "app_created", app.Slug)
	s.savedState = state
	s.Auth.EndTrip(v.w, setupTrip, state)
	s.noteAddress(ctx, s.registeredName(), kept.Get("addresses"))
	return v.redirect("/setup")
}

func (s *server) leftApp(app github.App) *leftApp {
	if app.Owner.Type == "Organization" {
		return &leftApp{app.Name, s.GitHub.AppsURL(app.Owner.Login)}
	}
	return &leftApp{app.Name, s.GitHub.AppsURL("")}
}
