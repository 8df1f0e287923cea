package thread

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/resume"
)

// Status renders a run's status comment. A queued run and one that has reported
// nothing yet look alike, so that a claim costs no edit.
func (v View) Status(run resume.Run) string {
	state, detail := v.state(run)
	headline := joined(" · ", "**"+state+"**", v.line(run.Agent), v.elapsed(run), usage(run.Usage.Plus(run.Progress.Usage)), v.link("View the run", "/runs/"+run.ID))
	var message string
	if !run.Status.Live() {
		message = v.prose(run.Summary)
	}
	return compose(resume.StatusWrite(run).Key, paragraphs(headline, detail, v.notes(run), v.stages(run)), message, v.restIn("bot logs"), leftOut(run))
}

func (v View) state(run resume.Run) (state, detail string) {
	if run.Aside != nil {
		return v.asideState(run)
	}
	switch run.Status {
	case resume.Queued, resume.Running:
		return v.liveState(run)
	case resume.Paused:
		return "Paused", "The agent stopped to ask a question."
	case resume.Failed:
		return "Failed", v.failure(run, v.howToResume("To try again"))
	case resume.Cancelled:
		return "Stopped", v.stopped(run)
	default:
		return "Finished", v.result(run)
	}
}

func (v View) failure(run resume.Run, remedy string) string {
	return paragraphs(v.quotation(markdown.Shorten(v.plain(run.Reason), maxReasonLength)), joined(" ", remedy, "For details, see "+v.cli("bot logs")+"."))
}

// maxReasonLength bounds, in characters, a failure's reason, which may quote a program's output.
const maxReasonLength = 8000

// notes lists what the runner left out or did unasked. They quote file names, which are anyone's text.
func (v View) notes(run resume.Run) string {
	if run.Notes == "" {
		return ""
	}
	return v.quotation(markdown.Shorten(v.plain(run.Notes), maxReasonLength))
}

const working = "In progress"

func (v View) liveState(run resume.Run) (state, detail string) {
	switch {
	case run.Status == resume.Queued && run.NotBefore.After(v.Now):
		return "Waiting", fmt.Sprintf("The run is on hold because %s. It carries on by itself at %s.",
			v.line(run.Reason), run.NotBefore.UTC().Format("15:04 UTC on 2 January"))
	case run.Status == resume.Queued && run.Reason != "":
		return "Waiting", fmt.Sprintf("The run is queued again: %s. It carries on by itself.", v.line(run.Reason))
	case run.Foreground:
		return working, v.line(run.Trigger.By.Login) + " is running the session at their own terminal."
	case run.Progress.Doing != "":
		return working, "Now: " + v.line(run.Progress.Doing)
	default:
		return working, "This comment will show the result. " + v.slash("stop") + " stops the run."
	}
}

func (v View) stopped(run resume.Run) string {
	var why, remedy string
	if run.Reason != "" {
		why = "Reason: " + v.line(strings.TrimSuffix(run.Reason, ".")) + "."
	}
	if v.Task.Column == resume.NeedInput && v.Task.LastRunID == run.ID {
		remedy = v.howToResume("To carry on")
	}
	return joined(" ", why, remedy)
}

func (v View) result(run resume.Run) string {
	switch work := v.Task.Work; {
	case run.ChangedNoFile:
		return "The agent made no changes."
	case run.Pushed == "":
		return ""
	case run.Pushed == work.PullBranch && work.PullNumber != 0 && run.Trigger.Thread.Pull == work.PullNumber,
		run.Pushed != work.PullBranch && v.Task.IsPull:
		return "The work is pushed to this pull request."
	case run.Pushed == work.PullBranch && work.PullNumber != 0 && !work.PullClosed:
		return fmt.Sprintf("The work is in pull request #%d.", work.PullNumber)
	default:
		return "The work is on branch " + markdown.Code(run.Pushed) + "."
	}
}

// stages shows the process with its finished stages ticked and the current one in bold.
func (v View) stages(run resume.Run) string {
	process := v.Task.Process
	if process == nil || run.Stage == "" || len(process.Stages) == 0 {
		return ""
	}
	names, passed := make([]string, len(process.Stages)), true
	for i, stage := range process.Stages {
		names[i] = v.line(stage.Name)
		switch {
		case process.Status != resume.ProcessCompleted && strings.EqualFold(stage.Name, process.Stage):
			names[i], passed = "**"+names[i]+"**"+stageNote(*process), false
		case passed:
			names[i] += " ✓"
		}
	}
	return "Process " + markdown.Code(process.Template) + ": " + strings.Join(names, " → ")
}

func stageNote(process resume.Process) string {
	switch {
	case process.Awaiting:
		return " (needs approval)"
	case process.Status == resume.ProcessPaused:
		return " (paused)"
	default:
		return ""
	}
}

func leftOut(run resume.Run) string {
	const format = "*The agent was not shown %s without write access. To pass %s on, quote it in a comment of your own.*"
	switch n := max(run.LeftOut, run.Progress.LeftOut); n {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(format, "1 comment by someone", "it")
	default:
		return fmt.Sprintf(format, fmt.Sprintf("%d comments by people", n), "one")
	}
}

func (v View) elapsed(run resume.Run) string {
	silent := run.Progress.Doing == "" && run.Progress.Usage == resume.Usage{}
	if run.StartedAt.IsZero() || run.Status.Live() && silent {
		return ""
	}
	switch took := max(cmp.Or(run.EndedAt, v.Now).Sub(run.StartedAt), time.Second); {
	case took < time.Minute:
		return fmt.Sprintf("%d s", took/time.Second)
	case took < time.Hour:
		return fmt.Sprintf("%d min", took/time.Minute)
	default:
		return fmt.Sprintf("%d h %d min", took/time.Hour, took%time.Hour/time.Minute)
	}
}

func usage(used resume.Usage) string {
	var tokens, cost string
	switch n := used.InputTokens + used.OutputTokens; {
	case n >= 1_000_000:
		tokens = fmt.Sprintf("%.1fM tokens", float64(n)/1e6)
	case n >= 10_000:
		tokens = fmt.Sprintf("%dk tokens", n/1000)
	case n > 0:
		tokens = fmt.Sprintf("%d tokens", n)
	}
	switch {
	case used.UnpricedTokens > 0 && used.CostUSD < 0.005:
		cost = "cost unknown"
	case used.UnpricedTokens > 0:
		cost = fmt.Sprintf("over $%.2f", used.CostUSD)
	case used.CostUSD >= 0.005:
		cost = fmt.Sprintf("$%.2f", used.CostUSD)
	case used.CostUSD > 0:
		cost = "under $0.01"
	}
	return joined(" · ", tokens, cost)
}
