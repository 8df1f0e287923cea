package resume

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Size budgets in bytes. Agents refuse a tool's reply that is as long as a prompt may be.
const (
	excerptBudget = 48 << 10
	quotedBudget  = 16 << 10 // of one comment in an excerpt, and of a stranger's in a prompt
)

// excerpt is what an agent is shown of a record, and what it is not.
type excerpt struct {
	entries  []string  // oldest first
	withheld []Comment // for who wrote them
	dropped  int       // for want of room
}

// excerpt renders the newest entries that fit the budget, and always the trigger.
func (b Briefing) excerpt(session Session, tags boundaries, room, roomForEach int) excerpt {
	e, settings := excerpt{dropped: b.Skipped}, b.Board.Settings
	for _, c := range slices.Backward(b.Record) {
		trusted := settings.Trusts(c)
		switch {
		case c.SessionRef != "" && c.SessionRef == session.Ref, strings.TrimSpace(c.Body) == "":
			continue
		case !trusted && !c.PassedOn && !settings.IncludeStrangers:
			e.withheld = append(e.withheld, c)
			continue
		}
		entry := recordEntry(c, trusted, tags, roomForEach)
		if c.Seq != b.Run.Trigger.Seq {
			if room -= len(entry); room < 0 {
				e.dropped++
				continue
			}
		}
		e.entries = append(e.entries, entry)
	}
	if e.dropped > 0 {
		e.entries = append(e.entries, fmt.Sprintf("(%d older comments are left out to keep this prompt short.)", e.dropped))
	}
	slices.Reverse(e.entries)
	return e
}

// record is the prompt's section, with the number of strangers' comments that it leaves out.
func (b Briefing) record(session Session, tags boundaries) (text string, leftOut int) {
	e := b.excerpt(session, tags, recordBudget, math.MaxInt)
	leftOut = len(slices.DeleteFunc(e.withheld, func(c Comment) bool { return c.Author.Kind == Bot }))
	if len(e.entries) == 0 {
		return "", leftOut
	}
	return "## Discussion, oldest first\n\n" + strings.Join(e.entries, "\n\n"), leftOut
}

// Omitted returns the comments that the prompt withholds for who wrote them, bots' included, and how many find no room.
func (b Briefing) Omitted() (withheld []Comment, dropped int) {
	e := b.excerpt(b.Task.SessionOf(b.Run), b.boundaries(), recordBudget, math.MaxInt)
	return e.withheld, e.dropped
}

// Excerpt renders the record alone, for a tool's reply, and returns the comments that a prompt's rules withhold.
func (b Briefing) Excerpt() (text string, withheld []Comment) {
	tags := b.boundaries()
	e := b.excerpt(Session{}, tags, excerptBudget, quotedBudget)
	return paragraphs(tags.explanation(), strings.Join(e.entries, "\n\n")), e.withheld
}

func recordEntry(c Comment, trusted bool, tags boundaries, room int) string {
	attributes := fmt.Sprintf(" from=%q", cmp.Or(c.Author.Login, "ghost"))
	switch c.Author.Kind {
	case Agent:
		attributes += ` role="agent"`
	case Bot:
		attributes += ` role="bot"`
	}
	if !trusted || c.Untrusted || c.Author == checksActor {
		attributes += ` trust="untrusted"`
	}
	if c.ChangesRequested {
		attributes += ` review="changes requested"`
	}
	// Each text is read as Markdown alone, as its readers saw it. A note is shown
	// with its HTML as text, so nothing in it is hidden.
	body := c.Body
	if c.PassedOn && !trusted {
		room = quotedBudget
	}
	if c.Kind != Note {
		body = clip(visibleText(body), room)
	}
	if c.Path != "" {
		attributes += fmt.Sprintf(" file=%q line=\"%d\"", c.Path, c.Line) + commentIDAttribute(c)
		body = "```diff\n" + c.Hunk + "\n```\n" + body
	}
	return tags.element("comment", attributes, body)
}

// readingAdvice says what the agent can look up for itself.
func (b Briefing) readingAdvice() (lines []string) {
	for _, advice := range [][2]string{
		{"read_item", "Read an issue or pull request that the task refers to with %s."},
		{"search_items", "Find related ones with %s."},
		{"read_check", "Read the log of a check on this task's pull request with %s."},
		{"search_answers", "Before you ask anyone a question, call %s: people may have answered it already."},
	} {
		if name := b.Tools[advice[0]]; name != "" {
			lines = append(lines, fmt.Sprintf(advice[1], name))
		}
	}
	return lines
}

// DiscussionFetched is the [Event] for the record having gained what was written on the task's
// item before Reprise heard of it. That triggers nothing, and goes to the run that fetched it.
type DiscussionFetched struct {
	Lease
	Added bool // there was something
}

func (e DiscussionFetched) apply(d *decider) {
	run, ok := d.held(e.Lease)
	if !ok {
		return
	}
	d.Task.Memory.Fetched = true
	if e.Added {
		run.Through = d.Task.Seq
		if d.putRun(run); run.Aside == nil {
			d.Task.Memory.Given = run.Through
		} else {
			d.joinQueuedRun() // which will not fetch it again
		}
	}
	d.conclude("the earlier discussion is in the record")
}
