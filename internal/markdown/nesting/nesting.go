// Package nesting bounds how deep goldmark goes into quotes and lists, on which
// it takes quadratic time.
package nesting

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxDepth counts quotes, lists and items inside each other.
const maxDepth = 24

// Guard serves one parse. Markup that is nested too deep is read as plain text.
type Guard struct {
	Exceeded bool // there was such markup
}

// Wrap returns a parser that keeps to the limit.
func (g *Guard) Wrap(p parser.BlockParser) parser.BlockParser { return guarded{p, g} }

type guarded struct {
	parser.BlockParser
	guard *Guard
}

func (p guarded) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	// A list must get its item, and a paragraph (which has no trigger) its text.
	if depth > maxDepth && parent.Kind() != ast.KindList && p.Trigger() != nil {
		p.guard.Exceeded = true
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, r, pc)
}
