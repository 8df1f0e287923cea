package webhook

import (
	"strings"
	"testing"
)

func TestOnlyBrokenJSONIsRefused(t *testing.T) {
	for payload, refused := range map[string]bool{
		"{\"zen\":\"\xff\"}":    false,
		`{"zen":"\ud800"}`:      false,
		`{"zen":"a","zen":"b"}`: false,
		`{"issue":7}`:           false,
		`{"issue":7,`:           true,
		`{} {}`:                 true,
		``:                      true,
		`{"zen":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}`: true,
	} {
		for _, event := range []string{"issues", "star"} {
			if _, err := Parse("guid", event, []byte(payload)); (err != nil) != refused {
				t.Errorf("%s %.30q: got %v", event, payload, err)
			}
		}
	}
}
