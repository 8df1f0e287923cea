// Package fold makes texts comparable for a search.
package fold

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Text returns text without what a search ignores: letter case, and how an accent is encoded.
func Text(text string) string {
	return norm.NFC.String(cases.Fold().String(strings.ReplaceAll(text, "\x00", "")))
}

// Matcher returns the test of whether a text has all of a search's words, in any order.
func Matcher(search string) func(text string) bool {
	words := strings.Fields(Text(search))
	return func(text string) bool {
		text = Text(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
}
