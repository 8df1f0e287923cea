package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/git"
	"github.com/reprise-bot/reprise/internal/runner"
	"github.com/reprise-bot/reprise/internal/sandbox"
)

// Git 2.38 brought merge-tree --write-tree.
const minGitMajor, minGitMinor = 2, 38

const runsNoAgents = "a web node runs no agents"

func (e *exam) git(ctx context.Context) {
	const check = "git"
	fix := fmt.Sprintf("install git %d.%d or later, and put it on PATH", minGitMajor, minGitMinor)
	var out strings.Builder
	if _, err := git.Unconfined(ctx, git.Cmd{Argv: []string{"git", "version"}, Env: git.CleanEnv(), Stdout: &out, Stderr: &out}); err != nil {
		e.report(check, Fault, err.Error(), fix)
		return
	}
	var major, minor int
	_, err := fmt.Sscanf(out.String(), "git version %d.%d", &major, &minor)
	switch {
	case err != nil:
		e.report(check, Fault, "git does not tell its version: "+out.String(), fix)
	case slices.Compare([]int{major, minor}, []int{minGitMajor, minGitMinor}) < 0:
		e.report(check, Fault, out.String()+" is too old", fix)
	default:
		e.ok(check, "%s", out.String())
	}
}

func (e *exam) sandbox(ctx context.Context) {
	const check = "sandbox"
	if e.Config.Role == config.RoleWeb {
		e.report(check, Skipped, runsNoAgents, "")
		return
	}
	settings := e.Config.Runner
	box, err := sandbox.New(ctx, sandbox.Mode(settings.Sandbox), settings.SandboxWrapper)
	if err != nil {
		e.report(check, Fault, err.Error(), "correct runner.sandbox_wrapper")
		return
	}
	switch status := box.Status(); {
	case box.Check() != nil:
		e.report(check, Fault, "it is required, but "+status.Reason, status.Fix)
	case status.Kind == sandbox.None:
		e.report(check, Hint, "agents run unconfined: "+status.Reason, status.Fix)
	case status.Kind == sandbox.Wrapper:
		e.wrapper(check, settings.SandboxWrapper[0])
	default:
		e.ok(check, "bubblewrap works")
	}
	e.network(box)
}

func (e *exam) wrapper(check, program string) {
	if _, err := exec.LookPath(program); err != nil {
		e.report(check, Fault, err.Error(), "install it, or correct runner.sandbox_wrapper")
		return
	}
	e.ok(check, "the wrapper %s is installed; it was not tried", program)
}

// agents looks at each agent that is installed or that something calls for.
func (e *exam) agents(context.Context) {
	const check = "agents"
	if e.Config.Role == config.RoleWeb {
		e.report(check, Skipped, runsNoAgents, "")
		return
	}
	agents, err := runner.Agents(e.Config, e.Environ)
	if err != nil {
		e.report(check, Fault, err.Error(), "correct that agent's settings")
		return
	}
	chosen, before := e.chosenAgents(), len(e.findings)
	for _, name := range e.Config.AgentNames() {
		configured := !reflect.DeepEqual(e.Config.Agents[name], config.Default().Agents[name])
		e.agent(agents[name], configured || slices.Contains(chosen, name))
	}
	if len(e.findings) == before {
		e.report(check, Fault, "no agent is installed",
			"put one of "+strings.Join(agent.BuiltIn(), ", ")+" on PATH, or describe your own under agents in the settings")
	}
}

func (e *exam) chosenAgents() []string {
	chosen := []string{runner.DefaultAgent(e.Config, e.Environ), e.Config.BoardDefaults.Agent}
	for _, board := range e.boards {
		chosen = append(chosen, board.Settings.Agent)
	}
	for _, process := range e.Config.Templates() {
		for _, stage := range process.Stages {
			chosen = append(chosen, stage.Agents...)
		}
	}
	return chosen
}

func (e *exam) agent(a *agent.Agent, needed bool) {
	check := "agent " + a.Name()
	program, err := a.Program()
	if err != nil {
		if needed {
			e.report(check, Fault, err.Error(), "install it on this user's PATH, or give its full path under agents."+a.Name()+" in the settings")
		}
		return
	}
	login, err := a.CheckLogin()
	switch {
	case err == nil:
		e.ok(check, "%s, logged in by %s", program, login)
		for _, caveat := range a.Caveats() {
			e.report(check, Hint, caveat.Problem, caveat.Fix)
		}
		e.exposure(check, a)
	case needed:
		e.report(check, Fault, program+" has no login that runs can use", err.Error())
	default:
		e.report(check, Hint, program+" has no login that runs can use, but nothing calls for it", err.Error())
	}
}
