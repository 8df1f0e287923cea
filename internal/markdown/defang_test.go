package markdown

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// In the tables, ' stands for a backtick and ¦ for the invisible gap.
var spell = strings.NewReplacer("'", "`", "¦", gap).Replace

var defanged = map[string]string{
	"Thanks @kim and @acme/team, _@lee_":       "Thanks @¦kim and @¦acme/team, _@¦lee_",
	"&#64;kim &commat;kim":                     "&¦#64;kim &¦commat;kim",
	"https://x.test@kim":                       "https://x.test@¦kim",
	"https://x.test/@kim":                      "https://x.test/%40kim",
	"Fixes #1, **closes**: a/b#2":              "F¦ixes #1, **cl¦oses**: a/b#2",
	"resolved https://x.test/a/issues/3":       "re¦solved https://x.test/a/issues/3",
	"<!-- reprise:k -->":                       "<¦!-- reprise:k -->",
	"'<!-- reprise:k -->'":                     "'<¦!-- reprise:k -->'",
	"- [ ] a\n  1. [X] b\n> * [x] c":           "- ☐ a\n  1. ☑ b\n> * ☑ c",
	"/hold\r\n  /agent stop":                   "¦/hold\n  ¦/agent stop",
	"<details>\n\nVec<T> <!-- open":            "<¦details>\n\nVec<¦T> <¦!-- open",
	"''''go\nx := 1\n'''":                      "''''go\nx := 1\n'''\n''''",
	"- [x](https://x.test)":                    "- [¦x](https://x.test)",
	"'\n<!-- '":                                "'\n<¦!-- '",
	"' @kim\n  '":                              "' @¦kim\n  '",
	"~~~":                                      "~~~\n~~~",
	"'''\n/hold\n\tx\n'''":                     " '''\n /hold\n \tx\n'''",
	"  '''\n@bot merge\n  x\n  '''":            "  '''\n @bot merge\n  x\n  '''",
	"'a\n/hold'":                               "'a\n¦/hold'",
	"<div>\n'''\n@kim":                         "<¦div>\n '''\n @kim\n'''",
	"a|b\n-|-\n'x|@kim'":                       "a|b\n-|-\n'x|@¦kim'",
	"https://x.test/' @kim '":                  "https://x.test/' @¦kim '",
	"[^1]: a note here\n\n[a](b \"'\") @kim '": "[¦^1]: a note here\n\n[a](b \"'\") @¦kim '",
}

var harmless = []string{
	"", "# Done\n\n- **one**\n- [two](https://x.test/a?b=1&c=2)\n\n<https://x.test>", "a < b, kim@x.test, go@1.2, and/or, see #12",
	"I fixed the test.", "see [x](https://x.test)", "Run 'npm i @types/node | tee <log>'.", "'https://x.test' and '@kim'",
	"'''java\n  @Override // fixes #1\n- [ ] <b>\n'''", "    @indented <code>", "- a\n  '''\n  @kim\n  '''",
}

func TestDefang(t *testing.T) {
	for in, want := range defanged {
		if got := Defang(spell(in), "agent"); got != spell(want) {
			t.Errorf("Defang(%q) = %q, want %q", spell(in), got, spell(want))
		}
	}
	for _, text := range harmless {
		if got := Defang(spell(text), "agent"); got != spell(text) {
			t.Errorf("Defang(%q) = %q, want no change", spell(text), got)
		}
	}
}

func TestIntricateTextIsShownAsTyped(t *testing.T) {
	for _, unit := range []string{">", "- ", "[a](", "*a_ ", "\\``", "[a]: b\n"} {
		text := strings.Repeat(unit, 100_000/len(unit)) + "@kim"
		if got := Defang(text); got != codeBlock(text) {
			t.Errorf("%q repeated is not fenced", unit)
		}
		if got := CommentHTML("<div>\n```\n\n" + text); !strings.HasPrefix(string(got), "<pre>") || !strings.HasPrefix(string(HTML(text)), "<pre>") {
			t.Errorf("%q repeated is rendered", unit)
		}
	}
}

func TestCodeAndFenceKeepTheirText(t *testing.T) {
	for in, want := range map[string]string{"a": "'a'", "a\nb": "'a b'", "'a'": "'' 'a' ''", "a''b": "'a''b'", " ": ""} {
		if got := Code(spell(in)); got != spell(want) {
			t.Errorf("Code(%q) = %q", spell(in), got)
		}
	}
	for _, text := range []string{"a", "```\n````", "/usr/bin/make\n\tall\n\n@x"} {
		if got, want := likeGitHub(codeBlock(text)), "<pre><code>"+text+"\n</code></pre>\n"; got != want {
			t.Errorf("codeBlock(%q) shows %q", text, got)
		}
	}
}

func TestInline(t *testing.T) {
	for in, want := range map[string]string{
		"Use snake_case (v2).":  "Use snake_case (v2).",
		" a\r\n\tb | c ":        `a b \| c`,
		"Use 'pgx' or 'a|b'":    `Use 'pgx' or \'a\|b\'`,
		"**a** _b_ [c](d) &lt;": `\*\*a\*\* \_b\_ \[c\](d) \&lt;`,
		"@kim fixes #1 <b>":     `@¦kim f¦ixes #1 \<¦b\>`,
		"1. one":                `1\. one`,
		"# title":               `\# title`,
		"/hold":                 "¦/hold",
	} {
		if got := Inline(spell(in)); got != spell(want) {
			t.Errorf("Inline(%q) = %q, want %q", spell(in), got, spell(want))
		}
	}
}

func TestCut(t *testing.T) {
	for _, tc := range []struct {
		text  string
		limit int
		want  string
	}{
		{"short", 5, "short"},
		{"first line\nsecond line", 20, "first line\n\nmore"},
		{"~~~~\none\ntwo\nthree\nfour\n~~~~", 24, "~~~~\none\ntwo\n~~~~\n\nmore"},
		{"ééééééé", 11, "éé\n\nmore"},
		{"see '@kim and others' here", 18, "see\n\nmore"},
		{"much too long", 3, "mor"},
	} {
		if got := Cut(spell(tc.text), tc.limit, "more"); got != tc.want {
			t.Errorf("Cut(%q, %d) = %q, want %q", tc.text, tc.limit, got, tc.want)
		}
	}
}

func likeGitHub(source string) string {
	var page bytes.Buffer
	md := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := md.Convert([]byte(source), &page); err != nil {
		panic(err)
	}
	return page.String()
}

var (
	notProse   = regexp.MustCompile(`(?s)<code.*?</code>|<a .*?</a>|<img [^>]*>`)
	liveInPage = regexp.MustCompile(`\B@[A-Za-z0-9]+([^.\w-]|$)|<input`)
	liveInText = regexp.MustCompile(`(?m)^/[a-z]|<!-- reprise:`)
)

func checkInert(t *testing.T, what, text string) {
	t.Helper()
	page := likeGitHub(text + "\n\nafter")
	if !strings.HasSuffix(page, "<p>after</p>\n") || liveInPage.MatchString(notProse.ReplaceAllString(page, " ")) ||
		liveInText.MatchString(text) || !utf8.ValidString(text) {
		t.Errorf("%s gave %q, shown as %q", what, text, page)
	}
}

func FuzzPostedTextIsInert(f *testing.F) {
	for in := range defanged {
		f.Add(spell(in), uint8(20))
	}
	for _, in := range harmless {
		f.Add(spell(in), uint8(25))
	}
	f.Fuzz(checkAllInert)
}

func TestRandomMarkupIsInert(t *testing.T) {
	pieces := strings.Split(spell("'¶''¶'''¶~~~¶\n¶\n¶\n\n¶ ¶  ¶    ¶\t¶> ¶- ¶1. ¶[ ] ¶[x]¶@kim¶/hold¶|¶-|-¶[¶]¶(¶)¶]: ¶\\¶<¶>¶<!--¶<pre>¶http://x.test/¶*¶_¶a¶#¶\""), "¶")
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < 1000 && !t.Failed(); i++ {
		var text strings.Builder
		for range 2 + random.IntN(14) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkAllInert(t, text.String(), uint8(random.IntN(40)))
	}
}

func checkAllInert(t *testing.T, text string, limit uint8) {
	safe := Defang(text)
	checkInert(t, "Defang", safe)
	checkInert(t, "Inline", "- "+Inline(text))
	checkInert(t, "Code", Code(text))
	checkInert(t, "codeBlock", codeBlock(text))
	cut := Cut(safe, int(limit), "more")
	checkInert(t, "Cut", cut)
	if len(cut) > int(limit) {
		t.Errorf("%q is longer than %d", cut, limit)
	}
	if t.Failed() {
		t.Logf("from %q, cut to %d", text, limit)
	}
}
