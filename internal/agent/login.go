package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise-bot/reprise/internal/redact"
)

// CheckLogin says, without calling a model, where a managed session gets its
// credentials. Its error tells a person what is missing. It cannot tell whether
// the provider will accept them.
func (a *Agent) CheckLogin() (source string, err error) {
	if len(a.keys) == 0 {
		return "its own settings", nil
	}
	if a.spec.LoginFile != "" {
		if _, err := a.readLogin(); err != nil {
			return "", err
		}
		return "the login file " + a.spec.LoginFile, nil
	}
	for _, entry := range a.inheritedEnv().list() {
		name, value, _ := strings.Cut(entry, "=")
		if redact.IsSecretName(name) || secretField.MatchString(value) {
			return name, nil
		}
	}
	own := filepath.Join(a.store.locate(a.environ), a.loginFile)
	if _, err := os.Stat(own); err == nil {
		return "", fmt.Errorf("%s is logged in for linked sessions only: set %s, or set agents.%s.login_file to %s",
			a.spec.Name, a.keys[0], a.spec.Name, own)
	}
	return "", fmt.Errorf("%s has no login: %s", a.spec.Name, a.loginAdvice())
}

func (a *Agent) loginAdvice() string {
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

// copyLogin puts the login file in a private home. A newer copy there stays:
// the program has refreshed its tokens.
func (w workspace) copyLogin() error {
	if w.spec.LoginFile == "" || w.Linked {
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
