package markdown

import (
	"strings"
	"unicode/utf8"
)

// Cut returns text if it has at most limit bytes. Otherwise it returns as much
// as fits, with its code block closed and the pointer, which says where the
// rest is, as a last paragraph. Text that was safe to post stays safe.
func Cut(text string, limit int, pointer string) string {
	if len(text) <= limit {
		return text
	}
	tail := strings.TrimRight("\n\n"+pointer, "\n")
	for room := limit - len(tail); room > 0; {
		head := strings.TrimRight(text[:cutPoint(text, room)], " \t\r\n")
		if head == "" {
			break
		}
		cut := head + missingFence(head) + tail
		if len(cut) <= limit {
			return cut
		}
		room = len(head) - (len(cut) - limit)
	}
	return pointer[:runeStart(pointer, max(0, limit))]
}

// cutPoint prefers the end of a line, and never splits a code span, whose
// inside would then be read as Markdown.
func cutPoint(text string, room int) int {
	at := runeStart(text, room)
	line := lineStart(text, at+1)
	if line > at/2 {
		return line - 1
	}
	firstTick := strings.IndexByte(text[line:at], '`')
	if firstTick < 0 {
		return at
	}
	context := text
	if length := strings.IndexByte(text[at:], '\n'); length >= 0 {
		context = text[:at+length]
	}
	if !affordable(context, htmlAsText) {
		return line + firstTick
	}
	for _, c := range findCode(context) {
		// A span's closing backticks must fit too.
		end := len(context) - len(strings.TrimLeft(context[c.end:], "`"))
		if c.inline && c.start <= at && at < end {
			return len(strings.TrimRight(context[:c.start], "`"))
		}
	}
	return at
}

func runeStart(s string, at int) int {
	if at >= len(s) {
		return len(s)
	}
	for at > 0 && !utf8.RuneStart(s[at]) {
		at--
	}
	return at
}

// Shorten cuts plain text to at most this many characters, the last an ellipsis.
func Shorten(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:characters-1]) + "…"
}
