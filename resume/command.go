package resume

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Command is one slash command in a comment. Its verb may be unknown.
type Command struct {
	Verb string // lower case; "" for a bare /agent
	Args string
}

type commandSpec struct {
	verb     string
	usage    string // the verb with its arguments
	summary  string
	admin    bool // needs admin access, where the others need write access
	freeText bool // the arguments run on over the following lines
}

const startUsage = "start [PROCESS] [--base BRANCH] [TEXT]"

// commands drives parsing, permissions and help.
var commands = []commandSpec{
	{verb: "help", usage: "help", summary: "List these commands."},
	{verb: "status", usage: "status", summary: "Show where the task stands and what it waits for."},
	{verb: "start", usage: startUsage, summary: "Hand this item to the agent, with your text if you give any."},
	{verb: "resume", usage: "resume [TEXT]", summary: "Continue the agent's session, with your text if you give any.", freeText: true},
	{verb: "answer", usage: "answer TEXT", summary: "Answer the open question with an option's number, its label or your own words.", freeText: true},
	{verb: "ask", usage: "ask TEXT", summary: "Get an answer from the agent, which changes nothing.", freeText: true},
	{verb: "review", usage: "review [TEXT]", summary: "Get a review of the pull request, which changes nothing.", freeText: true},
	{verb: "block", usage: "block QUESTION", summary: "Make the task wait for the answer to a question.", freeText: true},
	{verb: "stop", usage: "stop", summary: "Stop the run and keep its session."},
	{verb: "use", usage: "use AGENT", summary: "Start a fresh session, with the same agent or another."},
	{verb: "approve", usage: "approve", summary: "Approve what is waiting for approval."},
	{verb: "reject", usage: "reject REASON", summary: "Send the stage back to be done again.", freeText: true},
	{verb: "process", usage: "process pause|continue", summary: "Pause or continue the task's process."},
	{verb: "budget", usage: "budget USD", summary: "Set this task's budget.", admin: true},
	{verb: "mode", usage: "mode MODE", summary: "Set how this repository's tasks resume: manual, command or auto.", admin: true},
}

func lookupCommand(verb string) (commandSpec, bool) {
	for _, spec := range commands {
		if spec.verb == verb {
			return spec, true
		}
	}
	return commandSpec{}, false
}

func isVerb(verbs ...string) func(Command) bool {
	return func(c Command) bool { return slices.Contains(verbs, c.Verb) }
}

// nearestCommand returns the verb that a typo was meant to be, or "".
func nearestCommand(verb string) string {
	var verbs []string
	for _, spec := range commands {
		verbs = append(verbs, spec.verb)
	}
	return nearest(verb, verbs)
}

// nearest returns the name that a typo was meant to be, or "".
func nearest(typed string, names []string) (meant string) {
	const maxTypos = 2
	fewest := maxTypos + 1
	for _, name := range names {
		if len(typed) > len(name)+maxTypos {
			continue
		}
		typos := levenshtein.ComputeDistance(typed, name)
		if typos == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(typed))), slices.Sorted(slices.Values([]byte(name)))) {
			typos = 1 // two letters have changed places
		}
		if typos < fewest && 2*typos <= min(len(typed), len(name)) {
			meant, fewest = name, typos
		}
	}
	return meant
}

// helpText lists the commands as code, so that quoting the list runs none.
func helpText(n Names) string {
	var b strings.Builder
	b.WriteString("| Command | What it does | Needs |\n|---|---|---|\n")
	for _, spec := range commands {
		access := "write"
		if spec.admin {
			access = "admin"
		}
		fmt.Fprintf(&b, "| `/%s %s` | %s | %s access |\n", n.Handle, strings.ReplaceAll(spec.usage, "|", `\|`), spec.summary, access)
	}
	return b.String()
}

func (n Names) commandsIn(words markedText) []Command {
	starts := n.commandStarts(words)
	var found []Command
	for i, start := range starts {
		end := len(words.text)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		found = append(found, parseCommand(words.text[start+len("/")+len(n.Handle):end]))
	}
	return found
}

// commandStarts returns the offset of each /Handle that begins a line of prose.
func (n Names) commandStarts(words markedText) []int {
	var starts []int
	end := 0
	for line := range strings.Lines(words.text) {
		end += len(line)
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		start := end - len(line)
		if line == "" || words.proseAt(start) != '/' {
			continue
		}
		if name, _ := cutWord(line[1:]); len(name) == len(n.Handle) && startsWithName(name, n.Handle) {
			starts = append(starts, start)
		}
	}
	return starts
}

// parseCommand reads the text between a /Handle and the next one.
func parseCommand(text string) Command {
	line, below, _ := strings.Cut(text, "\n")
	verb, args := cutWord(strings.TrimLeftFunc(line, unicode.IsSpace))
	verb = strings.ToLower(strings.TrimRight(verb, ".,:;!"))
	args = strings.TrimLeftFunc(args, unicode.IsSpace)
	if spec, _ := lookupCommand(verb); spec.freeText {
		args += "\n" + below
	}
	return Command{Verb: verb, Args: trimText(args)}
}

func cutWord(s string) (word, rest string) {
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}
