package resume

import (
	"strings"
	"unicode"
)

// visibleText returns a comment without its HTML comments and invisible
// characters, so that a model is told nothing that a maintainer could not see.
// Code keeps its HTML comments, since readers see those.
func visibleText(s string) string {
	s = plainNewlines.Replace(s)
	if strings.Contains(s, "<") || strings.Contains(s, "]:") {
		s = markUp(s).without(roleHidden).text
	}
	// Characters go last: without them, the text could parse as other Markdown.
	return visibleRunes(s)
}

func visibleRunes(s string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, s)
}

func isInvisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
