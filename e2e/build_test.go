package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

var botPath, puppetPath string

// withRaceDetector reports whether the tests run under the race detector. Then so does bot.
func withRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// buildBinaries builds bot and the puppet into dir. A race in a bot process that
// was not given [raceOptions] is reported there too.
func buildBinaries(dir string) error {
	botPath, puppetPath = filepath.Join(dir, "bot"), filepath.Join(dir, "puppet")
	if !withRaceDetector() {
		return goBuild("-ldflags=-w", "-o", dir, "../cmd/bot", "./puppet")
	}
	overlay := filepath.Join(dir, "overlay.json")
	hook, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{"../cmd/bot/race_hook.go": "testdata/race_hook.go"}})
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(overlay, hook, 0o600),
		goBuild("-race", "-overlay", overlay, "-ldflags=-w -X 'main.raceReports="+dir+"'", "-o", dir, "../cmd/bot"),
		goBuild("-ldflags=-w", "-o", dir, "./puppet"),
	)
}

func goBuild(args ...string) error {
	if output, err := exec.Command("go", append([]string{"build"}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the binaries: %w\n%s", err, output)
	}
	return nil
}

// raceOptions returns the variable with which a race in a bot process fails
// this test, even if the process is killed or its exit code is never read.
func raceOptions(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		if err := racesIn(dir); err != nil {
			t.Error(err)
		}
	})
	return "GORACE=atexit_sleep_ms=0 log_path='" + dir + "/race'"
}

func racesIn(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if isReport, _ := filepath.Match("race.*", entry.Name()); isReport {
			report, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
			err = errors.Join(err, readErr, fmt.Errorf("a bot process had a data race:\n%s", report))
		}
	}
	return err
}
