package agent

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/reprise-bot/reprise/internal/retry"
)

const (
	// startWait is for each request before the prompt, after which a program may think for as long as it likes.
	startWait = 2 * time.Minute

	// Some programs answer a load before they replay the session. A replay has ended after replayPause, and there is none after replayWait.
	replayPause = 250 * time.Millisecond
	replayWait  = 3 * time.Second

	acpLoginNeeded = -32000
	acpNotFound    = -32002
	acpNoMethod    = -32601
)

// talk takes the program from its greeting to the end of its turn. What it refuses is a reportedError.
func (c *acpClient) talk(ctx context.Context) error {
	can, err := c.greet(ctx)
	if err != nil {
		return err
	}
	ref, servers := c.w.Ref, c.mcpServers(can)
	if ref == "" {
		ref, err = c.newSession(ctx, servers)
	} else {
		err = c.loadSession(ctx, can, servers)
	}
	if err != nil {
		return err
	}
	return c.prompt(ctx, can, ref)
}

// call reads only the fields of a reply that we use, so that another's new shape fails no turn.
func (c *acpClient) call(ctx context.Context, method string, params, reply any) error {
	c.with(func() { c.awaited = method })
	if method != acp.AgentMethodSessionPrompt {
		alarm := time.AfterFunc(startWait, func() {
			c.with(func() { c.abort(c.unanswered(fmt.Sprintf("it did not answer %s within %s", method, startWait))) })
		})
		defer alarm.Stop()
	}
	result, err := acp.SendRequest[json.RawMessage](c.connection, ctx, method, params)
	decode(result, reply)
	// The SDK words a broken connection as it does the program's own error.
	if refused, ok := errors.AsType[*acp.RequestError](err); ok && c.gotError.Load() {
		return acpRefusal(refused)
	}
	return err
}

func acpRefusal(e *acp.RequestError) reportedError {
	refusal := reportedError{text: cmp.Or(strings.TrimSpace(e.Message), fmt.Sprint("error ", e.Code))}
	if data := string(e.Data); data != "" && data != "{}" && data != "null" {
		refusal.text += " " + data
	}
	switch {
	case e.Code == acpLoginNeeded && refusal.classify() == OtherFailure:
		refusal.kind = RefusedKey
	case e.Code == acpNotFound || e.Code == acpNoMethod:
		refusal.kind = LostSession // this counts only for a load
	}
	return refusal
}

func (c *acpClient) greet(ctx context.Context) (acp.AgentCapabilities, error) {
	var greeting struct {
		Version int                   `json:"protocolVersion"`
		Can     acp.AgentCapabilities `json:"agentCapabilities"`
		Program struct {
			Name string `json:"name"`
		} `json:"agentInfo"`
	}
	err := c.call(ctx, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &acp.Implementation{Name: "reprise", Version: "1"},
	}, &greeting)
	if refusal, ok := errors.AsType[reportedError](err); ok && refusal.classify() != RefusedKey {
		err = c.unanswered("it refused the greeting: " + refusal.text)
	} else if err == nil && greeting.Version != acp.ProtocolVersionNumber {
		err = c.unanswered(fmt.Sprintf("it greeted with version %d, and Reprise speaks version %d", greeting.Version, acp.ProtocolVersionNumber))
	}
	c.with(func() { c.isCopilot = greeting.Program.Name == "Copilot" })
	return greeting.Can, err
}

func (c *acpClient) mcpServers(can acp.AgentCapabilities) []acp.McpServer {
	variables := []acp.EnvVariable{}
	for _, name := range c.serverVariables() {
		variables = append(variables, acp.EnvVariable{Name: name, Value: c.w.env[name]})
	}
	described := []acp.McpServer{}
	for _, server := range c.servers() {
		switch {
		case server.URL == "" && !c.isCopilot: // it drops these without a word
			program, _ := c.w.environ.lookPath(server.Command[0]) // the protocol asks for a whole path
			described = append(described, acp.McpServer{Stdio: &acp.McpServerStdio{
				Name: server.Name, Command: cmp.Or(program, server.Command[0]), Args: server.Command[1:], Env: variables,
			}})
		case server.URL != "" && can.McpCapabilities.Http:
			described = append(described, acp.McpServer{Http: &acp.McpServerHttpInline{
				Type: "http", Name: server.Name, Url: server.URL, Headers: []acp.HttpHeader{{Name: "Authorization", Value: "Bearer " + c.req.Token}},
			}})
		case server.Name == ownServer:
			c.with(func() { c.lacked = append(c.lacked, OwnTools) })
		default:
			c.with(func() { c.lacked = append(c.lacked, "the MCP server "+server.Name) })
		}
	}
	return described
}

func (c *acpClient) newSession(ctx context.Context, servers []acp.McpServer) (ref string, err error) {
	var made struct {
		Ref string `json:"sessionId"`
	}
	if err := c.call(ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: c.w.Dir, McpServers: servers}, &made); err != nil {
		return "", err
	}
	if err := c.w.CheckRef(made.Ref); err != nil {
		return "", reportedError{kind: OtherFailure, text: err.Error()}
	}
	return made.Ref, nil
}

// loadSession takes a load that replays nothing for a lost session: some programs start empty without a word.
func (c *acpClient) loadSession(ctx context.Context, can acp.AgentCapabilities, servers []acp.McpServer) error {
	if !can.LoadSession {
		return c.lost("cannot load sessions")
	}
	err := c.call(ctx, acp.AgentMethodSessionLoad, acp.LoadSessionRequest{SessionId: acp.SessionId(c.w.Ref), Cwd: c.w.Dir, McpServers: servers}, new(struct{}))
	if refusal, ok := errors.AsType[reportedError](err); ok {
		switch kind := refusal.classify(); {
		case kind == LostSession, c.displaced && (kind == OtherFailure || kind == DamagedSession):
			return c.lost("did not load its session: " + refusal.text)
		case kind == OtherFailure:
			return c.unanswered(refusal.text)
		}
	}
	if err != nil {
		return err
	}
	for began, seen := time.Now(), int64(0); retry.Sleep(ctx, replayPause); {
		now, waited := c.replayed.Load(), time.Since(began)
		switch {
		case now > 0 && (now == seen || waited > startWait):
			return nil
		case now == 0 && waited > replayWait:
			return c.lost("loaded its session empty")
		}
		seen = now
	}
	return ctx.Err()
}

// lost puts the cause in the log, since the thread is told only that the session is gone.
func (c *acpClient) lost(cause string) error {
	c.with(func() { c.step(StepNotice, c.w.spec.Name+" "+cause, "") })
	return reportedError{kind: LostSession, text: cause}
}

func (c *acpClient) prompt(ctx context.Context, can acp.AgentCapabilities, ref string) error {
	var pictures []acp.ContentBlock
	if can.PromptCapabilities.Image {
		for _, picture := range c.req.Pictures {
			pictures = append(pictures, acp.ImageBlock(base64.StdEncoding.EncodeToString(picture.Data), picture.Type))
		}
	} else if err := c.pointToPictures(); err != nil {
		return reportedError{kind: OtherFailure, text: "keeping its pictures: " + err.Error()}
	}
	if !c.begin(ref) {
		return context.Canceled
	}
	var reply acpEnding
	err := c.call(ctx, acp.AgentMethodSessionPrompt, acp.PromptRequest{
		SessionId: acp.SessionId(ref), Prompt: append([]acp.ContentBlock{acp.TextBlock(c.req.Prompt)}, pictures...),
	}, &reply)
	if refusal, ok := errors.AsType[reportedError](err); ok && refusal.classify() == OtherFailure && c.isDisplaced() {
		return c.lost("cannot continue its session in another folder: " + refusal.text)
	}
	return c.end(reply, err)
}

// acpEnding is the answer to a prompt.
type acpEnding struct {
	Reason acp.StopReason `json:"stopReason"`
	Usage  struct {
		Total   int64 `json:"totalTokens"`
		Input   int64 `json:"inputTokens"`
		Cached  int64 `json:"cachedReadTokens"`
		Output  int64 `json:"outputTokens"`
		Thought int64 `json:"thoughtTokens"`
	} `json:"usage"`
}

func (c *acpClient) end(reply acpEnding, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session(c.prompted)
	if u := reply.Usage; u.Total+u.Input > 0 {
		// Programs differ on whether input includes the cached tokens, but not on the total.
		output := u.Output + u.Thought
		c.setUsage(Usage{InputTokens: max(u.Total-output, u.Input) - u.Cached, CachedTokens: u.Cached, OutputTokens: output, CostUSD: c.usage.CostUSD})
	}
	switch unresolved := cmp.Or(c.providerError, c.copilotError); {
	case c.cancelled:
		return context.Canceled // whatever it says, it was cut short
	case unresolved.text != "":
		return unresolved
	case err != nil:
		return err
	case reply.Reason != acp.StopReasonEndTurn:
		return reportedError{kind: OtherFailure, text: fmt.Sprintf("it broke off its turn, for the reason %q", reply.Reason)}
	}
	return nil
}
