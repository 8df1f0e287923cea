package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"
)

const adminToken = "e2e-admin-token-0123456789"

// settings are a settings file's values by dotted key. A nil value leaves a key out.
type settings map[string]any

func (s settings) with(more settings) settings {
	merged := maps.Clone(s)
	maps.Copy(merged, more)
	return merged
}

func (s settings) yaml(t testing.TB) []byte {
	root := map[string]any{}
	for key, value := range s {
		if value == nil {
			continue
		}
		parent, parts := root, strings.Split(key, ".")
		for _, part := range parts[:len(parts)-1] {
			if parent[part] == nil {
				parent[part] = map[string]any{}
			}
			parent = parent[part].(map[string]any)
		}
		parent[parts[len(parts)-1]] = value
	}
	data, err := yaml.Marshal(root)
	must(t, err)
	return data
}

// node is one install of the binary: its settings, a scratch home and, once
// started, its server. It keeps its address across restarts.
type node struct {
	t        testing.TB
	program  string
	url      string
	home     string
	dataDir  string
	settings settings
	env      []string // more for the server and the CLI
	race     string   // from raceOptions

	output  lockedBuffer
	process *exec.Cmd
	exited  chan struct{}
}

func newNode(t testing.TB, own settings) *node {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	must(t, listener.Close())

	n := &node{t: t, program: botPath, url: "http://" + address, home: t.TempDir(), dataDir: filepath.Join(t.TempDir(), "data"), race: raceOptions(t)}
	n.settings = settings{
		"listen": address, "public_url": n.url, "data_dir": n.dataDir, "admin_token": adminToken,
		"runner.shutdown_grace": "0s", "runner.sandbox": "off",
		"github.api_url": "http://" + address + "/no-github/", "github.web_url": "http://" + address + "/no-github/",
	}.with(own)
	t.Cleanup(func() {
		n.stop()
		if t.Failed() {
			t.Logf("the server at %s wrote:\n%s", n.url, n.output.String())
		}
	})
	return n
}

func (n *node) configFile() string { return filepath.Join(n.home, "reprise.yml") }

// command prepares the binary with the node's settings and a clean environment.
func (n *node) command(args ...string) *exec.Cmd {
	if !n.running() {
		must(n.t, os.WriteFile(n.configFile(), n.settings.yaml(n.t), 0o600))
	}
	cmd := exec.Command(n.program, args...)
	cmd.Dir = n.home
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + n.home, "REPRISE_CONFIG=" + n.configFile(), n.race}, n.env...)
	return cmd
}

func (n *node) running() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.process != nil
	}
}

// start runs bot serve, and waits until it is ready.
func (n *node) start() {
	n.t.Helper()
	cmd, exited := n.command("serve"), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &n.output, &n.output
	must(n.t, cmd.Start())
	n.process, n.exited = cmd, exited
	go func() { _ = cmd.Wait(); close(exited) }()
	eventually(n.t, "the server is ready", func() bool {
		if !n.running() {
			n.t.Fatalf("the server has exited with %v", cmd.ProcessState)
		}
		status, _ := n.call(http.MethodGet, "/readyz", "", nil)
		return status == http.StatusOK
	})
}

func (n *node) stop() { n.end(syscall.SIGTERM) }
func (n *node) kill() { n.end(syscall.SIGKILL) }

func (n *node) end(signal syscall.Signal) {
	if n.running() {
		_ = n.process.Process.Signal(signal)
		_ = n.process.Process.Signal(syscall.SIGCONT)
		<-n.exited
	}
}

// try runs a CLI command in dir, or in the home if dir is empty.
func (n *node) try(dir string, args ...string) (stdout, stderr string, code int) {
	n.t.Helper()
	var out, errOut bytes.Buffer
	cmd := n.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if dir != "" {
		cmd.Dir = dir
	}
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(n.t, err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// bot runs a CLI command that must succeed.
func (n *node) bot(args ...string) string {
	n.t.Helper()
	stdout, stderr, code := n.try("", args...)
	if code != 0 {
		n.t.Fatalf("bot %s: exit %d\n%s%s", strings.Join(args, " "), code, stdout, stderr)
	}
	return stdout
}

// call makes an HTTP request. The status is zero if the server is not there.
func (n *node) call(method, path, token string, body any) (status int, reply []byte) {
	var content io.Reader
	if body != nil {
		data, err := json.Marshal(body)
		must(n.t, err)
		content = bytes.NewReader(data)
	}
	request, err := http.NewRequest(method, n.url+path, content)
	must(n.t, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return send(request)
}

func send(request *http.Request) (status int, reply []byte) {
	request.Close = true // servers come and go
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer response.Body.Close()
	reply, _ = io.ReadAll(response.Body)
	return response.StatusCode, reply
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
