package doctor_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/doctor"
	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// patient is an install in good health, for a test to break.
type patient struct {
	t       *testing.T
	dir     string
	environ []string
	sim     *githubsim.Sim
	owner   []string // of an App that set-up made public
}

func newPatient(t *testing.T) *patient {
	p := &patient{t: t, dir: t.TempDir()}
	p.write("bin/claude", "#!/bin/sh\n")
	p.set("HOME="+p.dir, "PATH="+filepath.Join(p.dir, "bin"), "ANTHROPIC_API_KEY=made-up",
		"REPRISE_DATA_DIR="+filepath.Join(p.dir, "data"), "REPRISE_RUNNER_SANDBOX=off", "REPRISE_GITHUB_API_URL=http://127.0.0.1:1/")
	return p
}

func (p *patient) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *patient) set(variables ...string) { p.environ = append(p.environ, variables...) }

func (p *patient) write(name, content string) string {
	path := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o700))
	p.must(os.WriteFile(path, []byte(content), 0o700))
	return path
}

func (p *patient) withApp() {
	sim, err := githubsim.Start(githubsim.Options{})
	p.must(err)
	p.t.Cleanup(func() { sim.Close() })
	p.sim = sim
	p.set(fmt.Sprint("REPRISE_GITHUB_APP_ID=", sim.App.ID), "REPRISE_GITHUB_PRIVATE_KEY_FILE="+p.write("app.pem", string(sim.App.PrivateKey)),
		"REPRISE_GITHUB_API_URL="+sim.APIURL, "REPRISE_GITHUB_WEB_URL="+sim.WebURL)
}

func (p *patient) addBoard(name string, files githubsim.Files) *githubsim.Repo {
	repo, err := p.sim.AddRepo(name, files)
	p.must(err)
	p.write("data/keep", "")
	db, err := store.Open(p.t.Context(), store.Options{DataDir: filepath.Join(p.dir, "data")})
	p.must(err)
	defer db.Close()
	p.must(db.Update(p.t.Context(), func(tx *store.Tx) error {
		_, err := tx.SeeRepo(p.t.Context(), resume.Repo{ID: repo.ID, Name: name}, repo.InstallationID())
		return err
	}))
	return repo
}

// expect wants a line that starts with each text, and no other fault.
func (p *patient) expect(wanted ...string) {
	p.t.Helper()
	cfg, err := config.Load(config.Sources{Environ: p.environ})
	p.must(err)
	findings := doctor.Examine(p.t.Context(), doctor.Options{
		Config: cfg, Environ: p.environ, Dir: filepath.Join(p.dir, "clone", "sub"),
		Credentials: func(cfg config.Config) (github.Credentials, string, error) {
			key, _ := os.ReadFile(cfg.GitHub.PrivateKeyFile)
			return github.Credentials{AppID: cfg.GitHub.AppID, PrivateKey: key, AllowedAccounts: p.owner}, cfg.GitHub.WebhookSecret, nil
		},
	})
	report := "\n"
	for _, f := range findings {
		report += fmt.Sprintf("%s %s: %s -> %s\n", f.Status, f.Check, f.Detail, f.Fix)
		if (f.Fix != "") != (f.Status == doctor.Fault || f.Status == doctor.Hint) {
			p.t.Errorf("only hints and faults have a fix: %+v", f)
		}
	}
	faults := strings.Count("\n"+strings.Join(wanted, "\n"), "\nfault ")
	if strings.Count(report, "\nfault ") != faults || doctor.Healthy(findings) != (faults == 0) || strings.Contains(report, "\x1b") {
		p.t.Errorf("want %d faults and no control characters in:%s", faults, report)
	}
	for _, line := range wanted {
		if !strings.Contains(report, "\n"+line) {
			p.t.Errorf("%q is not in:%s", line, report)
		}
	}
}

func TestANewInstallIsHealthyAndUntouched(t *testing.T) {
	p := newPatient(t)
	p.expect("ok database", "hint app key", "skipped clock", "ok git", "hint sandbox", "ok agent claude")
	if _, err := os.Stat(filepath.Join(p.dir, "data")); err == nil {
		t.Error("the data folder was made")
	}
}

func TestDatabase(t *testing.T) {
	p := newPatient(t)
	p.write("data/reprise.db", strings.Repeat("not a database", 100))
	p.expect("fault database: opening the database")
	p.set("REPRISE_DATA_DIR=" + filepath.Join(p.write("file", ""), "data"))
	p.expect("fault database")
}

func TestGitAndSandbox(t *testing.T) {
	p := newPatient(t)
	t.Setenv("PATH", filepath.Join(p.dir, "bin"))
	p.set("REPRISE_RUNNER_SANDBOX=required")
	p.expect("fault git", "fault sandbox: it is required")
	p.set("REPRISE_RUNNER_SANDBOX=auto")
	for version, want := range map[string]string{"2.9.5": "fault", "2.37.7": "fault", "2.38.0 (Apple Git-1)": "ok", "3.0.0": "ok", "?": "fault"} {
		p.write("bin/git", "#!/bin/sh\necho 'git version "+version+"'\n")
		p.expect(want+" git", "hint sandbox")
	}
	p.set("REPRISE_RUNNER_SANDBOX_WRAPPER=no-such-jail")
	p.write("bin/git", "#!/bin/sh\necho git version 2.50.0\n")
	p.expect("fault sandbox")
}

func TestAgents(t *testing.T) {
	p := newPatient(t)
	p.write("bin/codex", "#!/bin/sh\n")
	p.expect("ok agent claude", "hint agent codex")
	p.set("REPRISE_DEFAULT_AGENT=codex", "REPRISE_AGENTS_GEMINI_MODEL=pro", "REPRISE_AGENTS_MINE_START=my-agent")
	p.expect("fault agent codex", "fault agent gemini", "fault agent mine")

	p = newPatient(t)
	p.must(os.Remove(filepath.Join(p.dir, "bin/claude")))
	p.expect("fault agents: no agent is installed")
}

func TestNetworkAndExposedCredentials(t *testing.T) {
	p := newPatient(t)
	p.set("ANTHROPIC_API_KEY=made-up-model-key", "NPM_TOKEN=made-up-npm-token", "REPRISE_AGENTS_CLAUDE_ENV=NPM_TOKEN", "REPRISE_AGENTS_CLAUDE_MODEL=our-own")
	p.expect("hint network: agents can connect anywhere", "hint agent claude: the gateway holds its model key, but its shell can read NPM_TOKEN ->",
		"hint agent claude: Reprise has no price for our-own")
	p.set("REPRISE_AGENTS_CLAUDE_GATEWAY=false", "REPRISE_RUNNER_NETWORK=allowlist")
	p.expect("fault network: runner.network is allowlist, which cannot be enforced",
		"hint agent claude: its shell can read ANTHROPIC_API_KEY, NPM_TOKEN, and its calls go round the gateway, since agents.claude.gateway is false")
}

func TestAppKeyPermissionsAndClock(t *testing.T) {
	p := newPatient(t)
	p.withApp()
	p.expect("ok app key", "ok permissions", "hint installations", "ok webhook: there is no public_url", "ok clock")
	repo := p.addBoard("acme/app", githubsim.Files{"README.md": ""})
	p.expect("ok database", "ok installations", "ok board acme/app")
	repo.Decline("statuses")
	p.sim.SetPermission("actions", "")
	p.expect("ok permissions", "hint permissions: the App lacks actions: read (for the logs", "hint installations: acme has not accepted statuses: read (for commit", "ok board acme/app")
	p.sim.SetPermission("issues", "read")
	p.expect("fault permissions: the App lacks issues: write")
	p.sim.SetPermission("issues", "write")
	repo.Suspend()
	p.expect("fault installations: the App is suspended on acme", "fault board acme/app")
	p.sim.SetClockSkew(time.Hour)
	p.expect("fault app key", "fault clock")
	p.write("app.pem", "not a key")
	p.expect("fault app key")
}

func TestWebhook(t *testing.T) {
	p := newPatient(t)
	p.withApp()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	p.set("REPRISE_GITHUB_POLL_INTERVAL=0")
	p.expect("fault webhook: the App has no webhook and polling is off")
	p.set("REPRISE_PUBLIC_URL=http://localhost:8080")
	p.expect("fault webhook: GitHub cannot send webhooks to")
	p.set("REPRISE_PUBLIC_URL=" + server.URL)
	p.expect("fault webhook: the App's webhook URL is")
	p.sim.SetWebhookURL(server.URL + "/webhook")
	p.expect("fault webhook: there is no webhook secret")
	p.set("REPRISE_GITHUB_WEBHOOK_SECRET=another")
	p.expect("ok webhook", "ok events")
	repo := p.addBoard("acme/app", githubsim.Files{"README.md": ""})
	repo.OpenIssue(p.sim.AddUser("alice"), "Hello", "")
	p.must(p.sim.Flush(t.Context()))
	p.expect("fault webhook: the last delivery was refused")
}

func TestRepositoryFiles(t *testing.T) {
	const process = "processes:\r\n  p:\r\n    stages:\r\n      - name: a\r\n        agents: [%s]\r\n"
	p := newPatient(t)
	p.withApp()
	p.addBoard("acme/good", githubsim.Files{config.RepoFilePath: "\ufeff" + fmt.Sprintf(process, "Claude-Code")})
	p.addBoard("acme/bad", githubsim.Files{config.RepoFilePath: fmt.Sprintf(process, "clod")})
	const bad = "fault board acme/bad: .github/reprise.yml names agents that this server lacks: clod"
	p.write("clone/.git", "")
	p.write("clone/.github/reprise.yaml", "")
	p.expect("ok board acme/good: .github/reprise.yml is valid", bad, "hint this clone")
	p.write("clone/"+config.RepoFilePath, `"\e[2Jverify": make`)
	p.expect(bad, "fault this clone")
}

func TestGitAccess(t *testing.T) {
	p := newPatient(t)
	p.withApp()
	p.expect("skipped git access")
	empty, err := p.sim.AddRepo("acme/new", nil)
	p.must(err)
	p.must(exec.Command("git", "-C", empty.Dir(), "update-ref", "-d", "refs/heads/main").Run())
	p.expect("hint git access: git reaches acme/new, which is empty")
	p.owner = []string{"other"}
	p.expect("hint installations: acme has installed the App, and is ignored", "skipped git access")
	p.owner = nil
	p.addBoard("acme/app", githubsim.Files{"README.md": ""})
	p.expect("ok git access: git reaches acme/app")

	// The API works, and git meets a certificate that it does not trust.
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	p.set("REPRISE_GITHUB_WEB_URL=" + untrusted.URL)
	p.expect("ok app key", "fault git access: git ls-remote")
}

func TestRulesets(t *testing.T) {
	p := newPatient(t)
	p.withApp()
	repo := p.addBoard("acme/app", githubsim.Files{"README.md": ""})
	pattern := func(kind, operator, text string) githubsim.Rule {
		return githubsim.Rule{Type: kind, Parameters: &githubsim.RulePattern{Operator: operator, Pattern: text}}
	}
	repo.BlockForcePushes("main")
	repo.ListRule("main", githubsim.Rule{Type: "pull_request"})
	repo.ListRule("*", pattern("branch_name_pattern", "regex", "^[a-z]+/"))
	repo.ListRule("*", pattern("committer_email_pattern", "contains", "noreply"))
	p.expect("ok rules acme/app")

	repo.BlockForcePushes("*")
	repo.ListRule("*", pattern("branch_name_pattern", "starts_with", "feature/"))
	repo.ListRule("*", pattern("commit_author_email_pattern", "ends_with", "@example.com"))
	repo.ListRule("*", githubsim.Rule{Type: "required_signatures"})
	const hint = "hint rules acme/app: ruleset 42 of acme/app "
	p.expect(hint+"refuses the force-push", hint+"refuses the branch name", hint+"refuses commits from",
		hint+"refuses checkpoints, which are never signed", hint+"refuses the App's commits, which are not signed", hint+"wants signed commits on main")
}

func TestRulesetsBeforeTheFirstStart(t *testing.T) {
	p := newPatient(t)
	p.withApp()
	repo, err := p.sim.AddRepo("acme/app", githubsim.Files{"README.md": ""})
	p.must(err)
	repo.BlockForcePushes("*")
	p.expect("hint rules acme/app: ruleset 42 of acme/app refuses the force-push")
	p.set("REPRISE_BOARD_DEFAULTS_PUSH_CHECKPOINTS=false")
	p.expect("ok rules acme/app")
}
