package markdown

import (
	"html"
	"html/template"
	"regexp"
	"strings"
)

// labelMarkup is the markup that counts in a label: only what can be nothing
// else, so that __init__.py and **/*.go stay as they are. Its groups are what
// comes before, code, bold, italic, a link's text and address, and a bare address.
var labelMarkup = regexp.MustCompile(`(^|[ (])(?:` + "`([^`|]+)`" +
	`|\*\*([\pL\pN](?:[^*]*[^*\s/])?)\*\*\B|\*([\pL\pN](?:[^*]*[\pL\pN])?)\*\B` +
	`|\[([^\[\]]+)\]\((https?://[^\s()]+)\)|<(https?://[^\s<>]+)>)`)

// labelStyle writes a label's parts in one language.
type labelStyle struct {
	text               func(string) string
	code, bold, italic func(string) string
}

func (style labelStyle) render(text string) string {
	var out strings.Builder
	at := 0
	for _, m := range labelMarkup.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(m[2*n], 0):max(m[2*n+1], 0)] }
		out.WriteString(style.text(text[at:m[3]]))
		switch code, bold, italic, link := group(2), group(3), group(4), group(5); {
		case code != "":
			out.WriteString(style.code(code))
		case bold != "":
			out.WriteString(style.bold(style.render(bold)))
		case italic != "":
			out.WriteString(style.italic(style.render(italic)))
		case link != "": // a click on a label chooses it, so its address is spelt out
			out.WriteString(style.text(link + " (" + group(6) + ")"))
		default:
			out.WriteString(style.text(group(7)))
		}
		at = m[1]
	}
	return out.String() + style.text(text[at:])
}

func between(start, end string) func(string) string {
	return func(s string) string { return start + s + end }
}

// Label is [Inline] for an option's label or description, in which plain bold,
// italic and links count too.
func Label(text string) string {
	style := labelStyle{text: literal, code: between("`", "`"), bold: between("**", "**"), italic: between("*", "*")}
	return withoutBlockStart(style.render(oneLine(withoutMarkers(tidy(text)))))
}

// LabelHTML is [Label] for a page. It has no link, so it fits in a button.
func LabelHTML(text string) template.HTML {
	style := labelStyle{
		text: html.EscapeString, bold: between("<strong>", "</strong>"), italic: between("<em>", "</em>"),
		code: func(s string) string { return "<code>" + html.EscapeString(s) + "</code>" },
	}
	return template.HTML(style.render(oneLine(tidy(text))))
}
