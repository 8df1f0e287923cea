// Package fold makes texts comparable for a search.
package fold

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Text returns text without what a search ignores: letter case, and how an accent is encoded.
func Text(text string) string {
	return norm.NFC.String(cases.Fold().String(strings.ReplaceAll(text, "\x00", "")))
}
