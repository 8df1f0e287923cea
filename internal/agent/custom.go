package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
)

const refVariable = "REPRISE_SESSION_REF"

// custom drives any program that reads a prompt and prints its final message.
type custom struct{ fileSessions }

func newCustom() (driver, profile) {
	return custom{fileSessions{custom{}}}, profile{refs: plainRef, askTool: AskUser, store: folder{inHome: "state"}}
}

func (custom) prepare(w workspace, req Request) (launch, error) {
	if w.Ref == "" {
		if err := w.clearState(); err != nil {
			return launch{}, err
		}
	}
	state, err := w.openStore()
	if err != nil {
		return launch{}, err
	}
	defer state.Close()
	ref, template := w.Ref, w.spec.Resume
	if ref == "" {
		ref, template = uuid.NewString(), w.spec.Start
	}
	w.env[refVariable] = ref
	env := environment{"REPRISE_STATE_DIR": filepath.Join(w.Home, w.store.inHome)}
	if req.MCPURL != "" {
		env["REPRISE_MCP_URL"] = req.MCPURL
	}
	if w.spec.Model != "" {
		env["REPRISE_MODEL"] = w.spec.Model
	}
	argv := w.spec.customArgv(template, ref)
	return launch{program: argv[0], args: argv[1:], env: env}, nil
}

// clearState keeps a new session from inheriting an earlier one's state.
func (w workspace) clearState() error {
	home, err := os.OpenRoot(w.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	return home.RemoveAll(w.store.inHome)
}

func (s Spec) customArgv(template []string, ref string) []string {
	argv := slices.Concat(template, s.Args)
	for i := 1; i < len(argv); i++ {
		argv[i] = strings.ReplaceAll(argv[i], "{ref}", ref)
	}
	return argv
}

// parser tells the ref before the program starts, since that may print nothing until it ends.
func (custom) parser(r *report) parser {
	if !r.w.notInstalled(r.w.spec.Program) {
		r.session(r.w.env[refVariable])
	}
	return customParser{r}
}

// customParser takes any sign that the program ran as confirming our ref.
type customParser struct{ *report }

func (p customParser) stdout(line []byte) {
	p.session(p.w.env[refVariable])
	p.step(StepMessage, string(line), "")
}

func (p customParser) stderr(line []byte) { p.step(StepNotice, string(line), "") }

func (p customParser) settle(ctx context.Context, exitCode int, stdout string) {
	if stdout == ellipsis {
		stdout = "(The agent's output ends in a line that is too long to show, and is left out.)"
	}
	p.text, p.completed = stdout, exitCode == 0 && ctx.Err() == nil
	if p.completed || !p.w.notInstalled(p.w.spec.Program) {
		p.session(p.w.env[refVariable])
	}
	// Only the agent's author knows what its error messages mean.
	p.complaint.kind = OtherFailure
}

func (custom) sessionFiles(store *os.Root, _ workspace) []sessionFile {
	return filesAt(store, ".", ".")
}
func (custom) owns(_, _ string) bool                                 { return true }
func (custom) folderFor(*os.Root, workspace, string) (string, error) { return ".", nil }
func (custom) folderSessions(*os.Root, workspace) []Found            { return nil }
