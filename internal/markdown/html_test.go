package markdown

import (
	"strings"
	"testing"
)

func TestCommentHTML(t *testing.T) {
	const mark = `<mark class="mention">@agent</mark>`
	for in, want := range map[string]string{
		"**a**\r\nb":                                         "<p><strong>a</strong><br/>\nb</p>",
		"- [x] a":                                            "<ul>\n<li>☑ a</li>\n</ul>",
		"![logo](https://x.test/a.png)":                      `<p><a href="https://x.test/a.png" rel="nofollow noreferrer">logo</a></p>`,
		"<img src=https://x.test/a.png>":                     `<a href="https://x.test/a.png" rel="nofollow noreferrer">image</a>`,
		"a<script>alert(1)</script>":                         "<p>a&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"[a](javascript:alert(1))":                           "<p>a</p>",
		`<p id=x style=a onclick=b>a</p>`:                    "<p>a</p>",
		"</li></details><details>a":                          "<details>a</details>",
		"Vec<u8>, Box<B> or a <div>?":                        "<p>Vec&lt;u8&gt;, Box&lt;B&gt; or a &lt;div&gt;?</p>",
		"<!-- Describe it -->\nIt fails<br>often":            "<p>It fails<br/>often</p>",
		"<details><summary>Log</summary>\n\n`a`\n</details>": "<details><summary>Log</summary>\n<p><code>a</code></p>\n</details>",
		`a <mark class="mention">b</mark>`:                   "<p>a &lt;mark class=&#34;mention&#34;&gt;b&lt;/mark&gt;</p>",
		"a " + mentionStart + "b" + mentionEnd:               "<p>a b</p>",

		"**@agent** `@agent` @agents @kim": "<p><strong>" + mark + "</strong> <code>@agent</code> @agents @kim</p>",
		"> @agent\n\n@agent":               "<blockquote>\n<p>@agent</p>\n</blockquote>\n<p>" + mark + "</p>",
		"@agent\n\nFrom: a\nSent: @agent":  "<p>" + mark + "</p>\n<p>From: a<br/>\nSent: @agent</p>",
		"@Agent-App":                       `<p><mark class="mention">@Agent-App</mark></p>`,
	} {
		if got := strings.TrimSpace(string(CommentHTML(in, "agent", "agent-app", ""))); got != want {
			t.Errorf("CommentHTML(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestHTMLShowsTagsAsTextAndLinksAddresses(t *testing.T) {
	for in, want := range map[string]string{
		"<table> or <b>this</b>? <!-- or -->": "<p>&lt;table&gt; or &lt;b&gt;this&lt;/b&gt;? &lt;!-- or --&gt;</p>",
		"<div>\n**a**":                        "<p>&lt;div&gt;<br/>\n<strong>a</strong></p>",
		"vector<std::string>":                 "<p>vector&lt;std::string&gt;</p>",
		"<https://x.test/a?b=1&c=2>":          `<p><a href="https://x.test/a?b=1&amp;c=2" rel="nofollow noreferrer">https://x.test/a?b=1&amp;c=2</a></p>`,
		"```\nList<Task>\n```":                "<pre><code>List&lt;Task&gt;\n</code></pre>",
	} {
		if got := strings.TrimSpace(string(HTML(in))); got != want {
			t.Errorf("HTML(%q) = %q, want %q", in, got, want)
		}
	}
}
