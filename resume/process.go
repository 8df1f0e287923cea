package resume

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agentname"
)

// ProcessStatus is where a process stands. Questions and approvals leave it running.
type ProcessStatus string

// The states of a process.
const (
	ProcessRunning   ProcessStatus = "running"
	ProcessPaused    ProcessStatus = "paused"
	ProcessCompleted ProcessStatus = "completed"
)

// Process is a task's way through a template.
type Process struct {
	Template string        `json:"template"`
	Status   ProcessStatus `json:"status"`
	Stage    string        `json:"stage,omitempty"`  // empty until the first run has read the template
	Stages   []Stage       `json:"stages,omitempty"` // as the latest run read them, agents filled in

	Finished []string       `json:"finished,omitempty"` // the agents of this stage that have had their turn
	Objected bool           `json:"objected,omitempty"` // one of them asked for changes
	Awaiting bool           `json:"awaiting,omitempty"` // the stage is finished and needs approval
	Returns  map[string]int `json:"returns,omitempty"`  // by review stage: how often it has sent work back
}

func (p *Process) running() bool        { return p != nil && p.Status == ProcessRunning }
func (p *Process) awaitsApproval() bool { return p.running() && p.Awaiting }

func (p *Process) index(stage string) int {
	return slices.IndexFunc(p.Stages, func(s Stage) bool { return strings.EqualFold(s.Name, stage) })
}

// nextAgent returns whose turn it is in the current stage, or "".
func (p *Process) nextAgent() string {
	if i := p.index(p.Stage); i >= 0 {
		for _, agent := range p.Stages[i].Agents {
			if !slices.Contains(p.Finished, agent) {
				return agent
			}
		}
	}
	return ""
}

func (p *Process) enter(stage int) {
	p.Finished, p.Objected, p.Awaiting = nil, false, false
	if stage == len(p.Stages) {
		p.Status = ProcessCompleted
		return
	}
	p.Stage = p.Stages[stage].Name
}

var changesVerdict = regexp.MustCompile("(?im)^[\\s*_`#>]*verdict[\\s*_`]*:[\\s*_`]*changes")

// after returns the process as it is once an agent has finished its turn.
func (p Process) after(agent, summary string) Process {
	i := p.index(p.Stage)
	stage := p.Stages[i]
	p.Finished = append(slices.Clone(p.Finished), agent)
	p.Objected = p.Objected || stage.ReturnsTo != "" && changesVerdict.MatchString(summary)
	switch back := p.index(stage.ReturnsTo); {
	case p.nextAgent() != "":
	case p.Objected && back >= 0 && p.Returns[stage.Name] < stage.MaxReturns:
		returns := map[string]int{}
		maps.Copy(returns, p.Returns)
		returns[stage.Name]++
		p.Returns = returns
		p.enter(back)
	case stage.Approval:
		p.Awaiting = true
	default:
		p.enter(i + 1)
	}
	return p
}

// Finishes reports whether a run that succeeds with this final message ends the
// task's work, which is then to be verified and offered for review.
func (t Task) Finishes(run Run, summary string) bool {
	p := t.Process
	if run.Stage == "" {
		return true
	}
	// A stopped run's process may have been replaced while its agent was exiting.
	return p != nil && p.index(p.Stage) >= 0 && p.after(run.Agent, summary).Status == ProcessCompleted
}

// Plan is the [Event] by which a runner, having read the repository's file,
// learns which agent its run is for. Starting and resuming both pass through it.
type Plan struct {
	Lease
	Templates []Template // all that the board can use; of two with one name, the first counts
}

func (e Plan) apply(d *decider) {
	run, ok := d.held(e.Lease)
	p := d.Task.Process
	if !ok || run.Status != Running || !p.running() || run.Trigger.Kind == ByPublish {
		return
	}
	found := slices.IndexFunc(e.Templates, func(t Template) bool { return strings.EqualFold(t.Name, p.Template) })
	p.Stages = nil
	if found >= 0 {
		for _, stage := range e.Templates[found].Stages {
			stage.Agents = d.stageAgents(stage)
			p.Stages = append(p.Stages, stage)
		}
	}
	switch {
	case p.Stage == "" && len(p.Stages) == 0:
		d.Task.Process = nil
		d.release(&run, Usage{})
		d.cause.By = system("process")
		d.fail(run, unknownProcessText(p.Template, e.Templates))
		return
	case p.Stage == "":
		p.enter(0)
	case p.index(p.Stage) < 0:
		d.out.Warning = fmt.Sprintf("process %q no longer has a stage %q; the default agent carries on", p.Template, p.Stage)
		d.announce(Write{Key: "warning:" + run.ID, Text: fmt.Sprintf(
			"The process %s, or its stage %s, no longer exists. The default agent carries on without it.", code(p.Template), code(p.Stage))})
	case p.nextAgent() == "":
		p.Finished = nil // the template has lost the agents whose turn was still to come
	}
	d.assign(&run)
	d.putRun(run)
	d.conclude("the run is for %s", run.Agent)
}

func (d *decider) stageAgents(stage Stage) []string {
	if len(stage.Agents) == 0 {
		return []string{d.defaultAgent()}
	}
	agents := make([]string, len(stage.Agents))
	for i, agent := range stage.Agents {
		agents[i] = agentname.Canonical(agent)
	}
	return agents
}

// assign chooses a run's agent and session: the running process's next turn,
// else the session that asked, else the task's own. Outside its stage, a stage's
// session goes on only if it is the default agent's.
func (d *decider) assign(run *Run) {
	p := d.Task.Process
	if p.running() && p.nextAgent() != "" && run.Trigger.Kind != ByPublish {
		run.Stage, run.Agent = p.Stage, p.nextAgent()
		run.Slot = run.Stage + "/" + run.Agent
		return
	}
	session, ok := d.Task.sessionIn(run.Trigger.Slot)
	leftItsStage := run.Trigger.Kind == ByAnswer && session.Slot != "" && session.Tool != d.defaultAgent()
	if leftItsStage {
		session, ok = d.Task.sessionIn("")
	}
	if !ok || p.running() && p.Stage == "" {
		session = Session{Tool: d.defaultAgent()}
	}
	run.Stage, run.Agent, run.Slot = "", session.Tool, session.Slot
}

// finishTurn moves the process on from a completed run, and reports whether it is over.
func (d *decider) finishTurn(run Run) (over bool) {
	before := *d.Task.Process
	*d.Task.Process = before.after(run.Agent, run.Summary)
	d.recordStage(before)
	switch d.Task.Process.Status {
	case ProcessCompleted:
		return true
	case ProcessPaused:
		d.move(NeedInput, "paused", d.cause.By, "the process is paused")
	default:
		d.actFor(Trigger{Kind: ByStage, By: system("process"), At: d.Now, Thread: run.Trigger.Thread}, d.launch)
	}
	return false
}

func (d *decider) recordStage(before Process) {
	if p := d.Task.Process; p.Status == ProcessCompleted {
		d.record("process_completed", d.cause.By, "process", Change{From: string(before.Status), To: string(p.Status)})
	} else if p.Stage != before.Stage {
		d.record("stage_changed", d.cause.By, "stage", Change{From: before.Stage, To: p.Stage})
	}
}

func (d *decider) steerProcess(word string) {
	p := d.Task.Process
	switch {
	case word != "pause" && word != "continue":
		d.refuse(Invalid, fmt.Sprintf("Write %s or %s.", d.slash("process pause"), d.slash("process continue")))
	case p == nil || p.Status == ProcessCompleted:
		d.refuse(Conflict, "This task has no process under way.")
	case p.running() == (word == "continue"):
		d.refuse(Conflict, fmt.Sprintf("The process is %s already.", p.Status))
	case word == "pause":
		p.Status = ProcessPaused
		d.record("process_paused", d.cause.By, "process", Change{From: string(ProcessRunning), To: string(ProcessPaused)})
		d.reply(fmt.Sprintf("The process is paused at stage %s. %s takes it up again.", code(cmp.Or(p.Stage, "1")), d.slash("process continue")))
	default:
		p.Status = ProcessRunning
		d.record("process_continued", d.cause.By, "process", Change{From: string(ProcessPaused), To: string(ProcessRunning)})
		if d.Task.Column != InProgress && d.Task.Column != Done && d.Question == nil {
			d.cause.Kind = ByResume
			d.launch()
		}
	}
}
