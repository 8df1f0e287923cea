package setting

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/reprise-bot/reprise/resume"
)

// samples has, for each control, a value as it is typed and as it is shown.
var samples = map[string][2]string{
	"mode": {" AUTO ", "auto"}, "agent": {"codex ", "codex"}, "process": {" Careful", "careful"}, "text": {"bots/work/", "bots/work"},
	"dollars": {"$2.5", "$2.50"}, "count": {"7", "7"}, "hours": {"90m", "1h30m"}, "list": {"@Renovate[bot],  copilot", "renovate[bot], copilot"},
}

func TestEverySettingGoesThroughEveryForm(t *testing.T) {
	for _, e := range All() {
		t.Run(e.Key, func(t *testing.T) {
			sample := samples[e.Input]
			if on, isBool := e.Default.(bool); isBool {
				sample = map[bool][2]string{true: {"False", "false"}, false: {"TRUE", "true"}}[on]
			}
			value, err := e.Parse(sample[0])
			if err != nil || e.Show(value) != sample[1] {
				t.Fatalf("%q is read as %v, %v", sample[0], value, err)
			}
			data, _ := json.Marshal(e.ToJSON(value))
			if back, err := e.FromJSON(data); err != nil || !reflect.DeepEqual(back, value) {
				t.Errorf("%s comes back from JSON as %v, %v", data, back, err)
			}

			var layer, stored resume.Overrides
			e.Give(&layer, value)
			data, _ = json.Marshal(layer)
			if err := json.Unmarshal(data, &stored); err != nil {
				t.Fatal(err)
			}
			board := Defaults().With(stored)
			for _, other := range All() {
				want := map[bool]any{true: value, false: other.Default}[other == e]
				if got := other.Value(board); !reflect.DeepEqual(got, want) {
					t.Errorf("%s is %v, want %v", other.Key, got, want)
				}
			}
			if e.Give(&stored, nil); stored != (resume.Overrides{}) {
				t.Errorf("taking it out leaves %+v", stored)
			}
			for _, name := range []string{e.Key, e.JSONName(), e.Flag} {
				if found, _ := Find(name); found != e {
					t.Errorf("%s finds %+v", name, found)
				}
			}
		})
	}
}

func TestCheckpointsArePushedUntilALayerSaysOtherwise(t *testing.T) {
	off := resume.Settings{}.With(PushCheckpoints.Layer(false))
	for name, c := range map[string]struct {
		settings resume.Settings
		want     bool
	}{
		"zero":                    {resume.Settings{}, true},
		"defaults":                {Defaults(), true},
		"off":                     {off, false},
		"off under another layer": {off.With(resume.Overrides{FollowUp: new(true), Extra: `{"later":["a"]}`}), false},
		"on again":                {off.With(PushCheckpoints.Layer(true)), true},
	} {
		if got := PushCheckpoints.Of(c.settings); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALaterReleasesSettingIsKept(t *testing.T) {
	layer := resume.Overrides{Extra: `{"later":["a"]}`}
	PushCheckpoints.Give(&layer, false)
	if want := `{"later":["a"],"push_checkpoints":false}`; layer.Extra != want {
		t.Errorf("got %s, want %s", layer.Extra, want)
	}
}
