package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/testenv"
)

// savingTime is what a stopping server is left, after the grace period, to save its runs.
const savingTime = time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

// checkNode loads a node's environment as the server would.
func checkNode(t *testing.T, environ []string, stopTimeout string) config.Config {
	t.Helper()
	cfg, err := config.Load(config.Sources{Environ: environ})
	must(t, err)
	if cfg.Runner.Sandbox != config.SandboxRequired || cfg.DataDir != "/var/lib/reprise" {
		t.Errorf("the sandbox is %s, and the data folder %s", cfg.Runner.Sandbox, cfg.DataDir)
	}
	if cfg.Runner.Network != "allowlist" {
		t.Errorf("a new install's network is %q", cfg.Runner.Network)
	}
	if timeout, err := time.ParseDuration(stopTimeout); err != nil || timeout < cfg.Runner.ShutdownGrace+savingTime {
		t.Errorf("a stop time-out of %q leaves no time after a grace period of %s", stopTimeout, cfg.Runner.ShutdownGrace)
	}
	return cfg
}

func variables(text string) []string {
	return regexp.MustCompile(`REPRISE_\w+=\S*`).FindAllString(text, -1)
}

func TestImageHasTheTestedAgents(t *testing.T) {
	var pinned struct{ Dependencies map[string]string }
	must(t, json.Unmarshal([]byte(read(t, "../.ci/package.json")), &pinned))
	words := strings.Fields(read(t, "Dockerfile"))
	for _, name := range []string{"@anthropic-ai/claude-code", "@google/gemini-cli", "@openai/codex", "opencode-ai"} {
		if want := name + "@" + pinned.Dependencies[name]; !slices.Contains(words, want) {
			t.Errorf("the image lacks %s", want)
		}
	}
}

func TestComposeFiles(t *testing.T) {
	compose := testenv.Program(t, "docker-compose")
	filledIn := strings.NewReplacer("PASSWORD=", "PASSWORD=made-up", "TOKEN=", "TOKEN=made-up-made-up-made-up", "APP_ID=", "APP_ID=1")
	for file, roles := range map[string][]config.Role{"compose.yaml": {config.RoleAll}, "compose.postgres.yaml": {config.RoleRunner, config.RoleWeb}} {
		t.Run(file, func(t *testing.T) {
			dir, env := t.TempDir(), read(t, "env.example")
			if file == "compose.postgres.yaml" {
				env = filledIn.Replace(env)
			}
			for name, content := range map[string]string{file: read(t, file), ".env": env, "app.pem": ""} {
				must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
			}
			cmd := exec.CommandContext(t.Context(), compose, "-f", file, "config")
			cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, t.Output()
			out, err := cmd.Output()
			must(t, err)
			var project struct {
				Services map[string]struct {
					Environment map[string]string
					Stop        string   `yaml:"stop_grace_period"`
					Security    []string `yaml:"security_opt"`
				}
			}
			must(t, yaml.Unmarshal(out, &project))
			delete(project.Services, "postgres")
			var found []config.Role
			for name, service := range project.Services {
				environ := variables(read(t, "Dockerfile"))
				for variable, value := range service.Environment {
					environ = append(environ, variable+"="+value)
				}
				role := checkNode(t, environ, service.Stop).Role
				found = append(found, role)
				if unconfined := strings.Count(strings.Join(service.Security, " "), "unconfined") == 3; unconfined == (role == config.RoleWeb) {
					t.Errorf("%s has %v; only nodes that run bubblewrap should be unconfined", name, service.Security)
				}
			}
			if slices.Sort(found); !slices.Equal(found, roles) {
				t.Errorf("the roles are %v; want %v", found, roles)
			}
		})
	}
}

func TestSystemdUnit(t *testing.T) {
	unit := read(t, "reprise.service")
	checkNode(t, variables(unit+read(t, "env.example")), regexp.MustCompile(`TimeoutStopSec=(\S+)`).FindStringSubmatch(unit)[1])

	// systemd-analyze wants the program to exist, and only warns of a mistyped setting.
	file := filepath.Join(t.TempDir(), "reprise.service")
	must(t, os.WriteFile(file, []byte(strings.Replace(unit, "/usr/local/bin/bot", "/bin/true", 1)), 0o644))
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "systemd-analyze"), "verify", file).CombinedOutput()
	if err != nil || strings.Contains(string(out), "reprise.service") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
}
