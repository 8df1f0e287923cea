// Package markdown makes untrusted text safe to post on GitHub or to show in a page.
package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/reprise-bot/reprise/internal/markdown/nesting"
)

// goldmark takes quadratic time on some input. Text past these limits is shown
// as it was typed, without formatting.
const (
	maxInlineWork = 50_000_000 // over all paragraphs, punctuation times length
	workPerCell   = 200        // a table's short rows are filled up with cells
)

var tidier = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\ufeff", "")

func tidy(s string) string { return tidier.Replace(strings.ToValidUTF8(s, "\ufffd")) }

// span is the bytes from start up to end.
type span struct{ start, end int }

func linesOf(block ast.Node) span {
	lines := block.Lines()
	if lines.Len() == 0 {
		return span{}
	}
	return span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

// each calls visit on every node in reading order.
func each(root ast.Node, visit func(ast.Node)) {
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		visit(child)
		each(child, visit)
	}
}

// dialect says what HTML in a source is taken for.
type dialect int

const (
	htmlAsText dialect = iota // as it reads once defanged
	htmlAsTags
)

func blockParsers(d dialect) []util.PrioritizedValue {
	return slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool {
		return d == htmlAsText && bytes.Contains(p.Value.(parser.BlockParser).Trigger(), []byte("<"))
	})
}

// parseBlocks also reports whether the source is not nested too deep.
func parseBlocks(source string, d dialect, options ...parser.Option) (root ast.Node, shallow bool) {
	var depth nesting.Guard
	blocks := blockParsers(d)
	for i, p := range blocks {
		blocks[i].Value = depth.Wrap(p.Value.(parser.BlockParser))
	}
	root = parser.NewParser(append(options, parser.WithBlockParsers(blocks...))...).Parse(text.NewReader([]byte(source)))
	return root, !depth.Exceeded
}

// affordable reports whether source can be parsed in full within the limits.
func affordable(source string, d dialect) bool {
	root, shallow := parseBlocks(source, d)
	work := 0
	each(root, func(block ast.Node) {
		if block.Type() == ast.TypeBlock && !block.IsRaw() {
			s := linesOf(block)
			work += inlineWork(source[s.start:s.end])
		}
	})
	return shallow && work <= maxInlineWork
}

func inlineWork(paragraph string) int {
	marks, rows, columns := 0, 0, 0
	for _, mark := range []string{"`", "[", "]", "*", "_", "~", "<"} {
		marks += strings.Count(paragraph, mark)
	}
	for line := range strings.Lines(paragraph) {
		rows, columns = rows+1, max(columns, strings.Count(line, "|"))
	}
	return marks*len(paragraph) + rows*columns*workPerCell
}

// missingFence returns the line that closes a code block left open at the end
// of source, or "". A block in a list or quote needs none: it ends with them.
func missingFence(source string) string {
	root, _ := parseBlocks(source+"\n\nwhat follows", htmlAsText)
	block, open := root.LastChild().(*ast.FencedCodeBlock)
	if !open {
		return ""
	}
	opener := strings.TrimLeft(source[lineStart(source, block.Pos()):], " ")
	return "\n" + opener[:len(opener)-len(strings.TrimLeft(opener, opener[:1]))]
}

func lineStart(source string, at int) int { return strings.LastIndexByte(source[:at], '\n') + 1 }
