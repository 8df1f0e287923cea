package workplace

import "testing"

func TestCommitMessagesActOnNothing(t *testing.T) {
	for _, live := range []string{"ask @alice", "Fixes #12", "closes: acme/app#3", "[skip ci]", "[CI SKIP]", "skip-checks: true"} {
		if got := inert(live); liveInCommit.MatchString(got) || got == live {
			t.Errorf("inert(%q) = %q", live, got)
		}
	}
	const plain = "Fix the mail to me@example.com, as in #12"
	if got := inert(plain); got != plain {
		t.Errorf("inert(%q) = %q", plain, got)
	}
}
