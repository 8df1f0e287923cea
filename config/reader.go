package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxQuoted is how much of a wrong key or value an error repeats.
const maxQuoted = 64

// tree holds checked values in the shape that koanf merges.
type tree = map[string]any

// origins says where each key was last set: "reprise.yml line 3", or a variable.
type origins map[string]string

func (o origins) errorf(key, format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	if o[key] == "" {
		return fmt.Errorf("%s: %s", key, cause)
	}
	return fmt.Errorf("%s: %s: %s", o[key], key, cause)
}

// reader checks YAML against a schema while it still knows the lines, which
// koanf's own parser forgets.
type reader struct {
	from   origins
	source string // the file or variable being read
	isFile bool
	root   schema
	dir    string // what relative paths start from
	home   string
}

func (r reader) readYAML(name string, data []byte, root schema) (tree, error) {
	r.source, r.isFile, r.root = name, true, root
	node, err := parseYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r.mapping(node, root, "")
}

func (r reader) place(node *yaml.Node) string {
	if !r.isFile {
		return r.source
	}
	return fmt.Sprintf("%s line %d", r.source, node.Line)
}

func (r reader) errorf(node *yaml.Node, key, format string, args ...any) error {
	if key == "" {
		return fmt.Errorf("%s: %s", r.place(node), fmt.Sprintf(format, args...))
	}
	return origins{key: r.place(node)}.errorf(key, format, args...)
}

// value returns nil for a blank, which leaves the setting as it was.
func (r reader) value(node *yaml.Node, s schema, key string) (any, error) {
	if isNull(node) {
		node = &yaml.Node{Kind: yaml.ScalarNode, Line: node.Line}
	}
	kind, form := s.typ.Kind(), s.tag.Get("as")
	blank := node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) == ""
	mayBeEmpty := kind == reflect.String && slices.Contains([]string{"prefix", "script", "verbatim", "argv"}, form)
	if blank && !mayBeEmpty {
		return nil, nil
	}
	r.from[key] = r.place(node)
	switch {
	case kind == reflect.Struct || kind == reflect.Map:
		return r.mapping(node, s, key)
	case kind == reflect.Slice:
		return r.list(node, s, key)
	case node.Kind != yaml.ScalarNode:
		return nil, r.errorf(node, key, "must be a single value; put quotes around text that starts with [ or { or has a colon")
	}
	value, err := r.scalar(node.Value, s)
	if err != nil {
		return nil, r.errorf(node, key, "%v", err)
	}
	return value, nil
}

func (r reader) mapping(node *yaml.Node, s schema, key string) (tree, error) {
	if node.Kind != yaml.MappingNode {
		return nil, r.errorf(node, key, `must be lines of the form "key: value"`)
	}
	values, lines := tree{}, map[string]int{}
	for _, e := range entriesOf(node) {
		name, child, err := r.child(e.key, s, key)
		if err != nil {
			return nil, err
		}
		full := childKey(key, name)
		if line, seen := lines[name]; seen && e.merged {
			continue
		} else if seen {
			return nil, r.errorf(e.key, full, "already set on line %d", line)
		}
		lines[name] = e.key.Line
		value, err := r.value(e.value, child, full)
		if err != nil {
			return nil, err
		}
		if value == nil && s.typ.Kind() == reflect.Map && child.typ.Kind() == reflect.Struct {
			value = tree{} // a name with nothing under it is still checked
		}
		if value != nil {
			values[name], r.from[full] = value, r.place(e.key)
		}
	}
	return values, nil
}

// child returns the canonical name and the schema for a key of a mapping.
func (r reader) child(node *yaml.Node, parent schema, parentKey string) (string, schema, error) {
	name := strings.TrimSpace(node.Value)
	if parent.typ.Kind() == reflect.Map {
		name, err := r.inForm(name, parent.tag.Get("keys"))
		if err != nil {
			return "", schema{}, r.errorf(node, parentKey, "%v", err)
		}
		return name, parent.item(), nil
	}
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	for _, field := range parent.fields() {
		if field.key() == name {
			return name, field.schema, nil
		}
	}
	if name == "_extends" && parentKey == "" {
		return "", schema{}, r.errorf(node, name, "remove it: with owner_file in the server's settings, this file always extends the one in the owner's .github repository")
	}
	nearest := nearestKey(name, parentKey, parent, r.root)
	if nearest == name {
		return "", schema{}, r.errorf(node, "", "unknown key %q: write each part on its own line, indented under the one before", name)
	}
	return "", schema{}, r.errorf(node, "", "unknown key %s; the nearest known key is %q", quoted(childKey(parentKey, name)), nearest)
}

func (r reader) list(node *yaml.Node, s schema, key string) ([]any, error) {
	items := node.Content
	if node.Kind == yaml.ScalarNode && !strings.ContainsAny(strings.TrimSpace(node.Value), " ,") {
		items = []*yaml.Node{node}
	} else if node.Kind != yaml.SequenceNode {
		return nil, r.errorf(node, key, `must be a list: [a, b], or lines that start with "- "`)
	}
	values := []any{}
	for i, item := range items {
		itemSchema := s.item()
		if i == 0 && s.tag.Get("as") == "argv" {
			itemSchema.tag = `as:"program"`
		}
		value, err := r.value(resolved(item), itemSchema, itemKey(key, i))
		if err != nil {
			return nil, err
		}
		if value == nil {
			return nil, r.errorf(item, itemKey(key, i), "is empty")
		}
		values = append(values, value)
	}
	return values, nil
}

func childKey(parent, name string) string { return strings.TrimPrefix(parent+"."+name, ".") }

// itemKey counts from 1, as the reader of an error does.
func itemKey(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i+1) }

func quoted(s string) string { return fmt.Sprintf("%.*q", maxQuoted, s) }

func anyOf(choices []string) string {
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
