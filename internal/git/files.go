package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Files reads many files of one commit through a single git process. It follows
// links that stay within the repository. Call its methods one at a time.
type Files struct {
	repo     Repo
	commit   string
	requests *os.File
	replies  *bufio.Reader
	close    func()
}

// Child is an entry of a folder.
type Child struct {
	Name       string
	Executable bool
}

// OpenFiles starts reading a commit. Close ends that.
func (r Repo) OpenFiles(ctx context.Context, commit string) (*Files, error) {
	input, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, output := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer input.Close()
		output.CloseWithError(r.Stream(ctx, input, output, "cat-file", "--follow-symlinks", "--batch=%(objecttype) %(objectsize)"))
	}()
	return &Files{repo: r, commit: commit, requests: requests, replies: bufio.NewReader(replies), close: func() {
		requests.Close()
		replies.Close()
		<-ended
	}}, nil
}

// Close ends the git process.
func (f *Files) Close() { f.close() }

// Read returns a file. It fails with fs.ErrNotExist, also for a folder, or with ErrTooLarge.
func (f *Files) Read(name string, limit int) ([]byte, error) { return f.object(name, "blob", limit) }

// List returns what a folder holds. It fails with fs.ErrNotExist, also for a file.
func (f *Files) List(dir string) (children []Child, err error) {
	tree, err := f.object(dir, "tree", maxOutput)
	for len(tree) > 0 {
		entry, rest, _ := bytes.Cut(tree, []byte{0})
		mode, name, _ := strings.Cut(string(entry), " ")
		children = append(children, Child{Name: name, Executable: mode == "100755"})
		tree = rest[min(len(rest), len(f.commit)/2):] // past the raw id
	}
	return children, err
}

// Named lists the files in any folder that have one of these names.
func (f *Files) Named(ctx context.Context, names ...string) ([]string, error) {
	empty, err := f.repo.ID(ctx, "", "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "-r", "-z", "--name-only", empty, f.commit, "--"}
	for _, name := range names {
		args = append(args, ":(glob)**/"+name)
	}
	return f.repo.WithEnv("GIT_LITERAL_PATHSPECS=0").List(ctx, args...)
}

func (f *Files) object(name, kind string, limit int) ([]byte, error) {
	if name = path.Clean(name); !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\x00\r\n") {
		return nil, fs.ErrNotExist
	}
	_, sendErr := fmt.Fprintf(f.requests, "%s:%s\n", f.commit, name)
	header, err := f.replies.ReadString('\n')
	if err := cmp.Or(err, sendErr); err != nil {
		return nil, err
	}
	// A link that leads nowhere, or out of the repository, is a kind of its own.
	found, digits, _ := strings.Cut(strings.TrimSuffix(header, "\n"), " ")
	size, err := strconv.Atoi(digits)
	if err != nil {
		return nil, fs.ErrNotExist // it says "missing", and no content follows
	}
	if found != kind || size > limit {
		_, err := f.replies.Discard(size + 1)
		if found == kind {
			return nil, cmp.Or(err, ErrTooLarge)
		}
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(f.replies, content); err != nil {
		return nil, err
	}
	return content[:size], nil
}
