package instructions

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reprise-bot/reprise/internal/clip"
)

const (
	skillFile = "SKILL.md"
	// maxDescriptionBytes is the skill format's own limit.
	maxDescriptionBytes = 1024
)

// All programs read one format of skill, so each gets those written for the others.
var skillFolders = []string{".agents/skills", ".claude/skills", ".codex/skills", ".gemini/skills", ".opencode/skills", ".opencode/skill", ".github/skills"}

// skills copies the repository's skills, and returns a list of them if the program will not find them itself.
func (c *collector) skills() string {
	folders := skillFolders
	if c.layout.OwnFolder != "" {
		own := path.Join(c.layout.OwnFolder, "skills")
		folders = append([]string{own}, slices.DeleteFunc(slices.Clone(folders), func(dir string) bool { return dir == own })...)
	}
	var list []string
	for _, folder := range folders {
		for _, skill := range c.list(folder) {
			from, to := path.Join(folder, skill.Name), path.Join(cmp.Or(c.layout.Skills, path.Join(spareFolder, "skills")), skill.Name)
			main := path.Join(to, skillFile)
			if _, taken := c.files[main]; taken {
				continue
			}
			if description, ok := c.copySkill(from, to); ok {
				list = append(list, fmt.Sprintf("- %s: %s (%s)", skill.Name, description, path.Join(c.home, main)))
			}
		}
	}
	if len(list) == 0 || c.layout.Skills != "" {
		return ""
	}
	return joinParagraphs("# Skills", "When one of these fits what you are doing, read its file first and follow it. Paths in a skill are relative to its folder.",
		strings.Join(list, "\n"))
}

func (c *collector) copySkill(from, to string) (description string, isSkill bool) {
	data, ok := c.read(path.Join(from, skillFile))
	if !ok {
		return "", false
	}
	text := withoutPrograms(cleanText(data))
	c.files[path.Join(to, skillFile)] = file{data: []byte(text)}
	c.walk(from, "", func(name string, executable bool) {
		if name == skillFile {
			return
		}
		if data, ok := c.read(path.Join(from, name)); ok {
			c.files[path.Join(to, name)] = file{data, executable}
		}
	})
	return clip.Head(strings.Join(strings.Fields(describe(text)), " "), maxDescriptionBytes), true
}

// Front matter is read by lines, since the programs take much that is not YAML, such as a colon in a description.
var (
	frontMatter      = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n.*?\n---`)
	programFields    = field(`hooks|mcpServers|mcp_servers`)
	descriptionField = field(`description`)
)

// field matches one of the keys with its whole value.
func field(keys string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^["']?(?:` + keys + `)["']?[ \t]*:(.*\n(?:(?:[ \t#].*|- .*|)\n)*)`)
}

// withoutPrograms takes hooks and MCP servers out of a definition. They would run the working tree's code unasked.
func withoutPrograms(text string) string {
	header := frontMatter.FindString(text)
	return programFields.ReplaceAllString(header, "") + text[len(header):]
}

func describe(skill string) string {
	match := descriptionField.FindStringSubmatch(frontMatter.FindString(skill))
	if match == nil {
		return ""
	}
	var parsed struct{ Description string }
	if yaml.Unmarshal([]byte(match[0]), &parsed) != nil {
		return match[1]
	}
	return parsed.Description
}
