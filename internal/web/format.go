package web

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/resume"
)

// countCap is where counting stops. A count that reaches it is shown as "999+".
const countCap = 1000

func (s *server) functions() template.FuncMap {
	urls := assetURLs()
	return template.FuncMap{
		"asset":           func(name string) string { return urls[name] },
		"handle":          func() string { return s.Engine.Names().Handle },
		"markdown":        markdown.HTML,
		"label":           markdown.LabelHTML,
		"answer":          answerHTML,
		"issueMarkdown":   markdown.CommentHTML,
		"commentMarkdown": s.commentHTML,
		"byBot":           func(login string) bool { return strings.HasSuffix(login, "[bot]") },
		"ago":             func(t time.Time) string { return ago(s.Store.Now().Sub(t)) },
		"elapsed":         func(run resume.Run) string { return elapsed(run, s.Store.Now()) },
		"github":          func(board resume.Board) string { return s.Config.GitHub.WebURL + board.Name },
		"commentURL":      s.commentURL,
		"writeName":       writeName,
		"millis":          time.UnixMilli,
		"offset":          offset,
		"count":           count,
		"cost":            cost,
		"rowCost":         rowCost,
		"span":            span,
		"dollars":         dollars,
		"tokens":          tokens,
		"words":           words,
		"initial":         initial,
		"sentence":        sentence,
		"usage":           usage,
		"inc":             func(n int) int { return n + 1 },
	}
}

func (s *server) commentHTML(text string) template.HTML {
	if names := s.Engine.Names(); names.Read(text).Mention {
		return markdown.CommentHTML(text, names.Handle, names.AppSlug)
	}
	return markdown.CommentHTML(text)
}

// answerHTML shows an option as its button does, and free text as a comment.
func answerHTML(q resume.Question) template.HTML {
	if slices.ContainsFunc(q.Options, func(o resume.Option) bool { return o.Label == q.Answer() }) {
		return markdown.LabelHTML(q.Answer())
	}
	html := strings.TrimSpace(string(markdown.HTML(q.Answer())))
	if line, ok := strings.CutPrefix(html, "<p>"); ok && strings.Index(line, "</p>") == len(line)-len("</p>") {
		html = strings.TrimSuffix(line, "</p>") // a lone paragraph goes on from the words before it
	}
	return template.HTML(html)
}

func count(n int64) string {
	if n >= countCap {
		return strconv.Itoa(countCap-1) + "+"
	}
	return strconv.FormatInt(n, 10)
}

func ago(age time.Duration) string {
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%d days ago", int(age.Hours()/24))
	}
}

func elapsed(run resume.Run, now time.Time) string {
	if run.StartedAt.IsZero() {
		return "–"
	}
	if !run.EndedAt.IsZero() {
		now = run.EndedAt
	}
	return max(now.Sub(run.StartedAt), 0).Round(time.Second).String()
}

// offset is a step's time on the run's own clock, which needs no time zone.
func offset(start, at time.Time) string {
	seconds := max(int(at.Sub(start).Seconds()), 0)
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

// cost never shows as free what an agent has merely not priced or not reported.
func cost(used resume.Usage) string {
	switch {
	case used.CostUSD > 0:
		return dollars(used.CostUSD)
	case used != resume.Usage{}:
		return "No price"
	default:
		return "Not reported"
	}
}

func tokens(n int64) string {
	switch {
	case n < 1000:
		return strconv.FormatInt(n, 10)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// usage is all that a run has consumed, including what it has reported but not yet ended with.
func usage(run resume.Run) resume.Usage {
	if run.LeaseUntil.IsZero() {
		return run.Usage
	}
	return run.Usage.Plus(run.Progress.Usage)
}

// words turns a name of any string type, such as need_input, into "Need input".
func words(name any) string {
	text := strings.ReplaceAll(fmt.Sprint(name), "_", " ")
	if text == string(resume.Todo) {
		return "To do"
	}
	return sentence(text)
}

func sentence(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return initial(text) + text[size:]
}

func initial(text string) string {
	for _, first := range text {
		return string(unicode.ToUpper(first))
	}
	return ""
}
