// Package layers lays the sources of a board's settings over each other, and says where each value
// comes from. Later layers win:
//
//	a board's settings:    board_defaults, set-up's choice, entries under boards, the board's own
//	the repository's file: entries under boards, the owner's .github repository, the repository's own
package layers

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/keyed"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// Value is a setting in force, in words.
type Value struct {
	Key    string
	Text   string
	Source string
}

// The sources that have no name of their own.
const (
	BuiltIn  = "default"
	Defaults = "board_defaults"
	SetUp    = "set-up"
	Own      = "this board"
)

func entrySource(key string) string { return fmt.Sprintf("boards: %q", key) }

// ByName returns the settings that entries under boards give a board.
func ByName(cfg config.Config) func(boardName string) resume.Overrides {
	return func(name string) resume.Overrides { return cfg.Board(name).Settings }
}

// Usual returns the settings that a board would have without its own.
func Usual(ctx context.Context, from setting.Values, cfg config.Config, board resume.Board) (resume.Settings, error) {
	chosen, err := setting.Chosen(ctx, from)
	return cfg.BoardSettings().With(chosen).With(cfg.Board(board.Name).Settings), err
}

// Settings explains a board's settings, in the order of [setting.All].
func Settings(ctx context.Context, from setting.Values, cfg config.Config, board resume.Board) (values []Value, err error) {
	chosen, err := setting.Chosen(ctx, from)
	entries := cfg.BoardEntries(board.Name)
	for _, e := range setting.All() {
		now, source := e.Value(board.Settings), BuiltIn
		if !reflect.DeepEqual(e.Value(cfg.BoardSettings()), e.Default) {
			source = Defaults
		}
		if e.Given(chosen) != nil {
			source = SetUp
		}
		for _, key := range entries {
			if e.Given(cfg.Boards[key].Settings) != nil {
				source = entrySource(key)
			}
		}
		if reflect.DeepEqual(e.Given(board.Own), now) { // and not held down by the operator's cap
			source = Own
		}
		values = append(values, Value{e.Key, e.Show(now), source})
	}
	return values, err
}

// Additions explains the keys that only entries under boards have. It shows no item of a map, where secrets stand.
func Additions(cfg config.Config, board resume.Board) (values []Value) {
	for _, key := range cfg.BoardEntries(board.Name) {
		for _, v := range keyed.Values(cfg.Boards[key]) {
			if v.InMap {
				values = put(values, Value{v.Key, "(not shown)", entrySource(key)})
			} else if v.Given() {
				values = put(values, Value{v.Key, inWords(v.Interface()), entrySource(key)})
			}
		}
	}
	return values
}

// put adds a value, in place of an earlier layer's.
func put(values []Value, v Value) []Value {
	if i := slices.IndexFunc(values, func(earlier Value) bool { return earlier.Key == v.Key }); i >= 0 {
		values[i] = v
		return values
	}
	return append(values, v)
}

func inWords(value any) (text string) {
	switch value := value.(type) {
	case []string:
		text = strings.Join(value, ", ")
	case config.Process:
		var names []string
		for _, stage := range value.Stages {
			names = append(names, stage.Name)
		}
		return inWords(names)
	default:
		text = fmt.Sprint(reflect.Indirect(reflect.ValueOf(value)))
	}
	if text == "" {
		return "none"
	}
	return text
}
