package runner

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/engine"
	"github.com/reprise-bot/reprise/resume"
)

// The script plays Claude Code before a model that takes no pictures.
func TestARefusedPictureIsNamedAndLeavesNoTraceInTheSession(t *testing.T) {
	w := newWorld(t, nil, func(w *world) {
		w.config.DefaultAgent = "claude"
		w.config.Agents["claude"] = config.Agent{Name: "claude", Kind: "claude", Program: w.script, Env: []string{"SHARED"}}
	})
	check(os.WriteFile(w.script, []byte(`#!/bin/sh
for ref; do :; done
session=$HOME/.claude/projects/any/$ref.jsonl
ls $HOME/.claude/projects/*/$ref.jsonl >/dev/null 2>&1 && session=$(ls $HOME/.claude/projects/*/$ref.jsonl)
mkdir -p "${session%/*}"; cat >>"$session"; cp "$session" $SHARED/session
echo '{"type":"system","subtype":"init","session_id":"'$ref'"}'
grep -q base64 "$session" && echo '{"type":"result","is_error":true,"result":"Could not process image"}' && exit 1
echo '{"type":"result","result":"Done."}'
`), 0o700))
	var data bytes.Buffer
	check(png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))))
	for _, command := range []string{"start", "resume"} {
		link := w.repo.Attach(data.Bytes())
		_, _, err := w.engine.Comment(t.Context(), w.taskID, engine.NewComment{By: operator, Body: "before-" + command + " " + link})
		check(err)
		w.request(command)
		run := w.begin(t.Context())()
		w.ended(run, resume.Completed)
		contains(t, "the notes", run.Notes, link+": the model does not take it")
	}
	contains(t, "the session", string(must(os.ReadFile(filepath.Join(w.shared, "session")))), "before-start", "before-resume", "could not be read")
}
