package agent

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
)

// eventParser reads the output of a program that takes its prompt on standard
// input, and then prints one event a line until it ends.
type eventParser interface {
	stdout(line []byte)
	stderr(line []byte)
	// afterExit finds out what the program left unsaid. The turn's context may have ended.
	afterExit(ctx context.Context)
}

// followEvents conducts the turn of such a program.
func (t *turn) followEvents(ctx context.Context, l launch, p eventParser) exit {
	if len(t.servers()) > 0 {
		t.w.env[tokenVariable] = t.req.Token
	}
	defer t.req.Watch.tell(t.noteWait)()
	stdout, stderr := newEventOutput(maxDetailBytes, t.locked(p.stdout)), newEventOutput(maxDetailBytes, t.locked(p.stderr))
	ended := t.execute(ctx, l, strings.NewReader(t.req.Prompt), stdout, stderr)
	stdout.End()
	ended.stderr = stderr.End()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopAlarm(); ended.started { // a last line may have set it
		p.afterExit(ctx)
	}
	return ended
}

// decode reads an event. A field of an unexpected type is left empty, since
// events of different kinds use the same names for different things.
func decode(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}
