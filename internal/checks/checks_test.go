package checks

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestALogIsCutToItsFailedSteps(t *testing.T) {
	for name, c := range map[string]struct{ log, want string }{
		"one failure": {
			"##[group]Run npm ci\n##[endgroup]\nadded 9\n##[group]Run make test\n\x1b[36;1mmake test\x1b[0m\nenv:\n  KEY: x\n##[endgroup]\n" +
				"10%\r100%\n##[group]Results\n\x1b[31mFAIL\x1b[0m \x1b]8;;file://a\aa.go\x1b]8;;\a\x00\n##[endgroup]\n##[error]Exit 1.\nlater\nPost job cleanup.\n##[error]tidying",
			"$ make test\n100%\nResults\nFAIL a.go\nError: Exit 1.",
		},
		"a later step fails too": {
			"##[group]Run a\n##[endgroup]\nboom\n##[error]1\n##[group]Run b\n##[endgroup]\nfine\n##[group]Run c\n##[endgroup]\n##[error]2",
			"$ a\nboom\nError: 1\n\n$ c\nError: 2",
		},
		"no error": {"##[group]Run a\n##[endgroup]\nhangs", "$ a\nhangs"},
		"empty":    {"", ""},
	} {
		timed := "\uFEFF2026-03-01T12:00:00.1234567Z " + strings.ReplaceAll(c.log, "\n", "\r\n2026-03-01T12:00:01.0000000Z ")
		if diff := cmp.Diff(c.want, failedSteps(printable(timed), 4096)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}

	long := strings.Repeat("##[group]Run a\n##[endgroup]\n"+strings.Repeat("noise\n", 9000)+"##[error]boom\n", 5)
	if got := failedSteps(long, 4096); len(got) > 4096 || strings.Count(got, "Error: boom") != maxFailedSteps {
		t.Errorf("a long log gives %d bytes with %d errors", len(got), strings.Count(got, "Error: boom"))
	}
}

func TestAStockDescriptionSaysNothing(t *testing.T) {
	for description, want := range map[string]bool{
		"Your tests failed on CircleCI\n\nhttps://ci.example.com/7": true, "The Travis CI build could not complete due to an error": true,
		"Build #12 failed (2 minutes, 3 seconds)": true, "This commit cannot be built": true,
		"3 tests failed": false, "Coverage fell to 71%": false, "TestLogin failed": false, "テストが失敗": false,
	} {
		if got := isStock(description); got != want {
			t.Errorf("%q: got %v", description, got)
		}
	}
}
