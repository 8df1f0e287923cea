package setting

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the parts of the manual and of openapi.yaml that are made from the table")

// generated is the text between the two lines that mark it.
var generated = regexp.MustCompile(`(?s)(Made from internal/setting[^\n]*\n)(.*?)([^\n]*End of what is made from internal/setting)`)

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	at := generated.FindSubmatchIndex(data)
	switch {
	case at == nil:
		t.Fatalf("%s has lost its markers", path)
	case *update:
		if err := os.WriteFile(path, []byte(string(data[:at[4]])+want+string(data[at[5]:])), 0o644); err != nil {
			t.Fatal(err)
		}
	case string(data[at[4]:at[5]]) != want:
		t.Errorf("%s is out of date: run go test ./internal/setting -update", path)
	}
}

func meaning(e *Entry) string {
	switch {
	case e.Zero == "":
		return e.Help
	case e.Type.Kind() == reflect.String, e.Type.Kind() == reflect.Slice:
		return fmt.Sprintf("%s If empty: %s.", e.Help, e.Zero)
	default:
		return fmt.Sprintf("%s If 0: %s.", e.Help, e.Zero)
	}
}

func TestManualIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("\n| Setting | Default | Flag | Meaning |\n|---|---|---|---|\n")
	for _, e := range All() {
		byDefault, text := "", meaning(e)
		if e.Default != "" {
			byDefault = fmt.Sprintf("`%v` ", e.Default)
		}
		if e.Cap {
			text += " A cap."
		}
		if e.JSONName() != e.Key {
			text += fmt.Sprintf(" In the API: `%s`.", e.JSONName())
		}
		fmt.Fprintf(&page, "| `board_defaults.%s` | %s| `--%s` | %s |\n", e.Key, byDefault, e.Flag, text)
	}
	checkGenerated(t, "../../docs/settings.md", page.String()+"\n")
}

func TestOpenAPIIsCurrent(t *testing.T) {
	var properties strings.Builder
	for _, e := range All() {
		fmt.Fprintf(&properties, "        %s: {%s, description: %q}\n", e.JSONName(), e.Schema, meaning(e))
	}
	checkGenerated(t, "../api/openapi.yaml", properties.String())
}
