package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// patience bounds every wait. Only a failing test reaches it.
const patience = 2 * time.Minute

var botPath, puppetPath string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "reprise-e2e-")
	if err != nil {
		panic(err)
	}
	botPath, puppetPath = filepath.Join(dir, "bot"), filepath.Join(dir, "puppet")
	output, err := exec.Command("go", "build", "-ldflags=-w", "-o", dir, "../cmd/bot", "./puppet").CombinedOutput()
	code := 1
	if err != nil {
		fmt.Fprintf(os.Stderr, "building the binaries: %v\n%s", err, output)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for a condition that nothing signals from outside the server.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline, poll := time.After(patience), time.NewTicker(50*time.Millisecond)
	defer poll.Stop()
	for !done() {
		select {
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		case <-poll.C:
		}
	}
}
