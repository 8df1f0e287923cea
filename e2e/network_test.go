package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/githubsim"
)

func TestOneProxyAndCAServeTheAPIGitSetupAndAgents(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("Go reads SSL_CERT_FILE only there")
	}
	w := prepareWorld(t, githubsim.Options{}, settings{"runner.sandbox": "auto", "github.api_url": nil})
	company, err := w.github.BehindCompanyProxy()
	must(t, err)
	t.Cleanup(company.Close)
	ca := filepath.Join(w.home, "company.pem") // which the sandbox hides
	must(t, os.WriteFile(ca, company.CA, 0o600))
	w.settings["github.web_url"] = company.WebURL
	w.env = append(w.env, "HTTPS_PROXY="+company.ProxyURL, "HTTP_PROXY="+company.ProxyURL, "SSL_CERT_FILE="+ca)

	listRemote := "git ls-remote " + company.WebURL + "acme/shop.git"
	_, err = w.repo.Push(w.alice, githubsim.DefaultBranch, "Add setup", githubsim.Files{config.RepoFilePath: "setup: " + listRemote + " > seen-by-setup\n"})
	must(t, err)
	diagnosis, _, _ := w.try("", "doctor")
	contains(t, diagnosis, "git reaches acme/shop")
	w.start()
	issue := w.startTask("Add login")
	agent := w.agent.next()
	contains(t, agent.shell("cat seen-by-setup"), "refs/heads/main")
	contains(t, agent.shell(listRemote), "refs/heads/main")
	agent.shell("echo form > login.txt")
	agent.finish("Added the form.")
	w.awaitFile(w.awaitPull(1).Head, "login.txt", "form\n")
	w.awaitLabel(issue, "agent:review")
}
