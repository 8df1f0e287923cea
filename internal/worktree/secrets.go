package worktree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

var errFound = errors.New("found a secret")

// findSecrets returns a SecretError if any object between known and tip holds one of secrets.
func (m *Mirror) findSecrets(ctx context.Context, tip string, known, secrets []string) error {
	var search searcher
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			search.secrets = append(search.secrets, []byte(secret))
			search.overlap = max(search.overlap, len(secret)-1)
		}
	}
	if len(search.secrets) == 0 {
		return nil
	}
	revisions := git.Revisions([]string{tip}, known)
	objects, err := m.repo.Feed(ctx, revisions, "rev-list", "--objects", "--stdin")
	if err != nil {
		return err
	}
	// A copied or renamed file has a new path but is no new object.
	paths, err := m.repo.Feed(ctx, revisions, "log", "--stdin", "-z", "-c", "--format=", "--name-only", "--no-renames")
	if err != nil {
		return err
	}
	if search.holds([]byte(objects + paths)) {
		return &SecretError{Where: "a file's name"}
	}
	stream, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(m.repo.Stream(ctx, strings.NewReader(objects), w, "cat-file", "--batch=%(objectsize) %(objecttype) %(objectname) %(rest)"))
	}()
	defer func() { stream.Close(); <-done }()
	return search.objects(bufio.NewReader(stream))
}

// searcher is a writer that fails at the first secret, also one split between writes.
type searcher struct {
	secrets [][]byte
	overlap int
	window  []byte
}

func (s *searcher) holds(data []byte) bool {
	return slices.ContainsFunc(s.secrets, func(secret []byte) bool { return bytes.Contains(data, secret) })
}

func (s *searcher) Write(p []byte) (int, error) {
	s.window = append(s.window[max(0, len(s.window)-s.overlap):], p...)
	if s.holds(s.window) {
		return 0, errFound
	}
	return len(p), nil
}

// objects searches the output of "cat-file --batch".
func (s *searcher) objects(in *bufio.Reader) error {
	for {
		header, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var size int64
		var kind, id string
		if _, err := fmt.Sscan(header, &size, &kind, &id); err != nil {
			return fmt.Errorf("searching for secrets: %w", err)
		}
		s.window = nil
		_, err = io.CopyN(s, in, size+1)
		switch {
		case err == nil:
			continue
		case !errors.Is(err, errFound):
			return err
		case kind == "commit":
			return &SecretError{Where: "the message of commit " + id[:12]}
		case kind == "tree":
			return &SecretError{Where: "a file's name"}
		}
		_, name, _ := strings.Cut(header, id)
		return &SecretError{Where: strings.TrimSpace(name)}
	}
}
