package runner

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/clip"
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
	outputLine = string(agent.StepOutput)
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

// Notice adds a line of the runner's own.
func (j *journal) Notice(text string) { j.add(noticeLine, text) }

// Doing is Notice for a step, which is shown as the run's progress too.
func (j *journal) Doing(text string) {
	j.Notice(text)
	j.update(func(p *resume.Progress) { p.Doing = text })
}

// Output adds a line that a script printed. More is kept than is shown, so that a secret at the cut is still masked.
func (j *journal) Output(line []byte) {
	j.add(outputLine, string(line[:min(len(line), 4*maxLineBytes)]))
}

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
	state.Doing = clip.Head(j.mask(state.Doing), maxDoingBytes)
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
		line.Text = clip.Head(j.mask(agent.Printable(line.Text)), maxLineBytes)
		taken = append(taken, line)
	}
	return taken
}
