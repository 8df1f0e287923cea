package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/reprise-bot/reprise/internal/instructions"
)

// openCode drives OpenCode.
type openCode struct{}

const (
	openCodeSettings = "OPENCODE_CONFIG_CONTENT"
	// lookUpTimeout bounds the search for a session that OpenCode never named.
	lookUpTimeout = 30 * time.Second
)

var openCodeHidden = []Hidden{{Path: ".opencode"}, {Path: "opencode.json", Content: "{}\n"}, {Path: "opencode.jsonc", Content: "{}\n"}}

func newOpenCode() (driver, profile) {
	return openCode{}, profile{
		keys: []string{
			"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
		},
		refs:       plainRef,
		resumeArgv: []string{"--session", "{ref}"},
		hidden:     openCodeHidden,
		toolPrefix: ownServer + "_",
		store:      folder{inHome: ".local/share/opencode", variable: "XDG_DATA_HOME", below: "opencode"},
		otherFolders: []folder{
			{inHome: openCodeFolder, variable: "XDG_CONFIG_HOME", below: "opencode"},
			{inHome: ".cache/opencode", variable: "XDG_CACHE_HOME", below: "opencode"},
			{inHome: ".local/state/opencode", variable: "XDG_STATE_HOME", below: "opencode"},
		},
		// Its own tool for skills fails without ripgrep, so they are listed for it.
		instructions: instructions.Layout{
			OwnFolder: ".opencode", Root: openCodeFolder + "/AGENTS.md",
			Folders: map[string]string{"agents": openCodeFolder + "/agents", "agent": openCodeFolder + "/agents"},
		},
		loginFile:     "auth.json",
		loginHint:     "opencode auth login",
		staleLoginFix: "give it a key in place of a subscription",
		clouds:        []cloud{{name: "Bedrock", modelPrefix: "amazon-bedrock/"}, {name: "Vertex AI", modelPrefix: "google-vertex"}},
		needsRipgrep:  true,
	}
}

// baseLaunch holds what every OpenCode command needs: each of them loads plugins
// from the working tree, and no switch stops that.
func (openCode) baseLaunch(w workspace, args ...string) launch {
	env := environment{}
	for _, feature := range []string{"AUTOUPDATE", "LSP_DOWNLOAD", "SHARE", "PROJECT_CONFIG", "EXTERNAL_SKILLS"} {
		env["OPENCODE_DISABLE_"+feature] = "1"
	}
	if w.offline {
		env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
	}
	return launch{args: args, env: env, hide: w.findHidden()}
}

func (o openCode) conduct(ctx context.Context, t *turn) (exit, error) {
	if err := t.w.copyLogin(); err != nil {
		return exit{}, err
	}
	l, err := o.launch(t)
	if err != nil {
		return exit{}, err
	}
	ended := t.followEvents(ctx, l, o.parser(t))
	if t.completed && t.reportedError.kind == RefusedSession && ended.code == 1 {
		ended.code = 0 // it summarised the conversation and carried on, but exits 1 after any error
	}
	return ended, nil
}

func (o openCode) launch(t *turn) (launch, error) {
	w := t.w
	// Its retries show only in the log. A title saves a model call.
	l := o.baseLaunch(w, "run", "--format", "json", "--auto", "--print-logs", "--log-level", "ERROR", "--dir", w.Dir)
	if w.Ref == "" {
		l.args = append(l.args, "--title", "Reprise task")
	} else {
		l.args = append(l.args, "--session", w.Ref)
	}
	if w.spec.Model != "" {
		l.args = append(l.args, "--model", w.spec.Model)
	}
	l.args = append(l.args, w.spec.Args...)
	if servers := t.servers(); len(servers) > 0 {
		merged, err := withOpenCodeServers(w.env[openCodeSettings], servers)
		if err != nil {
			return launch{}, fmt.Errorf("%s is not a JSON object of settings: %w", openCodeSettings, err)
		}
		l.env[openCodeSettings] = merged
	}
	pictures, err := t.keepPictures()
	for _, picture := range pictures {
		l.args = append(l.args, "--file="+picture)
	}
	return l, errors.Join(err, o.writePlugin(w))
}

type openCodeEvent struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionID"`
	Part      struct {
		Text   string `json:"text"`
		Tool   string `json:"tool"`
		CallID string `json:"callID"`
		State  struct {
			Input    toolInput `json:"input"`
			Output   string    `json:"output"`
			Error    string    `json:"error"`
			Metadata struct {
				Exit int `json:"exit"`
			} `json:"metadata"`
		} `json:"state"`
		Reason string  `json:"reason"`
		Cost   float64 `json:"cost"`
		Tokens struct {
			Input     int64 `json:"input"`
			Output    int64 `json:"output"`
			Reasoning int64 `json:"reasoning"`
			Cache     struct {
				Read  int64 `json:"read"`
				Write int64 `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
		} `json:"data"`
	} `json:"error"`
}

type openCodeParser struct {
	*turn
	started time.Time
}

func (openCode) parser(t *turn) eventParser { return openCodeParser{turn: t, started: time.Now()} }

// openCodeRetry finds the session and the provider's answer in the log line
// about a failed call to the main model.
var openCodeRetry = regexp.MustCompile(`message="stream error".* session\.id=(\S+) small=false .*error\.error="?((?:[^"\\]|\\.)*)`)

func (p openCodeParser) stderr(line []byte) {
	if match := openCodeRetry.FindSubmatch(line); match != nil {
		p.session(string(match[1]))
		c := reportedError{text: string(match[2])}
		if string(match[1]) != p.ref {
			// A subagent's, whose answers never show.
			p.retries = retries{}
			p.retrying(c, 0)
			return
		}
		p.completed = false
		p.retrying(c, 0)
		p.abortUnlessAnswered(c, p.providerWait())
	}
}

func (p openCodeParser) stdout(line []byte) {
	var e openCodeEvent
	if !decode(line, &e) {
		return
	}
	p.session(e.SessionID)
	switch e.Type {
	case "step_start":
		p.completed = false
		p.answered()
	case "text":
		p.message(e.Part.Text)
	case "tool_use": // printed once the call has ended
		call := e.Part.State
		p.tool(e.Part.CallID, e.Part.Tool, call.Input)
		p.toolEnded(e.Part.CallID, cmp.Or(call.Output, call.Error), call.Metadata.Exit)
	case "step_finish":
		t := e.Part.Tokens
		p.setUsage(p.usage.plus(Usage{
			InputTokens: t.Input + t.Cache.Write, CachedTokens: t.Cache.Read, OutputTokens: t.Output + t.Reasoning, CostUSD: e.Part.Cost,
		}))
		// There is no closing event: a good run ends on a step that stops. So does
		// a summary of the conversation, after which the model is asked again.
		if p.completed = e.Part.Reason == "stop"; p.completed {
			p.endIfIdle(cmp.Or(p.req.ExitWait, 2*p.providerWait()))
		}
	case "error":
		c := reportedError{text: cmp.Or(e.Error.Data.Message, e.Error.Name), status: e.Error.Data.Status}
		switch e.Error.Name {
		case "ProviderAuthError":
			c.kind = RefusedKey
		case "ContextOverflowError":
			c.kind = RefusedSession
		}
		p.fail(c)
		p.endIfIdle(cmp.Or(p.req.ExitWait, 2*p.providerWait()))
	}
}

// afterExit looks up a new session that was stopped before the model's first
// answer, which is when OpenCode first prints its id. In a person's home the
// newest session might be their own, so there it stays unknown.
func (p openCodeParser) afterExit(ctx context.Context) {
	if p.ref != "" || p.w.Ref != "" || p.w.Linked || ctx.Err() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookUpTimeout)
	defer cancel()
	if found, err := (openCode{}).latest(ctx, p.w); err == nil && found.At.After(p.started) {
		p.session(found.Ref)
	}
}
