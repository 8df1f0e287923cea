package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// Request is one turn of a session.
type Request struct {
	Session
	Prompt   string
	Pictures []Picture // for the model to see with the prompt
	// Tools names the tools, out of [Agent.Tools], that the MCP server at MCPURL
	// offers to the bearer of Token. The token never appears in a command line.
	Tools         []string
	MCPURL, Token string
	Servers       []Server
	// Env holds further variables, as NAME=value.
	Env []string
	// Totals is Result.Totals of the session's previous run.
	Totals Usage
	// BudgetUSD, unless zero, is where a program that has such a switch stops itself.
	BudgetUSD float64
	// ProviderWait replaces the minute for which the program may wait for its
	// provider, and ExitWait the ten seconds for which it may outlive its turn.
	ProviderWait, ExitWait time.Duration
	// Watch, if set, serves a program that does not tell of its provider's refusals.
	Watch *Watch

	// The callbacks are optional and never run at the same time. OnSession is
	// called once the program has confirmed the session's ref, and OnUsage with
	// this run's usage so far. OnSecrets is called before the program starts if
	// [Agent.Secrets] may have changed.
	OnSecrets func([]string)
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
	// Refused lists calls that the program's own permission rules turned down,
	// such as "Write .npmrc". The model may not have mentioned them.
	Refused []string
	// Lacked lists the MCP servers that the program could not be given, in words.
	Lacked []string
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

// exit is how a turn's program ended.
type exit struct {
	program string
	code    int   // -1 if there is none
	err     error // from the Exec
	started bool  // false if the Exec refused or failed
	stderr  string
}

// Run gives the prompt to a new or resumed session and waits for the agent to end.
func (a *Agent) Run(ctx context.Context, execute Exec, req Request) Result {
	var ended exit
	t, err := a.newTurn(execute, req)
	if err == nil {
		ended, err = a.driver.conduct(ctx, t)
	}
	if err != nil {
		failure, ok := errors.AsType[*Failure](err)
		if !ok {
			failure = &Failure{Kind: OtherFailure, Message: fmt.Sprintf("preparing to run %s: %v", a.spec.Name, err)}
		}
		return Result{Ref: req.Ref, Totals: req.Totals, Failure: failure}
	}

	result := t.result()
	switch {
	case t.aborted:
		result.Failure = t.failure(ended.code, "")
	case t.completed && ended.code == 0:
	case ctx.Err() != nil:
		result.Failure = &Failure{Kind: OtherFailure, Message: fmt.Sprintf("%s was stopped: %v", a.spec.Name, context.Cause(ctx))}
	case errors.Is(ended.err, exec.ErrNotFound) || t.reportedError.text == "" && !t.w.isInstalled(ended.program):
		result.Failure = a.missingProgram(ended.program)
	case ended.err != nil:
		result.Failure = &Failure{Kind: OtherFailure, Message: fmt.Sprintf("running %s: %v", a.spec.Name, ended.err)}
	default:
		result.Failure = t.failure(ended.code, ended.stderr)
	}
	return result
}

func (a *Agent) newTurn(execute Exec, req Request) (*turn, error) {
	if req.Home == "" {
		return nil, errors.New("the session has no private folder")
	}
	w, err := a.workspace(execute, req.Session, req.Env)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(w.HostDir); err != nil || !info.IsDir() {
		return nil, errors.New("the session's working folder is missing; bring it back, or link the session again with --working-dir")
	}
	if req.Ref == "" {
		req.Totals = Usage{}
	}
	return &turn{w: w, req: req, stop: func() {}}, w.writeHook()
}

// execute runs the turn's program to its end, which [turn.abort] brings about
// early. A driver that talks back gives the end of an [os.Pipe] as stdin.
func (t *turn) execute(ctx context.Context, l launch, stdin io.Reader, stdout, stderr io.Writer) exit {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t.mu.Lock()
	t.stop = stop
	t.mu.Unlock()

	cmd := t.w.command(l)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	code, err := t.w.exec(ctx, cmd)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopAlarm()
	if t.outstayed {
		code, err = 0, nil
	} else if err != nil {
		code = -1
	}
	return exit{program: cmd.Argv[0], code: code, err: err, started: err == nil || ctx.Err() != nil}
}

func (t *turn) result() Result {
	usage := t.w.spec.priced(t.usage)
	totals := t.req.Totals.plus(t.usage)
	if t.totals != nil {
		totals = Usage{}.plus(*t.totals)
	}
	return Result{
		Ref: cmp.Or(t.ref, t.w.Ref), Text: t.text, Paths: t.paths, Refused: t.refusals, Lacked: t.lacked,
		Usage: usage, Totals: totals,
	}
}

// failure explains a run that did not complete, by the program's error event
// or else by the end of its standard error.
func (t *turn) failure(exitCode int, stderr string) *Failure {
	c := t.reportedError
	if c.text == "" {
		c.text = stderr
	}
	kind := c.classify()
	switch loading := t.w.Ref != "" && t.ref == ""; {
	case !loading && (kind == LostSession || kind == DamagedSession):
		kind = OtherFailure
	case t.reportedError.text == "" && (kind == RefusedSession || kind == RefusedPicture || kind == ProviderDown || kind == NoCredit):
		kind = OtherFailure // its standard error also holds the troubles that it got over
	case kind == LostSession && !t.aborted && t.w.driver.isStored(t.w):
		kind = DamagedSession
	}
	if kind == RefusedPicture && len(t.req.Pictures) == 0 {
		kind = RefusedSession // the picture is in an earlier turn
	}
	if kind == OtherFailure && t.reportedError.text == "" {
		ending := fmt.Sprintf("exit status %d", exitCode)
		if exitCode == 0 {
			ending = "it ended without finishing its turn"
		}
		failure := t.w.newFailure(kind, ending)
		if stderr != "" {
			failure.Message += ": " + t.w.withoutPaths(stderr)
		}
		return failure
	}
	failure := t.w.newFailure(kind, c.text)
	if kind == UsageLimit || kind == ProviderDown {
		failure.ResetAt = cmp.Or(t.resetAt, resetTime(c.text, time.Now()))
	}
	return failure
}

// OwnTools stands in [Result.Lacked] for Reprise's own server.
const OwnTools = "Reprise's tools"
