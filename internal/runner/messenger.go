package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/gateway"
	"github.com/reprise-bot/reprise/internal/picture"
	"github.com/reprise-bot/reprise/internal/workplace"
	"github.com/reprise-bot/reprise/resume"
	"github.com/reprise-bot/reprise/store"
)

// receiptInterval is how often a message that waits in the inbox is looked for.
const receiptInterval = 200 * time.Millisecond

// messenger passes the mentions that arrive during a run to its agent, in mid-turn. Whatever goes
// wrong here loses nothing: a mention waits for the next run until a saved session is seen to hold it.
type messenger struct {
	x       *execution
	run     resume.Run
	agent   *agent.Agent
	session agent.Session
	github  picture.GitHub
	inbox   *agent.Inbox // nil for an agent that cannot be reached
	code    string       // by which the agent tells our messages from a file that imitates one

	replyTool string // the agent's name for reply_to_thread, if it has that

	offered *message // it is in the inbox, or has just been taken
	arrived []message
}

// message is the task's record from the last message, or the prompt, up to a mention.
type message struct {
	through int64
	mark    string
	cut     bool // it was too long, so only the mention went
	leftOut int

	briefing resume.Briefing // from which text was made
	text     string
}

func newMessenger(c *conversation, s agent.Session) *messenger {
	m := &messenger{x: c.x, run: c.run, agent: c.agent, session: s, github: c.github, code: rand.Text()[:8], replyTool: c.toolName(gateway.ReplyToThread)}
	if c.run.Aside == nil { // mentions are for the session that works
		m.inbox = c.agent.Inbox(s)
	}
	return m
}

// forewarning is for the prompt. Without it, a model rightly distrusts orders in a tool's result.
func (m *messenger) forewarning() string {
	if m.inbox == nil {
		return ""
	}
	return fmt.Sprintf("If a maintainer writes while you work, their comment follows a tool's result, under the code %s. Heed it at once.\n", m.code)
}

// serve passes messages on until stop is called. Only then may the messenger be used otherwise.
func (m *messenger) serve(ctx context.Context) (stop func()) {
	if m.inbox == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	changed := m.x.lease.store.Watch(ctx, func(c store.Change) bool { return c.TaskID == m.run.TaskID && !c.Log })
	var serving sync.WaitGroup
	serving.Go(func() {
		defer m.withdraw()
		m.look(ctx)
		for receipts := time.Tick(receiptInterval); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-changed:
				m.look(ctx)
			case <-receipts:
				if m.offered != nil && m.inbox.Taken() {
					m.withdraw()
				}
			}
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}
}

// look offers a mention that is newer than the last. After an error, the task's next change is the next try.
func (m *messenger) look(ctx context.Context) {
	task, err := m.x.lease.store.Task(ctx, m.run.TaskID)
	if mention := task.Memory.Waiting; err == nil && mention != nil && mention.Kind == resume.ByMention &&
		mention.Seq > m.given() && (m.offered == nil || mention.Seq > m.offered.through) {
		m.withdraw()
		err = m.offer(ctx, task, *mention)
	}
	if err != nil && ctx.Err() == nil {
		m.x.report.tellOperator("A comment could not be passed to the running agent", err)
	}
}

// given is how much of the record the agent has had.
func (m *messenger) given() int64 {
	if len(m.arrived) == 0 {
		return m.run.Through
	}
	return m.arrived[len(m.arrived)-1].through
}

func (m *messenger) offer(ctx context.Context, task resume.Task, mention resume.Trigger) error {
	run := m.run
	run.Trigger, run.Through = mention, mention.Seq
	b, err := m.x.lease.engine.Briefing(ctx, task, run)
	if err != nil {
		return err
	}
	b.Task.Brief, b.Tools = resume.Brief{}, map[string]string{gateway.ReplyToThread: m.replyTool}
	b.Record = slices.DeleteFunc(b.Record, func(c resume.Comment) bool { return c.Seq <= m.given() })
	next := message{through: mention.Seq}
	text, leftOut := b.Interjection()
	if text == "" {
		return nil // it has been deleted
	}
	pictures, err := m.keepPictures(ctx, b, text)
	if err != nil {
		return err
	}
	heading := "From Reprise, under the code " + m.code + ". "
	if text, next.leftOut = heading+text+pictures, leftOut; len(text) > agent.MaxMessageBytes {
		text, next.cut = clip.Head(heading+mentionAlone(b), agent.MaxMessageBytes), true
	}
	if next.mark, err = m.inbox.Put(text); err == nil {
		next.briefing, next.text, m.offered = b, text, &next
	}
	return err
}

// mentionAlone gets "stop, wrong file" through in time, whatever came with it.
func mentionAlone(b resume.Briefing) string {
	b.Record = slices.DeleteFunc(slices.Clone(b.Record), func(c resume.Comment) bool { return c.Seq != b.Run.Trigger.Seq })
	text, _ := b.Interjection()
	return "There is more than fits here, which you get in your next turn. " + text
}

// keepPictures returns what tells the agent of a message's pictures. A hook passes on only text, so they go as files.
func (m *messenger) keepPictures(ctx context.Context, b resume.Briefing, text string) (string, error) {
	set := picture.Gather(ctx, m.github, b, text, nil)
	for _, note := range set.Notes() {
		m.x.report.noteLater(note)
	}
	caption := set.Caption()
	for _, p := range set.Pictures {
		path, err := m.session.KeepPicture(p)
		if err != nil {
			return "", err
		}
		caption += "Open " + path + " to see it.\n"
	}
	return caption, nil
}

// withdraw empties the inbox. If the agent got there first, it has the thread told.
func (m *messenger) withdraw() {
	offered := m.offered
	if m.offered = nil; offered == nil || m.inbox.TakeBack() {
		return
	}
	m.arrived = append(m.arrived, *offered)
	m.x.journal.Notice("A new comment has reached the agent.")
	if err := m.x.showThreads(m.x.lease.lasts, offered.briefing, offered.text); err != nil {
		m.x.report.tellOperator("The agent cannot answer a review thread that has reached it", err)
	}
	if _, err := m.x.lease.Submit(m.x.lease.lasts, resume.Heard{Lease: m.run.Lease(), Through: offered.through}); err != nil {
		m.x.report.tellOperator("The thread was not told that its comment has reached the agent", err)
	}
}

// heardIn returns how much of the record a saved session holds without a gap, and how many strangers' comments that leaves out.
func (m *messenger) heardIn(saved []byte) (through int64, leftOut int) {
	for _, message := range m.arrived {
		if message.cut || !m.agent.Remembers(saved, message.mark) {
			break
		}
		through, leftOut = message.through, leftOut+message.leftOut
	}
	return through, leftOut
}

func (c *conversation) pack(ctx context.Context, place workplace.Place) {
	if c.session.pack(ctx, place); c.packed != nil {
		heard, leftOut := c.messenger.heardIn(c.packed.Data)
		c.x.report.Heard, c.x.report.LeftOut = heard, c.x.report.LeftOut+leftOut
	}
}
