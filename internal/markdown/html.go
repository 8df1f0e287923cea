package markdown

import (
	"bytes"
	"crypto/rand"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reprise-bot/reprise/resume"
)

// Two of Unicode's noncharacters carry a mention through rendering and
// sanitising, so that no author can write the highlight themselves.
const (
	mentionStart = "\ufdd0"
	mentionEnd   = "\ufdd1"
)

// maxProbedBytes bounds the text that is read again to tell real mentions.
const maxProbedBytes = 512 << 10

var (
	flagged = regexp.MustCompile(mentionStart + "([^" + mentionStart + mentionEnd + "]*)" + mentionEnd)
	unflag  = strings.NewReplacer(mentionStart, "", mentionEnd, "")

	policy = sync.OnceValue(func() *bluemonday.Policy {
		p := bluemonday.NewPolicy()
		p.AllowElements(keptTags...)
		p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
		p.AllowAttrs("href").OnElements("a")
		p.AllowURLSchemes("http", "https", "mailto")
		return p.RequireNoFollowOnLinks(true).RequireNoReferrerOnLinks(true)
	})
)

// HTML renders untrusted Markdown as balanced HTML that runs and loads nothing:
// an image becomes a link. HTML in the text stays text, as it does where the bot
// posts it, so "Vec<u8> or <table>?" loses nothing.
func HTML(text string) template.HTML { return toHTML(text, htmlAsText, nil) }

// CommentHTML is [HTML] for an issue or a comment. As on GitHub, its harmless
// tags take effect and its HTML comments are hidden; other tags stay text.
// Mentions of the handles that the bot would act on are wrapped in
// <mark class="mention">.
func CommentHTML(text string, handles ...string) template.HTML {
	return toHTML(text, htmlAsTags, handles)
}

func toHTML(text string, d dialect, handles []string) template.HTML {
	text = unflag.Replace(tidy(text))
	page, ok := render(flagMentions(text, handles), d)
	if !ok {
		page = "<pre>" + html.EscapeString(text) + "</pre>"
	}
	return template.HTML(page)
}

func converter(source string, d dialect) goldmark.Markdown {
	inlines := []util.PrioritizedValue{
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(webAutoLinks{parser.NewAutoLinkParser()}, 300), util.Prioritized(parser.NewEmphasisParser(), 500),
	}
	if d == htmlAsTags {
		inlines = append(inlines, util.Prioritized(parser.NewRawHTMLParser(), 400))
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blockParsers(d)...), parser.WithInlineParsers(inlines...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithRendererOptions(goldhtml.WithHardWraps(), goldhtml.WithUnsafe(),
			renderer.WithNodeRenderers(util.Prioritized(inertRenderer{}, 0), util.Prioritized(newTagRenderer(source), 0))))
}

var webAutoLink = regexp.MustCompile(`^<(?i:https?://|mailto:|[^\s<>:@]+@)`)

// webAutoLinks does not take the <std::string> of a C++ type for a link.
type webAutoLinks struct{ parser.InlineParser }

func (p webAutoLinks) Parse(parent ast.Node, r text.Reader, pc parser.Context) ast.Node {
	if line, _ := r.PeekLine(); !webAutoLink.Match(line) {
		return nil
	}
	return p.InlineParser.Parse(parent, r, pc)
}

// render fails on text that is too intricate.
func render(source string, d dialect) (string, bool) {
	var unsafe bytes.Buffer
	if !affordable(source, d) || converter(source, d).Convert([]byte(source), &unsafe) != nil {
		return "", false
	}
	// The sanitiser leaves stray tags, which would close or swallow the page's own.
	nodes, err := html.ParseFragment(policy().SanitizeReader(&unsafe), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	if err != nil {
		return "", false
	}
	var page strings.Builder
	for _, node := range nodes {
		for _, n := range append(slices.Collect(node.Descendants()), node) {
			for i := range n.Attr {
				n.Attr[i].Val = unflag.Replace(n.Attr[i].Val)
			}
		}
		if html.Render(&page, node) != nil {
			return "", false
		}
	}
	return unflag.Replace(flagged.ReplaceAllString(page.String(), `<mark class="mention">$1</mark>`)), true
}

// flagMentions asks the bot's own reader about each candidate, by giving it a
// name that nothing else in the text has. So page and bot cannot disagree.
func flagMentions(text string, handles []string) string {
	var out strings.Builder
	done, probed := 0, 0
	for at := 0; at < len(text) && probed <= maxProbedBytes; at++ {
		for _, handle := range handles {
			end := at + len("@") + len(handle)
			if text[at] != '@' || handle == "" || end > len(text) || !strings.EqualFold(text[at+1:end], handle) {
				continue
			}
			probe := resume.Names{Handle: rand.Text()}
			probed += len(text)
			if probe.Read(text[:at+1] + probe.Handle + text[end:]).Mention {
				out.WriteString(text[done:at] + mentionStart + text[at:end] + mentionEnd)
				done = end
				break
			}
		}
	}
	return out.String() + text[done:]
}

// inertRenderer draws images as links and tick boxes as characters.
type inertRenderer struct{}

func (inertRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindImage, renderImage)
	r.Register(extast.KindTaskCheckBox, renderBox)
}

func renderImage(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	markup := "</a>"
	if entering {
		markup = `<a href="` + html.EscapeString(string(util.URLEscape(node.(*ast.Image).Destination, true))) + `">`
		if !node.HasChildren() {
			markup += "image"
		}
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

func renderBox(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	box := "☐ "
	if node.(*extast.TaskCheckBox).IsChecked {
		box = "☑ "
	}
	_, err := w.WriteString(box)
	return ast.WalkContinue, err
}
