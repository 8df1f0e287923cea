package resume

import (
	"strings"
	"testing"
)

func TestVisibleText(t *testing.T) {
	manyTags := "a" + strings.Repeat("<b>", maxMarksPerBlock)
	for in, want := range map[string]string{
		"naïve 日本語\ttext\r\n":                    "naïve 日本語\ttext\n",
		"a<!-- x -->b":                           "ab",
		"a\n\n<!--\nx\n\ny\n-->\nb":              "a\n\n\nb",
		"a\n\n<!-- never closed\n\nx":            "a\n\n",
		"> a <!-- x -->":                         "> a ",
		"[a<!-- x -->](b)":                       "[a](b)",
		"[//]: # (x)":                            "",
		"a <!-- shown as typed":                  "a <!-- shown as typed",
		"`<!-- x -->`\n```\n<!-- y -->\n```":     "`<!-- x -->`\n```\n<!-- y -->\n```",
		"a\u200b\u202e\U000e0041\ufe0f\x00\x1bb": "ab",
		"`\u200b``\n<!-- x -->\n":                "```\n\n",
		manyTags + "<!-- x -->":                  manyTags,
	} {
		if got := visibleText(in); got != want {
			t.Errorf("visibleText(%q) = %q, want %q", in, got, want)
		}
	}
}
