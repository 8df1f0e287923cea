package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// schema is what a value must look like: a Go type and its field's tags. The
// items of a list or map share the field's tags.
type schema struct {
	typ reflect.Type
	tag reflect.StructTag
}

func schemaOf[T any]() schema { return schema{typ: reflect.TypeFor[T]()} }

func (s schema) item() schema { return schema{s.typ.Elem(), s.tag} }

func (s schema) isList() bool { return s.typ.Kind() == reflect.Slice }

// setting is a schema with its place in the file.
type setting struct {
	schema
	path []string
}

func (s setting) key() string { return strings.Join(s.path, ".") }

func (s schema) fields() []setting {
	if s.typ == reflect.TypeFor[BoardDefaults]() {
		return boardFields()
	}
	var fields []setting
	for field := range s.typ.Fields() {
		if name := field.Tag.Get("koanf"); name != "-" {
			fields = append(fields, setting{schema{field.Type, field.Tag}, []string{name}})
		}
	}
	if s.typ == reflect.TypeFor[Board]() {
		return slices.Concat(fields, boardFields(), schemaOf[RepoFile]().fields())
	}
	return fields
}

// settings lists the scalars and lists below s, which is all that a variable
// or flag can set. Of the maps, it enters only the named agents.
func (s schema) settings(path, agents []string) []setting {
	var all []setting
	switch {
	case s.typ.Kind() == reflect.Struct:
		for _, field := range s.fields() {
			all = append(all, field.settings(slices.Concat(path, field.path), agents)...)
		}
	case s.typ == reflect.TypeFor[map[string]Agent]():
		for _, name := range agents {
			all = append(all, s.item().settings(slices.Concat(path, []string{name}), nil)...)
		}
	case s.typ.Kind() != reflect.Map:
		all = append(all, setting{s, path})
	}
	return all
}

// nearestKey returns the key that name was probably meant to be: one beside it
// or, for a slip of indentation, one elsewhere in the file.
func nearestKey(name, parentKey string, parent, root schema) string {
	name = name[:min(len(name), maxQuoted)]
	nearest, least := "", 0
	consider := func(spelling, key string, handicap int) {
		if distance := levenshtein.ComputeDistance(name, spelling) + handicap; nearest == "" || distance < least {
			nearest, least = key, distance
		}
	}
	for _, field := range parent.fields() {
		consider(field.key(), childKey(parentKey, field.key()), 0)
	}
	for _, s := range slices.Concat(root.fields(), root.settings(nil, []string{"NAME"})) {
		consider(s.key(), s.key(), 1)
		consider(s.path[len(s.path)-1], s.key(), 2)
	}
	return nearest
}
