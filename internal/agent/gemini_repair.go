package agent

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// Gemini CLI records a tool's result twice: with its call, and as a message.
// A resume sends both, which the API refuses, and records the first as one more
// message, whose id ends in geminiCopySuffix.
const geminiCopySuffix = "_response"

type geminiMessage struct {
	ID      string `json:"id"`
	Content []struct {
		Result struct {
			CallID string `json:"id"`
		} `json:"functionResponse"`
	} `json:"content"`
}

func (m geminiMessage) isCopy() bool { return strings.HasSuffix(m.ID, geminiCopySuffix) }

func (m geminiMessage) callIDs() (ids []string) {
	for _, part := range m.Content {
		if part.Result.CallID != "" {
			ids = append(ids, part.Result.CallID)
		}
	}
	return ids
}

// geminiResults holds the calls whose result some message has, and says whether that is the original.
type geminiResults map[string]bool

// dropRepeatedResults leaves each tool result in the session once.
func (g gemini) dropRepeatedResults(w workspace) error {
	store, err := w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	for _, file := range g.sessionFiles(store, w) {
		if path.Dir(file.name) != "." {
			continue
		}
		results := geminiResults{}
		if err := eachWholeLine(store, file.path, results.learn); err != nil {
			return err
		}
		if len(results) > 0 {
			if err := rewriteLines(store, file.path, results.cleanRecord); err != nil {
				return err
			}
		}
	}
	return nil
}

// learn reads a record, which is a message or sets the whole list of them.
func (r geminiResults) learn(line []byte) error {
	var record struct {
		geminiMessage
		Set struct {
			Messages []geminiMessage `json:"messages"`
		} `json:"$set"`
	}
	decode(line, &record)
	for _, message := range append(record.Set.Messages, record.geminiMessage) {
		for _, id := range message.callIDs() {
			r[id] = r[id] || !message.isCopy()
		}
	}
	return nil
}

func (r geminiResults) cleanRecord(record []byte) []byte {
	return withField(r.cleanMessage(record), "$set", func(set json.RawMessage) json.RawMessage {
		return withList(set, "messages", r.cleanMessage)
	})
}

// cleanMessage returns nil for a copy of results that are there without it.
func (r geminiResults) cleanMessage(raw json.RawMessage) json.RawMessage {
	var message geminiMessage
	decode(raw, &message)
	if ids := message.callIDs(); message.isCopy() && len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !r[id] }) {
		return nil
	}
	return withList(raw, "toolCalls", func(call json.RawMessage) json.RawMessage {
		var head struct {
			ID string `json:"id"`
		}
		decode(call, &head)
		if _, inMessage := r[head.ID]; !inMessage {
			return call
		}
		return withField(call, "result", func(json.RawMessage) json.RawMessage { return nil })
	})
}
