package runner

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// Limits on a run's log. Past the rate, the latest lines are the ones kept.
const (
	maxLineBytes   = 2 << 10
	maxDoingBytes  = 200
	linesPerSecond = 100
	lineBurst      = 2000
)

// The kinds of log line, beside an agent's steps.
const (
	noticeLine = string(agent.StepNotice)
	outputLine = "output"
)

// journal gathers a run's log lines and progress between renewals of its lease.
// It masks only what it hands out, so a flood of output costs little.
type journal struct {
	mask func(string) string

	mu      sync.Mutex
	lines   []store.LogLine
	skipped int
	limiter *rate.Limiter
	state   resume.Progress
	news    bool
}

func newJournal(mask func(string) string) *journal {
	return &journal{mask: mask, limiter: rate.NewLimiter(linesPerSecond, lineBurst)}
}

func (j *journal) add(kind, text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.lines) == lineBurst {
		j.lines, j.skipped = j.lines[1:], j.skipped+1
	}
	j.lines = append(j.lines, store.LogLine{At: time.Now(), Kind: kind, Text: text})
	if kind != noticeLine && kind != outputLine {
		j.state.Doing = text
	}
}

func (j *journal) notice(format string, args ...any) { j.add(noticeLine, fmt.Sprintf(format, args...)) }

func (j *journal) update(edit func(*resume.Progress)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit(&j.state)
	j.news = true
}

func (j *journal) hasNews() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.news || len(j.lines) > 0
}

func (j *journal) progress() resume.Progress {
	j.mu.Lock()
	state := j.state
	j.news = false
	j.mu.Unlock()
	state.Doing = clip(j.mask(state.Doing), maxDoingBytes)
	return state
}

// take empties the journal, and returns as many of its lines as the rate allows.
func (j *journal) take() []store.LogLine {
	j.mu.Lock()
	lines, skipped := j.lines, j.skipped
	j.lines, j.skipped = nil, 0
	j.mu.Unlock()
	if len(lines) == 0 {
		return nil
	}
	kept := min(len(lines), max(1, int(j.limiter.Tokens())))
	j.limiter.AllowN(time.Now(), kept)
	skipped += len(lines) - kept
	var taken []store.LogLine
	if skipped > 0 {
		taken = append(taken, store.LogLine{At: lines[0].At, Kind: noticeLine, Text: fmt.Sprintf("(at least %d lines came too fast to keep)", skipped)})
	}
	for _, line := range lines[len(lines)-kept:] {
		line.Text = clip(j.mask(agent.Printable(line.Text)), maxLineBytes)
		taken = append(taken, line)
	}
	return taken
}

// clip keeps the start of text, in at most limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

// clipStart keeps the end of text, in at most limit bytes.
func clipStart(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-limit+len("…"):], "")
}
