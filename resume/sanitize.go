package resume

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// visibleText returns a comment without its HTML comments and invisible
// characters, so that a model is told nothing that a maintainer could not see.
// Code keeps its HTML comments, since readers see those.
func visibleText(s string) string {
	s = plainNewlines.Replace(s)
	if strings.Contains(s, "<") || strings.Contains(s, "]:") {
		s = markUp(s).without(roleHidden).text
	}
	// Characters go last: without them, the text could parse as other Markdown.
	return visibleRunes(s)
}

// visibleRunes drops the characters that a reader cannot see, unless they shape
// what the reader does see. Of a run of those only the first does so, which
// leaves no room for a hidden message.
func visibleRunes(s string) string {
	s = plainNewlines.Replace(s)
	rightToLeft := strings.ContainsFunc(s, func(r rune) bool { return unicode.In(r, rightToLeftScripts...) })
	var visible strings.Builder
	var last rune // that was kept
	for rest := s; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		next, _ := utf8.DecodeRuneInString(rest[size:])
		if flag := regionFlag(r, rest); flag != "" {
			visible.WriteString(flag)
			last, rest = r, rest[len(flag):]
			continue
		}
		if !isInvisible(r) || shapes(last, r, next) || rightToLeft && isDirectionMark(r) && !isDirectionMark(last) {
			visible.WriteRune(r)
			last = r
		}
		rest = rest[size:]
	}
	return visible.String()
}

var rightToLeftScripts = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam}

func isInvisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r) // such as the Arabic number sign, which is drawn
}

// shapes reports whether an invisible character changes how its neighbours look:
// it joins or parts letters and emoji, or selects a form of the one before it.
func shapes(before, r, after rune) bool {
	const (
		graphemeJoiner = '\u034f'
		mongolianGap   = '\u180e'
		keycap         = '\u20e3'
		firstIdeograph = '\U000e0100' // of the selectors for Han characters
	)
	shapeable := func(r rune) bool { return r > unicode.MaxASCII && r != utf8.RuneError && !isInvisible(r) }
	switch {
	case unicode.Is(unicode.Join_Control, r), r == graphemeJoiner, r == mongolianGap:
		return shapeable(before) || (!isInvisible(before) || unicode.Is(unicode.Variation_Selector, before)) && shapeable(after)
	case !unicode.Is(unicode.Variation_Selector, r):
		return false
	case r >= firstIdeograph:
		return unicode.Is(unicode.Han, before)
	default:
		return shapeable(before) || after == keycap && !isInvisible(before)
	}
}

// isDirectionMark leaves out overrides and embeddings, which show a reader
// another order than a model would read.
func isDirectionMark(r rune) bool { return r == '\u200e' || r == '\u200f' || r == '\u061c' }

// regionFlag returns the flag of England, Scotland or Wales if text starts with
// one. They are the only use of tag characters, which can spell any hidden text.
func regionFlag(first rune, text string) string {
	const blackFlag, firstTag, endTag = '\U0001f3f4', 0xe0000, "\U000e007f"
	if first != blackFlag {
		return ""
	}
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		flag := string(blackFlag) + strings.Map(func(r rune) rune { return firstTag + r }, region) + endTag
		if strings.HasPrefix(text, flag) {
			return flag
		}
	}
	return ""
}

// trimText drops the space around what someone typed. The first line keeps its
// indent where other lines follow it, as those of pasted code do.
func trimText(text string) string {
	if line := strings.TrimSpace(text); !strings.Contains(line, "\n") {
		return line
	}
	return trimLines(text)
}
