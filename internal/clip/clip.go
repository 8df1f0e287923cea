// Package clip cuts text to a number of bytes, and marks the cut.
package clip

import "strings"

const ellipsis = "…"

// Head keeps the start of text, in at most limit bytes.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// Tail keeps the end of text, in at most limit bytes.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return ellipsis + strings.ToValidUTF8(text[len(text)-limit+len(ellipsis):], "")
}
