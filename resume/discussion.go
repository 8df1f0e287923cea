package resume

import (
	"cmp"
	"fmt"
	"strings"
)

// Discussion renders the record as Markdown, for a file that agents read. It
// holds no stranger's comment, whatever the board allows in prompts, and no
// text that readers of the thread could not see.
func (b Briefing) Discussion() string {
	var text strings.Builder
	for _, c := range b.Record {
		body := visibleRunes(c.Body)
		if c.Kind != Note { // see recordEntry
			body = visibleText(c.Body)
		}
		if body = trimLines(body); body != "" && b.Board.Settings.Trusts(c) {
			fmt.Fprintf(&text, "\n## %s, %s\n\n%s\n", cmp.Or(c.Author.Login, "ghost"), c.CreatedAt.UTC().Format("2006-01-02 15:04 UTC"), body)
		}
	}
	return text.String()
}
