package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/provider"
	"github.com/reprise-bot/reprise/internal/runner"
	"github.com/reprise-bot/reprise/internal/sandbox"
)

func (e *exam) network(box *sandbox.Sandbox) {
	const check = "network"
	switch cannot := box.CheckOffline(); {
	case e.allowlist && cannot != nil:
		e.report(check, Fault, "runner.network is allowlist, which cannot be enforced, so every run will be refused", cannot.Error()+"; or set runner.network to open")
	case e.allowlist:
		e.ok(check, "agents reach only allowed hosts")
	case cannot == nil:
		e.report(check, Hint, "agents can connect anywhere, this server's own network included", "set runner.network to allowlist")
	default:
		e.report(check, Hint, "agents can connect anywhere, this server's own network included", "run them under bubblewrap, and set runner.network to allowlist")
	}
}

// exposure says what an agent's shell can read, and what holds its spending.
func (e *exam) exposure(check string, a *agent.Agent) {
	routes, why := runner.GatewayRoutes(e.Config, a, nil)
	if why == nil {
		a = a.Through(routes, func(provider.Provider) string { return "" }, "")
	}
	exposed, settings := strings.Join(a.Exposed(), ", "), e.Config.Agents[a.Name()]
	switch {
	case why != nil && exposed != "":
		fix := "give it a key and a provider that the gateway knows (docs/gateway.md), or credentials that can do little else"
		if e.allowlist {
			fix += "; list its provider's hosts in runner.allow_hosts"
		}
		e.report(check, Hint, fmt.Sprintf("its shell can read %s, and its calls go round the gateway, since %v", exposed, why), fix)
	case exposed != "":
		e.report(check, Hint, "the gateway holds its model key, but its shell can read "+exposed, "take what it does not need out of agents."+a.Name()+".env")
	}
	if why != nil || settings.Model == "" || settings.Price != (config.Price{}) || !strings.ContainsAny(settings.Model, "-/") { // else an alias, such as haiku
		return
	}
	_, priced := provider.ListPrice(settings.Model, provider.Tokens{}, time.Now())
	for _, p := range routes.Providers() {
		_, own := p.Prices[strings.TrimPrefix(settings.Model, p.Name+"/")]
		priced = priced || own
	}
	if !priced {
		e.report(check, Hint, "Reprise has no price for "+settings.Model+", so only the limits on tokens are sure to hold", "set agents."+a.Name()+".price")
	}
}
