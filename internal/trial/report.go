package trial

import (
	"cmp"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/doctor"
	"github.com/reprise-bot/reprise/internal/environ"
)

// Report is safe to publish: it holds no secret, and no name, address or folder of the install's.
type Report struct {
	Version  string           `json:"version"`
	Platform string           `json:"platform"`
	GitHub   string           `json:"github"` // github.com, GHE.com or Enterprise Server
	Sandbox  string           `json:"sandbox"`
	Steps    []doctor.Finding `json:"steps"`
}

func (t *trial) report() Report {
	report := Report{
		Version: t.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH, GitHub: "Enterprise Server", Sandbox: string(t.Config.Runner.Sandbox),
	}
	if host := hostOf(t.Config.GitHub.WebURL); host == "github.com" {
		report.GitHub = host
	} else if strings.HasSuffix(host, ".ghe.com") {
		report.GitHub = "GHE.com"
	}
	if len(t.Config.Runner.SandboxWrapper) > 0 {
		report.Sandbox = "wrapper"
	}
	hide := t.anonymiser()
	for _, finding := range t.findings {
		finding.Detail, finding.Fix = hide(finding.Detail), hide(finding.Fix)
		report.Steps = append(report.Steps, finding)
	}
	return report
}

func hostOf(address string) string {
	if !strings.Contains(address, "://") {
		address = "//" + address // as proxies are often given
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

var (
	anyURL     = regexp.MustCompile(`\b[a-z][a-z0-9+]*://[^\s'"]+`)
	anyEmail   = regexp.MustCompile(`[^\s'"<(]+@[\w.-]+\w`)
	anyAddress = regexp.MustCompile(`(\b\d{1,3}(\.\d{1,3}){3}|\[[[:xdigit:]:]{2,}\])(:\d+)?`)
	anyPath    = regexp.MustCompile(`(^|[\s'"(=])/[^\s'":)]+`)
	// scriptOutput follows the name of a repository's command that failed, and may hold its code.
	scriptOutput = regexp.MustCompile(`(\b(setup|verify) command\b).*`)
)

// anonymiser returns a function that hides whatever could tell whose install this is.
func (t *trial) anonymiser() func(string) string {
	type name struct{ text, standIn string }
	names := []name{
		{t.repo.String(), "OWNER/REPO"}, {t.Repo.Owner + "/" + t.Repo.Repo, "OWNER/REPO"},
		{t.repo.Owner, "OWNER"}, {t.Repo.Owner, "OWNER"},
	}
	if !strings.EqualFold(t.app.Slug, "reprise") {
		names = append(names, name{t.app.Slug, "APP"})
	}
	addresses := []string{t.Config.PublicURL, t.Config.GitHub.WebURL, t.Config.GitHub.APIURL}
	for _, variable := range []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"} {
		addresses = append(addresses, environ.Get(t.Environ, variable), environ.Get(t.Environ, strings.ToLower(variable)))
	}
	for _, address := range addresses {
		names = append(names, name{hostOf(address), "HOST"})
	}
	names = slices.DeleteFunc(names, func(n name) bool { return n.text == "" })
	slices.SortStableFunc(names, func(a, b name) int { return cmp.Compare(len(b.text), len(a.text)) })
	return func(text string) string {
		text = scriptOutput.ReplaceAllString(text, "$1 failed; its output is left out")
		text = anyURL.ReplaceAllString(text, "URL")
		text = anyEmail.ReplaceAllString(text, "EMAIL")
		text = anyAddress.ReplaceAllString(text, "ADDRESS")
		text = anyPath.ReplaceAllString(text, "${1}PATH")
		for _, n := range names {
			text = regexp.MustCompile(`(?i)(^|\W)`+regexp.QuoteMeta(n.text)+`(\W|$)`).ReplaceAllString(text, "${1}"+n.standIn+"${2}")
		}
		return text
	}
}
