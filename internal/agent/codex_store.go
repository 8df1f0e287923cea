package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"regexp"
	"slices"
)

// recordedTotals reads a session's usage from its file; zero if it has none.
func (c codex) recordedTotals(w workspace, ref string) (totals Usage) {
	w.eachSessionLine(c, ref, func(line []byte) {
		var record struct {
			Payload struct {
				Info struct {
					Total codexUsage `json:"total_token_usage"`
				} `json:"info"`
			} `json:"payload"`
		}
		decode(line, &record)
		totals = cmp.Or(record.Payload.Info.Total.usage(), totals)
	})
	return totals
}

var rolloutName = regexp.MustCompile(`^rollout-(\d{4})-(\d\d)-(\d\d)T\d\d-\d\d-\d\d-([[:xdigit:]-]{36})\.jsonl(\.zst)?$`)

func rollouts(store *os.Root) []sessionFile {
	files := filesAt(store, "sessions", ".")
	for i := range files {
		files[i].name = path.Base(files[i].name)
	}
	return files
}

func (c codex) sessionFiles(store *os.Root, w workspace) []sessionFile {
	return slices.DeleteFunc(rollouts(store), func(f sessionFile) bool { return !c.owns(w.Ref, f.name) })
}

func (codex) owns(ref, name string) bool {
	match := rolloutName.FindStringSubmatch(name)
	return match != nil && match[4] == ref
}

func (codex) folderFor(_ *os.Root, _ workspace, name string) (string, error) {
	date := rolloutName.FindStringSubmatch(name)[1:4]
	return path.Join("sessions", path.Join(date...)), nil
}

// folderSessions goes by each session's last turn, since a session can move.
// That means reading whole files, so it stops at the newest that matches.
func (codex) folderSessions(store *os.Root, w workspace) []Found {
	files := rollouts(store)
	slices.SortFunc(files, func(a, b sessionFile) int { return b.modified.Compare(a.modified) })
	for _, file := range files {
		name := rolloutName.FindStringSubmatch(file.name)
		if name == nil {
			continue
		}
		var dir string
		eachLine(store, file.path, func(line []byte) bool {
			var record struct {
				Payload struct {
					Dir    string `json:"cwd"`
					Source struct {
						Subagent json.RawMessage `json:"subagent"`
					} `json:"source"`
				} `json:"payload"`
				Type string `json:"type"`
			}
			decode(line, &record)
			if record.Payload.Source.Subagent != nil {
				return false
			}
			if record.Type == "session_meta" || record.Type == "turn_context" {
				dir = record.Payload.Dir
			}
			return true
		})
		if dir == w.Dir || dir == w.realDir() {
			return []Found{{Ref: name[4], At: file.modified}}
		}
	}
	return nil
}
