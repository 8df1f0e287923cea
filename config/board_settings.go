package config

import (
	"reflect"

	"github.com/go-viper/mapstructure/v2"

	boardsetting "github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// boardFields are the keys that set a board's settings.
func boardFields() []setting {
	var fields []setting
	for _, e := range boardsetting.All() {
		fields = append(fields, setting{schema{e.Type, e.FileTag}, []string{e.Key}})
	}
	return fields
}

// decodeBoardDefaults is the decoder's hook that lays checked values over a [BoardDefaults].
func decodeBoardDefaults(from, to reflect.Value) (any, error) {
	defaults, isBoard := to.Interface().(BoardDefaults)
	if !isBoard {
		return from.Interface(), nil
	}
	err := readSettings(from.Interface().(tree), func(e *boardsetting.Entry, value any) { e.Set((*resume.Settings)(&defaults), value) })
	return defaults, err
}

// readSettings hands take each board setting among checked values, in its entry's type.
func readSettings(values tree, take func(*boardsetting.Entry, any)) error {
	for _, e := range boardsetting.All() {
		if checked, given := values[e.Key]; given {
			value := reflect.New(e.Type)
			if err := mapstructure.Decode(checked, value.Interface()); err != nil {
				return err
			}
			take(e, value.Elem().Interface())
		}
	}
	return nil
}
