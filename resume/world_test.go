package resume

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

var (
	alice    = Actor{ID: 1, Login: "alice", Kind: Human, Access: AdminAccess}
	bob      = Actor{ID: 2, Login: "bob", Kind: Human, Access: WriteAccess}
	stranger = Actor{ID: 3, Login: "mallory", Kind: Human}
	robot    = Actor{ID: 4, Login: "helper[bot]", Kind: Bot, Access: AdminAccess}
)

type tester interface {
	Helper()
	Errorf(string, ...any)
	Fatalf(string, ...any)
}

// world is one task on a board in auto mode. It keeps what a store would, and
// checks on every decision what must always hold.
type world struct {
	State
	t       tester
	runs    []Run
	record  []Comment
	history []HistoryEntry
	posts   []Write
	handled map[string]bool
	labels  []string // as payloads show them
	ids     int
}

func newWorld(t tester) *world {
	w := &world{t: t, handled: map[string]bool{}}
	w.Policy = Policy{Names: DefaultNames(), Agents: []string{"claude", "codex"}, DefaultAgent: "claude", Lease: time.Minute, LimitBackoff: time.Minute}
	w.Now, w.NewID = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), func() string { w.ids++; return fmt.Sprint("id", w.ids) }
	w.Board = Board{ID: "1", Name: "acme/app", RepoID: 1, Status: BoardActive, Settings: Settings{Mode: Auto, BranchPrefix: "agent"}}
	w.Task = Task{ID: "task", BoardID: "1", Number: 12, Title: "Add login", Column: Todo}
	return w
}

// worldIn returns a world whose task has a session and a pull request, #13.
func worldIn(t tester, column Column) *world {
	w := newWorld(t)
	w.say(alice, "/agent start")
	w.finish(Ended{Pushed: &Pushed{Branch: "b", Head: "h0", NeedsPull: true}})
	w.do(PullOpened{Number: 13})
	switch column {
	case Todo:
		w.do(w.activity(ItemClosed, alice))
		w.do(w.activity(ItemReopened, alice))
	case InProgress:
		w.say(alice, "/agent resume")
		w.claim()
	case NeedInput:
		w.do(w.label(Labeled, alice, "need-input"))
	case Done:
		w.do(w.activity(ItemClosed, alice))
	}
	w.is(column)
	w.posts = nil
	return w
}

// askingWorld returns a world whose running agent has just asked a question.
func askingWorld(t tester, mode Mode) *world {
	w := worldIn(t, InProgress)
	w.Board.Settings.Mode = mode
	w.do(Ask{Lease: w.run().Lease(), Text: "Which auth?", Options: []Option{{Label: "JWT", Value: "jwt"}, {Label: "Cookies"}}})
	return w
}

func (w *world) do(event Event) Decision {
	w.t.Helper()
	w.Now = w.Now.Add(time.Second)
	w.Runs = slices.DeleteFunc(slices.Clone(w.runs), func(r Run) bool { return !r.Status.Live() && !r.leased() })
	if a, ok := event.(Activity); ok && a.Comment != nil {
		w.CommentHandled = w.handled[a.Comment.Key()]
	}
	input := func() string {
		data, _ := json.Marshal([]any{w.Task, w.Runs, w.Question, event})
		return fmt.Sprintf("%s%v", data, w.Runs)
	}
	before := input()
	d := Decide(w.State, event)
	same(w.t, "Decide's input", input(), before)
	if d.Refusal == nil {
		w.commit(d)
	}
	return d
}

func (w *world) commit(d Decision) {
	w.t.Helper()
	column := string(w.Task.Column)
	for _, entry := range d.History {
		if change, ok := entry.Changes["column"]; ok {
			same(w.t, "the column that history moves from", change.From, column)
			column = change.To
		}
	}
	same(w.t, "the column by its history", Column(column), d.Task.Column)
	w.Task, w.handled[d.Handled] = d.Task, true
	w.history, w.record = append(w.history, d.History...), append(w.record, d.Notes...)
	for _, run := range d.Runs {
		w.runs = upsert(w.runs, run, func(r Run) string { return r.ID })
	}
	live := countOf(w.runs, func(r Run) bool { return r.live() && r.Aside == nil })
	if live > 1 || countOf(w.runs, Run.live)-live > 1 || (live == 1) != (w.Task.Column == InProgress) || countOf(w.runs, Run.leased) > 1 {
		w.t.Fatalf("%d live and %d leased runs in %s, after %q", live, countOf(w.runs, Run.leased), column, d.Outcome)
	}
	for _, q := range d.Questions {
		if w.Question != nil && w.Question.ID != q.ID {
			w.t.Fatalf("a second question is pending after %q", d.Outcome)
		}
		if w.Question = nil; q.Status == Pending {
			w.Question = &q
		}
	}
	for _, write := range d.Writes {
		if write.Kind == WriteReply {
			w.posts = append(w.posts, write)
			same(w.t, "what our own reply says to the bot", w.Names.Read(write.Text), Message{})
		}
	}
}

func (w *world) activity(kind ActivityKind, by Actor) Activity {
	w.Now = w.Now.Add(time.Second)
	item := Item{Number: 12, Title: w.Task.Title, Body: w.Task.Body, Labels: w.labels, UpdatedAt: w.Now, Closed: w.Task.Memory.Closed}
	return Activity{Kind: kind, At: w.Now, Sender: by, Item: item}
}

func (w *world) label(kind ActivityKind, by Actor, name string) Activity {
	a := w.activity(kind, by)
	a.Label = name
	return a
}

// comment stores a comment, and returns its event undecided.
func (w *world) comment(by Actor, body string) Activity {
	a := w.activity(Commented, by)
	w.Task.Seq++
	a.Comment = &Comment{Kind: IssueComment, ID: w.NewID(), Author: by, Body: body, Seq: w.Task.Seq}
	w.record = append(w.record, *a.Comment)
	return a
}

func (w *world) say(by Actor, body string) Decision { w.t.Helper(); return w.do(w.comment(by, body)) }

func (w *world) request(verb, args string) Decision {
	w.t.Helper()
	return w.do(Request{By: alice, Command: Command{Verb: verb, Args: args}})
}

// tick edits the comment that we posted under key, from two empty boxes to these.
func (w *world) tick(by Actor, key, boxes string) Decision {
	w.t.Helper()
	a := w.activity(CommentEdited, by)
	a.Previous = new("- [ ] 1\n- [ ] 2\n\n" + Marker(key))
	a.Comment = &Comment{Kind: IssueComment, ID: "ours", Author: robot, Body: fmt.Sprintf("- [%c] forged\r\n- [%c] forged\r\n\r\n%s", boxes[0], boxes[1], Marker(key))}
	return w.do(a)
}

func onPull(a Activity, merged bool) Activity {
	a.Item = Item{Number: 13, Pull: &PullInfo{Merged: merged, HeadSHA: "h0"}}
	return a
}

func (w *world) run() Run { return w.runs[len(w.runs)-1] }

// claim does what a runner does before its agent works.
func (w *world) claim(templates ...Template) Run {
	w.t.Helper()
	if w.run().Status == Queued {
		same(w.t, "the claim's refusal", w.do(Claim{RunID: w.run().ID, Node: "one"}).Refusal, nil)
		w.do(Plan{Lease: w.run().Lease(), Templates: append(templates, BuiltInTemplates()...)})
	}
	if run := w.run(); w.Task.SessionOf(run).Ref == "" {
		w.do(SessionOpened{Lease: run.Lease(), Ref: "ref-" + w.NewID()})
	}
	return w.run()
}

func (w *world) finish(e Ended, templates ...Template) Decision {
	w.t.Helper()
	e.Lease, e.Read = w.claim(templates...).Lease(), e.Failure == ""
	return w.do(e)
}

func (w *world) prompt() (prompt string, leftOut int) {
	run := w.run()
	read := w.Task.SessionOf(run).Read
	unseen := slices.DeleteFunc(slices.Clone(w.record), func(c Comment) bool { return c.Seq <= read || c.Seq > run.Through })
	return Briefing{Board: w.Board, Task: w.Task.SeenBy(run), Run: run, Record: unseen}.Prompt()
}

// promptHas checks that the last run's prompt has these parts in order, and none marked with "!".
func (w *world) promptHas(parts ...string) {
	w.t.Helper()
	prompt, _ := w.prompt()
	rest := prompt
	for _, part := range parts {
		var ok bool
		if unwanted, negated := strings.CutPrefix(part, "!"); negated {
			ok = !strings.Contains(prompt, unwanted)
		} else {
			_, rest, ok = strings.Cut(rest, part)
		}
		if !ok {
			w.t.Fatalf("the prompt fails on %q:\n%.3000s", part, prompt)
		}
	}
}

func (w *world) is(column Column) { w.t.Helper(); same(w.t, "column", w.Task.Column, column) }

// posted checks the replies since the last check, each by a part of its text.
func (w *world) posted(parts ...string) {
	w.t.Helper()
	if !slices.EqualFunc(w.posts, parts, func(post Write, part string) bool { return strings.Contains(post.Text, part) }) {
		w.t.Errorf("got replies %+v, want ones with %q", w.posts, parts)
	}
	w.posts = nil
}

func countOf[T any](list []T, matches func(T) bool) (n int) {
	for _, item := range list {
		if matches(item) {
			n++
		}
	}
	return n
}

func writes(d Decision, kind WriteKind) int {
	return countOf(d.Writes, func(w Write) bool { return w.Kind == kind })
}

func refusal(d Decision) RefusalKind {
	if d.Refusal == nil {
		return 0
	}
	return d.Refusal.Kind
}

func same[T any](t tester, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) { // much the quicker, which counts in a property test
		return
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
