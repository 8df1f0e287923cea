package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/reprise-bot/reprise/internal/redact"
)

// CheckLogin says, without calling a model, where a managed session gets its
// credentials. Its error tells a person what is missing. It cannot tell whether
// the provider will accept them.
func (a *Agent) CheckLogin() (source string, err error) {
	if from := a.spec.Provider.KeyFrom; from != "" && a.environ[from] == "" {
		return "", fmt.Errorf("%s has no login: set %s in the server's environment", a.spec.Name, from)
	} else if from != "" {
		return from, nil
	}
	if len(a.keys) == 0 || a.spec.Provider.API != "" {
		return "its own settings", nil
	}
	if a.spec.LoginFile != "" {
		if _, err := a.readLogin(); err != nil {
			return "", err
		}
		return "the login file " + a.spec.LoginFile, nil
	}
	if cloud := a.cloudLogin(a.inheritedEnv()); cloud != "" {
		return "the machine's credentials for " + cloud, nil
	}
	for _, entry := range a.inheritedEnv().list() {
		name, value, _ := strings.Cut(entry, "=")
		if redact.IsSecretName(name) || secretField.MatchString(value) {
			return name, nil
		}
	}
	if cloud := a.cloudLogin(a.environ); cloud != "" {
		return "", fmt.Errorf("the server's environment chooses %s, which %s is not told: list those variables in agents.%[2]s.env", cloud, a.spec.Name)
	}
	own := filepath.Join(a.store.locate(a.environ), a.loginFile)
	if _, err := os.Stat(own); err == nil {
		return "", fmt.Errorf("%s is logged in for linked sessions only: set %s, or set agents.%s.login_file to %s",
			a.spec.Name, a.keys[0], a.spec.Name, own)
	}
	return "", fmt.Errorf("%s has no login: %s", a.spec.Name, a.loginAdvice())
}

// cloudLogin names the cloud whose own credentials, such as a role's, the agent is set to use.
func (a *Agent) cloudLogin(env environment) string {
	for _, c := range a.clouds {
		on := slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(env[c.variable])))
		if on || c.modelPrefix != "" && strings.HasPrefix(a.spec.Model, c.modelPrefix) {
			return c.name
		}
	}
	return ""
}

// Caveat is something that will make an agent work badly, and its remedy.
type Caveat struct{ Problem, Fix string }

// Caveats lists what is amiss with an agent that has its program and a login.
func (a *Agent) Caveats() (caveats []Caveat) {
	if a.ownHomeOnly && len(a.spec.State) == 0 {
		caveats = append(caveats, Caveat{
			"its sessions are not saved, so another runner starts a fresh one", "name the folders of its home that hold them in agents." + a.spec.Name + ".state",
		})
	}
	if _, err := a.environ.lookPath("rg"); err != nil && a.needsRipgrep {
		caveats = append(caveats, Caveat{
			"rg is not on PATH, so each session downloads it, and cannot search files if that fails", "install ripgrep",
		})
	}
	login, err := a.readLogin()
	if err != nil || !refreshToken.Match(login) {
		return caveats
	}
	if a.staleLoginFix != "" {
		caveats = append(caveats, Caveat{"its login file stops working once a session renews its copy", a.staleLoginFix})
	}
	if a.renewsLogin && syscall.Access(a.spec.LoginFile, writable) != nil {
		caveats = append(caveats, Caveat{
			"its login file cannot be renewed, so it stops working within ten days", "let the server's user write to " + a.spec.LoginFile,
		})
	}
	return caveats
}

const writable = 2 // W_OK

var refreshToken = regexp.MustCompile(`(?i)"refresh(_?token)?"\s*:\s*"[^"]`)

func (a *Agent) loginAdvice() string {
	if len(a.keys) == 0 {
		return fmt.Sprintf("check its key in the server's environment, and agents.%s.provider or env", a.spec.Name)
	}
	if a.spec.LoginFile != "" {
		return fmt.Sprintf("log in again with `%s` and renew the file in agents.%s.login_file", a.loginHint, a.spec.Name)
	}
	return fmt.Sprintf("set %s in the server's environment, or log in with `%s` and set agents.%s.login_file",
		strings.Join(a.keys, " or "), a.loginHint, a.spec.Name)
}

func (a *Agent) readLogin() ([]byte, error) {
	login, err := os.ReadFile(a.spec.LoginFile)
	if err != nil {
		return nil, fmt.Errorf("reading agents.%s.login_file: %w", a.spec.Name, err)
	}
	return login, nil
}

func (w workspace) copiesLogin() bool { return w.spec.LoginFile != "" && !w.Linked }

// copyLogin puts the login file in a private home. A newer copy there stays:
// the program has refreshed its tokens.
func (w workspace) copyLogin() error {
	if !w.copiesLogin() {
		return nil
	}
	login, err := w.readLogin()
	if err != nil {
		return err
	}
	source, err := os.Stat(w.spec.LoginFile)
	if err != nil {
		return err
	}
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	if kept, err := store.Lstat(w.loginFile); err == nil && kept.Mode().IsRegular() && kept.ModTime().After(source.ModTime()) {
		return nil
	}
	return replaceFile(store, w.loginFile, bytes.NewReader(login), 0o600)
}
