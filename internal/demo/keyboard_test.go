package demo

import (
	"strings"
	"testing"
)

func TestTypedLinesBecomeReplies(t *testing.T) {
	for typed, want := range map[string]string{
		"": playedReply, "\n": playedReply, " 2\r\n": "@agent 2", "@Agent JWT\n": "@Agent JWT", "/agent answer 1": "/agent answer 1",
	} {
		var got []string
		answered := make(chan error, 1)
		posted, err := listen(t.Context(), strings.NewReader(typed)).postUntil(answered, func(reply string) {
			got = append(got, reply)
			answered <- nil
		})
		if !posted || err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("typing %q posted %q (%t, %v), want %q", typed, got, posted, err, want)
		}
	}
}

func TestAnAnswerFromElsewhereIsNotTakenForTyping(t *testing.T) {
	answered := make(chan error, 1)
	answered <- nil
	posted, err := keyboard(make(chan string)).postUntil(answered, func(reply string) { t.Errorf("posted %q", reply) })
	if posted || err != nil {
		t.Errorf("got %t, %v", posted, err)
	}
}
