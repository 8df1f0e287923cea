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

func TestWhatShapesTextIsKept(t *testing.T) {
	for name, text := range map[string]string{
		"Persian":                 "می\u200cخواهم",
		"Persian after Latin":     "API\u200cها",
		"Sinhala":                 "ශ්\u200dරී",
		"Malayalam, at the end":   "ന്\u200d",
		"a family":                "👨\u200d👩\u200d👧",
		"a selector and a joiner": "🏳\ufe0f\u200d🌈 ⚠\ufe0f",
		"a keycap":                "1\ufe0f\u20e3",
		"a Japanese name":         "葛\U000e0100城",
		"Scotland":                "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
		"a mark in Hebrew":        "שפת C++\u200e טובה",
		"the Arabic number sign":  "\u0600١٢",
	} {
		same(t, name, visibleText(text), text)
	}
}

func TestShapingCharactersCarryNoHiddenText(t *testing.T) {
	for in, want := range map[string]string{
		"a\u200c\u200d\u200cb\u200e":         "ab",
		"می\u200c\u200d\u200c\u200dخ":        "می\u200cخ",
		"😀\ufe01\ufe02\U000e0150\U000e0151":  "😀\ufe01",
		"😀\U000e0150":                        "😀",
		"🏴\U000e0072\U000e006d\U000e007f":    "🏴",
		"א\u200f\u200e\u200f\u202eabc\u202c": "א\u200fabc",
	} {
		same(t, "the visible text", visibleText(in), want)
	}
}
