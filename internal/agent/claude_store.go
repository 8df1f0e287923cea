package agent

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"strings"
)

func (claude) sessionFiles(store *os.Root, w workspace) []sessionFile {
	var files []sessionFile
	for _, project := range subfolders(store, "projects") {
		files = append(files, filesAt(store, project, w.Ref+".jsonl")...)
		files = append(files, filesAt(store, project, w.Ref)...)
	}
	return files
}

func (claude) owns(ref, name string) bool {
	return name == ref+".jsonl" || strings.HasPrefix(name, ref+"/")
}

// claudeNameBytes is where Claude Code cuts a project's name, before adding a hash.
const claudeNameBytes = 200

var notAlphanumeric = regexp.MustCompile(`[^[:alnum:]]`)

func claudeProject(dir string) string {
	name := notAlphanumeric.ReplaceAllString(dir, "-")
	return path.Join("projects", name[:min(len(name), claudeNameBytes)])
}

func (claude) folderFor(_ *os.Root, w workspace, _ string) (string, error) {
	return claudeProject(w.realDir()), nil
}

func (claude) folderSessions(store *os.Root, w workspace) []Found {
	want := claudeProject(w.realDir())
	var sessions []Found
	for _, project := range subfolders(store, "projects") {
		if claudeProject(path.Base(project)) != want {
			continue
		}
		for _, file := range filesAt(store, project, ".") {
			if ref, ok := strings.CutSuffix(file.name, ".jsonl"); ok {
				sessions = append(sessions, Found{Ref: ref, At: file.modified})
			}
		}
	}
	return sessions
}

// recordedCost reads a session's running cost from its file; zero if it has none.
func (c claude) recordedCost(w workspace, ref string) (cost float64) {
	w.eachSessionLine(c, ref, func(line []byte) {
		var record struct {
			Cost float64 `json:"totalCostUSD"`
		}
		decode(line, &record)
		cost = cmp.Or(record.Cost, cost)
	})
	return cost
}
