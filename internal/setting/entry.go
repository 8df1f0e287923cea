package setting

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/resume"
)

// An Entry describes one setting. Its methods take and return values of its Type.
type Entry struct {
	Key   string // under board_defaults
	Flag  string // of bot board update; by default the key with hyphens
	Group Group
	Label string // what people are shown, in errors too
	Help  string // whole sentences of plain text
	Zero  string // what 0 or "" means
	Cap   bool   // a limit that only the operator can lift once they have set it

	// field holds the value in [resume.Settings] and [resume.Overrides]. A new
	// setting has none, and so adds no name to the public API: it is kept in Extra.
	field string

	Kind
	Default any
}

// A Setting is an entry that knows the type of its value.
type Setting[T any] struct{ *Entry }

// Of returns the setting's value on a board.
func (s Setting[T]) Of(settings resume.Settings) T { return s.Value(settings).(T) }

// In returns the value that one layer gives the setting, if it gives one.
func (s Setting[T]) In(layer resume.Overrides) (T, bool) {
	value, ok := s.Given(layer).(T)
	return value, ok
}

// Layer returns a layer that gives only this setting.
func (s Setting[T]) Layer(value T) (layer resume.Overrides) {
	s.Give(&layer, value)
	return layer
}

var table []*Entry

func define[T any](kind kindOf[T], byDefault T, e Entry) Setting[T] {
	e.Kind, e.Default = Kind(kind), byDefault
	e.Flag = cmp.Or(e.Flag, strings.ReplaceAll(e.Key, "_", "-"))
	table = append(table, &e)
	return Setting[T]{&e}
}

// All returns every entry.
func All() []*Entry { return slices.Clone(table) }

// Find returns the entry that has this key, JSON name or flag, in any letter case.
func Find(name string) (*Entry, bool) {
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	for _, e := range table {
		for _, known := range []string{e.Key, e.JSONName(), e.Flag} {
			if name == strings.ReplaceAll(known, "_", "-") {
				return e, true
			}
		}
	}
	return nil, false
}

// Defaults returns the settings of a board that nobody has given any.
func Defaults() (settings resume.Settings) {
	for _, e := range table {
		e.Set(&settings, e.Default)
	}
	return settings
}

// JSONName is the setting's name in the API.
func (e *Entry) JSONName() string { return e.Key + e.jsonSuffix }

// Value returns the setting's value on a board.
func (e *Entry) Value(settings resume.Settings) any {
	if e.field != "" {
		return reflect.ValueOf(settings).FieldByName(e.field).Interface()
	}
	if value := e.readExtra(settings.Extra); value != nil {
		return value
	}
	return e.Default
}

// Set changes the setting's value on a board.
func (e *Entry) Set(settings *resume.Settings, value any) {
	switch {
	case e.field != "":
		reflect.ValueOf(settings).Elem().FieldByName(e.field).Set(reflect.ValueOf(value))
	case reflect.DeepEqual(value, e.Default):
		e.writeExtra(&settings.Extra, nil) // so that settings which mean the same are ==
	default:
		e.writeExtra(&settings.Extra, value)
	}
}

// Given returns the value that one layer gives the setting, or nil.
func (e *Entry) Given(layer resume.Overrides) any {
	if e.field == "" {
		return e.readExtra(layer.Extra)
	}
	if pointer := reflect.ValueOf(layer).FieldByName(e.field); !pointer.IsNil() {
		return pointer.Elem().Interface()
	}
	return nil
}

// Give puts a value into a layer. Nil takes it out, so that the layer below shows.
func (e *Entry) Give(layer *resume.Overrides, value any) {
	if e.field == "" {
		e.writeExtra(&layer.Extra, value)
		return
	}
	pointer := reflect.ValueOf(layer).Elem().FieldByName(e.field)
	pointer.SetZero()
	if value != nil {
		pointer.Set(reflect.New(e.Type))
		pointer.Elem().Set(reflect.ValueOf(value))
	}
}

// readExtra returns nil if extra has no value of the setting's type.
func (e *Entry) readExtra(extra string) any {
	value := reflect.New(e.Type)
	if json.Unmarshal(members(extra)[e.Key], value.Interface()) != nil {
		return nil
	}
	return value.Elem().Interface()
}

// writeExtra keeps the keys that it does not know, which a later release may have written.
func (e *Entry) writeExtra(extra *string, value any) {
	all := members(*extra)
	delete(all, e.Key)
	if value != nil {
		all[e.Key], _ = json.Marshal(value) // every kind's values have a JSON form
	}
	*extra = ""
	if len(all) > 0 {
		data, _ := json.Marshal(all)
		*extra = string(data)
	}
}

func members(extra string) map[string]json.RawMessage {
	var all map[string]json.RawMessage
	if json.Unmarshal([]byte(extra), &all) != nil || all == nil {
		return map[string]json.RawMessage{}
	}
	return all
}

// Show words a value for people.
func (e *Entry) Show(value any) string {
	if e.Zero != "" && reflect.ValueOf(value).IsZero() {
		return e.Zero
	}
	return e.show(value)
}

// Looser reports whether one limit allows more than another. Zero is no limit.
func Looser(limit, than any) bool {
	size := func(value any) float64 { return reflect.ValueOf(value).Convert(reflect.TypeFor[float64]()).Float() }
	return size(than) != 0 && (size(limit) == 0 || size(limit) > size(than))
}
