package resume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// StartFacts is what the words of start commands can name in a repository. The engine looks that
// up for the names from [Command.Names]. Without it, a name is checked only once its run has begun.
type StartFacts struct {
	Processes []string
	Partial   bool     // the repository's file could not be read, and may define more
	NoBranch  []string // names that were looked for among its branches in vain
}

// Names returns the word of a start command that may name a process, and the branch that it names.
func (c Command) Names() (process, base string) {
	if c.Verb != "start" {
		return "", ""
	}
	words, _ := readStart(c.Args)
	return firstWord(words.rest), words.base
}

// startWords are a start command's arguments, as far as they can be told apart without a repository.
type startWords struct {
	base string
	rest string // a process, a text, or the one and then the other
}

// readStart takes --base from among the first two words or the last two. Anywhere else it is text.
func readStart(args string) (_ startWords, ok bool) {
	words := strings.Fields(trimText(args))
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		end := i + 1
		if !joined {
			end++
		}
		if !isOption(flag) || i > 1 && end < len(words) {
			continue
		}
		if !strings.EqualFold(strings.TrimLeft(flag, dashes), "base") {
			if i == 0 {
				return startWords{}, false
			}
			continue
		}
		if !joined && end <= len(words) {
			value = words[i+1]
		}
		base := strings.Trim(strings.TrimRight(value, ".,:"), "`'\"")
		return startWords{base: base, rest: strings.Join(slices.Delete(words, i, min(end, len(words))), " ")}, base != ""
	}
	return startWords{rest: trimText(args)}, true
}

// dashes holds those that a phone makes of two hyphens.
const dashes = "-–—"

func isOption(word string) bool {
	name := strings.TrimLeft(word, dashes)
	return name != "" && name != word
}

func (d *decider) startCommand(args string) {
	words, ok := readStart(args)
	if !ok {
		d.refuse(Invalid, fmt.Sprintf("Nothing was started. The command's form is %s.", d.slash(startUsage)))
		return
	}
	facts := cmp.Or(d.startFacts, &StartFacts{Partial: true})
	process, text := firstWord(words.rest), words.rest
	_, more := cutWord(words.rest)
	switch {
	case process == "":
	case facts.has(process), more == "" && facts.Partial:
		text = trimText(more)
	case more == "", strings.Contains(process, "-") && nearest(process, facts.Processes) != "": // no word of prose is that
		d.refuse(Invalid, d.mistypedProcessText(process, facts.Processes))
		return
	default:
		process = ""
	}
	if words.base == "" || d.setBase(words.base, facts) {
		d.start(process, text)
	}
}

func (f StartFacts) has(process string) bool {
	return slices.ContainsFunc(f.Processes, func(name string) bool { return strings.EqualFold(name, process) }) ||
		slices.ContainsFunc(BuiltInTemplates(), func(t Template) bool { return t.Name == process })
}

// setBase chooses the branch that the work starts from and is for, or refuses.
func (d *decider) setBase(base string, facts *StartFacts) bool {
	work := &d.Task.Work
	switch session, _ := d.Task.Session(); {
	case !d.idle():
	case base == work.Base:
		return true
	case d.Task.IsPull || work.PullNumber != 0 && !work.PullClosed:
		d.refuse(Conflict, fmt.Sprintf("Nothing was started: the work follows its pull request's base. Change that on GitHub, then write %s.", d.slash("start")))
	case session.Linked():
		d.refuse(Conflict, "Nothing was started: a linked session works in its owner's folder, on the branch that they chose.")
	case slices.Contains(facts.NoBranch, base):
		d.refuse(Invalid, fmt.Sprintf("Nothing was started: the repository has no branch %s.", code(base)))
	default:
		d.record("base_changed", d.cause.By, "base", Change{From: work.Base, To: base})
		work.Base = base
		return true
	}
	return false
}

func (d *decider) start(process, text string) {
	_, hasSession := d.Task.Session()
	if hasSession && process == "" {
		d.resume(text)
		return
	}
	if !d.idle() || !d.hasRepository() {
		return
	}
	if process == "" && d.Task.Process == nil {
		process = d.Board.Settings.Process
	}
	if process != "" {
		d.Task.Process = &Process{Template: process, Status: ProcessRunning}
	}
	if text != "" && d.cause.Seq == 0 { // a comment is in the record already
		d.cause.Seq = d.note(d.cause.By, text, "")
	}
	d.adopt()
	d.cause.Kind = ByStart
	d.launch()
}

func (d *decider) mistypedProcessText(name string, processes []string) string {
	text := fmt.Sprintf("Nothing was started: there is no process %s.", code(name))
	if meant := nearest(name, processes); meant != "" {
		text += fmt.Sprintf(" Did you mean %s?", code(meant))
	}
	known := make([]string, len(processes))
	for i, process := range slices.Sorted(slices.Values(processes)) {
		known[i] = code(process)
	}
	return fmt.Sprintf("%s The processes are %s. %s also works without one.", text, strings.Join(slices.Compact(known), ", "), d.slash("start"))
}
