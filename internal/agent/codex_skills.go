package agent

import (
	"io/fs"
	"os"
	"path"
	"strings"
)

// maxSkillsBytes bounds the search for a tree's skills, where links may loop, and the argument that names them.
const maxSkillsBytes = 64 << 10

// codexWithoutSkills returns the settings that keep Codex from the working tree's skills. Even with
// their list switched off, it would load one that anyone's text names as $skill, so each is disabled too.
func codexWithoutSkills(w workspace) []string {
	settings := []string{"skills.include_instructions=false", "features.skill_mcp_dependency_install=false"}
	tree, err := os.OpenRoot(w.HostDir)
	if err != nil {
		return settings
	}
	defer tree.Close()
	var disabled []string
	for folders, room := []string{".agents/skills", ".codex/skills"}, maxSkillsBytes; len(folders) > 0 && room > 0; folders = folders[1:] {
		if info, err := tree.Stat(folders[0]); err != nil || !info.IsDir() {
			continue
		}
		entries, _ := fs.ReadDir(tree.FS(), folders[0])
		for _, entry := range entries {
			name := path.Join(folders[0], entry.Name())
			setting := "{enabled=false,path=" + tomlString(path.Join(w.Dir, name)) + "}"
			if entry.Name() == "SKILL.md" {
				disabled, room = append(disabled, setting), room-len(setting)
			} else if !entry.Type().IsRegular() {
				folders, room = append(folders, name), room-1
			}
		}
	}
	return append(settings, "skills.config=["+strings.Join(disabled, ",")+"]")
}
