package thread

import (
	"path"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/internal/github"
	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/internal/redact"
	"github.com/reprise-bot/reprise/internal/sandbox"
)

// plain masks secrets, session refs and the folders that agents work in. It
// comes before defanging and cutting, either of which could split a secret.
func (v View) plain(text string) string {
	text = v.Redactor.String(text)
	for _, session := range v.Task.Sessions {
		text = withoutFolder(text, session.WorkingDir, "", "[working folder]")
	}
	text = withoutFolder(text, sandbox.FixedDir, "", "[working folder]")
	text = withoutFolder(text, v.DataDir, "[data folder]/", "[data folder]")
	for _, session := range v.Task.Sessions {
		if len(session.Ref) >= redact.MinLength {
			text = strings.ReplaceAll(text, session.Ref, "[session]")
		}
	}
	return text
}

// withoutFolder replaces an absolute folder, by prefix where a path goes on
// below it and by name where it stands alone.
func withoutFolder(text, folder, prefix, name string) string {
	folder = path.Clean(folder)
	if len(folder) <= len("/") || !strings.Contains(text, folder) {
		return text
	}
	start := `(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(folder, ""))
	text = regexp.MustCompile(start+`/([\w.])`).ReplaceAllString(text, "${1}"+prefix+"${2}")
	return regexp.MustCompile(start+`($|[^\w-])`).ReplaceAllString(text, "${1}"+name+"${2}")
}

// prose makes untrusted Markdown safe.
func (v View) prose(text string) string {
	// Defanging is costly, and no comment has room for more.
	return markdown.Defang(markdown.Shorten(v.plain(text), github.MaxBodyLength), v.Names.Handle, v.Names.AppSlug)
}

var lineBreak = regexp.MustCompile(`\r\n?|\n`)

// quotation quotes first and defangs second, since quoting can change what is code.
func (v View) quotation(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	lines := lineBreak.Split(strings.TrimRight(v.plain(text), " \t\r\n"), -1)
	for i, line := range lines {
		lines[i] = joined(" ", ">", line)
	}
	return markdown.Defang(strings.Join(lines, "\n"), v.Names.Handle, v.Names.AppSlug)
}

// maxLineLength bounds, in characters, untrusted text that is part of a line.
const maxLineLength = 1000

// line makes untrusted text safe as part of one line.
func (v View) line(text string) string { return v.inLine(text, markdown.Inline) }

// label is line for an option's text, which may have simple markup.
func (v View) label(text string) string { return v.inLine(text, markdown.Label) }

func (v View) inLine(text string, render func(string) string) string {
	text = markdown.Shorten(v.plain(text), maxLineLength)
	if line := render(text); !v.addressesUs(line) {
		return line
	}
	return markdown.Code(text)
}
