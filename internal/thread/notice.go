package thread

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/resume"
)

// maxNoticeQuote bounds, in characters, how much of a question or failure a notice repeats.
const maxNoticeQuote = 1000

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

	// Slack pings only through <…>, but servers that take its format also ping a bare @name.
	bareMention = regexp.MustCompile(`\B@\b`)
)

// Notice renders a [resume.WriteNotice] in Slack's markup.
func (v View) Notice(w resume.Write) string {
	lines := []string{v.slackText(w.Text)}
	if quote := strings.TrimSpace(v.plain(w.Quote)); quote != "" {
		for _, line := range lineBreak.Split(markdown.Shorten(quote, maxNoticeQuote), -1) {
			lines = append(lines, joined(" ", ">", v.slackText(line)))
		}
	}
	return joined("\n", append(lines, v.noticeLink(w))...)
}

func (v View) slackText(text string) string {
	return bareMention.ReplaceAllString(slackEscapes.Replace(v.plain(text)), "@\u200b")
}

func (v View) noticeLink(w resume.Write) string {
	switch {
	case !v.Board.Local():
		return fmt.Sprintf("<%s%s/issues/%d|Open the thread>", v.WebURL, v.Board.Name, cmp.Or(w.Thread.Pull, v.Task.Number))
	case v.PublicURL == "":
		return "See " + v.cli("bot show")
	case w.Subject != "":
		return fmt.Sprintf("<%s/agents/questions/%s|Answer in the dashboard>", v.PublicURL, w.Subject)
	default:
		return fmt.Sprintf("<%s/|Open the dashboard>", v.PublicURL)
	}
}
