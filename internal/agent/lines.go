package agent

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

// Limits on what is kept of an agent's output.
const (
	// MaxTextBytes bounds the final message.
	MaxTextBytes = 256 << 10
	// maxLineBytes bounds one event; a longer line is skipped.
	maxLineBytes   = 8 << 20
	maxStepBytes   = 300
	maxDetailBytes = 1500
	maxPathBytes   = 1024
	maxPaths       = 10
)

// lineWriter calls handle with each non-empty line, valid only during the call.
type lineWriter struct {
	handle  func(line []byte)
	line    []byte
	tooLong bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.tooLong = w.tooLong || len(w.line)+len(piece) > maxLineBytes
		if !w.tooLong {
			w.line = append(w.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if line := bytes.TrimSpace(w.line); len(line) > 0 && !w.tooLong {
		w.handle(line)
	}
	w.line, w.tooLong = w.line[:0], false
}

// tail keeps the last limit bytes written to it.
type tail struct {
	limit int
	data  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p[max(0, len(p)-t.limit-1):]...)
	if len(t.data) > 2*t.limit {
		t.data = append(t.data[:0], t.data[len(t.data)-t.limit-1:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	if len(t.data) <= t.limit {
		return Printable(string(t.data))
	}
	kept := string(t.data[len(t.data)-t.limit+len(ellipsis):])
	return ellipsis + Printable(strings.TrimLeftFunc(kept, inWord))
}

const ellipsis = "…"

var colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Printable makes a program's output fit to store and to print on a terminal.
func Printable(text string) string {
	text = colourCode.ReplaceAllString(strings.ToValidUTF8(text, ""), "")
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '\uFEFF' || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

// shorten cuts text to limit bytes. Like tail it drops a word that the cut
// splits, because half a secret would escape masking.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return Printable(text)
	}
	return Printable(strings.TrimRightFunc(text[:limit-len(ellipsis)], inWord)) + ellipsis
}

func inWord(r rune) bool { return r > ' ' && r < unicode.MaxASCII }
