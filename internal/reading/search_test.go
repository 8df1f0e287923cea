package reading

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestAQueryIsRebuilt(t *testing.T) {
	for typed, want := range map[string]string{
		` Login  IS:open -label:"good first" created:>2026-01-01`: `Login is:open -label:"good first" created:>2026-01-01`,
		`"time out" AND std::vector c++`:                          `"time out" "std vector" "c++"`,
		`"x" "repo:a/b`:                                           `x "repo a/b"`,
		`label:x"repo:a/b" language:go`:                           `label:"x repo a/b" "language go"`,
		`a\" repo:a/b "`:                                          `"a repo a/b"`,
		"a\u00a0OR\u200bb 認証":                                     `"a or b" 認証`,
	} {
		if q, err := parseQuery(typed); err != nil || q.repo != "" || strings.Join(q.terms, " ") != want {
			t.Errorf("%s: got %+v, %v; want %s", typed, q, err, want)
		}
	}
	for _, typed := range []string{"", `""`, "repo:a/b", "a -repo:a/b", "a owner:b", "a NOT b", strings.Repeat("a", 257)} {
		if q, err := parseQuery(typed); err == nil {
			t.Errorf("%q is taken as %+v", typed, q)
		}
	}
}

func TestNoQueryWidensASearch(t *testing.T) {
	pieces := []string{"repo:", "org:", "user:", "Repo", ":", "a/b", "label:", "OR", "NOT", "x", `"`, `\`, "(", ")", "-", " ", " ", "\n", "\u00a0", "\x00", "+", ","}
	narrow := regexp.MustCompile(`^(-?label:)?([^\s"\\():]+|"[^"\\():]+")$`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var typed string
		for range 1 + random.IntN(8) {
			typed += pieces[random.IntN(len(pieces))]
		}
		q, _ := parseQuery(typed)
		for _, term := range q.terms {
			if !narrow.MatchString(term) || term == "OR" || term == "NOT" {
				t.Fatalf("%q gives the term %q", typed, term)
			}
		}
	}
}
