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

func TestAPackageStaysTheScope(t *testing.T) {
	if got, want := inertButScope("fix(@acme/web): ask @bob"), "fix(@acme/web): ask @\u2060bob"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHeadline(t *testing.T) {
	for account, want := range map[string][2]string{
		"":                                  {"", ""},
		"Merged main.":                      {"Merged main", ""},
		"fix: limit tries\n\nFive.":         {"fix: limit tries", "\n\nFive."},
		"Renamed a.go to b.go. Tests pass.": {"Renamed a.go to b.go", "Tests pass."},
		"Done! Limited the tries.":          {"Limited the tries", "Done! Limited the tries."},
		"## Summary\r\n- Limited the tries": {"Limited the tries", "## Summary\r\n- Limited the tries"},
	} {
		if subject, body := headline(account); [2]string{subject, body} != want {
			t.Errorf("headline(%q) = %q, %q", account, subject, body)
		}
	}
}
