package picture

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/resume"
)

// link is a picture's or an attachment's address.
type link struct {
	address string
	in      github.Text // zero if no text on GitHub has it
}

// addressOrCode finds an address, with what makes it an image in Markdown or HTML, and passes over code.
var addressOrCode = regexp.MustCompile("(?ism)^ *```.*?^ *```|^ *~~~.*?^ *~~~|`[^`\n]+`|" +
	`(!\[[^\]\n]*\]\(\s*<?|<img\s(?:[^>]*\s)?src\s*=\s*["']?)?(https?://[^\s<>"'()\[\]` + "`]+)")

// linksOf lists what people's texts in a briefing show, each once and oldest first.
func linksOf(b resume.Briefing, from GitHub) (links []link) {
	places := map[string]int{}
	add := func(text string, in github.Text) {
		for _, match := range addressOrCode.FindAllStringSubmatch(text, -1) {
			address := strings.TrimRight(match[2], ".,;:!?*")
			_, uploaded := from.AttachmentID(address)
			if !uploaded && match[1] == "" && !strings.Contains(address, "/user-attachments/files/") {
				continue
			}
			if i, known := places[address]; known {
				links[i].in = cmp.Or(links[i].in, in)
			} else {
				places[address], links = len(links), append(links, link{address, in})
			}
		}
	}
	var item github.Text
	if !b.Board.Local() {
		item.Number = b.Task.Number
	}
	add(b.Task.Brief.Body, item)
	for _, c := range b.Record {
		switch {
		case c.FromGitHub():
			add(c.Body, github.Text{Number: cmp.Or(b.Task.Work.PullNumber, b.Task.Number), Kind: c.Kind, ID: c.ID})
		case c.Author.Kind == resume.Human:
			add(c.Body, github.Text{})
		}
	}
	return links
}
