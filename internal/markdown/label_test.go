package markdown

import "testing"

func TestLabel(t *testing.T) {
	for in, want := range map[string][2]string{
		"**Use `pg`** (*fast*)":    {"**Use `pg`** (*fast*)", "<strong>Use <code>pg</code></strong> (<em>fast</em>)"},
		"`Vec<u8>` or <b>":         {"`Vec<u8>` or \\<" + gap + "b\\>", "<code>Vec&lt;u8&gt;</code> or &lt;b&gt;"},
		"__init__.py, **/*.go":     {`\_\_init\_\_.py, \*\*/\*.go`, "__init__.py, **/*.go"},
		"2*3*4 *a*b":               {`2\*3\*4 \*a\*b`, "2*3*4 *a*b"},
		"[docs](https://x.test/a)": {"docs (https://x.test/a)", "docs (https://x.test/a)"},
		"- <https://x.test>":       {`\- https://x.test`, "- https://x.test"},
		"**ask @kim**":             {"**ask @" + gap + "kim**", "<strong>ask @kim</strong>"},
	} {
		if got := [2]string{Label(in), string(LabelHTML(in))}; got != want {
			t.Errorf("%q gives %q, want %q", in, got, want)
		}
	}
}
