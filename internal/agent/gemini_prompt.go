package agent

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// geminiReference is what Gemini may take for a file's name, unless a backslash comes first.
var geminiReference = regexp.MustCompile(`\\?@[^\s,;!?()\[\]{}]+`)

const geminiEscapeNote = "\nA backslash was put before each @ that is followed by a file's name. Its author did not write it.\n"

// withoutFileReferences escapes each @word that names something in the working
// folder. One is enough for Gemini to attach that file or whole folder, and to
// respace every other @word in the prompt, in code too. No setting stops it.
func withoutFileReferences(prompt string, w workspace) string {
	escaped := geminiReference.ReplaceAllStringFunc(prompt, func(word string) string {
		name, live := strings.CutPrefix(strings.TrimSuffix(word, "."), "@")
		name = strings.TrimPrefix(name, w.Dir+"/")
		if !live || !filepath.IsLocal(name) {
			return word
		}
		if _, err := os.Lstat(filepath.Join(w.HostDir, name)); err != nil {
			return word
		}
		return `\` + word
	})
	if escaped == prompt {
		return prompt
	}
	return escaped + geminiEscapeNote
}
