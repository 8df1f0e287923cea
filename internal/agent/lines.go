package agent

import (
	"bytes"
	"strings"
	"time"

	"golang.org/x/time/rate"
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
	maxRefusals    = 10
)

// Past this rate, free text is thinned out before it is split into lines.
const (
	floodBytesPerSecond = 64 << 10
	floodBurstBytes     = 256 << 10
	floodNotice         = "(some lines came too fast to keep)"
)

// Output takes one stream of a program's output, of any length, in bounded memory.
type Output struct {
	lines    lineWriter
	tail     tail
	flood    *rate.Limiter // nil where every line counts
	flooding bool
}

// NewOutput returns an Output for free text. It calls handle with each line,
// valid only during the call, but in a flood with just the last line of each
// write. It keeps the last keep bytes whole.
func NewOutput(keep int, handle func(line []byte)) *Output {
	return &Output{lines: lineWriter{handle: handle}, tail: tail{limit: keep}, flood: rate.NewLimiter(floodBytesPerSecond, floodBurstBytes)}
}

// newEventOutput is NewOutput for a stream in which every line counts.
func newEventOutput(keep int, handle func(line []byte)) *Output {
	return &Output{lines: lineWriter{handle: handle}, tail: tail{limit: keep}}
}

func (o *Output) Write(p []byte) (int, error) {
	_, _ = o.tail.Write(p)
	_, _ = o.lines.Write(o.sampleFlood(p))
	return len(p), nil
}

func (o *Output) sampleFlood(p []byte) []byte {
	if o.flood == nil || bytes.Count(p, []byte("\n")) < 2 {
		return p
	}
	wasFlooding := o.flooding
	if o.flooding = !o.flood.AllowN(time.Now(), len(p)); !o.flooding {
		return p
	}
	if !wasFlooding {
		o.lines.handle([]byte(floodNotice))
	}
	o.lines.line, o.lines.tooLong = o.lines.line[:0], false
	end := bytes.LastIndexByte(p, '\n')
	return p[bytes.LastIndexByte(p[:end], '\n')+1:]
}

// End handles a last line that has no newline, and returns the printable end of the stream.
func (o *Output) End() string {
	o.lines.flush()
	return o.tail.String()
}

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
