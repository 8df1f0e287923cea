package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/setting"
	"github.com/reprise-bot/reprise/resume"
)

// BoardUpdate changes a board. In JSON, each setting is a member beside the fields.
type BoardUpdate struct {
	Settings resume.Overrides `json:"-"`
	Reset    []string         `json:"reset,omitempty"` // the settings that are to follow their defaults again
	Repo     *string          `json:"repo,omitempty"`  // a local board's git repository
}

// MarshalJSON writes the settings that the update gives.
func (u BoardUpdate) MarshalJSON() ([]byte, error) {
	type fields BoardUpdate
	return withSettings(fields(u), func(e *setting.Entry) any { return e.Given(u.Settings) })
}

// UnmarshalJSON checks each setting, and refuses members that it does not know.
func (u *BoardUpdate) UnmarshalJSON(data []byte) error {
	type fields BoardUpdate
	rest, err := takeSettings(data, func(e *setting.Entry, member []byte) error {
		value, err := e.FromJSON(member)
		if err != nil {
			return SettingProblem(http.StatusBadRequest, e, fmt.Sprintf("%s: %.200v.", e.Label, err))
		}
		e.Give(&u.Settings, value)
		return nil
	})
	if err != nil {
		return err
	}
	rest.DisallowUnknownFields()
	return rest.Decode((*fields)(u))
}

// MarshalJSON writes every setting.
func (b Board) MarshalJSON() ([]byte, error) {
	type fields Board
	return withSettings(fields(b), func(e *setting.Entry) any { return e.Value(b.Settings) })
}

// UnmarshalJSON leaves a setting at its default if the server, being older, does not send it.
func (b *Board) UnmarshalJSON(data []byte) error {
	type fields Board
	b.Settings = setting.Defaults()
	rest, err := takeSettings(data, func(e *setting.Entry, member []byte) error {
		value, err := e.DecodeJSON(member)
		if err == nil {
			e.Set(&b.Settings, value)
		}
		return err
	})
	if err != nil {
		return err
	}
	return rest.Decode((*fields)(b))
}

// SettingProblem is a problem with one setting.
func SettingProblem(status int, e *setting.Entry, detail string) *Problem {
	problem := NewProblem(status, detail)
	problem.Field = e.JSONName()
	return problem
}

// withSettings writes a struct, followed by the settings whose value is not nil.
func withSettings(fields any, valueOf func(*setting.Entry) any) ([]byte, error) {
	object, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	members := []string{string(object[1 : len(object)-1])}
	for _, e := range setting.All() {
		if value := valueOf(e); value != nil {
			data, err := json.Marshal(e.ToJSON(value))
			if err != nil {
				return nil, err
			}
			members = append(members, fmt.Sprintf("%q:%s", e.JSONName(), data))
		}
	}
	return []byte("{" + strings.TrimPrefix(strings.Join(members, ","), ",") + "}"), nil
}

// takeSettings hands an object's settings to take, and returns a decoder of the
// rest. As for a struct, letter case does not matter and null changes nothing.
func takeSettings(data []byte, take func(*setting.Entry, []byte) error) (*json.Decoder, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, NewProblem(http.StatusBadRequest, "The body must be one JSON object.")
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		e, known := setting.Find(name)
		if !known || !strings.EqualFold(name, e.JSONName()) {
			continue
		}
		if string(members[name]) != "null" {
			if err := take(e, members[name]); err != nil {
				return nil, err
			}
		}
		delete(members, name)
	}
	rest, err := json.Marshal(members)
	return json.NewDecoder(strings.NewReader(string(rest))), err
}
