package cli

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestTextCannotSteerTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\rb\u009b\x07\x7f\u202ec"
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		e := env{stdout: &out, json: asJSON}
		if err := e.print(text, func(s *sheet) { s.row(text); s.block(text); s.lines(text) }); err != nil {
			t.Fatal(err)
		}
		if strings.ContainsAny(out.String(), "\x1b\r\u009b\x07\x7f\u202e") || !strings.Contains(out.String(), `a\u001b[2J`) {
			t.Errorf("printed %q", out.String())
		}
		var decoded string
		if asJSON && (json.Unmarshal([]byte(out.String()), &decoded) != nil || decoded != text) {
			t.Errorf("the JSON reads back as %q", decoded)
		}
	}
}

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	words := []string{"plain/path-1", "", "two words", "it's", `"$HOME"`, "`date`;*", `back\slash`, "~", "#1", "A=b"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s|' `+shellQuote(words...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}
