package demo

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/githubsim"
)

// stepTimeout bounds a step that needs no person, so that a fault cannot hang the demo.
const stepTimeout = 2 * time.Minute

// screen shows an issue's thread in the terminal.
type screen struct {
	out    io.Writer
	github *githubsim.Sim
	issue  *githubsim.Issue

	shown map[int64]string
}

func (s *screen) say(format string, args ...any) {
	fmt.Fprintf(s.out, "\n» "+format+"\n", args...)
}

// follow waits until done, and then shows what is new in the thread.
func (s *screen) follow(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err := s.github.Wait(ctx, done)
	if s.shown == nil {
		s.shown = map[int64]string{}
	}
	for _, comment := range s.issue.Comments() {
		body, heading := comment.Body(), comment.Author.Login
		if earlier, seen := s.shown[comment.ID]; earlier == body {
			continue
		} else if seen {
			heading += " (edited)"
		}
		s.shown[comment.ID] = body
		fmt.Fprintf(s.out, "\n┌ %s\n│ %s\n└\n", heading, strings.ReplaceAll(readable(body), "\n", "\n│ "))
	}
	s.say("Labels: %s", strings.Join(s.issue.Labels(), ", "))
	if err != nil {
		return fmt.Errorf("waiting for the demo's next step: %w", err)
	}
	return nil
}

var markup = regexp.MustCompile(`<!--.*?-->|</?sub>|\*\*|\x{200B}`)

func readable(markdown string) string {
	return strings.TrimSpace(markup.ReplaceAllString(markdown, ""))
}
