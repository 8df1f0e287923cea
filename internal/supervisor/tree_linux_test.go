package supervisor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reprise-bot/reprise/internal/testenv"
)

// ignoresSIGTERM starts processes that ignore SIGTERM: a child, and an orphan with its
// own session and no environment. It prints its supervisor's id and all of theirs.
const ignoresSIGTERM = `trap '' TERM
sleep 300 & child=$!
orphan=$(setsid env -i sh -c 'sleep 300 >/dev/null & echo $!')
echo $PPID $$ $child $orphan
`

type family struct{ supervisor, program, child, orphan int }

func readFamily(t *testing.T, r io.Reader) (f family) {
	t.Helper()
	if _, err := fmt.Fscanln(r, &f.supervisor, &f.program, &f.child, &f.orphan); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f family) alive() (pids []int) {
	for _, pid := range []int{f.supervisor, f.program, f.child, f.orphan} {
		if p, ok := readProcess(pid); ok && !p.zombie {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (f family) awaitEnd(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(f.alive()) > 0; time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("of %+v, %v are still alive", f, f.alive())
		}
	}
}

func send(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

// begin runs c in the background until it has printed its family.
func begin(ctx context.Context, t *testing.T, c Command) (family, <-chan error) {
	t.Helper()
	r, w := io.Pipe()
	c.Stdout = w
	result := make(chan error, 1)
	go func() {
		_, err := Run(ctx, c)
		w.CloseWithError(err)
		result <- err
	}()
	return readFamily(t, r), result
}

func TestTreeIsGoneWhenRunReturns(t *testing.T) {
	for name, tc := range map[string]struct {
		then   string
		cancel bool
		signal syscall.Signal
		want   error
	}{
		"program exits":         {then: "exit"},
		"cancelled":             {then: "wait", cancel: true, want: context.Canceled},
		"cancelled as it forks": {then: "while :; do sleep 1 & sleep 0.01; done", cancel: true, want: context.Canceled},
		"supervisor terminated": {then: "wait", signal: syscall.SIGTERM, want: ErrInterrupted},
		"supervisor killed":     {then: "wait", signal: syscall.SIGKILL, want: ErrInterrupted},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			f, result := begin(ctx, t, shell(ignoresSIGTERM+tc.then))
			if tc.cancel {
				cancel()
			}
			if tc.signal != 0 {
				send(t, f.supervisor, tc.signal)
			}
			if err := <-result; !errors.Is(err, tc.want) {
				t.Errorf("got %v, want %v", err, tc.want)
			}
			if alive := f.alive(); len(alive) > 0 {
				t.Errorf("of %+v, %v are still alive", f, alive)
			}
		})
	}
}

func TestEndingOneRunSparesAnother(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	spared, sparedResult := begin(ctx, t, shell(ignoresSIGTERM+"wait"))
	ended, result := begin(ctx, t, shell(ignoresSIGTERM+"wait"))
	send(t, ended.supervisor, syscall.SIGKILL)
	if err := <-result; !errors.Is(err, ErrInterrupted) {
		t.Errorf("the ended run got %v", err)
	}
	if alive := spared.alive(); len(alive) != 4 {
		t.Errorf("of %+v, only %v are alive", spared, alive)
	}
	cancel()
	if err := <-sparedResult; !errors.Is(err, context.Canceled) {
		t.Errorf("the spared run got %v", err)
	}
}

func TestGraceReachesIntoBubblewrap(t *testing.T) {
	bwrap := []string{testenv.Program(t, "bwrap"), "--unshare-all", "--new-session", "--die-with-parent", "--ro-bind", "/", "/"}
	if out, err := exec.Command(bwrap[0], append(bwrap[1:], "true")...).CombinedOutput(); err != nil {
		testenv.Missing(t, "bubblewrap does not work: %s", out)
	}
	ctx, cancel := context.WithCancel(t.Context())
	c := shell("trap 'sleep 0.2; exit 5' TERM; echo ready; while :; do sleep 0.05; done")
	c.Argv, c.Grace, c.Stdout = append(bwrap, c.Argv...), time.Minute, writerFunc(cancel)
	if code, err := Run(ctx, c); code != 5 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %d, %v", code, err)
	}
}

// Freezing the supervisor stands in for a sleeping machine whose clock runs on.
func TestSleepDoesNotUseUpTheLease(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	c := shell(ignoresSIGTERM + "wait")
	c.Lease = 3 * time.Second
	f, result := begin(ctx, t, c)
	send(t, f.supervisor, syscall.SIGSTOP)
	time.Sleep(c.Lease)
	send(t, f.supervisor, syscall.SIGCONT)
	time.Sleep(c.Lease / leaseTicks)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func startServer(t *testing.T, script string, env ...string) (pid int, output *bufio.Reader) {
	t.Helper()
	server := exec.CommandContext(t.Context(), "/proc/self/exe")
	server.Env = append(env, "SERVER_RUNS="+script)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	return server.Process.Pid, bufio.NewReader(stdout)
}

func TestTreeEndsWithItsServer(t *testing.T) {
	server, output := startServer(t, ignoresSIGTERM+"wait")
	f := readFamily(t, output)
	send(t, server, syscall.SIGKILL)
	f.awaitEnd(t)
}

func TestTreeEndsWhileItsServerIsFrozen(t *testing.T) {
	t.Parallel()
	server, output := startServer(t, ignoresSIGTERM+"wait", "SERVER_LEASE=2s")
	f := readFamily(t, output)
	send(t, server, syscall.SIGSTOP)
	f.awaitEnd(t)
	send(t, server, syscall.SIGCONT)
	if got, _ := output.ReadString('\n'); got != ErrLeaseExpired.Error()+"\n" {
		t.Errorf("the woken server got %q", got)
	}
}

func TestTreeIsOutsideTheServersProcessGroup(t *testing.T) {
	server, output := startServer(t, ignoresSIGTERM+"wait")
	f := readFamily(t, output)
	for _, pid := range f.alive() {
		if group, err := syscall.Getpgid(pid); err != nil || group == server {
			t.Errorf("Ctrl-C would reach %d: group %d, %v", pid, group, err)
		}
	}
	send(t, -server, syscall.SIGKILL)
	f.awaitEnd(t)
}

func TestSupervisorShowsNoSecrets(t *testing.T) {
	t.Setenv("SERVER_SECRET", "hunter2")
	var out strings.Builder
	c := shell("cat /proc/$PPID/cmdline /proc/$PPID/environ; test ! -e /proc/$$/fd/3 -a ! -e /proc/$$/fd/4 # hunter2")
	c.Env, c.Stdout = append(c.Env, "KEY=hunter2"), &out
	code, err := Run(t.Context(), c)
	if want := "reprise-supervisor\x00" + superviseFlag + "\x00"; code != 0 || err != nil || out.String() != want {
		t.Errorf("got %d, %v, %q", code, err, &out)
	}
}

func TestProtectMemory(t *testing.T) {
	// Root may read any process, so the server runs as nobody, from a copy that nobody can reach.
	binary, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "server")
	if err := errors.Join(os.WriteFile(program, binary, 0o755), os.Chmod(dir, 0o755), os.Chmod(filepath.Dir(dir), 0o755)); err != nil {
		t.Fatal(err)
	}
	const script = `read -r _ _ _ server _ </proc/$PPID/stat; cat /proc/$server/environ`
	for protects, wantLeak := range map[string]bool{"": true, "yes": false} {
		server := exec.Command(program)
		server.Env = []string{"SERVER_SECRET=hunter2", "SERVER_RUNS=" + script, "SERVER_PROTECTS=" + protects}
		if os.Geteuid() == 0 {
			server.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		out, err := server.CombinedOutput()
		if err != nil || !strings.HasSuffix(string(out), "<nil>\n") || strings.Contains(string(out), "hunter2") != wantLeak {
			t.Errorf("protected %q: got %q, %v", protects, out, err)
		}
	}
}
