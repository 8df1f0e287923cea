package agent

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"
)

// acpClient is our side of one turn's connection. The turn's mu guards what changes, but for the atomic fields.
type acpClient struct {
	*turn
	connection   *acp.Connection
	toConnection io.Writer
	displaced    bool // the session last worked in another folder, or its files are not here

	replayed atomic.Int64 // pieces of the conversation that came before the prompt
	gotError atomic.Bool  // the program has answered a request with an error
	replied  atomic.Bool  // it has answered the prompt

	awaited      string // the method of our last request
	prompted     string // the session, once it has been sent the prompt
	cancelled    bool
	isCopilot    bool
	messageSoFar []byte
	calls        map[string]*acpCall
	// Some programs end a turn as if all were well after their model's call has failed.
	providerError, copilotError reportedError
}

func (c *acpClient) with(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// stdout reads updates itself, and passes only requests and replies to the SDK:
// that closes the connection when a long replay overflows its queue.
func (c *acpClient) stdout(line []byte) {
	var message struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Error   *struct{}       `json:"error"`
		Params  struct {
			Session string    `json:"sessionId"`
			Update  acpUpdate `json:"update"`
		} `json:"params"`
	}
	switch {
	case !decode(line, &message) || message.Version == "":
		c.with(func() { c.step(StepNotice, string(line), "") })
	case message.ID != nil && string(message.ID) != "null":
		if message.Error != nil {
			c.gotError.Store(true)
		}
		if message.Method == "" {
			c.with(func() { c.replied.Store(c.prompted != "") })
		}
		_, _ = c.toConnection.Write(append(line, '\n')) // it is closed only once the program has ended
	case message.Method == acp.ClientMethodSessionUpdate:
		c.with(func() { c.update(message.Params.Session, message.Params.Update) })
	}
}

// answer grants each request for permission, since the sandbox does the confining. We offer nothing else.
func (c *acpClient) answer(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var request struct {
		Options []acp.PermissionOption `json:"options"`
	}
	decode(params, &request)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kind := range []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways} {
		if i := slices.IndexFunc(request.Options, func(o acp.PermissionOption) bool { return o.Kind == kind }); i >= 0 && !c.cancelled {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

// begin reports whether the prompt is still to be sent. A displaced session is confirmed
// only by its first step, since some programs load one and then fail.
func (c *acpClient) begin(ref string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancelled {
		return false
	}
	if c.prompted = ref; !c.displaced {
		c.session(ref)
	}
	return true
}

// works notes that the program has got on with the prompt.
func (c *acpClient) works() {
	c.displaced = false
	c.session(c.prompted)
}

func (c *acpClient) isDisplaced() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.displaced
}

// cancel asks the program to end its turn, so that it can keep what it has done, and then stops it.
func (c *acpClient) cancel(ctx context.Context, stop func()) {
	var ref string
	c.with(func() { c.cancelled, ref = !c.replied.Load(), c.prompted })
	if ref == "" {
		stop()
		return
	}
	time.AfterFunc(cancelGrace, stop)
	_ = c.connection.SendNotification(ctx, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: acp.SessionId(ref)}) // it is stopped anyway
}

// providerAnswered makes up for the protocol, which tells nothing of a program's retries. The refusal is empty after a success.
func (c *acpClient) providerAnswered(refusal reportedError, wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.prompted == "" || c.replied.Load() {
		return
	}
	c.works()
	if c.providerError = refusal; refusal.text == "" {
		c.answered()
	} else {
		c.retrying(refusal, wait)
	}
}
