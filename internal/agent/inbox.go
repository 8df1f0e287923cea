package agent

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// MaxMessageBytes is the most that an [Inbox] takes. The programs cut a hook's output not far above it.
const MaxMessageBytes = 8 << 10

// A hook of ours runs after each tool call. It takes the message by renaming it, so
// exactly one of the hook and [Inbox.TakeBack] gets it.
const (
	inboxFile = ownFolder + "/inbox.json"
	hookFile  = ownFolder + "/inbox.sh"
	// hookScript takes the event's name. It leaves the message alone after a subagent's call.
	hookScript = `inbox="${0%.sh}.json"
if [ "$(grep -c '"agent_id":"')" = 0 ] && mv "$inbox" "$inbox.$$" 2>/dev/null; then
  printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":%s}}' "$1" "$(cat "$inbox.$$")"
  rm -f "$inbox.$$"
fi
`
)

// hook is a command hook as Claude Code and Gemini describe one.
type hook struct {
	Matcher  string        `json:"matcher,omitempty"`
	Commands []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

func commandHook(matcher, command string) []hook {
	return []hook{{matcher, []hookCommand{{"command", command}}}}
}

func inboxCommand(event string) string { return `sh "$HOME/` + hookFile + `" ` + event }

// hears reports whether the program gets our hooks. A person's own home is left as it is.
func (w workspace) hears() bool { return w.takesHooks && !w.Linked }

func (w workspace) writeHook() error {
	if !w.hears() {
		return nil
	}
	return w.writePrivate(hookFile, []byte(hookScript))
}

// Inbox passes one message at a time to an agent in mid-turn, after its next tool call.
type Inbox struct{ session Session }

// Inbox returns a session's, emptied. It is nil if the agent cannot be reached in mid-turn.
func (a *Agent) Inbox(s Session) *Inbox {
	if !(workspace{Agent: a, Session: s}).hears() {
		return nil
	}
	inbox := &Inbox{s.withHostPaths()}
	inbox.TakeBack()
	return inbox
}

// Put leaves a message, and returns a mark by which [Agent.Remembers] knows it.
func (in *Inbox) Put(text string) (mark string, err error) {
	if len(text) > MaxMessageBytes {
		return "", fmt.Errorf("the message is longer than %d bytes", MaxMessageBytes)
	}
	mark = "message-" + rand.Text()
	quoted, _ := json.Marshal(strings.TrimSpace(text) + "\n\n(End of " + mark + ")")
	return mark, in.session.inHome(func(home *os.Root) error {
		const draft = inboxFile + ".draft"
		if err := replaceFile(home, draft, bytes.NewReader(quoted), 0o600); err != nil {
			return err
		}
		return home.Rename(draft, inboxFile)
	})
}

// Taken reports whether the agent has taken the last message.
func (in *Inbox) Taken() bool {
	return errors.Is(in.session.inHome(func(home *os.Root) error {
		_, err := home.Lstat(inboxFile)
		return err
	}), fs.ErrNotExist)
}

// TakeBack reports whether the last message was still there. If so, the agent will never get it.
func (in *Inbox) TakeBack() bool {
	return !errors.Is(in.session.inHome(func(home *os.Root) error { return home.Remove(inboxFile) }), fs.ErrNotExist)
}

// Remembers reports whether what [Agent.Save] returned holds a message in its main conversation.
func (a *Agent) Remembers(saved []byte, mark string) bool {
	found := errors.New("found")
	return errors.Is(archive{open: inMemory(saved)}.each(func(name string, _ os.FileMode, content io.Reader) error {
		if path.Dir(name) != "." {
			return nil // a subagent's
		}
		// A line may be as long as the session, so this reads in pieces that overlap by a mark.
		window, kept := make([]byte, 64<<10), 0
		for {
			n, err := io.ReadFull(content, window[kept:])
			if bytes.Contains(window[:kept+n], []byte(mark)) {
				return found
			} else if err != nil {
				return nil //nolint:nilerr // the file has ended, and the next may hold it
			}
			kept = copy(window, window[len(window)-len(mark):])
		}
	}), found)
}
