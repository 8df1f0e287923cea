// Command demo-picture draws the README's picture from what the demo prints:
//
//	go run ./cmd/bot demo </dev/null | go run ./scripts/demo-picture >docs/images/demo.svg
package main

import (
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"regexp"
	"strings"
)

const width, margin, lineHeight = 860, 16, 19

var (
	comment = regexp.MustCompile(`(?s)┌ ([^\n]*)\n(.*?)\n└`)
	link    = regexp.MustCompile(`\[([^]]*)\]\([^)]*\)`)
	plain   = strings.NewReplacer("│ ", "", "- [ ] ", "☐ ", "> ", "", "`", "")
)

func main() {
	printed, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	var boxes strings.Builder
	y := margin
	for _, c := range comment.FindAllStringSubmatch(string(printed), -1) {
		// A reader follows the thread better without edits and the pause's notice.
		if author, body := c[1], plain.Replace(link.ReplaceAllString(c[2], "$1")); !strings.HasSuffix(author, "(edited)") && !strings.HasPrefix(body, "Paused") {
			y = draw(&boxes, y, author, strings.FieldsFunc(body, func(r rune) bool { return r == '\n' })) + margin/2
		}
	}
	if boxes.Len() == 0 {
		log.Fatal("there are no comments in the input: pipe bot demo into this")
	}
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">`+"\n"+
		`<rect width="100%%" height="100%%" rx="8" fill="#f6f8fa"/>`+"\n%s</svg>\n", width, y+margin/2, &boxes)
}

// draw adds one comment, and returns where it ends.
func draw(out io.Writer, top int, author string, lines []string) (bottom int) {
	height := (len(lines)+1)*lineHeight + margin
	fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" rx="6" fill="#fff" stroke="#d0d7de"/>`+"\n", margin, top, width-2*margin, height)
	for i, line := range append([]string{author}, lines...) {
		weight := "normal"
		if i == 0 {
			weight = "bold"
		}
		fmt.Fprintf(out, `<text x="%d" y="%d" font-weight="%s">%s</text>`+"\n", 2*margin, top+(i+1)*lineHeight+2, weight, html.EscapeString(line))
	}
	return top + height
}
