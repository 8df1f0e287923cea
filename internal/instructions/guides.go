package instructions

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/clip"
)

const (
	sharedName = "AGENTS.md"
	// maxImportDepth is Claude Code's and Gemini's.
	maxImportDepth = 5
	// topBudget bounds the top folder's instructions with their imports, which every request to the model carries.
	topBudget = 128 << 10
	// nestedBudget is how much of the subfolders' instructions the root file holds. It points to the rest.
	nestedBudget = 24 << 10
)

var guideNames = []string{sharedName, "CLAUDE.md", "GEMINI.md"}

// seenTexts keeps out a file that is a link to, a copy of or an import of one that was given already.
type seenTexts map[string]bool

func (s seenTexts) isNew(text string) bool {
	known := s[text]
	s[text] = true
	return !known && text != ""
}

// guides returns the root file's share of AGENTS.md and its kin.
func (c *collector) guides(ctx context.Context) (string, error) {
	found, err := c.from.Named(ctx, guideNames...)
	if err != nil {
		return "", err
	}
	folders := map[string]bool{}
	for _, name := range found {
		// Tools' folders hold skills, which have such files for their own ends.
		if dir := path.Dir(name); !strings.HasPrefix(dir, ".") && !strings.Contains(dir, "/.") || dir == ".github" {
			folders[dir] = true
		}
	}
	seen := seenTexts{}
	top := c.guide(".", seen)
	if len(top) > topBudget {
		top = clip.Head(top, topBudget)
		c.leftOut = append(c.leftOut, fmt.Sprintf("The agent was given only the first %d KiB of %s and what goes with it.", topBudget>>10, sharedName))
	}
	parts, room := []string{top}, nestedBudget
	var pointers []string
	for i, dir := range slices.Sorted(maps.Keys(folders)) {
		text := c.guide(dir, maps.Clone(seen))
		if text == "" {
			continue
		}
		text = fmt.Sprintf("# For work under %s/\n\n%s", dir, text)
		name := fmt.Sprintf("folder-%d.md", i+1)
		switch {
		case c.layout.Rules != "":
			scope := fmt.Sprintf("---\npaths: [%q]\n---\n", globSigns.ReplaceAllString(dir, "?")+"/**")
			c.files[path.Join(c.layout.Rules, "reprise", name)] = file{data: []byte(scope + text)}
		case len(text) <= room:
			parts, room = append(parts, text), room-len(text)
		default:
			c.files[path.Join(spareFolder, name)] = file{data: []byte(text)}
			pointers = append(pointers, fmt.Sprintf("- Before you work under %s/, read %s.", dir, path.Join(c.home, spareFolder, name)))
		}
	}
	if len(pointers) > 0 {
		parts = append(parts, "# Other folders", strings.Join(pointers, "\n"))
	}
	return joinParagraphs(parts...), nil
}

var globSigns = regexp.MustCompile(`[][{}()*!#,\\]`)

// guide returns a folder's AGENTS.md and the program's own file. Without either, it takes another program's.
func (c *collector) guide(dir string, seen seenTexts) string {
	var texts []string
	exists := false
	take := func(name string) {
		data, ok := c.read(path.Join(dir, name))
		if text := strings.TrimSpace(cleanText(data)); seen.isNew(text) {
			texts = append(texts, c.withImports(path.Join(dir, name), text, seen))
		}
		exists = exists || ok
	}
	take(sharedName)
	if own := c.layout.OwnName; own != "" {
		take(own)
		take(path.Join(c.layout.OwnFolder, own))
	}
	for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"} {
		if !exists {
			take(name)
		}
	}
	return joinParagraphs(texts...)
}

// importOrCode finds @path after a space, and passes over code.
var importOrCode = regexp.MustCompile("(?sm)^ *```.*?^ *```|^ *~~~.*?^ *~~~|`[^`\n]+`|(?:^|[ \t])@(?:\\\\ |\\S)+")

// withImports appends the files that text imports with @path, since not every program
// would, and none from the default branch. What names no file there stays as it is.
func (c *collector) withImports(name, text string, seen seenTexts) string {
	return c.expand(name, text, seen, maxImportDepth)
}

func (c *collector) expand(name, text string, seen seenTexts, depth int) string {
	var imported []string
	text = importOrCode.ReplaceAllStringFunc(text, func(match string) string {
		space, word, _ := strings.Cut(match, "@")
		if strings.TrimSpace(space) != "" || depth == 0 || path.IsAbs(word) {
			return match
		}
		written := strings.TrimRight(word, ".,;:!?)")
		target, _, _ := strings.Cut(strings.ReplaceAll(written, `\ `, " "), "#")
		target = path.Join(path.Dir(name), target)
		data, ok := c.read(target)
		if !ok || slices.Contains(data, 0) {
			return match
		}
		if content := strings.TrimSpace(cleanText(data)); seen.isNew(content) {
			if path.Ext(target) == ".md" {
				content = c.expand(target, content, seen, depth-1)
			}
			imported = append(imported, "Contents of "+target+":", content)
		}
		return space + "`" + target + "`" + word[len(written):]
	})
	return joinParagraphs(append([]string{text}, imported...)...)
}
