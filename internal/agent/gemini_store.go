package agent

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Gemini keeps a session in tmp/<project>/chats/session-<minute>-<start of ref>.jsonl,
// and its subagents' files in chats/<ref>/. geminiMarker ties a project to its folder.
const geminiMarker = ".project_root"

type geminiHeader struct {
	SessionID string `json:"sessionId"`
	Kind      string `json:"kind"`
}

func (g gemini) sessionFiles(store *os.Root, w workspace) []sessionFile {
	var files []sessionFile
	for _, project := range subfolders(store, "tmp") {
		for _, file := range filesAt(store, path.Join(project, "chats"), ".") {
			if !g.owns(w.Ref, file.name) {
				continue
			}
			// A name holds only the start of a ref; a damaged file has no header.
			var header geminiHeader
			if path.Dir(file.name) == "." {
				readHeader(store, file.path, &header)
			}
			if header.SessionID == w.Ref || header.SessionID == "" {
				files = append(files, file)
			}
		}
	}
	return files
}

func (gemini) owns(ref, name string) bool {
	chat, _ := path.Match("session-*-"+ref[:8]+".json*", name)
	return chat || strings.HasPrefix(name, ref+"/")
}

func geminiProjects(store *os.Root) map[string]string {
	owners := map[string]string{}
	for _, project := range subfolders(store, "tmp") {
		eachLine(store, path.Join(project, geminiMarker), func(line []byte) bool {
			owners[project] = string(line)
			return false
		})
	}
	return owners
}

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// folderFor finds or claims the working folder's project, as Gemini would.
func (gemini) folderFor(store *os.Root, w workspace, _ string) (string, error) {
	if err := removeGeminiLinks(store, w); err != nil {
		return "", err
	}
	dir, owners := w.realDir(), geminiProjects(store)
	for project, owner := range owners {
		if owner == dir {
			return path.Join(project, "chats"), nil
		}
	}
	slug := strings.Trim(notSlug.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "-")
	first := path.Join("tmp", cmp.Or(slug, "project"))
	project := first
	for n := 1; owners[project] != ""; n++ {
		project = fmt.Sprintf("%s-%d", first, n)
	}
	return path.Join(project, "chats"), replaceFile(store, path.Join(project, geminiMarker), strings.NewReader(dir), 0o600)
}

func (gemini) folderSessions(store *os.Root, w workspace) []Found {
	var sessions []Found
	for project, owner := range geminiProjects(store) {
		if owner != w.realDir() {
			continue
		}
		for _, file := range filesAt(store, path.Join(project, "chats"), ".") {
			var header geminiHeader
			if readHeader(store, file.path, &header); header.Kind != "subagent" && path.Dir(file.name) == "." {
				sessions = append(sessions, Found{Ref: header.SessionID, At: file.modified})
			}
		}
	}
	return sessions
}

// recordedUsage adds up the model's answers in a session's files since a time.
func (g gemini) recordedUsage(w workspace, ref string, since time.Time) (usage Usage) {
	var counted string // an answer is written again each time that it grows
	w.eachSessionLine(g, ref, func(line []byte) {
		var answer struct {
			ID     string    `json:"id"`
			At     time.Time `json:"timestamp"`
			Tokens struct {
				Input  int64 `json:"input"`
				Cached int64 `json:"cached"`
				Total  int64 `json:"total"`
			} `json:"tokens"`
		}
		decode(line, &answer)
		if t := answer.Tokens; t.Total > 0 && answer.ID != counted && answer.At.After(since) {
			counted = answer.ID
			usage = usage.plus(Usage{InputTokens: t.Input - t.Cached, CachedTokens: t.Cached, OutputTokens: t.Total - t.Input})
		}
	})
	return usage
}
