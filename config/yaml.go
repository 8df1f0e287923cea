package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a settings file or a repository's file.
const (
	maxFileBytes = 256 << 10
	maxNesting   = 16
	maxValues    = 20_000 // an alias counts as all that it stands for
)

var invisibleSlip = regexp.MustCompile(`(?m)^ *[\t\x{a0}]|:\x{a0}`)

// parseYAML returns the root of a file's one document, or an empty mapping.
func parseYAML(data []byte) (*yaml.Node, error) {
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than %d KiB", maxFileBytes>>10)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return &yaml.Node{Kind: yaml.MappingNode}, nil
		case errors.Is(err, io.EOF):
			left := maxValues
			return root, checkExtent(root, 0, &left)
		case err != nil:
			return nil, syntaxError(err, data)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins: remove the ---", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

var bareMention = regexp.MustCompile(`(?:[-:] |[\[,]) *@`)

// syntaxError adds the causes that the parser's message leaves out, and that an
// editor does not show.
func syntaxError(err error, data []byte) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	lineOf := func(at []int) int { return 1 + bytes.Count(data[:at[0]], []byte("\n")) }
	if at := invisibleSlip.FindIndex(data); at != nil {
		cause += fmt.Sprintf(" (line %d has a tab or a no-break space: use plain spaces)", lineOf(at))
	} else if at := bareMention.FindIndex(data); at != nil && strings.Contains(cause, "cannot start any token") {
		cause += fmt.Sprintf(" (line %d has a value that starts with @: leave that out, or put the value in quotes)", lineOf(at))
	}
	return fmt.Errorf("not valid YAML: %s", cause)
}

func checkExtent(node *yaml.Node, depth int, left *int) error {
	if *left--; *left < 0 {
		return fmt.Errorf("line %d: more than %d values, counting what aliases repeat", node.Line, maxValues)
	}
	if depth > maxNesting {
		return fmt.Errorf("line %d: nested more than %d deep", node.Line, maxNesting)
	}
	for _, child := range resolved(node).Content {
		if err := checkExtent(child, depth+1, left); err != nil {
			return err
		}
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

type entry struct {
	key, value *yaml.Node
	merged     bool // came through "<<", so an earlier entry overrides it
}

// entriesOf returns a mapping's own entries, then those that it merges in.
func entriesOf(mapping *yaml.Node) []entry {
	var own, merged []entry
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolved(mapping.Content[i]), resolved(mapping.Content[i+1])
		if key.ShortTag() != "!!merge" {
			own = append(own, entry{key: key, value: value})
			continue
		}
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			if source = resolved(source); source.Kind == yaml.MappingNode {
				merged = append(merged, entriesOf(source)...)
			} else {
				own = append(own, entry{key: key, value: source}) // reported as an unknown key
			}
		}
	}
	for i := range merged {
		merged[i].merged = true
	}
	return append(own, merged...)
}
