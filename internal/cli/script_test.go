package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/app"
	"github.com/reprise-bot/reprise/internal/supervisor"
)

func TestMain(m *testing.M) {
	supervisor.Main()
	testscript.Main(m, map[string]func(){"bot": func() {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		code := Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr, os.Environ())
		stop()
		os.Exit(code)
	}})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPRISE_DATA_DIR", filepath.Join(env.WorkDir, "data"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits, "await-server": scriptAwaitServer},
	})
}

// scriptExits is "exits CODE PROGRAM ARG...".
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// scriptAwaitServer waits for a server to hold the data folder, and sets $URL.
func scriptAwaitServer(ts *testscript.TestScript, _ bool, _ []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if url, ok := app.Running(config.Config{DataDir: ts.Getenv("REPRISE_DATA_DIR")}); ok {
			ts.Setenv("URL", url)
			return
		}
	}
	ts.Fatalf("no server started")
}
