package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

// cancelGrace is how long a program has to end a turn that we have cancelled.
const cancelGrace = 5 * time.Second

// acpHidden is what programs that we know would run from a working tree, whether or not the operator thinks of it.
var acpHidden = map[string][]Hidden{"copilot": {{Path: ".github/hooks"}, {Path: ".github/copilot"}}, OpenCode: openCodeHidden}

// acpDriver drives any program that speaks the Agent Client Protocol.
type acpDriver struct{ acpState }

func newACP(spec *Spec) (driver, profile, error) {
	switch {
	case len(spec.Start) == 0:
		return nil, profile{}, errors.New("an ACP agent needs a start command")
	case spec.LoginFile != "":
		return nil, profile{}, errors.New("only a built-in agent takes a login file; pass an ACP agent's key through env")
	}
	spec.Program = spec.Start[0]
	p := profile{programSetting: "start", resumeArgv: spec.Start, refs: plainRef, store: folder{inHome: "."}, ownHomeOnly: true}
	p.hidden = slices.Clone(acpHidden[filepath.Base(spec.Program)])
	for _, name := range spec.Hide {
		if slices.ContainsFunc(p.hidden, func(h Hidden) bool { return h.Path == name }) {
			continue
		}
		hidden := Hidden{Path: name}
		if strings.HasPrefix(path.Ext(name), ".json") {
			hidden.Content = "{}\n"
		}
		p.hidden = append(p.hidden, hidden)
	}
	return acpDriver{spec.State}, p, nil
}

// conduct runs the program past the end of ctx, for as long as it takes to cancel its turn.
func (d acpDriver) conduct(ctx context.Context, t *turn) (exit, error) {
	displaced, err := d.ready(t.w)
	if err != nil {
		return exit{}, err
	}
	stdin, toProgram, err := os.Pipe()
	if err != nil {
		return exit{}, err
	}
	fromProgram, toConnection := io.Pipe()
	c := &acpClient{turn: t, displaced: displaced, toConnection: toConnection, calls: map[string]*acpCall{}}
	c.connection = acp.NewConnection(c.answer, toProgram, fromProgram)
	c.connection.SetLogger(slog.New(slog.DiscardHandler))

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	ctx, t.interrupt = context.WithCancel(ctx)
	defer t.interrupt()
	defer context.AfterFunc(ctx, func() { c.cancel(running, stop) })()
	defer t.req.Watch.tell(c.providerAnswered)()
	talked := make(chan struct{})
	go func() {
		defer close(talked)
		defer toProgram.Close()
		c.conclude(c.talk(running))
	}()

	stdout := newEventOutput(maxDetailBytes, c.stdout)
	stderr := NewOutput(maxDetailBytes, t.locked(func(line []byte) { t.step(StepNotice, string(line), "") }))
	ended := t.execute(running, launch{args: t.w.spec.Start[1:], hide: t.w.findHidden()}, stdin, stdout, stderr)
	stdout.End()
	ended.stderr = stderr.End()
	stdin.Close()
	if c.replied.Load() { // the SDK may drop an answer that comes with the connection's end
		select {
		case <-talked:
		case <-time.After(cancelGrace):
		}
	}
	toConnection.Close()
	<-talked
	if displaced && !c.isDisplaced() {
		_ = d.markFolder(t.w) // else its next failure to load counts as a loss
	}
	return c.settle(ended), nil
}

// conclude notes how the talk went. An error that is not the program's is a broken connection, or our own stop.
func (c *acpClient) conclude(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	if refusal, ok := errors.AsType[reportedError](err); ok {
		c.fail(refusal)
	}
	c.completed = err == nil
	c.close()
}

// settle adds the program's exit to the outcome, unless it had given its answer.
func (c *acpClient) settle(ended exit) exit {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopAlarm()
	switch {
	case c.completed || c.reportedError.text != "":
	case c.cancelled || ended.err != nil || !c.w.isInstalled(ended.program):
		return ended
	default:
		c.reportedError = c.unanswered(fmt.Sprintf("it ended with status %d before it answered %s", ended.code, c.awaited))
		if said := (reportedError{text: ended.stderr}); said.classify() == RefusedKey || said.classify() == DamagedSession {
			c.reportedError = said
		} else if said.text != "" {
			c.reportedError.text += ". It printed: " + said.text
		}
	}
	ended.code, ended.err = 0, nil
	return ended
}

// unanswered is the failure of a program that ends or stalls at the request that is awaited.
func (c *acpClient) unanswered(how string) reportedError {
	switch c.awaited {
	case acp.AgentMethodInitialize:
		how += fmt.Sprintf("; check that agents.%s.start runs it with the Agent Client Protocol", c.w.spec.Name)
	case acp.AgentMethodSessionLoad:
		return reportedError{kind: DamagedSession, text: how}
	}
	return reportedError{kind: OtherFailure, text: how}
}
