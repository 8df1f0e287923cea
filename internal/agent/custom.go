package agent

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// stateFolder holds a custom agent's session, in the session's private home.
const stateFolder = "state"

// custom drives any program that reads a prompt and prints its final message.
type custom struct{}

func newCustom(spec *Spec) (driver, profile, error) {
	switch {
	case len(spec.Start) == 0:
		return nil, profile{}, errors.New("a custom agent needs a start command")
	case spec.LoginFile != "":
		return nil, profile{}, errors.New("only a built-in agent takes a login file; pass a custom agent's key through env")
	}
	spec.Program = spec.Start[0]
	if len(spec.Resume) == 0 {
		spec.Resume = spec.Start
	}
	if spec.Tools == nil {
		spec.Tools = []string{}
	}
	return custom{}, profile{
		programSetting: "start",
		resumeArgv:     slices.Concat(spec.Resume, spec.Args),
		refs:           plainRef,
		store:          folder{inHome: stateFolder},
	}, nil
}

func (c custom) conduct(ctx context.Context, t *turn) (exit, error) {
	ref, l, err := c.launch(t)
	if err != nil {
		return exit{}, err
	}
	if err := t.pointToPictures(); err != nil {
		return exit{}, err
	}
	// The ref is ours, and the program may print nothing until it ends.
	if t.w.isInstalled(l.program) {
		t.session(ref)
	}
	stdout := NewOutput(MaxTextBytes, t.locked(func(line []byte) {
		t.session(ref)
		t.announce(Step{Kind: StepMessage, Text: string(line), InResult: true})
	}))
	stderr := NewOutput(maxDetailBytes, t.locked(func(line []byte) { t.step(StepNotice, string(line), "") }))
	ended := t.execute(ctx, l, strings.NewReader(t.req.Prompt), stdout, stderr)
	t.text, ended.stderr = stdout.End(), stderr.End()
	if t.text == ellipsis {
		t.text = "(The agent's output ends in a line that is too long to show, and is left out.)"
	}
	if t.completed = ended.code == 0 && ctx.Err() == nil; t.completed {
		t.session(ref)
	}
	// Only the agent's author knows what its error messages mean.
	t.reportedError.kind = OtherFailure
	return ended, nil
}

func (custom) launch(t *turn) (ref string, _ launch, _ error) {
	w := t.w
	ref, template := w.Ref, w.resumeArgv
	if ref == "" {
		ref, template = uuid.NewString(), slices.Concat(w.spec.Start, w.spec.Args)
		if err := clearState(w); err != nil {
			return "", launch{}, err
		}
	}
	state, err := w.openStore()
	if err != nil {
		return "", launch{}, err
	}
	defer state.Close()
	env := environment{"REPRISE_SESSION_REF": ref, "REPRISE_STATE_DIR": w.storePath()}
	if t.req.MCPURL != "" { // promised even to one that has no tool
		env["REPRISE_MCP_URL"], env[tokenVariable] = t.req.MCPURL, t.req.Token
	}
	if len(t.req.Servers) > 0 {
		servers, _ := json.Marshal(describeServers(t.req.Servers, func(*serverSettings) {}))
		env["REPRISE_MCP_SERVERS"] = string(servers)
	}
	if w.spec.Model != "" {
		env["REPRISE_MODEL"] = w.spec.Model
	}
	argv := withRef(template, ref)
	return ref, launch{program: argv[0], args: argv[1:], env: env}, nil
}

// clearState keeps a session from inheriting an earlier one's state.
func clearState(w workspace) error {
	return w.inHome(func(home *os.Root) error { return home.RemoveAll(stateFolder) })
}

// A custom agent's state may be empty.
func (c custom) save(_ context.Context, w workspace, to *packer) error { return packFiles(c, w, to) }

func (c custom) restore(_ context.Context, w workspace, from archive) error {
	return unpackFiles(c, w, from)
}

// restoreNothing decides for the program, which would carry on without its memory.
func (custom) restoreNothing(w workspace) error {
	if w.Linked { // nothing is saved before its first run
		return clearState(w)
	}
	return &Failure{Kind: LostSession, Message: "the session was never saved, and this runner has no copy of it"}
}

func (custom) isStored(workspace) bool                          { return false }
func (custom) latest(context.Context, workspace) (Found, error) { return Found{}, ErrNoSession }

func (custom) sessionFiles(store *os.Root, _ workspace) []sessionFile {
	return filesAt(store, ".", ".")
}
func (custom) owns(_, _ string) bool                                 { return true }
func (custom) folderFor(*os.Root, workspace, string) (string, error) { return ".", nil }
