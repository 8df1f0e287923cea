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
	"github.com/reprise-bot/reprise/internal/lfs"
)

var errFound = errors.New("found a secret")

// findSecrets returns a SecretError if any object between known and tip holds one of secrets.
func (m *Mirror) findSecrets(ctx context.Context, tip string, known, secrets []string) error {
	search := newSearcher(secrets)
	if len(search.secrets) == 0 || slices.Contains(known, tip) {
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
	return git.Pipe(
		func(w io.Writer) error {
			return m.repo.Stream(ctx, strings.NewReader(objects), w, "cat-file", "--batch=%(objectsize) %(objecttype) %(objectname) %(rest)")
		},
		func(r io.Reader) error { return search.objects(bufio.NewReader(r)) })
}

// findSecretsIn is findSecrets for the contents of an LFS file.
func findSecretsIn(store lfs.Store, oid string, secrets []string) error {
	contents, err := store.Open(oid)
	if err != nil {
		return err
	}
	defer contents.Close()
	if _, err = io.Copy(newSearcher(secrets), contents); errors.Is(err, errFound) {
		return &SecretError{Where: "the LFS object " + short(oid)}
	}
	return err
}

// searcher is a writer that fails at the first secret, also one split between writes.
type searcher struct {
	secrets [][]byte
	overlap int
	window  []byte
}

func newSearcher(secrets []string) *searcher {
	s := &searcher{}
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			s.secrets, s.overlap = append(s.secrets, []byte(secret)), max(s.overlap, len(secret)-1)
		}
	}
	return s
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
			return &SecretError{Where: "the message of commit " + short(id)}
		case kind == "tree":
			return &SecretError{Where: "a file's name"}
		}
		_, name, _ := strings.Cut(header, id)
		return &SecretError{Where: strings.TrimSpace(name)}
	}
}
