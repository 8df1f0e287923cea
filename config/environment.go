package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type environment map[string]string

func parseEnviron(environ []string) environment {
	env := environment{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func variableOf(key string) string {
	return "REPRISE_" + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
}

// agentNames returns the agents that variables can describe: the built-in
// ones, the file's, and those that a KIND or START variable brings into being.
func (e environment) agentNames(file tree) []string {
	inFile, _ := file["agents"].(tree)
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtInAgents())), maps.Keys(inFile))
	for variable, value := range e {
		rest, isAgent := strings.CutPrefix(variable, "REPRISE_AGENTS_")
		for _, suffix := range []string{"_KIND", "_START"} {
			name, declares := strings.CutSuffix(rest, suffix)
			known := slices.ContainsFunc(names, func(n string) bool { return variableOf(n) == variableOf(name) })
			if name = strings.ToLower(name); isAgent && declares && !known && value != "" && namePattern.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r reader) readEnvironment(env environment, settings []setting) (tree, error) {
	values := tree{}
	for _, s := range settings {
		variable := variableOf(s.key())
		if text, ok := env[variable]; ok {
			if err := r.set(values, s, variable, text); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

func (r reader) readFlags(flags map[string]string, settings []setting) (tree, error) {
	values := tree{}
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		i := slices.IndexFunc(settings, func(s setting) bool { return s.key() == key })
		if i < 0 {
			return nil, fmt.Errorf("command line: there is no setting %q", key)
		}
		if err := r.set(values, settings[i], "command line", flags[key]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// set checks the text of a variable or flag as if it stood in the file.
func (r reader) set(values tree, s setting, source, text string) error {
	r.source = source
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if s.isList() && strings.TrimSpace(text) != "" {
		var err error
		if node, err = listNode(text); err != nil {
			return r.errorf(&yaml.Node{}, s.key(), "not a list: write a,b or [a, b]")
		}
	}
	value, err := r.value(node, s.schema, s.key())
	if err != nil || value == nil {
		return err
	}
	for _, name := range s.path[:len(s.path)-1] {
		if values[name] == nil {
			values[name] = tree{}
		}
		values = values[name].(tree)
	}
	values[s.path[len(s.path)-1]] = value
	return nil
}

// listNode reads "a,b", or YAML's "[a, b]" for items with commas in them.
func listNode(text string) (*yaml.Node, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		return parseYAML([]byte(text))
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: item})
		}
	}
	return list, nil
}
