package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxLimitRetries is how many usage-limit answers in a row end a run. Left
// alone, the programs retry for minutes while they hold a runner.
const maxLimitRetries = 2

// StepKind sorts an agent's steps.
type StepKind string

// The kinds of step.
const (
	StepMessage StepKind = "message"
	StepCommand StepKind = "command"
	StepRead    StepKind = "read"
	StepEdit    StepKind = "edit"
	StepAsk     StepKind = "ask"
	StepTool    StepKind = "tool"
	StepNotice  StepKind = "notice"
)

// Step is one thing that an agent did.
type Step struct {
	Kind StepKind
	// Text is one short line.
	Text string
	// Path is the file touched, if any; relative when inside the working folder.
	Path string
}

// parser reads one run's output, a line at a time, into a report.
type parser interface {
	stdout(line []byte)
	stderr(line []byte)
}

// report gathers what a run's output has told us.
type report struct {
	w   workspace
	req Request
	// stop ends the program early.
	stop func()

	ref       string
	text      string
	usage     Usage
	totals    *Usage // the program's own running totals, if it gave them
	paths     []string
	completed bool // the program's closing event said that all went well
	complaint complaint
	stopped   bool // we ended the program because of complaint
	retries   int
	resetAt   time.Time
}

// decode reads an event. A field of an unexpected type is left empty, since
// events of different kinds use the same names for different things.
func decode(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// session notes the id that the program says it is working under.
func (r *report) session(ref string) {
	if r.ref != "" || r.w.CheckRef(ref) != nil {
		return
	}
	if r.w.Ref != "" && ref != r.w.Ref {
		r.abort(complaint{kind: LostSession, text: "it opened another session in its place"})
		return
	}
	r.ref = ref
	if r.req.OnSession != nil {
		r.req.OnSession(ref)
	}
}

func (r *report) step(kind StepKind, text, path string) {
	if kind != StepNotice {
		r.retries = 0
	}
	if path = r.relative(path); path != "" {
		r.paths = slices.DeleteFunc(r.paths, func(p string) bool { return p == path })
		r.paths = slices.Insert(r.paths[:min(len(r.paths), maxPaths-1)], 0, path)
	}
	if r.req.OnStep == nil {
		return
	}
	text = shorten(strings.TrimSpace(text+" "+path), maxStepBytes)
	if text = strings.Join(strings.Fields(text), " "); text != "" {
		r.req.OnStep(Step{Kind: kind, Text: text, Path: path})
	}
}

func (r *report) relative(path string) string {
	if path == "" || len(path) > maxPathBytes || path != Printable(path) || strings.Contains(path, "\n") {
		return ""
	}
	for _, dir := range []string{r.w.Dir, r.w.realDir()} {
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

func (r *report) tool(name string, in toolInput) {
	path := cmp.Or(in.FilePath, in.FilePathCamel, in.NotebookPath)
	switch {
	case strings.HasSuffix(name, r.w.askTool):
		r.step(StepAsk, "Asking: "+in.Question, "")
	case in.Command != "":
		r.step(StepCommand, "Running "+in.Command, "")
	case path != "" && strings.HasPrefix(strings.ToLower(name), "read"):
		r.step(StepRead, "Reading", path)
	case path != "":
		r.step(StepEdit, "Editing", path)
	default:
		r.step(StepTool, "Using "+name+" "+in.Pattern, "")
	}
}

// message notes something that the agent said. The last one is its final text.
func (r *report) message(text string) {
	if text = shorten(text, MaxTextBytes); text != "" {
		r.text = text
		r.step(StepMessage, text, "")
	}
}

// used replaces the run's usage so far.
func (r *report) used(u Usage) {
	r.usage = Usage{}.plus(u)
	if r.req.OnUsage != nil {
		r.req.OnUsage(r.w.spec.priced(r.usage))
	}
}

func (r *report) fail(c complaint) {
	if !r.stopped {
		r.complaint, r.completed = c, false
	}
}

func (r *report) abort(c complaint) {
	r.fail(c)
	r.stopped = true
	r.stop()
}

// retrying notes an error after which the program means to try again, and
// stops it where that cannot help.
func (r *report) retrying(c complaint) {
	r.step(StepNotice, "The model's provider answered: "+c.text, "")
	switch c.classify() {
	case RefusedKey:
		r.abort(c)
	case UsageLimit:
		if r.retries++; r.retries >= maxLimitRetries {
			r.abort(c)
		}
	}
}
