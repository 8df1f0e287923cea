package resume

import (
	"regexp"
	"strings"
)

// maxEmailLine is the longest line that can be a mail program's own.
const maxEmailLine = 400

// What mail programs put between a reply and the message that it answers.
// GitHub rewrites addresses as ***@***.***, which gives them away in any language.
var (
	emailAttribution = regexp.MustCompile(`^On .*\d:\d\d.* wrote:$|^(?:On|Am|Le|El|Il|Em|Op) .*\d.*<\S+@\S+>.*:$|^[^@]*\d[^@]*\*\*\*@\*\*\*\.\*\*\*[^@]{0,30}[:：]$`)
	emailSender      = regexp.MustCompile(`(?i)^\**(?:from|von|de|da|van|från|fra|od|от|发件人|差出人) ?[:：]`)
	emailHeader      = regexp.MustCompile(`(?i)^\**(?:sent|date|subject|gesendet|datum|envoyé|enviado|inviato|verzonden|skickat|sendt|отправлено|发送时间|送信日時)(?: el)? ?[:：]`)
	emailDivider     = regexp.MustCompile(`(?i)^(?:-{2,} ?(?:original|forwarded|replied) message ?-{2,}$|(?:— ?)?reply to this email directly|you are receiving this because you)`)
	emailFiller      = regexp.MustCompile(`^(?:_{5,}|-{5,}|—|Sent from my [\w ]{1,24}|Get Outlook for \w+.*)$`)
)

type emailLine struct {
	textSpan
	words string // trimmed; empty where a mail program cannot have written it
	role  byteRole
}

// markEmailQuotes marks the parts of an email reply that its author did not
// write. Unlike Markdown's quotes, they often have no ">".
func (t markedText) markEmailQuotes() {
	lines := t.emailLines()
	for i, line := range lines {
		if line.words == "" {
			continue
		}
		length := attributionLength(lines[i:])
		if length > 0 && i+length < len(lines) && lines[i+length].role&roleQuoted != 0 {
			// The quote is marked as one, and the author may go on below it.
			t.mark(textSpan{fillerStart(lines, i), lines[i+length-1].end}, roleQuoted)
			continue
		}
		signature := t.text[line.start:line.end] == "-- \n"
		if length > 0 || signature || emailDivider.MatchString(line.words) || startsHeaders(lines[i:]) {
			t.mark(textSpan{fillerStart(lines, i), len(t.text)}, roleQuoted)
			return
		}
	}
}

// emailLines returns the lines that are not blank.
func (t markedText) emailLines() []emailLine {
	var lines []emailLine
	at := 0
	for text := range strings.Lines(t.text) {
		line := emailLine{textSpan: textSpan{at, at + len(text)}}
		at = line.end
		words := strings.TrimSpace(text)
		if words == "" {
			continue
		}
		line.role = t.roles[line.start+strings.Index(text, words)]
		if line.role&^roleProse == 0 && len(words) <= maxEmailLine {
			line.words = words
		}
		lines = append(lines, line)
	}
	return lines
}

// attributionLength returns how many of the first lines say "On that day, she
// wrote:". Mail programs wrap it, so there may be two.
func attributionLength(lines []emailLine) int {
	isAttribution := func(s string) bool {
		return (strings.HasSuffix(s, ":") || strings.HasSuffix(s, "：")) && emailAttribution.MatchString(s)
	}
	first := lines[0].words
	if isAttribution(first) {
		return 1
	}
	if len(lines) > 1 && lines[1].start == lines[0].end && lines[1].words != "" &&
		!isAttribution(lines[1].words) && isAttribution(first+" "+lines[1].words) {
		return 2
	}
	return 0
}

// startsHeaders recognises Outlook's block of From, Sent, To and Subject.
func startsHeaders(lines []emailLine) bool {
	if !emailSender.MatchString(lines[0].words) {
		return false
	}
	for _, line := range lines[1:min(len(lines), 4)] {
		if emailHeader.MatchString(line.words) {
			return true
		}
	}
	return false
}

// fillerStart returns where line i begins, taking in the rules and the phone's
// advertisement above it.
func fillerStart(lines []emailLine, i int) int {
	for i > 0 && lines[i-1].words != "" && emailFiller.MatchString(lines[i-1].words) {
		i--
	}
	return lines[i].start
}
