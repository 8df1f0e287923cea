package resume

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/reprise-bot/reprise/internal/markdown/nesting"
)

// goldmark takes quadratic time on some input, and anyone can write a comment.
// Markup past this many marks of one kind is read as plain text: backticks,
// brackets, emphasis, tags or link definitions.
const maxMarksPerBlock = 200

type syntaxTree struct {
	root      ast.Node
	overgrown []ast.Node // the blocks that went past maxMarksPerBlock
}

func parseMarkdown(source string) *syntaxTree {
	tree := &syntaxTree{}
	blocks, inlines := parser.DefaultBlockParsers(), parser.DefaultInlineParsers()
	var depth nesting.Guard
	for i, p := range blocks {
		blocks[i].Value = depth.Wrap(p.Value.(parser.BlockParser))
	}
	for i, p := range inlines {
		inlines[i].Value = &countedInlines{InlineParser: p.Value.(parser.InlineParser), tree: tree}
	}
	tree.root = parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(util.Prioritized(fewDefinitions{}, 0)),
	).Parse(text.NewReader([]byte(source)))
	return tree
}

// countedInlines stops parsing a block after maxMarksPerBlock attempts.
type countedInlines struct {
	parser.InlineParser
	tree  *syntaxTree
	block ast.Node
	marks int
}

func (p *countedInlines) Parse(block ast.Node, r text.Reader, pc parser.Context) ast.Node {
	if block != p.block {
		p.block, p.marks = block, 0
	}
	p.marks++
	if p.marks <= maxMarksPerBlock {
		return p.InlineParser.Parse(block, r, pc)
	}
	if p.marks == maxMarksPerBlock+1 {
		p.tree.overgrown = append(p.tree.overgrown, block)
	}
	return nil
}

// CloseBlock lets the link parser turn its unmatched brackets back into text.
func (p *countedInlines) CloseBlock(block ast.Node, r text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(block, r, pc)
	}
}

// fewDefinitions looks for link definitions in short paragraphs alone.
type fewDefinitions struct{}

func (fewDefinitions) Transform(paragraph *ast.Paragraph, r text.Reader, pc parser.Context) {
	if paragraph.Lines().Len() <= maxMarksPerBlock {
		parser.LinkReferenceParagraphTransformer.Transform(paragraph, r, pc)
	}
}
