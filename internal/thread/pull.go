package thread

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reprise-bot/reprise/internal/markdown"
)

// maxTitleLength is GitHub's limit, in characters.
const maxTitleLength = 256

// Pull renders the pull request for the task's work, which is opened under key.
func (v View) Pull(key string) (title, body string) {
	task := v.Task
	title = strings.Join(strings.Fields(v.plain(cmp.Or(task.Brief.Title, task.Title))), " ")
	title = markdown.Shorten(cmp.Or(title, fmt.Sprintf("Work on #%d", task.Number)), maxTitleLength)
	link := fmt.Sprintf("Closes #%d", task.Number)
	if task.IsPull {
		link = fmt.Sprintf("This continues #%d, whose branch is in a fork.", task.Number)
	}
	return title, compose(key, "", v.prose(task.Work.Summary), v.restIn("bot logs"), link)
}
