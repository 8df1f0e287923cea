// Package testenv finds what tests need beyond Go, a C compiler and git.
//
// A test that asks for something missing is skipped with the reason, or fails
// when REPRISE_TEST_ALL=1. .ci/install provides everything.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test for want of something, or fails it when every test must run.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("REPRISE_TEST_ALL") == "1" {
		tb.Fatalf("%s (REPRISE_TEST_ALL=1; run .ci/install)", reason)
	}
	tb.Skipf("%s (run .ci/install)", reason)
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "%s is not on PATH", name)
	}
	return path
}

// GitLFS returns the path of git-lfs.
func GitLFS(tb testing.TB) string {
	tb.Helper()
	return Program(tb, "git-lfs")
}

// GitCrypt returns the path of git-crypt.
func GitCrypt(tb testing.TB) string {
	tb.Helper()
	return Program(tb, "git-crypt")
}

// NodePackage returns the folder of an npm package pinned in .ci/package.json.
func NodePackage(tb testing.TB, name string) string {
	tb.Helper()
	dir := filepath.Join(toolsDir, "node_modules", name)
	if _, err := os.Stat(dir); err != nil {
		Missing(tb, "npm package %s is not installed in %s", name, toolsDir)
	}
	return dir
}

// AgentCLI returns the pinned copy of claude, codex, opencode, gemini or copilot. It
// never looks on PATH, so that tests leave a developer's own install alone.
func AgentCLI(tb testing.TB, name string) string {
	tb.Helper()
	return NodePackage(tb, filepath.Join(".bin", name))
}

// toolsDir is fixed at start-up because tests give HOME scratch values.
var toolsDir = func() string {
	if dir := os.Getenv("REPRISE_TEST_TOOLS"); dir != "" {
		return dir
	}
	return filepath.Join(os.Getenv("HOME"), ".cache", "reprise-ci")
}()
