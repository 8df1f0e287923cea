package agent

import (
	"regexp"
	"strings"
	"unicode"
)

const ellipsis = "…"

var colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Printable makes a program's output fit to store and to print on a terminal.
func Printable(text string) string {
	text = colourCode.ReplaceAllString(strings.ToValidUTF8(text, ""), "")
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '\uFEFF' || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

// shorten cuts text to limit bytes. Like tail it drops a word that the cut
// splits, because half a secret would escape masking.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return Printable(text)
	}
	return Printable(strings.TrimRightFunc(text[:limit-len(ellipsis)], inWord)) + ellipsis
}

func inWord(r rune) bool { return r > ' ' && r < unicode.MaxASCII }
