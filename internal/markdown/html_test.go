package markdown

import (
	"strings"
	"testing"
)

func TestHTML(t *testing.T) {
	const mark = `<mark class="mention">@agent</mark>`
	for in, want := range map[string]string{
		"**a**\r\nb":                           "<p><strong>a</strong><br/>\nb</p>",
		"- [x] a":                              "<ul>\n<li>☑ a</li>\n</ul>",
		"![logo](https://x.test/a.png)":        `<p><a href="https://x.test/a.png" rel="nofollow noreferrer">logo</a></p>`,
		"<img src=https://x.test/a.png>":       "",
		"a<script>alert(1)</script>":           "<p>a</p>",
		"[a](javascript:alert(1))":             "<p>a</p>",
		`<p id=x style=a onclick=b>a`:          "<p>a</p>",
		"</li></details><details>a":            "<details>a</details>",
		`a <mark class="mention">b</mark>`:     "<p>a b</p>",
		"a " + mentionStart + "b" + mentionEnd: "<p>a b</p>",

		"**@agent** `@agent` @agents @kim": "<p><strong>" + mark + "</strong> <code>@agent</code> @agents @kim</p>",
		"> @agent\n\n@agent":               "<blockquote>\n<p>@agent</p>\n</blockquote>\n<p>" + mark + "</p>",
		"@agent\n\nFrom: a\nSent: @agent":  "<p>" + mark + "</p>\n<p>From: a<br/>\nSent: @agent</p>",
		"@Agent-App":                       `<p><mark class="mention">@Agent-App</mark></p>`,
	} {
		if got := strings.TrimSpace(string(HTML(in, "agent", "agent-app", ""))); got != want {
			t.Errorf("HTML(%q) = %q, want %q", in, got, want)
		}
	}
}
