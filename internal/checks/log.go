package checks

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise-bot/reprise/internal/clip"
)

// Marks in an Actions log.
const (
	stepMark    = "##[group]Run "
	groupMark   = "##[group]"
	groupEnd    = "##[endgroup]"
	errorMark   = "##[error]"
	cleanUpMark = "Post job cleanup."
)

const (
	maxFailedSteps = 3
	maxLineBytes   = 2 << 10
)

var (
	escapeCode = regexp.MustCompile(`\x1b(\[[0-9;?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)
	lineTime   = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
)

// printable returns a terminal's output as its reader would last have seen it, without each line's time.
func printable(output string) string {
	var text strings.Builder
	for line := range strings.Lines(strings.ToValidUTF8(strings.TrimPrefix(output, "\uFEFF"), "")) {
		line = strings.TrimRight(line[len(lineTime.FindString(line)):], "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar's last state
		if strings.Contains(line, "\x1b") {
			line = escapeCode.ReplaceAllString(line, "")
		}
		text.WriteString(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\t' {
				return -1
			}
			return r
		}, line) + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// step is one step's part of a log.
type step struct {
	command string
	lines   []string
	errorAt int // how many lines there were with its last error
}

func readSteps(log string) []*step {
	current := &step{}
	steps, inPreamble := []*step{current}, false // a step begins with its script and environment
	for line := range strings.SplitSeq(log, "\n") {
		switch command, begins := strings.CutPrefix(line, stepMark); {
		case line == cleanUpMark:
			return steps
		case begins:
			current, inPreamble = &step{command: "$ " + clip.Head(command, maxLineBytes/10) + "\n"}, true
			steps = append(steps, current)
		case line == groupEnd:
			inPreamble = false
		case strings.HasPrefix(line, errorMark):
			current.lines = append(current.lines, "Error: "+clip.Head(line[len(errorMark):], maxLineBytes))
			current.errorAt = len(current.lines)
		case !inPreamble:
			current.lines = append(current.lines, clip.Head(strings.TrimPrefix(line, groupMark), maxLineBytes))
		}
	}
	return steps
}

// failedSteps returns, within limit bytes, what led up to the errors in a printable log, or else its end.
func failedSteps(log string, limit int) string {
	steps := readSteps(log)
	failed := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.errorAt == 0 })
	if failed = failed[:min(len(failed), maxFailedSteps)]; len(failed) == 0 {
		last := steps[len(steps)-1]
		last.errorAt, failed = len(last.lines), []*step{last}
	}
	var parts []string
	for i, s := range failed {
		output := strings.Trim(strings.Join(s.lines[:s.errorAt], "\n"), "\n")
		part := s.command + clip.Tail(output, limit/(len(failed)-i)-len(s.command)-len("\n\n"))
		parts, limit = append(parts, part), limit-len(part)-len("\n\n")
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// fenced makes a code block that its text cannot end, so that no line is read as Markdown.
func fenced(text string) string {
	const fence = "~~~~~~~~"
	return fence + "\n" + strings.ReplaceAll(text, fence, "~~~~ ~~~") + "\n" + fence
}
