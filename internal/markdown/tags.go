package markdown

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

var (
	// keptTags pass the sanitiser.
	keptTags = strings.Fields(`p br hr h1 h2 h3 h4 h5 h6 blockquote pre code kbd samp tt em strong b i del s sub sup
		ul ol li dl dt dd table thead tbody tr th td details summary`)

	// layoutTags are markup too, but only a link's address outlives the sanitiser.
	layoutTags = strings.Fields(`a div span center picture ins u`)

	// loneTags are markup even with no end tag.
	loneTags = strings.Fields(`br hr img source li tr th td`)

	anyTag = regexp.MustCompile(`<(/?[A-Za-z][A-Za-z0-9]*)[\s/>]`)
)

// tagRenderer passes on the tags that an author meant as markup, and shows the
// others as text: the <u8> of a type, or a <div> that is only spoken of.
type tagRenderer struct {
	seen map[string]bool // "b" and "/b", for the tags in the whole source
}

func newTagRenderer(source string) tagRenderer {
	r := tagRenderer{seen: map[string]bool{}}
	for _, tag := range anyTag.FindAllStringSubmatch(source, -1) {
		r.seen[strings.ToLower(tag[1])] = true
	}
	return r
}

func (r tagRenderer) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindRawHTML, r.render)
	registry.Register(ast.KindHTMLBlock, r.render)
}

func (r tagRenderer) render(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var raw []byte
	switch node := node.(type) {
	case *ast.RawHTML:
		raw = node.Segments.Value(source)
	case *ast.HTMLBlock:
		raw = node.Lines().Value(source)
		if node.HasClosure() {
			raw = append(raw, node.ClosureLine.Value(source)...)
		}
	}
	_, err := w.WriteString(r.filter(raw))
	return ast.WalkSkipChildren, err
}

func (r tagRenderer) filter(raw []byte) string {
	var out strings.Builder
	for tokens := html.NewTokenizer(bytes.NewReader(raw)); ; tokens.NextIsNotRawText() {
		kind := tokens.Next()
		text := string(tokens.Raw())
		switch token := tokens.Token(); {
		case kind == html.ErrorToken:
			return out.String() + html.EscapeString(text)
		case kind == html.CommentToken:
		case kind == html.TextToken:
			out.WriteString(text)
		case !r.isMarkup(token.Data):
			out.WriteString(html.EscapeString(text))
		case token.Data == "img":
			out.WriteString(imageLink(token))
		default:
			out.WriteString(text)
		}
	}
}

func (r tagRenderer) isMarkup(name string) bool {
	known := slices.Contains(keptTags, name) || slices.Contains(layoutTags, name)
	return slices.Contains(loneTags, name) || known && r.seen[name] && r.seen["/"+name]
}

func imageLink(image html.Token) string {
	attributes := map[string]string{}
	for _, a := range image.Attr {
		attributes[a.Key] = html.EscapeString(a.Val)
	}
	return `<a href="` + attributes["src"] + `">` + cmp.Or(attributes["alt"], "image") + "</a>"
}
