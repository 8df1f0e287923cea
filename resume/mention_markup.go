package resume

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/net/html"
)

// byteRole says how a reader meets one byte of a comment. Markdown's own
// punctuation has no role.
type byteRole uint8

const (
	roleProse  byteRole = 1 << iota // running text, where mentions and commands count
	roleCode                        // a code block or span
	roleQuoted                      // someone else's words
	roleHidden                      // an HTML comment
)

// markedText is Markdown source with the role of each byte.
type markedText struct {
	text  string
	roles []byteRole
}

var (
	plainNewlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	bareURL       = regexp.MustCompile(`://[^\s<]+`)
)

// markUp works out the roles in a comment from its syntax tree.
func markUp(body string) markedText {
	body = plainNewlines.Replace(strings.TrimPrefix(body, "\ufeff"))
	tree := parseMarkdown(body)
	m := roleMarker{markedText: markedText{body, make([]byteRole, len(body))}}
	_ = ast.Walk(tree.root, m.visit) // visit returns no error
	for _, block := range tree.overgrown {
		m.hideComments(linesOf(block))
	}
	if m.quoteTags > 0 {
		m.mark(textSpan{m.quoteStart, len(body)}, roleQuoted)
	}
	for _, url := range bareURL.FindAllStringIndex(body, -1) {
		if m.proseAt(url[0]) == 0 {
			continue // a link's target, which ends where the link does
		}
		for i := url[0]; i < url[1]; i++ {
			m.roles[i] &^= roleProse
		}
	}
	return m.markedText
}

// proseAt returns the byte at i, or 0 where there is no prose.
func (t markedText) proseAt(i int) byte {
	if i < 0 || i >= len(t.text) || t.roles[i]&roleProse == 0 {
		return 0
	}
	return t.text[i]
}

func (t markedText) mark(s textSpan, role byteRole) {
	for i := s.start; i < s.end; i++ {
		t.roles[i] |= role
	}
}

// without returns the bytes that have none of the given roles.
func (t markedText) without(unwanted byteRole) markedText {
	text, roles := make([]byte, 0, len(t.text)), make([]byteRole, 0, len(t.text))
	for i, role := range t.roles {
		if role&unwanted == 0 {
			text, roles = append(text, t.text[i]), append(roles, role)
		}
	}
	return markedText{string(text), roles}
}

// ownWords returns what the author wrote for others to read.
func (t markedText) ownWords() markedText {
	t.markEmailQuotes()
	return t.without(roleQuoted | roleHidden)
}

// roleMarker walks a syntax tree in reading order. It counts open HTML tags
// because they reach across the tree's nodes.
type roleMarker struct {
	markedText
	links      int  // open Markdown links and images
	inertTags  int  // open <code>, <a> and the like
	quoteTags  int  // open <blockquote>
	quoteStart int  // where the outermost of those began
	unclosed   bool // an HTML comment has hidden the rest
}

func (m *roleMarker) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if kind := node.Kind(); kind == ast.KindLink || kind == ast.KindImage {
		m.links += stepOf(entering)
	}
	if !entering || m.unclosed {
		return ast.WalkContinue, nil
	}
	switch node := node.(type) {
	case *ast.Text:
		s := textSpan{node.Segment.Start, node.Segment.Stop}
		if node.Parent().Kind() == ast.KindCodeSpan {
			m.mark(s, roleCode)
		} else {
			m.markProse(s)
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		m.mark(linesOf(node), roleCode)
	case *ast.Blockquote:
		if start := m.lineStart(node); m.roles[start]&roleQuoted == 0 {
			m.mark(textSpan{start, m.startOfNext(node)}, roleQuoted)
		}
	case *ast.LinkReferenceDefinition:
		// "[//]: # (text)" is Markdown's idiom for a comment.
		if target := string(node.Destination); target == "#" || target == "" {
			m.mark(linesOf(node), roleHidden)
		}
	case *ast.RawHTML:
		m.markHTML(textSpan{node.Segments.At(0).Start, node.Segments.At(node.Segments.Len() - 1).Stop})
	case *ast.HTMLBlock:
		s := linesOf(node)
		if node.HasClosure() {
			s.end = node.ClosureLine.Stop
		}
		m.markHTML(s)
	}
	return ast.WalkContinue, nil
}

func (m *roleMarker) markProse(s textSpan) {
	if m.links == 0 && m.inertTags == 0 {
		m.mark(s, roleProse)
	}
}

func (m *roleMarker) markHTML(s textSpan) {
	tokens := html.NewTokenizer(strings.NewReader(m.text[s.start:s.end]))
	for at := s.start; ; {
		kind := tokens.Next()
		token := textSpan{at, at + len(tokens.Raw())}
		at = token.end
		switch kind {
		case html.ErrorToken:
			return
		case html.TextToken:
			m.markProse(token)
		case html.CommentToken:
			if raw := m.text[token.start:token.end]; strings.HasPrefix(raw, "<!--") && !strings.HasSuffix(raw, ">") {
				token.end, m.unclosed = len(m.text), true
			}
			m.mark(token, roleHidden)
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			m.countTag(string(name), kind != html.EndTagToken, token)
			tokens.NextIsNotRawText() // GitHub shows <script> and its kin as text
		}
	}
}

func (m *roleMarker) countTag(name string, opens bool, tag textSpan) {
	switch name {
	case "a", "code", "pre", "tt", "kbd", "samp", "script", "style":
		m.inertTags = max(0, m.inertTags+stepOf(opens))
	case "blockquote":
		if opens && m.quoteTags == 0 {
			m.quoteStart = tag.start
		} else if !opens && m.quoteTags == 1 {
			m.mark(textSpan{m.quoteStart, tag.end}, roleQuoted)
		}
		m.quoteTags = max(0, m.quoteTags+stepOf(opens))
	}
}

// hideComments finds the HTML comments in a block that the parser gave up on.
func (m *roleMarker) hideComments(s textSpan) {
	for i := s.start; i < s.end; i++ {
		if m.roles[i]&(roleCode|roleHidden) != 0 || !strings.HasPrefix(m.text[i:s.end], "<!--") {
			continue
		}
		length := strings.Index(m.text[i:s.end], "-->")
		if length < 0 {
			return
		}
		m.mark(textSpan{i, i + length + len("-->")}, roleHidden)
	}
}

func (m *roleMarker) lineStart(block ast.Node) int {
	return strings.LastIndexByte(m.text[:min(max(block.Pos(), 0), len(m.text)-1)], '\n') + 1
}

// startOfNext returns where a block ends, which the tree does not record.
func (m *roleMarker) startOfNext(block ast.Node) int {
	for ; block != nil; block = block.Parent() {
		if next := block.NextSibling(); next != nil {
			return m.lineStart(next)
		}
	}
	return len(m.text)
}

func linesOf(block ast.Node) textSpan {
	lines := block.Lines()
	if lines.Len() == 0 {
		return textSpan{}
	}
	return textSpan{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

func stepOf(opens bool) int {
	if opens {
		return 1
	}
	return -1
}
