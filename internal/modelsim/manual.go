package modelsim

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/testenv"
)

// ACPAgents are those that the manual has settings for.
var ACPAgents = []string{"copilot", "opencode-acp"}

// FromManual returns the settings file and the server's variables that the manual, a page of
// docs, gives for one of ACPAgents. They name its pinned program, and lead to this server alone.
func (s *Server) FromManual(tb testing.TB, page, agent string) (settings string, environ []string) {
	tb.Helper()
	text, err := os.ReadFile(page)
	found := regexp.MustCompile("(?s)```yaml\n(agents:\n  " + agent + ":\n.*?)```\\s+```sh\n(.*?)\n```").FindSubmatch(text)
	if found == nil {
		tb.Fatalf("%s has no settings and variables for %s (%v)", page, agent, err)
	}
	program := strings.TrimSuffix(agent, "-acp")
	ours := strings.NewReplacer(
		"start: ["+program, "start: ["+testenv.AgentCLI(tb, program), "https://models.example.com", s.URL, "YOUR_KEY", Key, "'", "",
	)
	settings, environ = ours.Replace(string(found[1])), strings.Split(ours.Replace(string(found[2])), "\n")
	if program == "opencode" { // it would fetch a list of models, and packages
		settings = strings.Replace(settings, "env: [", "env: [OPENCODE_DISABLE_MODELS_FETCH, OPENCODE_DISABLE_DEFAULT_PLUGINS, npm_config_registry, ", 1)
		environ = append(environ, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_registry="+s.URL+"/npm/")
	}
	return settings, environ
}
