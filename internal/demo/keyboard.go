package demo

import (
	"bufio"
	"context"
	"io"
	"strings"
)

const playedReply = "@agent use JWT"

// keyboard gives the lines that a person types. It is nil without a terminal.
type keyboard <-chan string

func listen(ctx context.Context, input io.Reader) keyboard {
	if input == nil {
		return nil
	}
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

// postUntil posts each line until the question is answered, and the played reply
// if the input ends with none. It reports whether it posted anything.
func (k keyboard) postUntil(answered <-chan error, post func(string)) (posted bool, err error) {
	for lines := k; ; {
		select {
		case err := <-answered:
			return posted, err
		case line, open := <-lines:
			if open || !posted {
				post(asReply(line))
			}
			if posted = true; !open {
				lines = nil
			}
		}
	}
}

func (k keyboard) awaitLine(ctx context.Context) {
	select {
	case <-k:
	case <-ctx.Done():
	}
}

func asReply(line string) string {
	switch line = strings.TrimSpace(line); {
	case line == "":
		return playedReply
	case strings.HasPrefix(line, "/"), strings.HasPrefix(strings.ToLower(line), "@agent"):
		return line
	default:
		return "@agent " + line
	}
}
