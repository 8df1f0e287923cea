package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"
)

// patience bounds every wait. Only a failing test reaches it.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "reprise-e2e-")
	if err != nil {
		panic(err)
	}
	var code int
	if err = buildBinaries(dir); err == nil {
		code = m.Run()
		err = racesIn(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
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
