package githubsim

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/mux"
)

// Each page is a heading and a few links, so a test without a browser can add
// the link's parameter itself: login=NAME to sign in, account=NAME to install.
var choicePage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{{.Heading}}</title>
<body style="font: 16px system-ui; max-width: 30em; margin: 4em auto">
<p>This is a stand-in for GitHub.</p>
<h1>{{.Heading}}</h1>
<ul>{{range .Choices}}<li><a id="{{.ID}}" href="{{.URL}}">{{.Text}}</a></li>{{end}}</ul>
`))

type choice struct{ ID, Text, URL string }

func showChoices(w http.ResponseWriter, heading string, choices []choice) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = choicePage.Execute(w, struct { // the browser may have gone
		Heading string
		Choices []choice
	}{heading, choices})
}

// accountChoices links to the same page with parameter set to each login.
func accountChoices(r *http.Request, parameter string, accounts []*User) []choice {
	return each(accounts, func(u *User) choice {
		return choice{parameter + "-" + u.Login, u.Login, withQuery(r.URL.String(), url.Values{parameter: {u.Login}})}
	})
}

func withQuery(address string, query url.Values) string {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	if strings.Contains(address, "?") {
		return address + "&" + query.Encode()
	}
	return address + "?" + query.Encode()
}

type oauthGrant struct {
	user                   *User
	redirectURL, challenge string
}

func (s *Sim) serveAuthorize(w http.ResponseWriter, r *http.Request) {
	defer s.change()()
	query, callbacks := r.URL.Query(), s.registration.callbackURLs
	grant := oauthGrant{s.findUser(query.Get("login")), query.Get("redirect_uri"), query.Get("code_challenge")}
	switch {
	case query.Get("client_id") != s.App.ClientID:
		http.Error(w, "No App has this client_id.", http.StatusNotFound)
	case grant.redirectURL == "" || (len(callbacks) > 0 && !slices.Contains(callbacks, grant.redirectURL)):
		http.Error(w, "The redirect_uri is not associated with this application.", http.StatusBadRequest)
	case grant.challenge != "" && query.Get("code_challenge_method") != "S256":
		http.Error(w, "The code_challenge_method must be S256.", http.StatusBadRequest)
	case grant.user == nil:
		showChoices(w, "Sign in as", accountChoices(r, "login", filter(s.users, func(u *User) bool { return u.Type == "User" })))
	case s.registration.private && !s.belongsTo(s.registration.owner, grant.user):
		http.Error(w, "Page not found.", http.StatusNotFound)
	default:
		code := rand.Text()
		s.oauthCodes[code] = grant
		http.Redirect(w, r, withQuery(grant.redirectURL, url.Values{"code": {code}, "state": {query.Get("state")}}), http.StatusFound)
	}
}

// serveAccessToken takes JSON or a form. Like GitHub, it refuses with status 200.
func (s *Sim) serveAccessToken(w http.ResponseWriter, r *http.Request) {
	fields := map[string]string{}
	param := r.FormValue
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		param = func(name string) string { return fields[name] }
	}
	code, digest := param("code"), sha256.Sum256([]byte(param("code_verifier")))
	defer s.change()()
	grant, known := s.oauthCodes[code]
	delete(s.oauthCodes, code)
	var answer struct {
		Token       string `json:"access_token,omitempty"`
		TokenType   string `json:"token_type,omitempty"`
		Error       string `json:"error,omitempty"`
		Description string `json:"error_description,omitempty"`
	}
	switch {
	case param("client_id") != s.App.ClientID || param("client_secret") != s.App.ClientSecret:
		answer.Error, answer.Description = "incorrect_client_credentials", "The client_id and/or client_secret passed are incorrect."
	case !known:
		answer.Error, answer.Description = "bad_verification_code", "The code passed is incorrect or expired."
	case param("redirect_uri") != "" && param("redirect_uri") != grant.redirectURL:
		answer.Error, answer.Description = "redirect_uri_mismatch", "The redirect_uri must match the one that was authorized."
	case grant.challenge != "" && grant.challenge != base64.RawURLEncoding.EncodeToString(digest[:]):
		answer.Error, answer.Description = "invalid_grant", "The code_verifier does not match the code_challenge."
	default:
		answer.Token, answer.TokenType = "ghu_"+rand.Text()+rand.Text()[:10], "bearer"
		s.userTokens[answer.Token] = grant.user
	}
	ok(answer).sendTo(w)
}

type manifest struct {
	Name           string `json:"name"`
	URL            string `json:"url"`
	HookAttributes struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"`
	} `json:"hook_attributes"`
	Public       bool              `json:"public"`
	RedirectURL  string            `json:"redirect_url"`
	CallbackURLs []string          `json:"callback_urls"`
	SetupURL     string            `json:"setup_url"`
	Events       []string          `json:"default_events"`
	Permissions  map[string]string `json:"default_permissions"`
}

func readManifest(w http.ResponseWriter, r *http.Request) (m manifest, valid bool) {
	if json.Unmarshal([]byte(r.FormValue("manifest")), &m) != nil || m.URL == "" || m.RedirectURL == "" {
		http.Error(w, "The manifest must be JSON with a url and a redirect_url.", http.StatusUnprocessableEntity)
		return m, false
	}
	if hook, err := url.Parse(m.HookAttributes.URL); err != nil || hook.Hostname() == "localhost" {
		http.Error(w, "Hook url is not supported because it isn't reachable over the public Internet (localhost)", http.StatusUnprocessableEntity)
		return m, false
	}
	return m, true
}

// serveNewApp asks before creating the App, as GitHub does. The link's id is "create".
func (s *Sim) serveNewApp(w http.ResponseWriter, r *http.Request) {
	if m, valid := readManifest(w, r); valid {
		next := withQuery("/settings/apps/create", url.Values{"manifest": {r.FormValue("manifest")}, "org": {mux.Vars(r)["org"]}, "state": {r.URL.Query().Get("state")}})
		showChoices(w, "Create GitHub App", []choice{{"create", "Create " + m.Name, next}})
	}
}

// serveCreateApp registers the stand-in's one App afresh. Its id, slug and secrets stay.
func (s *Sim) serveCreateApp(w http.ResponseWriter, r *http.Request) {
	m, valid := readManifest(w, r)
	if !valid {
		return
	}
	defer s.change()()
	owner := s.registration.owner
	if org := r.FormValue("org"); org != "" {
		owner = s.account(org, "Organization")
	}
	s.registration = registration{
		owner: owner, private: !m.Public,
		name: m.Name, permissions: map[string]string{"metadata": "read"}, events: append([]string{}, m.Events...),
		setupURL: m.SetupURL, callbackURLs: m.CallbackURLs, createdAt: s.stamp(),
	}
	maps.Copy(s.registration.permissions, m.Permissions)
	if hook := m.HookAttributes; hook.Active == nil || *hook.Active {
		s.registration.webhookURL = hook.URL
	}
	code := rand.Text()
	s.manifestCodes[code] = true
	http.Redirect(w, r, withQuery(m.RedirectURL, url.Values{"code": {code}, "state": {r.FormValue("state")}}), http.StatusFound)
}

func convertManifest(c *call) reply {
	s := c.sim
	if !s.manifestCodes[c.text("code")] {
		return notFound()
	}
	delete(s.manifestCodes, c.text("code"))
	j := s.appJSON()
	j.PEM, j.ClientSecret = string(s.App.PrivateKey), s.App.ClientSecret
	converted := struct {
		*appJSON
		WebhookSecret *string `json:"webhook_secret"`
	}{appJSON: j}
	if s.registration.webhookURL != "" {
		converted.WebhookSecret = &s.App.WebhookSecret
	}
	return created(converted)
}

// serveInstall installs the App on all of one account's repositories.
func (s *Sim) serveInstall(w http.ResponseWriter, r *http.Request) {
	defer s.change()()
	owned := func(u *User) []*Repo { return filter(s.repos, func(r *Repo) bool { return r.Owner == u }) }
	account := s.findUser(r.FormValue("account"))
	if account == nil {
		showChoices(w, "Install "+s.registration.name+" on", accountChoices(r, "account", filter(s.users, func(u *User) bool { return len(owned(u)) > 0 })))
		return
	}
	if s.registration.private && account != s.registration.owner {
		http.Error(w, "A private App can only be installed on the account that owns it.", http.StatusNotFound)
		return
	}
	inst := s.install(account, owned(account)...)
	if s.registration.setupURL == "" {
		showChoices(w, "Installed on "+account.Login, nil)
		return
	}
	query := url.Values{"installation_id": {strconv.FormatInt(inst.id, 10)}, "setup_action": {"install"}, "state": {r.FormValue("state")}}
	http.Redirect(w, r, withQuery(s.registration.setupURL, query), http.StatusFound)
}
