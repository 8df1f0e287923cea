package workplace

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/internal/clip"
)

const (
	maxSubjectBytes = 100
	maxBodyBytes    = 4 << 10
)

// commitMessage is the task's title over the agent's account of its work.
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

var liveInCommit = regexp.MustCompile(`(?i)\B@\w|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b:?\s+(?:[\w./-]*#\d|gh-\d|https?:)|` +
	`\[(?:skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]|skip-checks:`)
