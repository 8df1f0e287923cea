package gateway

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise-bot/reprise/resume"
)

func TestAskUser(t *testing.T) {
	asked, ended := make(chan resume.Ask, 2), make(chan bool, 2)
	session := connect(t, listen(t), Run{
		Lease: resume.Lease{RunID: "r1"}, Tools: []Offer{{AskUser, "ask_human"}},
		Mask: strings.NewReplacer("hunter2", "***").Replace, EndTurn: func() { ended <- true },
		Submit: func(_ context.Context, event resume.Event) (resume.Decision, error) {
			switch event.(resume.Ask).Text {
			case "":
				return resume.Decision{}, &resume.Refusal{Message: "The question is empty."}
			case "Down?":
				return resume.Decision{}, errors.New("dial db.internal: refused")
			}
			asked <- event.(resume.Ask)
			return resume.Decision{Runs: []resume.Run{{ID: "r1", QuestionID: "q1"}}}, nil
		},
	})

	for arguments, cause := range map[string]string{
		`{"question": ""}`: "empty", `{}`: "question", `{"question": "Q", "options": ["JWT"]}`: "options", `{"question": "Down?"}`: "ask it again",
	} {
		if result, text := call(t, session, "ask_human", arguments); !result.IsError || !strings.Contains(text, cause) || len(ended) > 0 {
			t.Errorf("%s: got %q, want a tool error about %q, and the turn to go on", arguments, text, cause)
		}
	}

	result, text := call(t, session, "ask_human", `{"question": "Is it hunter2?", "options": [{"label": "JWT", "description": "Not hunter2"}]}`)
	want := resume.Ask{Lease: resume.Lease{RunID: "r1"}, Text: "Is it ***?", Options: []resume.Option{{Label: "JWT", Description: "Not ***"}}}
	if diff := cmp.Diff(want, <-asked); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]any{"question_id": "q1", "status": "paused", "message": stopMessage}, result.StructuredContent); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(text, `"question_id":"q1"`) || len(ended) != 1 {
		t.Errorf("text = %s, and the turn was ended %d times", text, len(ended))
	}
	if result, text := call(t, session, "ask_human", `{"question": "Open?", "options": null}`); result.IsError {
		t.Errorf("null for no options: %s", text)
	}
}
