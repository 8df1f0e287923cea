package web

import (
	"fmt"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// A settingField is one setting in a form.
type settingField struct {
	*setting.Entry
	Value   any
	Choices []string // for an agent or a process
}

// Typed is the value as its box holds it. The box of no limit is empty.
func (f settingField) Typed() string {
	if reflect.ValueOf(f.Value).IsZero() {
		return ""
	}
	switch value := f.Value.(type) {
	case time.Duration:
		return hours(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// hours has the fewest digits that come to the same number of seconds.
func hours(d time.Duration) string {
	for scale := 1.0; ; scale *= 10 {
		rounded := math.Round(d.Hours()*scale) / scale
		if math.Abs(rounded*3600-d.Seconds()) < 0.5 {
			return strconv.FormatFloat(rounded, 'f', -1, 64)
		}
	}
}

type settingsView struct {
	Board  resume.Board
	Fields []settingField
}

// Group returns the fields of one section.
func (v settingsView) Group(group setting.Group) []settingField {
	return slices.DeleteFunc(slices.Clone(v.Fields), func(f settingField) bool { return f.Entry.Group != group })
}

func (s *server) boardSettings(v *visit) error {
	board, access, err := s.openBoard(v, v.id())
	if err != nil {
		return err
	}
	if access != resume.AdminAccess {
		return &problem{http.StatusForbidden, "Settings need admin access", "Ask an admin of " + board.Name + " to change them."}
	}
	view := settingsView{Board: board}
	for _, e := range setting.All() {
		view.Fields = append(view.Fields, s.settingField(e, board.Settings))
	}
	return s.show(v, page{Template: "settings", Title: "Settings of " + board.Name, Section: "boards", Events: link("/events", "board", board.ID), View: view})
}

func (s *server) settingField(e *setting.Entry, settings resume.Settings) settingField {
	field := settingField{Entry: e, Value: e.Value(settings)}
	switch e.Input {
	case "agent":
		field.Choices = s.Config.AgentNames()
		if name := field.Typed(); name != "" && !slices.Contains(field.Choices, name) {
			field.Choices = append(field.Choices, name)
		}
	case "process":
		for _, template := range s.Config.Templates() {
			field.Choices = append(field.Choices, template.Name)
		}
	}
	return field
}
