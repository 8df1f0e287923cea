package resume

import (
	"strings"
	"unicode"
)

// Names are the words by which people address the bot.
type Names struct {
	Handle  string // mentioned as @Handle, commanded as /Handle
	AppSlug string // the GitHub App's own name, which works as a mention too

	NeedInputLabel string
	WorkingLabel   string
	ReviewLabel    string
	StartLabel     string
}

// DefaultNames returns the names in use until the operator chooses others.
func DefaultNames() Names {
	return Names{
		Handle:         "agent",
		NeedInputLabel: "need-input",
		WorkingLabel:   "agent:working",
		ReviewLabel:    "agent:review",
		StartLabel:     "agent",
	}
}

// Message is what a comment says to the bot.
type Message struct {
	Mention bool
	// Text is the author's own words, fit to be used as an answer: without
	// quotes, email tail, HTML comments and a leading or trailing mention.
	Text     string
	Commands []Command
}

// Addressed reports whether the comment has a mention or a command.
func (m Message) Addressed() bool { return m.Mention || len(m.Commands) > 0 }

// Read finds the mentions and slash commands that a reader would see in the
// author's own words: not in code, a quote, a link, an HTML comment or the tail
// of an email reply. A comment that has neither gives the zero Message.
func (n Names) Read(body string) Message {
	if !n.occurIn(body) {
		return Message{}
	}
	words := markUp(body).ownWords()
	mentions, found := n.mentionsIn(words), n.commandsIn(words)
	if len(mentions) == 0 && len(found) == 0 {
		return Message{}
	}
	return Message{Mention: len(mentions) > 0, Text: withoutAddress(words.text, mentions), Commands: found}
}

// occurIn spares most comments the Markdown parser.
func (n Names) occurIn(body string) bool {
	for _, sigil := range []string{"@", "/"} {
		for _, rest, ok := strings.Cut(body, sigil); ok; _, rest, ok = strings.Cut(rest, sigil) {
			if startsWithName(rest, n.Handle) || startsWithName(rest, n.AppSlug) {
				return true
			}
		}
	}
	return false
}

// textSpan is the bytes from start up to end.
type textSpan struct{ start, end int }

func (n Names) mentionsIn(words markedText) []textSpan {
	var mentions []textSpan
	for i := range len(words.text) {
		if words.proseAt(i) != '@' || !mayPrecedeMention(words.proseAt(i-1)) {
			continue
		}
		for _, name := range []string{n.Handle, n.AppSlug} {
			end := i + len("@") + len(name)
			if !startsWithName(words.text[i+1:], name) || nameGoesOn(words.proseAt(end), words.proseAt(end+1)) {
				continue
			}
			if startsWithName(words.text[end:], "[bot]") {
				end += len("[bot]")
			}
			mentions = append(mentions, textSpan{i, end})
			break
		}
	}
	return mentions
}

func startsWithName(s, name string) bool {
	return name != "" && len(s) >= len(name) && strings.EqualFold(s[:len(name)], name)
}

// mayPrecedeMention rules out email addresses, paths and an escaped sign.
func mayPrecedeMention(c byte) bool { return !isWordByte(c) && c != '/' && c != '\\' }

// nameGoesOn reports whether the two bytes after a name make it part of a
// longer name, a team or a domain.
func nameGoesOn(next, afterNext byte) bool {
	return isWordByte(next) || next == '-' || next == '/' || next == '.' && isWordByte(afterNext)
}

// isWordByte knows ASCII alone, as GitHub does: scripts without spaces run
// straight into a mention.
func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

// withoutAddress drops the mentions that open and close a text. One inside a
// sentence stays, since the sentence needs it.
func withoutAddress(text string, mentions []textSpan) string {
	start, end := 0, len(text)
	for len(mentions) > 0 {
		first := withEmphasis(text, mentions[0])
		rest := text[first.end:]
		possessive := strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, "’")
		if first.start < start || strings.TrimSpace(text[start:first.start]) != "" || possessive {
			break
		}
		start = len(text) - len(strings.TrimLeft(withoutSeparator(rest), " \t"))
		mentions = mentions[1:]
	}
	if len(mentions) > 0 {
		last := withEmphasis(text, mentions[len(mentions)-1])
		if last.start >= start && strings.Trim(text[last.end:], " \t\n.!") == "" {
			end = start + len(strings.TrimRight(text[start:last.start], " \t,"))
		}
	}
	return trimText(text[start:end])
}

// withEmphasis widens a mention over the bold or italic marks around it.
func withEmphasis(text string, s textSpan) textSpan {
	for s.start > 0 && s.end < len(text) && text[s.start-1] == text[s.end] && strings.IndexByte("*_", text[s.end]) >= 0 {
		s.start--
		s.end++
	}
	return s
}

// withoutSeparator drops the punctuation that sets an address off from what
// follows, but not the first sign of "-1" or ".env".
func withoutSeparator(s string) string {
	s = strings.TrimLeft(s, ",:;!，：")
	rest := strings.TrimLeft(strings.TrimLeft(s, " \t"), ",:.-–—")
	if rest == "" || strings.TrimLeftFunc(rest, unicode.IsSpace) != rest {
		return rest
	}
	return s
}
