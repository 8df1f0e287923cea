package answers

import (
	"slices"
	"testing"

	"github.com/reprise-bot/reprise/resume"
)

func TestTheRarestWordsRankFirst(t *testing.T) {
	answer := func(id, question, response string) Answer {
		options := []resume.Option{{Label: "PostgreSQL", Value: "pg"}}
		return Answer{Question: resume.Question{ID: id, Text: question, Options: options, Response: response}}
	}
	all := []Answer{
		answer("a", "Which test runner should we use?", "Vitest"), answer("b", "Which database for tests?", "pg"),
		answer("c", "Is the CAFÉ cache shared?", "No"), answer("d", "Test on macOS?", "认证不需要"),
	}
	for query, want := range map[string]string{
		"Which database should we use when testing?": "bad", "postgresql": "b", "cafe\u0301 caching": "c", "认证": "d",
		"which": "ab", "kubernetes": "", "?!": "",
	} {
		var got string
		for _, found := range rank(slices.Clone(all), terms(query)) {
			got += found.ID
		}
		if got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}
