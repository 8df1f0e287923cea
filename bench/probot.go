package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

//go:embed package.json package-lock.json probot.mjs
var probotFiles embed.FS

// installProbot returns the path of the app, in a cache folder that has its packages.
func installProbot(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "reprise-bench")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for _, name := range []string{"package.json", "package-lock.json", "probot.mjs"} {
		content, err := probotFiles.ReadFile(name)
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644)); err != nil {
			return "", err
		}
	}
	// The stamp is written last, so an interrupted install is done again.
	app, stamp := filepath.Join(dir, "probot.mjs"), filepath.Join(dir, "node_modules", ".installed-lock")
	lock, err := probotFiles.ReadFile("package-lock.json")
	if installed, _ := os.ReadFile(stamp); err != nil || bytes.Equal(installed, lock) {
		return app, err
	}
	log.Printf("installing Probot in %s", dir)
	install := exec.CommandContext(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = dir
	if err := complete(install); err != nil {
		return "", err
	}
	return app, os.WriteFile(stamp, lock, 0o644)
}

// probot runs the app in probot.mjs. Without an agent its handler is empty.
func (r *rig) probot(ctx context.Context, agent []string) (*server, error) {
	script, err := installProbot(ctx)
	if err != nil {
		return nil, fmt.Errorf("installing Probot: %w", err)
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	api, err := url.Parse(r.github.APIURL)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("node", append([]string{script}, agent...)...)
	if cmd.Dir, err = r.folder(); err != nil {
		return nil, err
	}
	cmd.Env = []string{
		"NODE_ENV=production", "LOG_LEVEL=warn", // as Reprise, it logs nothing for a delivery
		"HOST=" + address.IP.String(), "PORT=" + strconv.Itoa(address.Port), "WEBHOOK_PATH=" + webhookPath,
		"APP_ID=" + strconv.FormatInt(r.github.App.ID, 10),
		"PRIVATE_KEY=" + string(r.github.App.PrivateKey),
		"WEBHOOK_SECRET=" + r.github.App.WebhookSecret,
		"GHE_PROTOCOL=" + api.Scheme, "GHE_HOST=" + api.Host,
	}
	return r.start(ctx, cmd, address.String(), os.Kill, func(s *server) error { return s.get(ctx, "/ping") })
}
