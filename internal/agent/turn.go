package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// StepKind sorts an agent's steps.
type StepKind string

// The kinds of step.
const (
	StepMessage StepKind = "message"
	StepCommand StepKind = "command"
	StepOutput  StepKind = "output" // what a command printed
	StepRead    StepKind = "read"
	StepEdit    StepKind = "edit"
	StepAsk     StepKind = "ask"
	StepTool    StepKind = "tool"
	StepNotice  StepKind = "notice"
)

// Step is one thing that an agent did.
type Step struct {
	Kind StepKind
	// Text is one short line, or for StepOutput an excerpt of at most 2 KiB.
	Text string
	// InResult marks a line that Result.Text repeats.
	InResult bool
}

// turn is one prompt's way through an agent. Its driver tells it what happens,
// and holds mu for that while the program runs.
type turn struct {
	w   workspace
	req Request

	mu        sync.Mutex
	stop      func() // ends the program early
	interrupt func() // a driver's gentler way to do that, if it has one

	ref           string
	text          string
	usage         Usage
	totals        *Usage // the program's own running totals, if it gave them
	paths         []string
	refusals      []string
	lacked        []string
	commands      map[string]string // those still running, by the id of their call
	lastCommand   string            // its call's id, if the last step was a command
	completed     bool              // the program said that all went well
	reportedError reportedError
	aborted       bool // we ended the program because of reportedError
	closed        bool // the program's closing event has come
	outstayed     bool // we ended the program because it stayed alive after its turn
	retries       retries
	namedWait     time.Duration // in the provider's last answer, as a gateway saw it
	alarm         *time.Timer
	resetAt       time.Time
}

// locked makes a handler of lines safe beside the turn's others.
func (t *turn) locked(handle func(line []byte)) func([]byte) {
	return func(line []byte) {
		t.mu.Lock()
		defer t.mu.Unlock()
		handle(line)
	}
}

// session notes the id that the program says it is working under.
func (t *turn) session(ref string) {
	if t.ref != "" || t.w.CheckRef(ref) != nil {
		return
	}
	if t.w.Ref != "" && ref != t.w.Ref {
		t.abort(reportedError{kind: LostSession, text: "it opened another session in its place"})
		return
	}
	t.ref = ref
	if t.req.OnSession != nil {
		t.req.OnSession(ref)
	}
}

func (t *turn) step(kind StepKind, text, path string) {
	if kind != StepNotice {
		t.answered()
	}
	if path = t.relative(path); path != "" {
		t.paths = slices.DeleteFunc(t.paths, func(p string) bool { return p == path })
		t.paths = slices.Insert(t.paths[:min(len(t.paths), maxPaths-1)], 0, path)
	}
	t.announce(Step{Kind: kind, Text: text + " " + path})
}

// announce hands a step to the caller, as one short line.
func (t *turn) announce(step Step) {
	if t.req.OnStep == nil {
		return
	}
	if step.Text = shortLine(step.Text); step.Text != "" {
		t.lastCommand = ""
		t.req.OnStep(step)
	}
}

func shortLine(text string) string {
	return strings.Join(strings.Fields(shorten(strings.TrimSpace(text), maxStepBytes)), " ")
}

func (t *turn) relative(path string) string {
	if path == "" || len(path) > maxPathBytes || path != Printable(path) || strings.Contains(path, "\n") {
		return ""
	}
	for _, dir := range []string{t.w.Dir, t.w.realDir()} {
		if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
			return inside
		}
	}
	return filepath.Clean(path)
}

// toolInput has the arguments worth showing, under every program's names.
type toolInput struct {
	Command       string `json:"command"`
	Question      string `json:"question"`
	Pattern       string `json:"pattern"`
	FilePath      string `json:"file_path"`
	FilePathCamel string `json:"filePath"`
	NotebookPath  string `json:"notebook_path"`
}

func (in toolInput) path() string { return cmp.Or(in.FilePath, in.FilePathCamel, in.NotebookPath) }

// tool notes a call, which has this id in the program's events.
func (t *turn) tool(id, name string, in toolInput) {
	path := in.path()
	switch {
	case strings.HasSuffix(name, t.w.ToolServedAs(AskUser)):
		t.step(StepAsk, "Asking: "+in.Question, "")
	case in.Command != "":
		t.commandStarted(id, in.Command)
	case path != "" && strings.HasPrefix(strings.ToLower(name), "read"):
		t.step(StepRead, "Reading", path)
	case path != "":
		t.step(StepEdit, "Editing", path)
	default:
		t.step(StepTool, "Using "+name+" "+in.Pattern, "")
	}
}

// refused notes a call that the program's own permission rules turned down.
func (t *turn) refused(tool string, in toolInput) {
	what := shorten(strings.Join(strings.Fields(tool+" "+cmp.Or(t.relative(in.path()), in.Command)), " "), maxStepBytes)
	if len(t.refusals) < maxRefusals && !slices.Contains(t.refusals, what) {
		t.refusals = append(t.refusals, what)
		t.step(StepNotice, "Its permission rules refused: "+what, "")
	}
}

// message notes something that the agent said. The last one is its final text.
func (t *turn) message(text string) {
	if text = shorten(text, MaxTextBytes); text != "" {
		if !t.closed {
			t.text = text
		}
		t.step(StepMessage, text, "")
	}
}

// setUsage replaces the run's usage so far.
func (t *turn) setUsage(u Usage) {
	t.usage = Usage{}.plus(u)
	if t.req.OnUsage != nil {
		t.req.OnUsage(t.w.spec.priced(t.usage))
	}
}

func (t *turn) fail(c reportedError) {
	if !t.aborted && !t.closed {
		t.reportedError, t.completed = c, false
	}
}

func (t *turn) abort(c reportedError) {
	t.fail(c)
	t.aborted = !t.closed
	if t.interrupt != nil {
		t.interrupt()
	} else {
		t.stop()
	}
}
