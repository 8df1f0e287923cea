package git

import (
	"context"
	"strings"
)

// Setting is one entry of git's configuration.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Settings lists the entries whose keys match a pattern, in the order read. Options go to "git config".
func (r Repo) Settings(ctx context.Context, pattern string, options ...string) ([]Setting, error) {
	lines, err := r.List(ctx, append(append([]string{"config", "-z"}, options...), "--get-regexp", pattern)...)
	if IsNo(err) {
		return nil, nil
	}
	settings := make([]Setting, len(lines))
	for i, line := range lines {
		settings[i].Key, settings[i].Value, _ = strings.Cut(line, "\n")
	}
	return settings, err
}

// ConfigText writes settings as a configuration file holds them.
func ConfigText(settings []Setting) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	for _, s := range settings {
		section, rest, _ := strings.Cut(s.Key, ".")
		if i := strings.LastIndex(rest, "."); i >= 0 {
			section, rest = section+` "`+quote(rest[:i])+`"`, rest[i+1:]
		}
		text.WriteString("[" + section + "]\n\t" + rest + ` = "` + quote(s.Value) + "\"\n")
	}
	return text.String()
}
