package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/internal/hosts"
	"github.com/reprise-bot/reprise/internal/layers"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// A settingField is one setting in a form.
type settingField struct {
	*setting.Entry
	Value   any
	Own     bool     // the board has a value of its own
	Usual   string   // in words, the default that it would otherwise follow
	Source  string   // of the value
	Choices []choice // for an agent or a process
}

type choice struct{ Name, Remark string }

// Typed is the value as its box holds it. The box of no limit is empty.
func (f settingField) Typed() string {
	if reflect.ValueOf(f.Value).IsZero() {
		return ""
	}
	switch value := f.Value.(type) {
	case time.Duration:
		return hours(value)
	case []string:
		return strings.Join(value, ", ")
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
	Repo   string
	Fields []settingField

	FromFiles []layers.Value
	Notes     []string

	Allowlist bool
	Hosts     []hosts.Entry
}

// Group returns the fields of one section.
func (v settingsView) Group(group setting.Group) []settingField {
	return slices.DeleteFunc(slices.Clone(v.Fields), func(f settingField) bool { return f.Group != group })
}

func (s *server) boardSettings(v *visit) error {
	board, access, err := s.openBoard(v, v.id())
	if err != nil {
		return err
	}
	if access != resume.AdminAccess {
		return &problem{http.StatusForbidden, "Settings need admin access", "Ask an admin of " + board.Name + " to change them."}
	}
	defaults, err := layers.Usual(v.Context(), s.Store, s.Config, board)
	if err != nil {
		return err
	}
	values, err := layers.Settings(v.Context(), s.Store, s.Config, board)
	if err != nil {
		return err
	}
	installed, err := s.Engine.InstalledAgents(v.Context())
	if err != nil {
		return err
	}
	view := settingsView{Board: board, Repo: redact.WithoutCredentials(board.Remote)}
	if view.Allowlist, err = hosts.Limited(v.Context(), s.Store, s.Config); err != nil {
		return err
	}
	if view.Hosts, err = hosts.List(v.Context(), db.Of(s.Store), s.Config, board); err != nil {
		return err
	}
	view.FromFiles, view.Notes = layers.FromFiles(v.Context(), s.Config, s.GitHub, board)
	for i, e := range setting.All() {
		field := settingField{Entry: e, Source: values[i].Source, Value: e.Value(board.Settings), Own: e.Given(board.Own) != nil, Usual: e.Show(e.Value(defaults))}
		switch e.Input {
		case "checkbox":
			field.Usual = map[any]string{true: "on", false: "off"}[e.Value(defaults)]
		case "agent":
			s.offerAgents(&field, board, defaults, installed)
		case "process":
			for _, template := range s.Config.Board(board.Name).Repo.File.Templates(s.Config.Templates()) {
				field.Choices = append(field.Choices, choice{Name: template.Name})
			}
		}
		view.Fields = append(view.Fields, field)
	}
	return s.show(v, page{Template: "settings", Title: "Settings of " + board.Name, Section: "boards", Events: link("/events", "board", board.ID), View: view})
}

// offerAgents makes following the default one of the field's choices.
func (s *server) offerAgents(field *settingField, board resume.Board, defaults resume.Settings, installed engine.Installed) {
	own, _ := field.Given(board.Own).(string)
	field.Value, field.Own = own, false
	field.Usual = cmp.Or(field.Entry.Value(defaults).(string), s.Engine.DefaultAgent(), "none")
	names := s.Config.AgentNames()
	if own != "" && !slices.Contains(names, own) {
		names = append(names, own)
	}
	for _, name := range names {
		offered := choice{Name: name}
		if installed.Lacks(name) {
			offered.Remark = "not installed"
		}
		field.Choices = append(field.Choices, offered)
	}
}
