package resume

import (
	"slices"
	"strings"
	"testing"
)

func TestReadFindsCommands(t *testing.T) {
	for body, want := range map[string][]Command{
		"/agent stop":                              {{"stop", ""}},
		"\ufeff /AGENT\u00a0 Stop. \r\n":           {{"stop", ""}},
		"/agent":                                   {{"", ""}},
		"/agent\nstop":                             {{"", ""}},
		"/agent dance all night\nlong":             {{"dance", "all night"}},
		"Agreed.\n/agent use Codex\nThanks":        {{"use", "Codex"}},
		"> Which?\n\n/agent answer: 2 <!-- x -->":  {{"answer", "2"}},
		"/agent resume\r\nFirst this.\r\n\r\nThen": {{"resume", "First this.\n\nThen"}},
		"/agent block Why?\n/agent status":         {{"block", "Why?"}, {"status", ""}},
		"/agent reject see\n```\n/agent stop\n```": {{"reject", "see\n```\n/agent stop\n```"}},
		"/agent answer 1\n\nFrom: bot\nSent: now":  {{"answer", "1"}},
	} {
		if got := DefaultNames().Read(body); !slices.Equal(got.Commands, want) || got.Mention {
			t.Errorf("Read(%q) = %+v, want commands %q", body, got, want)
		}
	}
}

func TestNearestCommand(t *testing.T) {
	for typo, want := range map[string]string{
		"ues": "use", "resmue": "resume", "aprove": "approve", "stopp": "stop", "stats": "status", "hlep": "help",
		"": "", "go": "", "deploy": "", strings.Repeat("x", 100_000): "",
	} {
		if got := nearestCommand(typo); got != want {
			t.Errorf("nearestCommand(%.20q) = %q, want %q", typo, got, want)
		}
	}
}

func TestOnlyModeAndBudgetNeedAnAdmin(t *testing.T) {
	for _, listed := range commands {
		spec, ok := lookupCommand(listed.verb)
		if want := listed.verb == "mode" || listed.verb == "budget"; !ok || spec.admin != want {
			t.Errorf("lookupCommand(%q) = %+v, %v", listed.verb, spec, ok)
		}
	}
}

func TestHelpListsEveryCommandAndRunsNone(t *testing.T) {
	n := Names{Handle: "robo"}
	help := helpText(n)
	for _, spec := range commands {
		if !strings.Contains(help, "`/robo "+spec.verb) {
			t.Errorf("help lacks %s", spec.verb)
		}
	}
	if got := n.Read(help); got.Mention || got.Commands != nil {
		t.Errorf("help reads as %+v", got)
	}
}

func TestTickedBoxes(t *testing.T) {
	const list = "Pick one:\n\n- [ ] 1. a\n- [ ] 2. b\n- [x] 3. c\n"
	for _, tc := range []struct {
		name, before, after string
		want                []int
	}{
		{"one", list, strings.Replace(list, "[ ] 2", "[x] 2", 1), []int{2}},
		{"CRLF and capital", list, strings.NewReplacer("[ ] 1", "[X] 1", "\n", "\r\n").Replace(list), []int{1}},
		{"several", list, strings.ReplaceAll(list, "[ ]", "[x]"), []int{1, 2}},
		{"unticked", list, strings.ReplaceAll(list, "[x]", "[ ]"), nil},
		{"box added", list, "- [x] mine\n\n" + list, nil},
		{"code has no boxes", "```\n- [ ] a\n```\n1. [ ] b", "```\n- [x] a\n```\n1. [x] b", []int{1}},
	} {
		if got := tickedBoxes(tc.before, tc.after); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
}
