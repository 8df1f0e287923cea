package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

var (
	backticks   = regexp.MustCompile("`+")
	commandLine = regexp.MustCompile(`(?m)^[/@][A-Za-z]`)

	// GitHub cuts table cells, bare URLs and very long runs of backticks before
	// it looks for code spans, and so may pair backticks otherwise than we do.
	tableRule    = regexp.MustCompile(`(?m)^[ \t>|:]*-[ \t|:-]*$`)
	cellBorder   = regexp.MustCompile(`(?:^|[^\\])\|`)
	urlWithTick  = regexp.MustCompile("(?i)(?:://|www\\.)[^\\s<]*`")
	longBacktick = strings.Repeat("`", 81)
)

// Code returns text as a code span on one line. For a table cell, use [Inline].
func Code(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(withoutMarkers(tidy(text)), "\n", " "))
	if text == "" {
		return ""
	}
	taken := map[string]bool{}
	for _, run := range backticks.FindAllString(text, -1) {
		taken[run] = true
	}
	ticks := "`"
	for taken[ticks] {
		ticks += "`"
	}
	if text[0] == '`' || text[len(text)-1] == '`' {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// codeBlock returns text as a code block that nothing in it can end.
func codeBlock(text string) string {
	text = strings.TrimRight(withoutMarkers(tidy(text)), "\n")
	longest := 2
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return withoutCommands(fence+"\n"+text+"\n") + fence
}

// withoutCommands indents a fenced block, given without its closing line, if a
// line in it starts like a command. Many bots know nothing of fences but look only
// at the first column, and Markdown takes the indent off again.
func withoutCommands(block string) string {
	if !commandLine.MatchString(block) {
		return block
	}
	if block[0] == ' ' {
		return commandLine.ReplaceAllString(block, " $0")
	}
	var indented strings.Builder
	for line := range strings.Lines(block) {
		indented.WriteString(" " + line)
	}
	return indented.String()
}

// code is a stretch of source that GitHub shows as it stands.
type code struct {
	span
	fenced bool // starts with the opening fence's line
	inline bool // the inside of a code span
}

// findCode returns what is surely code, in order. The source must be [affordable].
func findCode(source string) []code {
	root, _ := parseBlocks(source, htmlAsText,
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200)),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
	var found []code
	each(root, func(node ast.Node) {
		if node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return
		}
		switch s := linesOf(node); node.Kind() {
		case ast.KindFencedCodeBlock:
			if node.Parent() == root {
				s.start = lineStart(source, node.Pos())
			}
			found = append(found, code{span: s, fenced: node.Parent() == root})
		case ast.KindCodeBlock:
			found = append(found, code{span: s})
		default:
			found = append(found, codeSpans(source, node)...)
		}
	})
	return found
}

// codeSpans returns a paragraph's code spans, or none if any is in doubt.
func codeSpans(source string, paragraph ast.Node) []code {
	var spans []code
	each(paragraph, func(node ast.Node) {
		if node.Kind() == ast.KindCodeSpan && node.HasChildren() {
			first, last := node.FirstChild().(*ast.Text), node.LastChild().(*ast.Text)
			// The segments leave out the padding, which may be a line break.
			start := strings.LastIndexByte(source[:first.Segment.Start], '`') + 1
			end := last.Segment.Stop + max(0, strings.IndexByte(source[last.Segment.Stop:], '`'))
			spans = append(spans, code{span: span{start, end}, inline: true})
		}
	})
	whole := linesOf(paragraph)
	if len(spans) == 0 || strings.Contains(source[whole.start:whole.end], longBacktick) {
		return nil
	}
	inTable, at := tableRule.MatchString(source[whole.start:whole.end]), whole.start
	for _, s := range spans {
		before, inside := source[at:s.start], source[s.start:s.end]
		if strings.Contains(inside, "\n") || inTable && cellBorder.MatchString(inside) || urlWithTick.MatchString(before) {
			return nil
		}
		at = s.end
	}
	return spans
}
