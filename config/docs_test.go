package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func readManual(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestManualGivesEverySettingAndItsDefault(t *testing.T) {
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\S+)` \\| (?:`(\\S+)` )?\\|").FindAllStringSubmatch(readManual(t), -1) {
		documented[row[1]] = row[2]
	}
	settings := schemaOf[Config]().settings(nil, []string{"NAME"})
	settings = append(settings, schemaOf[RepoFile]().settings(nil, nil)...)
	settings = append(settings, schemaOf[Stage]().settings(nil, nil)...)
	settings = append(settings, setting{path: []string{"processes", "NAME", "stages"}})
	for field := range reflect.TypeFor[Board]().Fields() {
		if key := field.Tag.Get("koanf"); key != "-" {
			settings = append(settings, setting{path: []string{"boards", "NAME", key}})
		}
	}
	for _, s := range settings {
		if _, ok := documented[s.key()]; !ok {
			t.Errorf("the manual lacks %s", s.key())
		}
	}
	equal(t, len(documented), len(settings))

	// The documented defaults alone, laid over nothing, must make the real ones.
	defaults := map[string]string{}
	serverSettings := schemaOf[Config]().settings(nil, nil)
	for _, s := range serverSettings {
		defaults[s.key()] = documented[s.key()]
		if defaults[s.key()] == "" && s.typ.Kind() != reflect.String && !s.isList() {
			t.Errorf("the manual gives no default for %s", s.key())
		}
	}
	values, err := reader{from: origins{}}.readFlags(defaults, serverSettings)
	if err != nil {
		t.Fatal(err)
	}
	got := Config{Agents: builtInAgents()}
	if err := merge(&got, values); err != nil {
		t.Fatal(err)
	}
	equal(t, got, Default())
}

func TestManualsExamplesLoad(t *testing.T) {
	var examples []string
	for _, block := range strings.Split(readManual(t), "```yaml\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		examples = append(examples, example)
	}
	equal(t, mustLoad(t, examples[0]).Agents["quick"].Kind, "claude")
	equal(t, mustLoad(t, examples[1]).Board("acme/web-shop").Repo.File.Setup, "npm ci")
	file, err := ParseRepoFile([]byte(examples[2]))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, len(file.Processes["careful"].Stages), 3)
}
