package laptop

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/api/wire"
	"github.com/reprise-bot/reprise/internal/clone"
	"github.com/reprise-bot/reprise/resume"
)

// A clone has one index folder, to which its worktrees link. Each has its own page.
const (
	indexDir  = "index"
	indexFile = "tasks.json"
	indexPage = "index.md"
)

// index lists a board's active tasks: those that have a branch and are not done.
type index struct {
	Board string       `json:"board"`
	Tasks []indexEntry `json:"tasks"`
}

type indexEntry struct {
	ID     string        `json:"id"`
	Name   string        `json:"name"`
	Title  string        `json:"title"`
	Slug   string        `json:"slug"`
	Branch string        `json:"branch"`
	Column resume.Column `json:"column"`

	pullBranch string
}

func entryOf(t wire.Task) indexEntry {
	return indexEntry{ID: t.ID, Name: t.Name, Title: t.Title, Slug: t.Slug, Branch: t.Branch, Column: t.Column, pullBranch: t.PullBranch}
}

func (m *Machine) refreshIndex(ctx context.Context, c *checkout, board wire.Board) (index, error) {
	tasks, err := m.Server.Tasks(ctx, board.ID, "")
	if err != nil {
		return index{}, err
	}
	fresh := index{Board: board.Name, Tasks: []indexEntry{}}
	for _, task := range tasks {
		if task.Branch != "" && task.Column != resume.Done {
			fresh.Tasks = append(fresh.Tasks, entryOf(task))
		}
	}
	data, err := json.MarshalIndent(fresh, "", "  ")
	if err != nil {
		return index{}, err
	}
	dir := filepath.Join(c.MainDir, localDir, indexDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return index{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, indexFile), append(data, '\n'), 0o600); err != nil {
		return index{}, err
	}
	return fresh, fresh.writePage(ctx, c, c.MainDir)
}

// writePage renders the index as seen from the working tree at dir.
func (x index) writePage(ctx context.Context, c *checkout, dir string) error {
	worktrees, err := c.Worktrees(ctx)
	if err != nil {
		return err
	}
	var page strings.Builder
	fmt.Fprintf(&page, "# Active tasks of %s\n\n| Task | Title | Column | Branch | Worktree |\n|---|---|---|---|---|\n", cell(x.Board))
	for _, task := range x.Tasks {
		var place string
		if i := slices.IndexFunc(worktrees, task.isIn); i >= 0 {
			if place = cell(worktrees[i].Path); worktrees[i].Path == dir {
				place = "this one"
			}
		}
		fmt.Fprintf(&page, "| %s | %s | %s | %s | %s |\n", cell(task.Name), cell(task.Title), cell(string(task.Column)), cell(task.Branch), place)
	}
	return os.WriteFile(filepath.Join(dir, localDir, indexPage), []byte(page.String()), 0o600)
}

func (e indexEntry) isIn(w clone.Worktree) bool { return w.IsFor(e.Branch) }

// cell keeps anyone's text as text in a Markdown table.
func cell(text string) string {
	escape := strings.NewReplacer(`\`, `\\`, `|`, `\|`, `<`, `\<`, `[`, `\[`, "`", "\\`", `*`, `\*`)
	return escape.Replace(oneLine(text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(agent.Printable(text)), " ") }
