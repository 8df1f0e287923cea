package workplace

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/clip"
)

const (
	maxSubjectBytes = 100
	maxBodyBytes    = 4 << 10
)

// commitMessage is a title over the agent's account of its work.
func commitMessage(title, taskName, summary string) string {
	subject := cmp.Or(strings.Join(strings.Fields(title), " "), "Work on "+taskName)
	message := clip.Head(subject, maxSubjectBytes) + "\n\n" + clip.Head(strings.TrimSpace(summary), maxBodyBytes)
	return inert(strings.TrimSpace(message)) + "\n"
}

// inert keeps a stranger's title or an agent's words from acting in a commit
// message, where GitHub would ping people, close issues or skip the checks.
func inert(message string) string {
	return liveInCommit.ReplaceAllStringFunc(strings.ReplaceAll(message, "\x00", ""), func(match string) string {
		return match[:len(match)-1] + "\u2060" + match[len(match)-1:]
	})
}

// inertButScope is inert for an agent's own subject. It keeps a package as the scope, as in
// "fix(@acme/web): …", since hooks and checks compare that with a list.
func inertButScope(message string) string {
	scope := packageScope.FindString(message)
	return scope + inert(message[len(scope):])
}

var packageScope = regexp.MustCompile(`^\w+\(@[\w-]+/[\w.-]+\)`)

var liveInCommit = regexp.MustCompile(`(?i)\B@\w|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b:?\s+(?:[\w./-]*#\d|gh-\d|https?:)|` +
	`\[(?:skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]|skip-checks:`)

const (
	subjectWidth    = 72
	minSubjectWords = 3 // fewer are a greeting or a heading: "Done.", "## Summary"
)

var (
	sentence    = regexp.MustCompile(`(?m)\S.*?(?:[.!]\s|$)`)
	trailerLine = regexp.MustCompile(`(?im)^[a-z-]+-by: .*\n?`)
)

// headline makes a subject of an account's first sentence that says something. The body is
// the rest, or all of it if the subject is cut or is not the beginning.
func headline(account string) (subject, body string) {
	account = strings.TrimSpace(account)
	bare := func(text string) string { return strings.Trim(text, "#*_-.!: \r\n") }
	sentences := sentence.FindAllString(account, 5)
	if len(sentences) == 0 {
		return "", ""
	}
	i := max(0, slices.IndexFunc(sentences, func(s string) bool { return len(strings.Fields(bare(s))) >= minSubjectWords }))
	subject, body = bare(sentences[i]), strings.TrimPrefix(account, sentences[i])
	if len(subject) > subjectWidth {
		subject, body = strings.ToValidUTF8(subject[:subjectWidth], ""), account
		if space := strings.LastIndexByte(subject, ' '); space > 0 {
			subject = subject[:space]
		}
	}
	return subject, body
}

// splitMessage leaves out a commit message's trailers.
func splitMessage(message string) (subject, body string) {
	subject, body, _ = strings.Cut(message, "\n")
	return strings.TrimSpace(subject), strings.TrimSpace(trailerLine.ReplaceAllString(body, ""))
}
