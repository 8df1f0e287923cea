package markdown

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/resume"
)

// gap is a zero-width space: it ends a token for a program and not for a reader.
const gap = "\u200b"

// maxPasses bounds how often a change may alter what is code and what is not.
const maxPasses = 4

var (
	ourMarker = regexp.MustCompile(`(?i)<(!--\s*reprise:)`)

	webAddress = regexp.MustCompile(`(?i)https?://[^\s<>()\[\]]+`)
	mention    = regexp.MustCompile(`[A-Za-z0-9]@[A-Za-z0-9-]+\.[A-Za-z0-9]|@[A-Za-z0-9]`)
	tagStart   = regexp.MustCompile("<https?://[^\\s<>`]*>|<[A-Za-z/!?]")
	reference  = regexp.MustCompile(`&(#|commat;|num;)`)
	closing    = regexp.MustCompile(`(?i)(cl|f|re)((?:ose[sd]?|ix(?:e[sd])?|solve[sd]?)[\s:*_~\[(<\\]+(?:[\w.-]+/[\w.-]+\\?#\d|#\d|gh-\d|https?://\S+/(?:issues|pull)/\d))`)
	slashLine  = regexp.MustCompile(`(?m)^([\s\p{Z}\x{85}\v]*)(/[A-Za-z])`)
	taskBox    = regexp.MustCompile(`(?m)^[ \t>*+#\d.)-]*\[[ \t\f\vxX]\][(\[:]?`)
)

// Defang makes an agent's Markdown safe to post. The result pings nobody,
// closes no issue, forges none of our markers, has no box to tick, starts no
// line with a command, and leaves nothing open that would swallow what follows.
// HTML is shown as text. Code stays as it is, but for our markers.
//
// Names are the bot's own. The result is read as the bot would read it, and is
// put in a code block if anything still addresses one of them.
func Defang(text string, names ...string) string {
	text = strings.TrimRight(withoutMarkers(tidy(text)), " \t\n")
	safe := text
	for range maxPasses {
		if !affordable(safe, htmlAsText) {
			break
		}
		next := defangOnce(safe + missingFence(safe))
		if next == safe && !addressesAny(safe, names) {
			return safe
		}
		safe = next
	}
	return codeBlock(text)
}

func addressesAny(text string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return resume.Names{Handle: name}.Read(text).Addressed() })
}

func defangOnce(source string) string {
	var out strings.Builder
	at := 0
	for _, c := range findCode(source) {
		out.WriteString(defangProse(source[at:c.start]))
		if c.fenced {
			out.WriteString(withoutCommands(source[c.start:c.end]))
		} else {
			out.WriteString(source[c.start:c.end])
		}
		at = c.end
	}
	return out.String() + defangProse(source[at:])
}

func defangProse(s string) string {
	s = webAddress.ReplaceAllStringFunc(s, func(url string) string { return strings.ReplaceAll(url, "/@", "/%40") })
	s = mention.ReplaceAllStringFunc(s, func(match string) string {
		if match[0] != '@' {
			return match // an email address or a version
		}
		return "@" + gap + match[1:]
	})
	s = reference.ReplaceAllString(s, "&"+gap+"$1") // &#64; is an @ too
	s = closing.ReplaceAllString(s, "${1}"+gap+"$2")
	s = tagStart.ReplaceAllStringFunc(s, func(tag string) string {
		if strings.HasSuffix(tag, ">") {
			return tag // a link
		}
		return "<" + gap + tag[1:]
	})
	s = strings.ReplaceAll(s, "[^", "["+gap+"^") // in a footnote, indented text is not code
	s = slashLine.ReplaceAllString(s, "${1}"+gap+"$2")
	return taskBox.ReplaceAllStringFunc(s, drawnBox)
}

// drawnBox replaces the box that ends the start of a line with a picture of one.
func drawnBox(line string) string {
	markers, box, _ := strings.Cut(line, "[")
	switch strings.ToLower(box) {
	case "x]":
		return markers + "☑"
	case " ]":
		return markers + "☐"
	default:
		return markers + "[" + gap + box // may be a link, which this keeps whole
	}
}

// withoutMarkers applies to code too, since markers are sought in the raw text.
func withoutMarkers(s string) string { return ourMarker.ReplaceAllString(s, "<"+gap+"$1") }
