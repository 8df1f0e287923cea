package markdown

import (
	"regexp"
	"strings"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->[ \t]*\n?`)
	drawnItem   = regexp.MustCompile(`(?m)^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+[☑☐]`)
	realBox     = strings.NewReplacer("☑", "[x]", "☐", "[ ]")
)

// DefangForm is [Defang] for a filled-in pull request template. Its boxes stay real, since they steer
// nothing there and checks may count them, and the hints that it hides in HTML comments are dropped.
func DefangForm(text string, names ...string) string {
	text = outsideCode(tidy(text), func(prose string) string { return htmlComment.ReplaceAllString(prose, "") })
	return outsideCode(Defang(text, names...), func(prose string) string { return drawnItem.ReplaceAllStringFunc(prose, realBox.Replace) })
}

// outsideCode changes all but the blocks of code in a text, unless that is too costly to read.
func outsideCode(source string, change func(string) string) string {
	if !affordable(source, htmlAsText) {
		return source
	}
	var out strings.Builder
	at := 0
	for _, c := range findCode(source) {
		if !c.inline || strings.Contains(source[c.start:c.end], "<!--") { // a hint may hold other spans
			out.WriteString(change(source[at:c.start]) + source[c.start:c.end])
			at = c.end
		}
	}
	return out.String() + change(source[at:])
}
