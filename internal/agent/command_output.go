package agent

import (
	"fmt"
	"strings"
)

// Limits on what is shown of a command's output. Its end gets more room than
// its start, since that is where a build or a test says how it went.
const (
	outputStartLines, outputStartBytes = 10, 500
	outputEndLines, outputEndBytes     = 30, 1150

	// maxOpenCommands bounds the commands that are remembered until they end.
	maxOpenCommands = 100
)

func (t *turn) commandStarted(id, command string) {
	t.step(StepCommand, "Running "+command, "")
	if t.commands == nil || len(t.commands) == maxOpenCommands {
		t.commands = map[string]string{}
	}
	t.commands[id], t.lastCommand = shortLine(command), id
}

// toolEnded shows a call's output if it was a command. What other tools return,
// such as whole files, stays out of the log.
func (t *turn) toolEnded(id, output string, exitCode int) {
	command, known := t.commands[id]
	delete(t.commands, id)
	if !known || t.req.OnStep == nil {
		return
	}
	text := excerpt(Printable(output))
	if exitCode != 0 {
		text = strings.TrimSpace(fmt.Sprintf("%s\n(exit code %d)", text, exitCode))
	}
	if text == "" {
		return
	}
	if id != t.lastCommand { // several ran at once
		text = "$ " + command + "\n" + text
	}
	t.lastCommand = ""
	t.req.OnStep(Step{Kind: StepOutput, Text: text})
}

// excerpt keeps the first and last lines of a long text. It cuts between lines
// where it can, since a secret is masked only if a whole line of it is there.
func excerpt(text string) string {
	if len(text) <= outputStartBytes+outputEndBytes && strings.Count(text, "\n") <= outputStartLines+outputEndLines {
		return text
	}
	start := text[:min(len(text), outputStartBytes)]
	if lines := strings.SplitN(start, "\n", outputStartLines+1); len(lines) > 1 {
		start = strings.Join(lines[:len(lines)-1], "\n")
	} else {
		start = strings.TrimRightFunc(start, inWord)
	}
	end := text[max(len(start), len(text)-outputEndBytes):]
	if lines := strings.Split(end, "\n"); len(lines) > 1 {
		end = strings.Join(lines[max(1, len(lines)-outputEndLines):], "\n")
	} else {
		end = strings.TrimLeftFunc(end, inWord)
	}
	return Printable(fmt.Sprintf("%s\n(%d bytes left out)\n%s", start, len(text)-len(start)-len(end), end))
}
