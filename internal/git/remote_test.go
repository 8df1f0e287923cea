package git

import (
	"os/exec"
	"testing"
)

func TestBranchNamesAgreeWithGit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "agent/12-x", "é/ü", "a.b", "a@b", "", "-a", "/a", "a/", "a//b", "a..b", ".a", "a/.b", "a.", "a.lock", "a.lock/b", "a b", "a\n", "a:b", "a~", "a^", "a?", "a*", "a[", `a\b`, "a@{b", "HEAD"} {
		want := exec.Command("git", "check-ref-format", "--branch", name).Run() == nil
		if err := CheckBranch(name); (err == nil) != want {
			t.Errorf("%q: got %v, but git accepts it: %v", name, err, want)
		}
	}
}
