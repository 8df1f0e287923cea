package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// mcpServer is the name that the agents know our MCP server by.
const mcpServer = "bot"

// Request is one turn of a session.
type Request struct {
	Session
	Prompt string
	// MCPURL and Token let the agent ask a person. They are used only when it has
	// AskUser among its tools, and the token never appears in a command line.
	MCPURL, Token string
	// Env holds further variables, as NAME=value.
	Env []string
	// Totals is Result.Totals of the session's previous run.
	Totals Usage

	// The callbacks are optional and never run at the same time. OnSession is
	// called once the program has confirmed the session's ref, and OnUsage with
	// this run's usage so far.
	OnSession func(ref string)
	OnStep    func(Step)
	OnUsage   func(Usage)
}

// Result is what is known about a run, however it ended.
type Result struct {
	// Ref is empty if a new session never came to exist.
	Ref  string
	Text string
	// Usage is this run's alone.
	Usage Usage
	// Totals is to be stored with the session for its next Request. It follows
	// the program's own counters; add up Usage for a bill.
	Totals Usage
	// Paths lists the files last worked in, latest first.
	Paths []string
	// Failure is nil after a success. A run that ctx ended before it finished has
	// an OtherFailure; the caller knows the reason better.
	Failure *Failure
}

// launch is how to start a program, beyond what all its commands share.
type launch struct {
	program string // when not the agent's usual one
	args    []string
	env     environment
	hide    []Hidden
}

// settler is a parser with work left once the program has ended.
type settler interface {
	settle(ctx context.Context, exitCode int, stdout string)
}

// Run gives the prompt to a new or resumed session and waits for the agent to end.
func (a *Agent) Run(ctx context.Context, execute Exec, req Request) Result {
	w, l, err := a.setUp(execute, &req)
	if err != nil {
		failure := &Failure{Kind: OtherFailure, Message: fmt.Sprintf("preparing to run %s: %v", a.spec.Name, err)}
		return Result{Ref: req.Ref, Totals: req.Totals, Failure: failure}
	}

	runCtx, stop := context.WithCancel(ctx)
	defer stop()
	r := &report{w: w, req: req, stop: stop}
	p := a.driver.parser(r)
	var mu sync.Mutex
	output := func(keep int, handle func([]byte)) *Output {
		o := NewOutput(keep, func(line []byte) {
			mu.Lock()
			defer mu.Unlock()
			handle(line)
		})
		if a.spec.Kind != Custom {
			o.flood = nil // its lines are events
		}
		return o
	}
	stdout, stderr := output(MaxTextBytes, p.stdout), output(maxDetailBytes, p.stderr)
	cmd := w.command(l)
	cmd.Stdin = strings.NewReader(req.Prompt)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	code, err := execute(runCtx, cmd)
	outTail, errTail := stdout.End(), stderr.End()
	if err != nil {
		code = -1
	}
	if s, ok := p.(settler); ok && (err == nil || runCtx.Err() != nil) {
		s.settle(ctx, code, outTail)
	}

	result := r.result()
	switch {
	case r.stopped:
		result.Failure = r.failure(code, "")
	case r.completed && code == 0:
	case ctx.Err() != nil:
		result.Failure = &Failure{Kind: OtherFailure, Message: fmt.Sprintf("%s was stopped: %v", a.spec.Name, context.Cause(ctx))}
	case errors.Is(err, exec.ErrNotFound) || r.complaint.text == "" && w.notInstalled(cmd.Argv[0]):
		result.Failure = a.missingProgram(cmd.Argv[0])
	case err != nil:
		result.Failure = &Failure{Kind: OtherFailure, Message: fmt.Sprintf("running %s: %v", a.spec.Name, err)}
	default:
		result.Failure = r.failure(code, errTail)
	}
	return result
}

func (a *Agent) setUp(execute Exec, req *Request) (workspace, launch, error) {
	if req.Home == "" {
		return workspace{}, launch{}, errors.New("the session has no private folder")
	}
	w, err := a.workspace(execute, req.Session, req.Env)
	if err != nil {
		return w, launch{}, err
	}
	if info, err := os.Stat(w.Dir); err != nil || !info.IsDir() {
		return w, launch{}, errors.New("the session's working folder is missing; bring it back, or link the session again with --working-dir")
	}
	if req.Ref == "" {
		req.Totals = Usage{}
	}
	if a.AskTool() == "" {
		req.MCPURL = ""
	}
	if req.MCPURL != "" {
		w.env[tokenVariable] = req.Token
	}
	if err := w.copyLogin(); err != nil {
		return w, launch{}, err
	}
	l, err := a.driver.prepare(w, *req)
	return w, l, err
}

func (w workspace) notInstalled(program string) bool {
	if strings.ContainsRune(program, os.PathSeparator) && !strings.HasPrefix(program, "/") {
		program = w.Dir + "/" + program
	}
	_, err := w.environ.lookPath(program)
	return err != nil
}

func (r *report) result() Result {
	usage := r.w.spec.priced(r.usage)
	totals := r.req.Totals.plus(r.usage)
	if r.totals != nil {
		totals = Usage{}.plus(*r.totals)
	}
	return Result{
		Ref: cmp.Or(r.ref, r.w.Ref), Text: r.text, Paths: r.paths,
		Usage: usage, Totals: totals,
	}
}

// failure explains a run that did not complete, by the program's error event
// or else by the end of its standard error.
func (r *report) failure(exitCode int, stderr string) *Failure {
	c := r.complaint
	if c.text == "" {
		c.text = stderr
	}
	kind := c.classify()
	switch loading := r.w.Ref != "" && r.ref == ""; {
	case !loading && (kind == LostSession || kind == DamagedSession):
		kind = OtherFailure
	case kind == LostSession && !r.stopped && r.w.hasFiles():
		kind = DamagedSession
	}
	if kind == OtherFailure && r.complaint.text == "" {
		ending := fmt.Sprintf("exit status %d", exitCode)
		if exitCode == 0 {
			ending = "it ended without finishing its turn"
		}
		failure := r.w.explain(kind, ending)
		if stderr != "" {
			failure.Message += ": " + r.w.withoutPlaces(stderr)
		}
		return failure
	}
	failure := r.w.explain(kind, c.text)
	if kind == UsageLimit {
		failure.ResetAt = cmp.Or(r.resetAt, resetTime(c.text, time.Now()))
	}
	return failure
}
