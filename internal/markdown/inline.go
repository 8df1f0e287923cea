package markdown

import (
	"regexp"
	"strings"
)

var (
	plainCodeSpan = regexp.MustCompile("(?:^| )`[^`|]+`")
	punctuation   = regexp.MustCompile("[\\\\`*\\[\\]<>|~$]|\\b_+|_+\\b|&\\w+;")
	blockStart    = regexp.MustCompile(`^(\d{1,9})([.)](?: |$))|^()([-+=]|#+(?: |$))`)
)

// Inline returns untrusted text as one line that is safe in a sentence, table
// cell or list item. Simple code spans stay; all other markup is shown as typed.
func Inline(text string) string {
	text = oneLine(withoutMarkers(tidy(text)))
	var out strings.Builder
	at := 0
	for _, s := range plainCodeSpan.FindAllStringIndex(text, -1) {
		out.WriteString(literal(text[at:s[0]]) + text[s[0]:s[1]])
		at = s[1]
	}
	out.WriteString(literal(text[at:]))
	return withoutBlockStart(out.String())
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func withoutBlockStart(line string) string { return blockStart.ReplaceAllString(line, `${1}\${2}${4}`) }

func literal(s string) string {
	return punctuation.ReplaceAllStringFunc(defangProse(s), func(marks string) string {
		if marks[0] == '_' {
			return strings.Repeat(`\_`, len(marks))
		}
		return `\` + marks
	})
}
