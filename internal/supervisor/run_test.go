package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain also plays the server, for tests that kill or freeze one.
func TestMain(m *testing.M) {
	Main()
	if script := os.Getenv("SERVER_RUNS"); script != "" {
		playServer(script)
		return
	}
	os.Exit(m.Run())
}

func playServer(script string) {
	if os.Getenv("SERVER_PROTECTS") != "" {
		if err := ProtectMemory(); err != nil {
			panic(err)
		}
	}
	c := shell(script)
	c.Stdout = os.Stdout
	c.Lease, _ = time.ParseDuration(os.Getenv("SERVER_LEASE"))
	c.Renewed = renewals(context.Background())
	_, err := Run(context.Background(), c)
	fmt.Println(err)
}

func shell(script string) Command {
	return Command{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Grace: 100 * time.Millisecond}
}

func renewals(ctx context.Context) <-chan struct{} {
	renewed := make(chan struct{})
	go func() {
		for range time.Tick(10 * time.Millisecond) {
			select {
			case renewed <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return renewed
}

func TestInputOutputAndExitCode(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	input := strings.Repeat("prompt\xff\n", 100_000)
	var stdout, stderr strings.Builder
	c := shell("cat; pwd >&2; exit 7")
	c.Dir, c.Stdin, c.Stdout, c.Stderr = dir, strings.NewReader(input), &stdout, &stderr
	if code, err := Run(t.Context(), c); code != 7 || err != nil {
		t.Fatalf("got %d, %v", code, err)
	}
	if stdout.String() != input || stderr.String() != dir+"\n" {
		t.Errorf("got %d bytes of %d, and %q", stdout.Len(), len(input), &stderr)
	}
}

func TestUnreadInputAndDeathBySignal(t *testing.T) {
	c := shell("kill -9 0")
	c.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	if code, err := Run(t.Context(), c); code != 137 || err != nil {
		t.Errorf("got %d, %v", code, err)
	}
}

func TestEnvironmentIsExact(t *testing.T) {
	for _, env := range [][]string{nil, {"KEY=a b\xff"}} {
		var out strings.Builder
		_, err := Run(t.Context(), Command{Argv: []string{"env"}, Env: env, Stdout: &out})
		if got := strings.TrimSpace(out.String()); err != nil || got != strings.Join(env, "") {
			t.Errorf("with %q: got %q, %v", env, got, err)
		}
	}
}

func TestStartFailures(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"plain": 0o644, "script": 0o755} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/no/such/shell\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		command Command
		want    error
		names   string
	}{
		{Command{}, ErrNoProgram, "empty"},
		{Command{Argv: []string{"no-such-agent"}}, ErrNoProgram, "no-such-agent"},
		{Command{Argv: []string{"sh"}, Env: []string{"PATH=" + dir}}, ErrNoProgram, "sh"},
		{Command{Argv: []string{"./plain"}, Dir: dir}, ErrNoProgram, "permission denied"},
		{Command{Argv: []string{"./script"}, Dir: dir}, ErrNoProgram, "interpreter"},
		{Command{Argv: []string{"sh"}, Dir: dir + "/gone"}, ErrNoDir, "gone"},
		{Command{Argv: []string{"sh"}, Dir: dir + "/plain"}, ErrNoDir, "not a directory"},
	} {
		if code, err := Run(t.Context(), tc.command); code != -1 || !errors.Is(err, tc.want) || !strings.Contains(err.Error(), tc.names) {
			t.Errorf("%+v: got %d, %v", tc.command, code, err)
		}
	}
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestCancelGivesGraceAndReturnsTheCause(t *testing.T) {
	stopped := errors.New("stopped by a person")
	ctx, cancel := context.WithCancelCause(t.Context())
	c := shell("trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done")
	c.Grace, c.Stdout = time.Minute, writerFunc(func() { cancel(stopped) })
	if code, err := Run(ctx, c); code != 5 || !errors.Is(err, stopped) {
		t.Errorf("got %d, %v", code, err)
	}
	if code, err := Run(ctx, c); code != -1 || !errors.Is(err, stopped) {
		t.Errorf("already cancelled: got %d, %v", code, err)
	}
}

func TestRenewalsExtendTheLease(t *testing.T) {
	t.Parallel()
	c := shell("sleep 3")
	c.Lease, c.Renewed = 2*time.Second, renewals(t.Context())
	if code, err := Run(t.Context(), c); code != 0 || err != nil {
		t.Errorf("got %d, %v", code, err)
	}
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		if _, err := Run(b.Context(), Command{Argv: []string{"true"}}); err != nil {
			b.Fatal(err)
		}
	}
}
