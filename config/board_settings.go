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
	for key, checked := range from.Interface().(tree) {
		e, _ := boardsetting.Find(key) // the reader lets no other key through
		value := reflect.New(e.Type)
		if err := mapstructure.Decode(checked, value.Interface()); err != nil {
			return nil, err
		}
		e.Set((*resume.Settings)(&defaults), value.Elem().Interface())
	}
	return defaults, nil
}
