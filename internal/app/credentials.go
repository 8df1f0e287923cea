package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/github"
)

// savedAppFile, in the data folder, holds the App that set-up created.
const savedAppFile = "github-app.json"

type savedApp struct {
	AppID         int64  `json:"app_id"`
	PrivateKey    string `json:"private_key"`
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`

	AllowedAccounts []string `json:"allowed_accounts,omitempty"` // the owner of a public App
}

// Credentials returns the App of the settings, or else the one that set-up
// saved. The AppID is zero while there is neither.
func Credentials(cfg config.Config) (_ github.Credentials, webhookSecret string, err error) {
	settings := cfg.GitHub
	saved, err := readSavedApp(cfg.DataDir)
	switch {
	case settings.AppID != 0 && settings.PrivateKeyFile == "":
		return github.Credentials{}, "", errors.New("github.app_id is set, so github.private_key_file must name the App's private key")
	case settings.AppID != 0:
		key, err := os.ReadFile(settings.PrivateKeyFile)
		if err != nil {
			return github.Credentials{}, "", fmt.Errorf("reading github.private_key_file: %w", err)
		}
		named := savedApp{AppID: settings.AppID, PrivateKey: string(key)}
		if saved.AppID == named.AppID { // moving its key into the settings must not open a public App to all
			named.AllowedAccounts = saved.AllowedAccounts
		}
		saved = named
	case err != nil:
		return github.Credentials{}, "", err
	}
	return github.Credentials{
		AppID: saved.AppID, PrivateKey: []byte(saved.PrivateKey), AllowedAccounts: saved.AllowedAccounts,
		ClientID: cmp.Or(settings.ClientID, saved.ClientID), ClientSecret: cmp.Or(settings.ClientSecret, saved.ClientSecret),
	}, cmp.Or(settings.WebhookSecret, saved.WebhookSecret), nil
}

func readSavedApp(dataDir string) (saved savedApp, err error) {
	path := filepath.Join(dataDir, savedAppFile)
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return savedApp{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return saved, nil
}

func (a *App) loadCredentials() error {
	credentials, secret, err := Credentials(a.config)
	if err != nil {
		return err
	}
	a.redactor.Add(secret, credentials.ClientSecret, string(credentials.PrivateKey))
	a.webhookSecret.Store(&secret)
	if credentials.AppID == 0 {
		a.github.ClearCredentials()
		return nil
	}
	if err := a.github.SetCredentials(credentials); err != nil {
		return fmt.Errorf("loading the App's private key: %w", err)
	}
	return nil
}

// saveApp keeps an App that set-up has created, and puts it to work.
func (a *App) saveApp(ctx context.Context, created github.CreatedApp) error {
	data, err := json.MarshalIndent(savedApp{
		AppID: created.ID, PrivateKey: created.PEM, WebhookSecret: created.WebhookSecret,
		ClientID: created.ClientID, ClientSecret: created.ClientSecret, AllowedAccounts: created.Credentials().AllowedAccounts,
	}, "", "  ")
	if err != nil {
		return err
	}
	if err := writePrivate(filepath.Join(a.config.DataDir, savedAppFile), data, os.Rename); err != nil {
		return fmt.Errorf("saving the App's credentials: %w", err)
	}
	if err := a.loadCredentials(); err != nil {
		return err
	}
	a.learnAppName(ctx)
	return nil
}

// forgetApp undoes saveApp. The keys are put aside, since GitHub never shows them again.
func (a *App) forgetApp(ctx context.Context) error {
	if err := a.engine.RetireBoards(ctx); err != nil {
		return err
	}
	path := filepath.Join(a.config.DataDir, savedAppFile)
	if err := os.Rename(path, fmt.Sprintf("%s.%d.old", path, a.github.AppID())); err != nil {
		return fmt.Errorf("putting the App's credentials aside: %w", err)
	}
	return a.loadCredentials()
}
