package agent_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/modelsim"
	"github.com/reprise-bot/reprise/internal/testenv"
)

const runToken = "made-up-run-token"

// process is an Exec like the runner's: it ends the process group, and hides
// paths with bubblewrap.
func process(t *testing.T) agent.Exec { return processIn(t, agent.Session{}) }

// processIn also shows a session's folders at the paths that it gives the agent.
func processIn(t *testing.T, s agent.Session) agent.Exec {
	return func(ctx context.Context, c agent.Command) (int, error) {
		if strings.Contains(strings.Join(c.Argv, " "), runToken) {
			t.Errorf("the run's token is in the command line %q", c.Argv)
		}
		argv := c.Argv
		if len(c.Hide) > 0 || s.HostDir != "" {
			wrapper := []string{testenv.Program(t, "bwrap"), "--dev-bind", "/", "/"}
			if s.HostDir != "" {
				wrapper = append(wrapper, "--tmpfs", filepath.Dir(s.Dir), "--bind", s.HostDir, s.Dir, "--bind", s.HostHome, s.Home, "--chdir", c.Dir)
				c.Dir = s.HostDir
			}
			for _, h := range c.Hide {
				if h.Dir {
					wrapper = append(wrapper, "--tmpfs", h.Path)
				} else {
					wrapper = append(wrapper, "--ro-bind", write(t, t.TempDir(), "cover", h.Content), h.Path)
				}
			}
			argv = append(wrapper, argv...)
		}
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, c.Stdin, c.Stdout, c.Stderr
		if testing.Verbose() {
			cmd.Stdout, cmd.Stderr = io.MultiWriter(c.Stdout, clipped{t}), io.MultiWriter(c.Stderr, clipped{t})
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
		cmd.WaitDelay = 10 * time.Second
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return exit.ExitCode(), nil
		}
		return 0, err
	}
}

type clipped struct{ t *testing.T }

func (c clipped) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		c.t.Logf("%.700s", line)
	}
	return len(p), nil
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return strings.TrimSpace(string(content))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t testing.TB, spec agent.Spec, environ ...string) *agent.Agent {
	t.Helper()
	a, err := agent.New(spec, append([]string{"PATH=" + os.Getenv("PATH")}, environ...))
	must(t, err)
	return a
}

func newSession(t testing.TB) agent.Session {
	return agent.Session{Dir: t.TempDir(), Home: t.TempDir()}
}

func repository(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir = filepath.Join(dir, "My_Repo.v2")
	must(t, exec.Command("git", "init", "--quiet", dir).Run())
	return dir
}

func wantFailure(t *testing.T, got agent.Result, kind agent.FailureKind) {
	t.Helper()
	if got.Failure == nil || got.Failure.Kind != kind {
		t.Fatalf("failure = %#v, want kind %s", got.Failure, kind)
	}
}

func failureKind(err error) agent.FailureKind {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return failure.Kind
	}
	return ""
}

type asked struct {
	Question string            `json:"question"`
	Options  []modelsim.Option `json:"options,omitempty"`
}

// askServer serves the question tool as the bot does.
func askServer(t *testing.T, tool string) (url string, questions func() []asked) {
	var mu sync.Mutex
	var all []asked
	server := mcp.NewServer(&mcp.Implementation{Name: "bot", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: tool, Description: "Ask a person."},
		func(_ context.Context, _ *mcp.CallToolRequest, in asked) (*mcp.CallToolResult, any, error) {
			mu.Lock()
			defer mu.Unlock()
			all = append(all, in)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "paused as question-17"}}}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+runToken {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return web.URL, func() []asked {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(all)
	}
}
