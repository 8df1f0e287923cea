package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

// measureSetup times two tasks on one repository, from the label to the agent, with the manual's recipes for private registries.
func measureSetup(ctx context.Context, r *rig) (rows []row, err error) {
	g, err := r.addRegistry()
	if err != nil {
		return nil, err
	}
	npm, npmErr := g.npmWorkspace()
	module, err := g.goModule()
	if err := errors.Join(npmErr, err); err != nil {
		return nil, err
	}
	for i, c := range []struct {
		name, setup, key string
		files            githubsim.Files
	}{
		{"npm workspace", "npm ci --prefer-offline", "[package-lock.json]", npm},
		{"Go module", `echo "machine ` + g.host() + ` login reprise password $GO_TOKEN" >~/.netrc; go mod download; go build -o /dev/null ./...`, "[go.mod, go.sum]", module},
	} {
		for j, key := range []string{c.key, "[]"} {
			files := maps.Clone(c.files)
			files[config.RepoFilePath] = fmt.Sprintf("setup: %q\ncache_key: %s\n", c.setup, key)
			times, downloads, err := r.twoTasks(ctx, g, fmt.Sprintf("acme/shop-%d-%d", i, j), files)
			if err != nil {
				return nil, err
			}
			if key == c.key {
				rows = append(rows, compare(c.name+": second task to its agent, with `cache_key`", "%.2f s", times[1].Seconds(), times[0].Seconds(), "first task", target{most: 0.2}))
			} else {
				rows = append(rows, compare(c.name+": second task's downloads, without", "%.0f", float64(downloads[1]), float64(downloads[0]), "first task", target{}))
			}
		}
	}
	return rows, nil
}

func (r *rig) twoTasks(ctx context.Context, g *registry, name string, files githubsim.Files) (times [2]time.Duration, downloads [2]int64, err error) {
	repo, err := r.github.AddRepo(name, files)
	if err != nil {
		return times, downloads, err
	}
	s, siteErr := r.addSite(ctx, project{repo, repo.AddMember("alice", githubsim.Write)}, "")
	b, err := r.addBell()
	if err := errors.Join(siteErr, err); err != nil {
		return times, downloads, err
	}
	settings := filepath.Join(s.dir, "settings.yml")
	text := fmt.Sprintf(`boards: {"acme/*": {env: {GOPROXY: %q, GONOSUMDB: example.com/acme}, setup_env: {NPM_TOKEN: %s, GO_TOKEN: %[2]s}}}`, g.URL, registryToken)
	if err := os.WriteFile(settings, []byte(text), 0o600); err != nil {
		return times, downloads, err
	}
	bot, err := r.serve(ctx, s, s.dir, b.command, append(b.inSandbox(), "REPRISE_CONFIG="+settings, "SSL_CERT_FILE="+g.caFile)...)
	if err != nil {
		return times, downloads, err
	}
	defer bot.stop(os.Interrupt)
	r.github.SetWebhookURL(bot.url(webhookPath))
	for i := range times {
		issue := s.OpenIssue(s.maintainer, issueTitle, issueBody)
		began, before := time.Now(), g.downloads.Load()
		issue.Label(s.maintainer, "agent")
		if err := b.wait(ctx); err != nil {
			return times, downloads, bot.explain(err)
		}
		times[i], downloads[i] = time.Since(began), g.downloads.Load()-before
		if err := s.settle(ctx, 0); err != nil {
			return times, downloads, bot.explain(err)
		}
	}
	return times, downloads, nil
}
