package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/agent"
)

func claudeCalls(id, input string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":"Tool","input":%s}]}}`+"\n", id, input)
}

func claudeGets(id, output string) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}}`+"\n", id, output)
}

func outputsOf(t *testing.T, events string) (outputs []string) {
	installed(t, "claude").Run(t.Context(), prints(claudeStart+events+claudeEnd, "", 0), agent.Request{Session: newSession(t), OnStep: func(s agent.Step) {
		if s.Kind == agent.StepOutput {
			outputs = append(outputs, s.Text)
		}
	}})
	return outputs
}

func TestOutputIsToldApartWhenCommandsRunAtOnce(t *testing.T) {
	got := outputsOf(t, claudeCalls("a", `{"command":"make"}`)+claudeCalls("b", `{"command":"ls"}`)+claudeGets("b", "go.mod\r\n")+claudeGets("a", "built")+
		claudeCalls("c", `{"file_path":"notes"}`)+claudeGets("c", "a file's text"))
	if want := []string{"go.mod", "$ make\nbuilt"}; !slices.Equal(got, want) {
		t.Errorf("outputs = %q, want %q", got, want)
	}
}

func TestLongOutputKeepsItsEndsAndSplitsNoSecret(t *testing.T) {
	for secret, separator := range map[string]string{"correct horse battery staple": "\n", "sk-0123456789abcdefghijklmnop": " ", "pw": "\n", "鍵": ""} {
		output := "first" + separator + strings.Repeat(secret+separator, 3000) + "last"
		got := outputsOf(t, claudeCalls("a", fmt.Sprintf(`{"command":%q}`, strings.Repeat("x ", 999)))+claudeCalls("b", `{"command":"ls"}`)+claudeGets("a", output))[0]
		if len(got) > 2<<10 || strings.Count(got, "\n") > 42 || !utf8.ValidString(got) {
			t.Errorf("%d bytes are too many, or broken: %q", len(got), got)
		}
		rest := strings.Fields(strings.ReplaceAll(got[strings.Index(got, "\n"):], secret, " "))
		if want := []string{"first", rest[1], "bytes", "left", "out)", "last"}; !slices.Equal(rest, want) {
			t.Errorf("beside whole secrets there is %q, want %q", rest, want)
		}
	}
}
