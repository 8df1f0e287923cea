// Package keyed reads and merges the structs of package config by the keys that they have in a file.
//
// A value is a field that is no struct, or one item of a map. Its key is the dotted path of koanf
// tags and map keys that leads to it. Fields tagged "-" are left alone.
package keyed

import (
	"reflect"
	"slices"
	"strings"
)

// Value is one value of a struct.
type Value struct {
	Key   string
	InMap bool
	reflect.Value

	field []int
	item  reflect.Value // its key in the map
}

// Values lists a struct's values in the order of its fields, and a map's by their keys.
func Values(of any) []Value { return valuesOf(reflect.ValueOf(of), "", nil) }

func valuesOf(of reflect.Value, prefix string, index []int) (values []Value) {
	for field, value := range of.Fields() {
		key, index := prefix+field.Tag.Get("koanf"), slices.Concat(index, field.Index)
		switch {
		case field.Tag.Get("koanf") == "-":
		case value.Kind() == reflect.Struct:
			values = append(values, valuesOf(value, key+".", index)...)
		case value.Kind() == reflect.Map:
			items := value.MapKeys()
			slices.SortFunc(items, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
			for _, item := range items {
				values = append(values, Value{key + "." + item.String(), true, value.MapIndex(item), index, item})
			}
		default:
			values = append(values, Value{Key: key, Value: value, field: index})
		}
	}
	return values
}

// Given reports whether the value differs from what its struct has when nothing is set.
func (v Value) Given() bool { return v.InMap || !v.IsZero() }

// Overlay copies into base those of top's values that take accepts. It writes to base's own maps, and shares none of top's.
func Overlay[T any](base *T, top T, take func(Value) bool) {
	for _, v := range Values(top) {
		switch field := reflect.ValueOf(base).Elem().FieldByIndex(v.field); {
		case !take(v):
		case !v.InMap:
			field.Set(v.Value)
		default:
			if field.IsNil() {
				field.Set(reflect.MakeMap(field.Type()))
			}
			field.SetMapIndex(v.item, v.Value)
		}
	}
}
